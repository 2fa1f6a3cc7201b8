/* The vector interpreter. Its includer defines LANES, TARGET and the name RUN_TILES.
 *
 * `acc` is the result of the step before. It stays in the CPU's registers only while every index
 * into it is a constant and no call is made while it is live: hence the macros.
 */
#include "engine/kernel/vectors.inc.h"

enum { VECTORS = 8, TILE = VECTORS * LANES };

/* A tile reads each column in a burst and then computes, which leaves the memory idle unless it is
 * asked early for the rows to come. Each line is asked for, as not all CPUs fetch them in pairs. */
enum { PREFETCHED_ROWS = 512 };

/* Runs a statement for each vector `v` of a tile. Its first row is AT. */
#define EACH(...)                                                                                  \
    _Pragma("GCC unroll 8") for (size_t v = 0; v < VECTORS; v++)                                   \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
#define AT (v * LANES)

/* Runs a statement for each vector, with `name` as that part of an operand. */
#define WITH(name, operand, ...)                                                                   \
    if ((operand)&MR_SCALAR) {                                                                     \
        vector name = broadcast(scalar(kernel, operand));                                          \
        EACH(__VA_ARGS__)                                                                          \
    } else {                                                                                       \
        const double *from = rows_of(kernel, operand);                                             \
        EACH(vector name = load(from + AT); __VA_ARGS__)                                           \
    }

#define UNARY(result)  EACH(vector a = acc[v]; acc[v] = (vector)(result))
#define BINARY(result) WITH(b, step->b, vector a = acc[v]; acc[v] = (vector)(result))

typedef struct {
    mr_batch rows; /* A short tile is filled up with copies of its first row. */
    uint32_t padded_slots[TILE];
    uint32_t indices[TILE];
    double spilled[MR_FIND_KEYS][TILE];
} tile;

INLINE double scalar(const mr_kernel *kernel, mr_operand operand)
{
    return kernel->scalars[operand - MR_SCALAR];
}

INLINE double *rows_of(const mr_kernel *kernel, mr_operand operand)
{
    return kernel->registers + (size_t)operand * TILE;
}

INLINE void begin_tile(tile *t, const mr_batch *batch, uint32_t done)
{
    uint32_t count = MR_MIN(batch->count - done, (uint32_t)TILE);
    t->rows = (mr_batch){batch->slots ? batch->slots + done : NULL, batch->first + done, count};
    if (count == TILE)
        return;
    for (uint32_t row = 0; row < TILE; row++)
        t->padded_slots[row] = mr_batch_slot(&t->rows, row < count ? row : 0);
    t->rows.slots = t->padded_slots;
}

INLINE void read_operand(vector *acc, const mr_kernel *kernel,
                         mr_operand operand){WITH(a, operand, acc[v] = a)}

/* Asks for the cells of a later tile. They may lie past the column's end, which does no harm. */
INLINE void prefetch(const void *cells, size_t cell_size)
{
    const char *later = (const char *)cells + PREFETCHED_ROWS * cell_size;
#pragma GCC unroll 8
    for (size_t offset = 0; offset < TILE * cell_size; offset += MR_CACHE_LINE)
        __builtin_prefetch(later + offset);
}

INLINE void read_stored(vector *acc, const tile *t, const double *column)
{
    if (t->rows.slots) {
        EACH(acc[v] = gather(column, t->rows.slots + AT))
    } else {
        const double *from = column + t->rows.first;
        prefetch(from, sizeof *from);
        EACH(acc[v] = load(from + AT))
    }
}

INLINE void read_shared(vector *acc, tile *t, const double *values, const uint32_t *by_slot)
{
    const uint32_t *indices = t->indices;
    if (t->rows.slots) {
        for (size_t row = 0; row < TILE; row++)
            t->indices[row] = by_slot[t->rows.slots[row]];
    } else {
        indices = by_slot + t->rows.first;
    }
    EACH(acc[v] = gather(values, indices + AT))
}

INLINE const double *by_peer_group(const mr_peer_columns *peers, mr_number number)
{
    return number == MR_NUMBER_PEERS_READY          ? peers->ready
           : number == MR_NUMBER_PEERS_RUNNING      ? peers->running
           : number == MR_NUMBER_PEERS_RUNNING_CPUS ? peers->running_cpus
                                                    : peers->running_gpus;
}

