/* Chooses the instruction set for kernels. A compiler, a CPU or a hypervisor can get a rarely used
 * instruction wrong, so each wider set must first match the baseline on a small table of jobs. */
#include "engine/kernel/tiles.h"

#include <math.h>
#include <stdio.h>

static const double values[] = {0,     -0.0,         1,    -1,       2.5,      -3.75,
                                86400, 0x1p52 - 0.5, 1e10, INFINITY, -INFINITY};

/* The rows hold every pair of values, and end in a partial tile of every width. */
enum { VALUES = MR_COUNT(values), ROWS = VALUES * VALUES };
/* The registers of a test program. */
enum { X, Y, X_IS_LESS, Y_IS_POSITIVE, RESULT, REGISTERS };

typedef struct {
    double x[ROWS];
    double y[ROWS];
    uint32_t reversed[ROWS];
    mr_jobs jobs;
    mr_peer_columns peers;
    mr_optional_columns optional;
    mr_view view;
} test_table;

typedef struct {
    const test_table *table;
    double results[ROWS]; /* By slot. */
    int32_t points[ROWS];
    bool is_undecided;
} outcome;

static void fill_table(test_table *table)
{
    for (uint32_t row = 0; row < ROWS; row++) {
        table->x[row] = values[row / VALUES];
        table->y[row] = values[row % VALUES];
        table->reversed[row] = ROWS - 1 - row;
    }
    for (size_t column = 0; column < MR_STORED_NUMBER_COUNT; column++)
        table->jobs.numbers[column] = column % 2 ? table->y : table->x;
    for (size_t column = 0; column < MR_OPTIONAL_NUMBER_COUNT; column++)
        table->optional.numbers[column] = column % 2 ? table->y : table->x;
    table->peers =
        (mr_peer_columns){table->reversed, table->x, table->y, table->x, table->y, table->x};
    table->view = (mr_view){&table->jobs,  table->reversed,  table->y,
                            &table->peers, &table->optional, .now = 1000};
}

/* Points are rounded, so the exact results are read as the keys of a lookup. */
static bool record_keys(void *data, uint32_t lookup, const mr_batch *rows,
                        const double *const *keys, mr_found *found)
{
    (void)lookup;
    outcome *out = data;
    found->cells = out->table->y;
    for (uint32_t row = 0; row < rows->count; row++) {
        uint32_t slot = mr_batch_slot(rows, row);
        out->results[slot] = keys[0][row];
        found->entries[row] = out->table->reversed[slot];
    }
    return true;
}

/* `is_indirect` picks the other path of each step: scattered rows, and a scalar as an operand. */
static void run(mr_tile_runner *runner, mr_op op, uint16_t source, bool is_indirect, outcome *out)
{
    bool is_logic = op >= MR_OP_AND && op <= MR_OP_NOT;
    bool yields_condition = op >= MR_OP_LESS && op <= MR_OP_NOT;
    mr_operand a = is_logic || op == MR_OP_SELECT ? X_IS_LESS : X;
    mr_operand b = is_logic ? Y_IS_POSITIVE : is_indirect ? MR_SCALAR : Y;
    mr_step steps[] = {
        {MR_OP_COLUMN, X, MR_CHAINED, MR_SCALAR, MR_SCALAR, 0, 0},
        {MR_OP_COLUMN, Y, MR_CHAINED, MR_SCALAR, MR_SCALAR, 1, 0},
        {MR_OP_LESS, X_IS_LESS, X, Y, MR_SCALAR, 0, 0},
        {MR_OP_LESS, Y_IS_POSITIVE, MR_SCALAR, Y, MR_SCALAR, 0, 0},
        {MR_OP_FIND, MR_CHAINED, X, MR_SCALAR, MR_SCALAR, 0, 0},
        {(uint16_t)op, RESULT, a, b, X, source, 0},
        {MR_OP_FIND, MR_CHAINED, RESULT, MR_SCALAR, MR_SCALAR, 0, 0},
        {yields_condition ? MR_OP_SELECT : MR_OP_COPY, MR_CHAINED, RESULT, X, Y, 0, 0},
    };
    _Alignas(64) double registers[REGISTERS * MR_TILE_MAX];
    double scalar = 0.75;
    mr_found found;
    mr_kernel kernel = {.steps = steps,
                        .step_count = MR_COUNT(steps),
                        .scalars = &scalar,
                        .may_be_nan = true,
                        .registers = registers,
                        .found = &found};
    mr_batch batch = {.slots = is_indirect ? out->table->reversed : NULL, .count = ROWS};
    mr_scale scale = {1000, -MR_SITE_MAX, MR_SITE_MAX};
    mr_kernel_call call = {&out->table->view, &batch, &scale, record_keys, out, NULL};
    out->is_undecided = runner(&kernel, &call, out->points);
}

