#include "engine/kernel/kernel.h"

#include "engine/kernel/tiles.h"

#include <stdlib.h>

enum { CACHE_LINE = 64, BASELINE_TILE = 16, AVX2_TILE = 32 };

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

int mr_kernel_prepare(mr_kernel *kernel, mr_error *err)
{
    size_t register_size = MR_TILE_MAX * sizeof *kernel->registers;
    kernel->registers = aligned_alloc(CACHE_LINE, (kernel->register_count + 1) * register_size);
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

bool mr_kernel_run(mr_kernel *kernel, const mr_kernel_call *call, int32_t *points)
{
    run_setup(kernel);
#ifdef __x86_64__
    /* A tile costs the same however few of its rows are wanted, and narrower vectors have fewer. */
    uint32_t count = call->batch->count;
    if (kernel->isa == MR_ISA_AVX512 && count > AVX2_TILE)
        return mr_run_tiles_avx512(kernel, call, points);
    if (kernel->isa >= MR_ISA_AVX2 && count > BASELINE_TILE)
        return mr_run_tiles_avx2(kernel, call, points);
#endif
    return mr_run_tiles_baseline(kernel, call, points);
}