INLINE void read_column(vector *acc, tile *t, const mr_view *view, mr_number number)
{
    if (number < MR_STORED_NUMBER_COUNT) {
        read_stored(acc, t, view->jobs->numbers[number]);
    } else if (number == MR_NUMBER_WAIT) {
        vector now = broadcast((double)view->now);
        read_stored(acc, t, view->jobs->numbers[MR_NUMBER_ACCRUES_FROM]);
        UNARY(larger(broadcast(0), now - a))
    } else if (number == MR_NUMBER_FAIRSHARE) {
        read_shared(acc, t, view->fairshare, view->association);
    } else if (number <= MR_NUMBER_PEERS_RANK) {
        read_stored(acc, t,
                    number == MR_NUMBER_PEERS_RANK
                        ? view->peers->rank
                        : view->optional->numbers[number - MR_FIRST_OPTIONAL_NUMBER]);
    } else {
        read_shared(acc, t, by_peer_group(view->peers, number), view->peers->group);
    }
}

INLINE void select_rows(vector *acc, const mr_kernel *kernel, const mr_step *step)
{
    if (step->b & MR_SCALAR) {
        vector b = broadcast(scalar(kernel, step->b));
        WITH(c, step->c, acc[v] = choose(acc[v], b, c))
    } else {
        const double *b = rows_of(kernel, step->b);
        WITH(c, step->c, acc[v] = choose(acc[v], load(b + AT), c))
    }
}

INLINE const double *as_rows(const mr_kernel *kernel, mr_operand operand, double *scratch)
{
    if (!(operand & MR_SCALAR))
        return rows_of(kernel, operand);
    vector same = broadcast(scalar(kernel, operand));
    EACH(store(scratch + AT, same))
    return scratch;
}

/* This and the next take their first operand from `spilled[0]`. */
static TARGET bool find(const mr_kernel *kernel, const mr_kernel_call *call, const mr_step *step,
                        tile *t)
{
    const double *keys[MR_FIND_KEYS] = {t->spilled[0], as_rows(kernel, step->b, t->spilled[1]),
                                        as_rows(kernel, step->c, t->spilled[2])};
    mr_found *found = &kernel->found[step->source];
    if (!call->find(call->data, step->source, &t->rows, keys, found))
        return false;
    for (uint32_t row = t->rows.count; row < TILE; row++)
        found->entries[row] = found->entries[0];
    return true;
}

static TARGET void apply_by_row(const mr_kernel *kernel, const mr_step *step, tile *t,
                                uint64_t *work)
{
    const mr_op_info op = mr_ops[step->op];
    double *a = t->spilled[0];
    uint32_t count = t->rows.count;
    if (op.unary) {
        for (uint32_t row = 0; row < count; row++)
            a[row] = op.unary(a[row]);
    } else {
        const double *b = as_rows(kernel, step->b, t->spilled[1]);
        for (uint32_t row = 0; work && step->op <= MR_OP_FMOD && row < count; row++)
            *work += mr_op_extra_work(step->op, a[row], b[row]);
        for (uint32_t row = 0; row < count; row++)
            a[row] = op.binary(a[row], b[row]);
    }
    for (uint32_t row = count; row < TILE; row++)
        a[row] = a[0];
}

