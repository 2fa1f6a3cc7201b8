#include "engine/kernel/kernel.h"

#include "engine/kernel/tiles.h"

#include <stdlib.h>

enum { BASELINE_TILE = 16, AVX2_TILE = 32, SETUP_STEP_WORK = 5 };

bool mr_isa_is_supported(mr_isa isa)
{
#ifdef __x86_64__
    if (isa == MR_ISA_AVX2)
        return __builtin_cpu_supports("avx2");
    if (isa == MR_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
#endif
    return isa == MR_ISA_BASELINE;
}

const char *mr_isa_name(mr_isa isa)
{
    static const char *const names[MR_ISA_COUNT] = {"baseline", "AVX2", "AVX-512"};
    return names[isa];
}

/* The prices are about nanoseconds on a fast server, rounded up. */
static void add_work(mr_kernel *kernel, mr_op op)
{
    kernel->tile_work += 4;
    if (op == MR_OP_MODULO || op == MR_OP_FMOD)
        kernel->row_work += 15;
    else if (op >= MR_OP_BIT_AND)
        kernel->row_work += 3;
    else if (op >= MR_OP_POW)
        kernel->row_work += 10;
    else if (op <= MR_OP_FETCH || op == MR_OP_DIVIDE || op == MR_OP_WRAP || op == MR_OP_SQRT)
        kernel->lane_work += 0.5;
}

int mr_kernel_prepare(mr_kernel *kernel, mr_error *err)
{
    for (size_t i = 0; i < kernel->step_count; i++)
        add_work(kernel, kernel->steps[i].op);
    size_t register_size = MR_TILE_MAX * sizeof *kernel->registers;
    kernel->registers = aligned_alloc(MR_CACHE_LINE, (kernel->register_count + 1) * register_size);
    kernel->found = calloc(kernel->lookup_count + 1, sizeof *kernel->found);
    if (!kernel->registers || !kernel->found)
        return mr_fail_memory(err);
    return 0;
}

void mr_kernel_clear(mr_kernel *kernel)
{
    free(kernel->setup);
    free(kernel->steps);
    free(kernel->scalars);
    free(kernel->registers);
    free(kernel->found);
    *kernel = (mr_kernel){0};
}

/* Where an operand is when there is only one row. */
static double *place_of(const mr_kernel *kernel, mr_operand operand)
{
    return operand & MR_SCALAR ? &kernel->scalars[operand - MR_SCALAR]
                               : &kernel->registers[operand];
}

static void run_setup(mr_kernel *kernel)
{
    for (size_t i = 0; i < kernel->setup_count; i++) {
        const mr_step *step = &kernel->setup[i];
        *place_of(kernel, step->target) =
            mr_op_apply(step->op, *place_of(kernel, step->a), *place_of(kernel, step->b),
                        *place_of(kernel, step->c));
    }
}

/* A tile costs the same however few of its rows are wanted, and narrower vectors have fewer. */
static uint32_t tile_size(const mr_kernel *kernel, uint32_t rows)
{
    if (kernel->isa == MR_ISA_AVX512 && rows > AVX2_TILE)
        return MR_TILE_MAX;
    return kernel->isa >= MR_ISA_AVX2 && rows > BASELINE_TILE ? AVX2_TILE : BASELINE_TILE;
}

bool mr_kernel_run(mr_kernel *kernel, const mr_kernel_call *call, int32_t *points)
{
    run_setup(kernel);
#ifdef __x86_64__
    uint32_t tile = tile_size(kernel, call->batch->count);
    if (tile == MR_TILE_MAX)
        return mr_run_tiles_avx512(kernel, call, points);
    if (tile == AVX2_TILE)
        return mr_run_tiles_avx2(kernel, call, points);
#endif
    return mr_run_tiles_baseline(kernel, call, points);
}

double mr_kernel_work(const mr_kernel *kernel, uint32_t rows)
{
    uint32_t tile = tile_size(kernel, rows), tiles = (rows + tile - 1) / tile;
    return SETUP_STEP_WORK * (double)kernel->setup_count +
           tiles * (kernel->tile_work + tile * kernel->lane_work) + rows * kernel->row_work;
}
