/* A kernel: a short straight-line program that turns job columns into points.
 *
 * It runs over one tile of rows at a time, and a tile is as many rows as fit in half the CPU's
 * vector registers. Each step leaves its result there, so a chain of steps touches no memory but
 * its other operands, and costs little more than the same chain compiled as one loop.
 *
 * Every value is a double. A condition is a double with all its bits set, or none.
 */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/kernel/ops.h"
#include "engine/site_factors/scorer.h"

#define MR_TILE_MAX  64 /* Rows. */
#define MR_FIND_KEYS 3  /* Numbers that a lookup can depend on: its step's operands. */

/* An operand is the number of a register, or of a scalar plus MR_SCALAR. */
typedef uint16_t mr_operand;
#define MR_SCALAR 0x8000U
/* As a first operand, the result of the step before. As a target, nowhere but there. */
#define MR_CHAINED 0x7fffU

typedef struct {
    uint16_t op; /* An mr_op. */
    mr_operand target;
    mr_operand a; /* MR_CHAINED in a step that has no operands. */
    mr_operand b; /* This and `c` are any scalar in a step that has no use for them. */
    mr_operand c;
    uint16_t source; /* COLUMN: an mr_number. FIND and FETCH: the number of a lookup. */
    uint16_t cell;   /* FETCH: which of the entry's cells. */
} mr_step;

/* Where each row's entry in a lookup begins. */
typedef struct {
    const double *cells;
    uint32_t entries[MR_TILE_MAX];
} mr_found;

typedef enum { MR_ISA_BASELINE, MR_ISA_AVX2, MR_ISA_AVX512, MR_ISA_COUNT } mr_isa;

typedef struct {
    mr_step *setup; /* Run once for a batch, on scalars alone. */
    size_t setup_count;
    mr_step *steps; /* The result of the last is the score. */
    size_t step_count;
    double *scalars; /* The caller sets those that are inputs before a run. */
    size_t scalar_count;
    size_t register_count;
    size_t lookup_count;
    bool may_be_nan;   /* Whether the score can be NaN, which leaves its row undecided. */
    mr_isa isa;        /* The widest that may be used. */
    double *registers; /* Scratch, as is `found`. */
    mr_found *found;
    double tile_work; /* For each tile, however wide. This and the next two: see mr_kernel_work. */
    double lane_work; /* For each row of a tile, wanted or not. */
    double row_work;  /* For each row that is wanted. */
} mr_kernel;

typedef struct {
    const mr_view *view;
    const mr_batch *batch;
    const mr_scale *scale;
    /* Finds the entries of at most MR_TILE_MAX rows. `keys[k][i]` is operand k of row i.
     * False leaves the whole batch undecided. */
    bool (*find)(void *data, uint32_t lookup, const mr_batch *rows, const double *const *keys,
                 mr_found *found);
    void *data;
    uint64_t *work; /* The run's mr_op_extra_work is added here, unless it is NULL. */
} mr_kernel_call;

/* Marks a function that may be called only if MR_ISA_AVX2 is supported. */
#ifdef __x86_64__
#define MR_WITH_AVX2 __attribute__((target("avx2")))
#else
#define MR_WITH_AVX2
#endif

bool mr_isa_is_supported(mr_isa isa);
const char *mr_isa_name(mr_isa isa);

/* Returns the CPU's widest instruction set that agrees with the baseline on every operation. One
 * that does not is reported to `log`, which may be NULL. It takes about a millisecond. */
mr_isa mr_choose_isa(mr_log log, void *log_data);

/* Allocates the scratch space of a finished program. */
int mr_kernel_prepare(mr_kernel *kernel, mr_error *err);
void mr_kernel_clear(mr_kernel *kernel);

/* As score_batch of mr_scorer_ops. Every instruction set gives the same points. */
bool mr_kernel_run(mr_kernel *kernel, const mr_kernel_call *call, int32_t *points);

/* Returns an estimate of the nanoseconds that a run over so many rows takes, without `find`. */
double mr_kernel_work(const mr_kernel *kernel, uint32_t rows);

static inline uint32_t mr_batch_slot(const mr_batch *batch, uint32_t row)
{
    return batch->slots ? batch->slots[row] : batch->first + row;
}

static inline bool mr_leave_undecided(const mr_batch *batch, int32_t *points)
{
    for (uint32_t row = 0; row < batch->count; row++)
        points[row] = MR_UNDECIDED;
    return true;
}