INLINE bool run_step(vector *acc, const mr_kernel *kernel, const mr_kernel_call *call,
                     const mr_step *step, tile *t)
{
    /* clang-format off */
    switch (step->op) {
    case MR_OP_COLUMN:     read_column(acc, t, call->view, step->source); break;
    case MR_OP_COPY:       break;
    case MR_OP_ADD:        BINARY(a + b) break;
    case MR_OP_SUBTRACT:   BINARY(a - b) break;
    case MR_OP_MULTIPLY:   BINARY(a * b) break;
    case MR_OP_DIVIDE:     BINARY(a / b) break;
    case MR_OP_WRAP:       BINARY(a - round_down(a / b) * b) break;
    case MR_OP_MIN:        BINARY(smaller(a, b)) break;
    case MR_OP_MAX:        BINARY(larger(a, b)) break;
    case MR_OP_NEGATE:     UNARY(-a) break;
    case MR_OP_ABS:        UNARY(magnitude(a)) break;
    case MR_OP_FLOOR:      UNARY(round_down(a)) break;
    case MR_OP_CEIL:       UNARY(-round_down(-a)) break;
    case MR_OP_SQRT:       UNARY(square_root(a)) break;
    case MR_OP_LESS:       BINARY(a < b) break;
    case MR_OP_LESS_EQUAL: BINARY(a <= b) break;
    case MR_OP_EQUAL:      BINARY(a == b) break;
    case MR_OP_AND:        BINARY((mask)a & (mask)b) break;
    case MR_OP_OR:         BINARY((mask)a | (mask)b) break;
    case MR_OP_NOT:        UNARY(~(mask)a) break;
    case MR_OP_SELECT:     select_rows(acc, kernel, step); break;
    /* clang-format on */
    case MR_OP_FETCH: {
        const mr_found *found = &kernel->found[step->source];
        const double *cells = found->cells + step->cell;
        EACH(acc[v] = gather(cells, found->entries + AT))
        break;
    }
    default:
        EACH(store(t->spilled[0] + AT, acc[v]))
        if (step->op != MR_OP_FIND)
            apply_by_row(kernel, step, t, call->work);
        else if (!find(kernel, call, step, t))
            return false;
        EACH(acc[v] = load(t->spilled[0] + AT))
    }
    return true;
}

/* Returns whether any row is undecided. */
INLINE bool write_points(vector *acc, const mr_scale *scale, bool may_be_nan, int32_t *points)
{
    vector weight = broadcast(scale->weight), min = broadcast(scale->min),
           max = broadcast(scale->max);
    UNARY(smaller(larger(a * weight, min), max))
    bool is_undecided = false;
    if (may_be_nan) {
        /* Points are finite by now, so their sum is NaN only if one of them is. */
        vector sum = broadcast(0);
        EACH(sum += acc[v])
        for (size_t lane = 0; lane < LANES; lane++)
            is_undecided |= isnan(sum[lane]) != 0;
        if (is_undecided)
            UNARY(larger(broadcast(MR_UNDECIDED), a))
    }
    EACH(whole_vector whole = to_whole(acc[v]); memcpy(points + AT, &whole, sizeof whole))
    return is_undecided;
}

INLINE bool run_steps(vector *acc, const mr_kernel *kernel, const mr_kernel_call *call, tile *t)
{
    const mr_step *end = kernel->steps + kernel->step_count;
    for (const mr_step *step = kernel->steps; step < end; step++) {
        if (step->a != MR_CHAINED)
            read_operand(acc, kernel, step->a);
        if (!run_step(acc, kernel, call, step, t))
            return false;
        if (step->target != MR_CHAINED) {
            double *to = rows_of(kernel, step->target);
            EACH(store(to + AT, acc[v]))
        }
    }
    return true;
}

TARGET bool RUN_TILES(const mr_kernel *kernel, const mr_kernel_call *call, int32_t *points)
{
    /* Weight 0 gives 0 even for an infinite score, which multiplying would not. */
    const mr_scale scale = call->scale->weight == 0 ? (mr_scale){1, 0, 0} : *call->scale;
    const mr_batch batch = *call->batch;
    bool is_undecided = false;
    tile t;
    int32_t last_points[TILE];
    vector acc[VECTORS];
    EACH(acc[v] = broadcast(0))
    for (uint32_t done = 0; done < batch.count; done += TILE) {
        begin_tile(&t, &batch, done);
        prefetch(points + done, sizeof *points);
        if (!run_steps(acc, kernel, call, &t))
            return mr_leave_undecided(&batch, points);
        bool is_whole = t.rows.count == TILE;
        is_undecided |=
            write_points(acc, &scale, kernel->may_be_nan, is_whole ? points + done : last_points);
    }
    memcpy(points + batch.count / TILE * TILE, last_points, batch.count % TILE * sizeof *points);
    return is_undecided;
}
