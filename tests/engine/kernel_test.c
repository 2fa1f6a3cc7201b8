/* The vector interpreter, with each instruction set that this CPU has, against its slow twin. */
#include "engine/kernel/tiles.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "util/array.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 200, GROUPS = 5, PROGRAMS = 3000, STEPS_MAX = 40, SCALARS = 8, ENTRIES = 4 };

/* Programs keep numbers in the first registers and conditions in the rest. */
enum { NUMBER_REGISTERS = 4, CONDITION_REGISTERS = 2 };

static const double odd_numbers[] = {
    0,     -0.0,   1,        -1,       2,    0.5,    -0.5,   2.5,          -3.75,
    600,   86400,  1e15,     63,       1e-5, 0x1p52, 0x1p53, 0x1p52 - 0.5, 0.5 - 0x1p52,
    1e308, 5e-324, INFINITY, -INFINITY};

typedef struct {
    double numbers[MR_STORED_NUMBER_COUNT][SLOTS];
    uint32_t groups[SLOTS];
    double ranks[SLOTS];
    double by_group[5][GROUPS];
    double cells[2 * ENTRIES];
    mr_jobs jobs;
    mr_peer_columns peers;
    mr_optional_columns optional;
    mr_view view;
} columns;

static void fill(double *numbers, size_t count, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] =
            random_below(seed, 2) ? RANDOM_ITEM(seed, odd_numbers) : random_below(seed, 9000) / 7.0;
}