static bool is_same_number(double a, double b)
{
    return isnan(a) ? isnan(b) != 0 : a == b && !signbit(a) == !signbit(b);
}

static bool agrees(mr_tile_runner *wide, const test_table *table, mr_op op, uint16_t source)
{
    /* The operations that go row by row are slow, and share one path after the first few. */
    int paths = op > MR_OP_FMOD ? 1 : 2;
    for (int is_indirect = 0; is_indirect < paths; is_indirect++) {
        outcome expected = {.table = table}, actual = {.table = table};
        run(mr_run_tiles_baseline, op, source, is_indirect, &expected);
        run(wide, op, source, is_indirect, &actual);
        for (size_t row = 0; row < ROWS; row++) {
            if (expected.points[row] != actual.points[row] ||
                !is_same_number(expected.results[row], actual.results[row]))
                return false;
        }
        if (expected.is_undecided != actual.is_undecided)
            return false;
    }
    return true;
}

/* Returns the first operation whose results differ from the baseline's, or MR_OP_COUNT. */
static mr_op find_difference(mr_tile_runner *wide, const test_table *table)
{
    for (mr_op op = 0; op < MR_OP_COUNT; op++) {
        /* The stored columns are all read by the same code, so the last stands for them. */
        uint16_t source = op == MR_OP_COLUMN ? MR_STORED_NUMBER_COUNT - 1 : 0;
        do {
            if (!agrees(wide, table, op, source))
                return op;
        } while (op == MR_OP_COLUMN && ++source < MR_NUMBER_COUNT);
    }
    return MR_OP_COUNT;
}

/* A kernel also runs its short batches on the narrower sets, so the first failure ends the search.
 */
mr_isa mr_choose_isa_among(mr_tile_runner *const runners[MR_ISA_COUNT], mr_log log, void *log_data)
{
    test_table table = {0};
    fill_table(&table);
    mr_isa chosen = MR_ISA_BASELINE;
    for (mr_isa isa = chosen + 1; isa < MR_ISA_COUNT && runners[isa]; chosen = isa++) {
        mr_op wrong = find_difference(runners[isa], &table);
        if (wrong == MR_OP_COUNT)
            continue;
        char message[160];
        snprintf(message, sizeof message,
                 "the %s kernels compute '%s' wrongly on this machine, so the %s kernels are used",
                 mr_isa_name(isa), mr_ops[wrong].name, mr_isa_name(chosen));
        if (log)
            log(log_data, message);
        break;
    }
    return chosen;
}

mr_isa mr_choose_isa(mr_log log, void *log_data)
{
    mr_tile_runner *runners[MR_ISA_COUNT] = {mr_run_tiles_baseline};
#ifdef __x86_64__
    runners[MR_ISA_AVX2] = mr_isa_is_supported(MR_ISA_AVX2) ? mr_run_tiles_avx2 : NULL;
    runners[MR_ISA_AVX512] = mr_isa_is_supported(MR_ISA_AVX512) ? mr_run_tiles_avx512 : NULL;
#endif
    return mr_choose_isa_among(runners, log, log_data);
}