static void make_columns(columns *c, uint64_t *seed)
{
    for (size_t column = 0; column < MR_STORED_NUMBER_COUNT; column++) {
        fill(c->numbers[column], SLOTS, seed);
        c->jobs.numbers[column] = c->numbers[column];
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        c->groups[slot] = random_below(seed, GROUPS);
    for (size_t i = 0; i < MR_COUNT(c->by_group); i++)
        fill(c->by_group[i], GROUPS, seed);
    fill(c->ranks, SLOTS, seed);
    fill(c->cells, MR_COUNT(c->cells), seed);
    c->peers = (mr_peer_columns){c->groups,      c->ranks,       c->by_group[0],
                                 c->by_group[1], c->by_group[2], c->by_group[3]};
    for (size_t i = 0; i < MR_OPTIONAL_NUMBER_COUNT; i++)
        c->optional.numbers[i] = c->numbers[i % MR_STORED_NUMBER_COUNT];
    c->view = (mr_view){&c->jobs, c->groups, c->by_group[4], &c->peers, &c->optional, .now = 1000};
}

static bool find_entries(void *data, uint32_t lookup, const mr_batch *rows,
                         const double *const *keys, mr_found *found)
{
    (void)lookup;
    found->cells = ((const columns *)data)->cells;
    for (uint32_t row = 0; row < rows->count; row++) {
        uint32_t pick =
            mr_batch_slot(rows, row) + (keys[0][row] > 1) + (keys[1][row] < keys[2][row]);
        found->entries[row] = 2 * (pick % ENTRIES);
    }
    return true;
}

static mr_kernel make_kernel(const mr_step *steps, size_t step_count, const double *scalars)
{
    mr_kernel kernel = {.step_count = step_count,
                        .scalar_count = SCALARS,
                        .register_count = NUMBER_REGISTERS + CONDITION_REGISTERS,
                        .lookup_count = 1,
                        .may_be_nan = true};
    ck_assert(MR_RESIZE(kernel.steps, step_count, NULL) == 0 &&
              MR_RESIZE(kernel.scalars, SCALARS, NULL) == 0 &&
              mr_kernel_prepare(&kernel, NULL) == 0);
    memcpy(kernel.steps, steps, step_count * sizeof *steps);
    memcpy(kernel.scalars, scalars, SCALARS * sizeof *scalars);
    return kernel;
}

static mr_operand random_operand(uint64_t *seed, bool is_condition)
{
    if (is_condition)
        return NUMBER_REGISTERS + random_below(seed, CONDITION_REGISTERS);
    return random_below(seed, 3) ? random_below(seed, NUMBER_REGISTERS)
                                 : MR_SCALAR + random_below(seed, SCALARS);
}

static bool gives_condition(mr_op op)
{
    return op >= MR_OP_LESS && op <= MR_OP_NOT;
}

static mr_step random_step(uint64_t *seed, mr_op op, const mr_step *previous)
{
    bool is_logic = op >= MR_OP_AND && op <= MR_OP_NOT, tests = is_logic || op == MR_OP_SELECT;
    mr_step step = {.op = op,
                    .source = op == MR_OP_COLUMN ? random_below(seed, MR_NUMBER_COUNT) : 0};
    step.target =
        gives_condition(op) ? random_operand(seed, true) : random_below(seed, NUMBER_REGISTERS);
    step.a = random_operand(seed, tests);
    step.b = random_operand(seed, is_logic);
    step.c = random_operand(seed, false);
    step.cell = random_below(seed, 2);
    bool may_chain = previous->op != MR_OP_FIND && gives_condition(previous->op) == tests;
    if (mr_ops[op].arity == 0 || (may_chain && random_below(seed, 2)))
        step.a = MR_CHAINED;
    if (op == MR_OP_FIND)
        step.target = MR_CHAINED;
    return step;
}

/* It writes every register and finds its entries first, and ends with a number. */
static size_t random_program(mr_step *steps, uint64_t *seed)
{
    size_t count = 0;
    for (; count < NUMBER_REGISTERS; count++)
        steps[count] = (mr_step){MR_OP_COLUMN,
                                 count,
                                 MR_CHAINED,
                                 MR_SCALAR,
                                 MR_SCALAR,
                                 random_below(seed, MR_NUMBER_COUNT),
                                 0};
    for (; count < NUMBER_REGISTERS + CONDITION_REGISTERS; count++)
        steps[count] = (mr_step){MR_OP_LESS, count, count - NUMBER_REGISTERS, 2, MR_SCALAR, 0, 0};
    steps[count++] = (mr_step){MR_OP_FIND, MR_CHAINED, 0, 1, MR_SCALAR, 0, 0};
    for (size_t end = count + 1 + random_below(seed, 12); count < end; count++)
        steps[count] = random_step(seed, random_below(seed, MR_OP_COUNT), &steps[count - 1]);
    if (steps[count - 1].op == MR_OP_FIND || gives_condition(steps[count - 1].op)) {
        steps[count] = random_step(seed, MR_OP_SELECT, &steps[count - 1]);
        count++;
    }
    return count;
}

static mr_batch random_batch(uint32_t *slots, uint64_t *seed)
{
    mr_batch batch = {.count = random_below(seed, SLOTS + 1)};
    batch.first = random_below(seed, SLOTS + 1 - batch.count);
    for (uint32_t row = 0; row < batch.count; row++)
        slots[row] = random_below(seed, SLOTS);
    batch.slots = random_below(seed, 2) ? slots : NULL;
    return batch;
}

/* ---- The slow twin: one row at a time, without vectors ---- */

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

static bool score_row(mr_kernel *kernel, const mr_kernel_call *call, uint32_t slot, double *score)
{
    for (size_t i = 0; i < kernel->step_count; i++) {
        const mr_step *step = &kernel->steps[i];
        double a = step->a == MR_CHAINED ? *score : *place_of(kernel, step->a);
        double b = *place_of(kernel, step->b), c = *place_of(kernel, step->c);
        if (step->op == MR_OP_COLUMN) {
            *score = mr_view_number(call->view, step->source, slot);
        } else if (step->op == MR_OP_FIND) {
            const double *keys[MR_FIND_KEYS] = {&a, &b, &c};
            mr_batch row = {.first = slot, .count = 1};
            if (!call->find(call->data, step->source, &row, keys, &kernel->found[step->source]))
                return false;
        } else if (step->op == MR_OP_FETCH) {
            const mr_found *found = &kernel->found[step->source];
            *score = found->cells[found->entries[0] + step->cell];
        } else {
            *score = mr_op_apply(step->op, a, b, c);
        }
        if (step->target != MR_CHAINED)
            *place_of(kernel, step->target) = *score;
    }
    return true;
}

static bool run_slowly(mr_kernel *kernel, const mr_kernel_call *call, int32_t *points)
{
    bool is_undecided = false;
    run_setup(kernel);
    for (uint32_t row = 0; row < call->batch->count; row++) {
        double score = 0;
        if (!score_row(kernel, call, mr_batch_slot(call->batch, row), &score))
            return mr_leave_undecided(call->batch, points);
        points[row] = isnan(score) ? MR_UNDECIDED : mr_points(call->scale, score);
        is_undecided |= points[row] == MR_UNDECIDED;
    }
    return is_undecided;
}

START_TEST(vectors_agree_with_the_slow_twin)
{
    static const mr_scale scales[] = {{1, -MR_SITE_MAX, MR_SITE_MAX},
                                      {1e6, -MR_SITE_MAX, MR_SITE_MAX},
                                      {-1e-7, -MR_SITE_MAX, MR_SITE_MAX},
                                      {1000, -5.5, 70000},
                                      {0, 3, 9}};
    if (!mr_isa_is_supported(_i)) {
        printf("skipped: this CPU lacks %s\n", mr_isa_name(_i));
        return;
    }
    static columns c;
    for (uint64_t program = 0; program < PROGRAMS; program++) {
        uint64_t seed = program;
        mr_step steps[STEPS_MAX];
        double scalars[SCALARS];
        uint32_t slots[SLOTS];
        make_columns(&c, &seed);
        fill(scalars, SCALARS, &seed);
        mr_kernel kernel = make_kernel(steps, random_program(steps, &seed), scalars);
        kernel.isa = _i;
        mr_batch batch = random_batch(slots, &seed);
        mr_kernel_call call = {&c.view,      &batch, &RANDOM_ITEM(&seed, scales),
                               find_entries, &c,     NULL};
        int32_t fast[SLOTS + 1] = {0}, slow[SLOTS + 1] = {0};
        ck_assert_msg(mr_kernel_run(&kernel, &call, fast) == run_slowly(&kernel, &call, slow) &&
                          memcmp(fast, slow, sizeof fast) == 0,
                      "%s, program %d", mr_isa_name(_i), (int)program);
        mr_kernel_clear(&kernel);
    }
}
END_TEST

/* wait / max(time_limit, the second scalar) */
static const mr_step ratio[] = {
    {MR_OP_COLUMN, MR_CHAINED, MR_CHAINED, MR_SCALAR, MR_SCALAR, MR_NUMBER_TIME_LIMIT, 0},
    {MR_OP_MAX, 0, MR_CHAINED, MR_SCALAR + 1, MR_SCALAR, 0, 0},
    {MR_OP_COLUMN, MR_CHAINED, MR_CHAINED, MR_SCALAR, MR_SCALAR, MR_NUMBER_WAIT, 0},
    {MR_OP_DIVIDE, MR_CHAINED, MR_CHAINED, 0, MR_SCALAR, 0, 0},
};

START_TEST(scores_become_points_and_nan_is_undecided)
{
    double since[] = {0, 400, 0, INFINITY, 0}, limits[] = {300, 7, 0, 0, INFINITY};
    const int32_t wanted[] = {33, 857, 5000, MR_UNDECIDED, 0};
    static mr_jobs jobs;
    jobs.numbers[MR_NUMBER_ACCRUES_FROM] = since;
    jobs.numbers[MR_NUMBER_TIME_LIMIT] = limits;
    mr_kernel kernel = make_kernel(ratio, MR_COUNT(ratio), (double[SCALARS]){0});
    mr_kernel_call call = {&(mr_view){.jobs = &jobs, .now = 1000},
                           &(mr_batch){.count = 5},
                           &(mr_scale){10, 0, 5000},
                           NULL,
                           NULL,
                           NULL};
    int32_t points[MR_COUNT(wanted)];
    ck_assert(mr_kernel_run(&kernel, &call, points));
    ck_assert_mem_eq(points, wanted, sizeof wanted);
    call.batch = &(mr_batch){.count = 3};
    ck_assert(!mr_kernel_run(&kernel, &call, points));
    mr_kernel_clear(&kernel);
}
END_TEST

static mr_op broken_op;
static char logged[200];

static void keep_message(void *data, const char *message)
{
    (void)data;
    snprintf(logged, sizeof logged, "%s", message);
}

/* Runs the baseline, but the step under test, which is the third from the end, is another. */
static bool run_wrongly(const mr_kernel *kernel, const mr_kernel_call *call, int32_t *points)
{
    mr_step steps[STEPS_MAX], *tested = &steps[kernel->step_count - 3];
    mr_kernel wrong = *kernel;
    wrong.steps = memcpy(steps, kernel->steps, kernel->step_count * sizeof *steps);
    if (tested->op == broken_op)
        tested->op = broken_op == MR_OP_COPY || broken_op == MR_OP_FIND ? MR_OP_ABS : MR_OP_COPY;
    return mr_run_tiles_baseline(&wrong, call, points);
}

START_TEST(an_instruction_set_with_any_wrong_operation_is_not_used)
{
    mr_tile_runner *const right = mr_run_tiles_baseline;
    for (broken_op = 0; broken_op < MR_OP_COUNT; broken_op++) {
        mr_tile_runner *runners[MR_ISA_COUNT] = {right, right, run_wrongly};
        ck_assert_int_eq(mr_choose_isa_among(runners, keep_message, NULL), MR_ISA_AVX2);
        assert_contains(logged, "AVX-512");
        assert_contains(logged, mr_ops[broken_op].name);
        runners[MR_ISA_AVX2] = run_wrongly;
        runners[MR_ISA_AVX512] = right;
        ck_assert_int_eq(mr_choose_isa_among(runners, NULL, NULL), MR_ISA_BASELINE);
    }
}
END_TEST

START_TEST(this_cpus_widest_instruction_set_is_chosen)
{
    mr_isa widest = MR_ISA_COUNT - 1;
    while (!mr_isa_is_supported(widest))
        widest--;
    *logged = '\0';
    ck_assert_int_eq(mr_choose_isa(keep_message, NULL), widest);
    ck_assert_str_eq(logged, "");
}
END_TEST

static double random_whole_number(uint64_t *seed)
{
    if (random_below(seed, 4) == 0)
        return RANDOM_ITEM(seed, odd_numbers);
    return trunc(ldexp((double)(int64_t)random_next(seed), 2 - (int)random_below(seed, 66)));
}

START_TEST(the_remainder_of_whole_numbers_is_that_of_fmod)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        double a = random_whole_number(&seed), b = random_whole_number(&seed);
        double wanted = fmod(a, b), rest = mr_op_apply(MR_OP_FMOD, a, b, 0);
        if (isnan(wanted) ? !isnan(rest) : rest != wanted || !signbit(rest) != !signbit(wanted))
            ck_abort_msg("fmod(%a, %a) is %a, not %a", a, b, wanted, rest);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_remainder_of_whole_numbers_is_that_of_fmod);
    tcase_add_test(tests, an_instruction_set_with_any_wrong_operation_is_not_used);
    tcase_add_test(tests, this_cpus_widest_instruction_set_is_chosen);
    tcase_add_loop_test(tests, vectors_agree_with_the_slow_twin, 0, MR_ISA_COUNT);
    tcase_add_test(tests, scores_become_points_and_nan_is_undecided);
}
