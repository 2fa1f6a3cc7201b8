/* The engine's bypass counts, in seeded runs against a twin that walks the queue at each start. */
#include "engine/host.h"
#include "engine/order/offer.h"
#include "engine/site_factors/scorer.h"
#include "tests/engine/queue_fixture.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOB_IDS = 60, ROWS_MAX = 2 * JOB_IDS, STEPS = 1500 };

static uint64_t seed;
static mr_engine *engine;
static mr_time now;
static bool has_tree;
static int64_t counts[JOB_IDS];
static mr_error err;

#define BELOW(bound)      random_below(&seed, bound)
#define ONE_OF(type, ...) RANDOM_ITEM(&seed, ((type[]){__VA_ARGS__}))

static int score_count(void *self, const mr_view *view, uint32_t slot, double *score,
                       mr_error *unused)
{
    (void)self, (void)unused;
    *score = MR_MIN(mr_view_number(view, MR_NUMBER_BYPASSED, slot), 5);
    return 0;
}

static mr_rules *counting(mr_rules *rules)
{
    static const mr_scorer_ops ops = {.score_one = score_count, .destroy = free};
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "count";
    const mr_scorer scorer = {&ops, .needs = {.kinds = 1U << MR_NEED_BYPASSED}};
    assert_ok(mr_rules_add_scorer(rules, &factor, &scorer, &err), &err);
    return rules;
}

static mr_rules *random_rules(void)
{
    mr_rules *rules = counting(rules_weighing(MR_PARTITION, 2));
    with_partition(with_partition(rules, "p", BELOW(2), 1 + BELOW(2)), "q", BELOW(2), 1);
    mr_queue queue = mr_queue_defaults();
    queue.name = "root.a";
    queue.offset = 3;
    if ((has_tree = BELOW(2)))
        assert_ok(mr_rules_set_queue(rules, &queue, &err), &err);
    return rules;
}

/* ---- The twin ------------------------------------------------------------------------------- */

typedef struct {
    int job;
    char partition;
    char queue;
} listed_row;

static listed_row rows[ROWS_MAX];
static size_t row_count;

static void list_ready_rows(void)
{
    row_count = 0;
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine)) && row->state == MR_READY;) {
        const char *queue = mr_get_job(engine, row->id)->queue;
        rows[row_count++] = (listed_row){(int)strtol(row->id, NULL, 10), *row->partition,
                                         has_tree ? queue[strlen(queue) - 1] : 0};
    }
}

/* The id of a task begins with that of its array. */
static void count_start(const char *id, const char *partition)
{
    const listed_row *started = rows;
    while (started->job != strtol(id, NULL, 10) || started->partition != *partition)
        started++;
    for (const listed_row *row = rows; row < started; row++)
        counts[row->job] += row->partition == started->partition && row->queue == started->queue;
}

static bool is_pending(const char *id)
{
    const mr_job *job = mr_get_job(engine, id);
    return job && job->state != MR_RUNNING;
}

/* ---- Steps ---------------------------------------------------------------------------------- */

static void put_job(const char *id)
{
    mr_job job = job_named(id);
    job.state = BELOW(6) ? MR_READY : MR_HELD;
    job.submit = now - BELOW(4);
    job.manual = BELOW(4);
    job.queue = ONE_OF(const char *, "root.a", "root.b");
    job.partitions = ONE_OF(const char *, "p", "p", "q", "p,q");
    job.cpus = 1 + BELOW(8);
    job.tasks = ONE_OF(int64_t, 1, 1, 3);
    assert_ok((mr_get_job(engine, id) ? mr_change : mr_submit)(engine, &job, now, &err), &err);
}

static void take_fitting(void)
{
    mr_offer offer = mr_offer_defaults();
    offer.cpus = 1 + BELOW(6);
    offer.one_task = BELOW(2);
    bool is_undone = BELOW(4) == 0;
    const mr_row *taken[3];
    int count = mr_take_fitting(engine, &offer, now, taken, is_undone ? 3 : 1, &err);
    assert_ok(count, &err);
    if (is_undone) {
        mr_undo_take(engine, (size_t)count);
    } else if (count) {
        count_start(taken[0]->id, taken[0]->partition);
        if (mr_array_of_taken(engine, 0))
            assert_ok(mr_finish(engine, taken[0]->id, now, &err), &err);
    }
}

static void start_by_id(const char *id)
{
    bool is_undone = BELOW(4) == 0 && mr_checkpoint_job(engine, id, NULL) == 0;
    const char *partition = ONE_OF(const char *, "p", "q");
    if (mr_start(engine, id, partition, now, NULL) == 0 && !is_undone)
        count_start(id, partition);
    if (is_undone)
        mr_roll_back_job(engine);
}

static void start_something(const char *id)
{
    list_ready_rows();
    uint32_t choice = BELOW(10);
    const mr_row *best = choice < 2 ? mr_take(engine, NULL, now) : NULL;
    if (best)
        count_start(best->id, best->partition);
    else if (choice < 6)
        take_fitting();
    else
        start_by_id(id);
}

static void step(void)
{
    static int (*const actions[])(mr_engine *, const char *, mr_time, mr_error *) = {
        mr_hold, mr_release, mr_release, mr_requeue, mr_requeue, mr_finish, mr_cancel};
    char id[8];
    uint32_t job = BELOW(JOB_IDS), choice = BELOW(100);
    snprintf(id, sizeof id, "%u", job);
    now += BELOW(4) == 0;
    if (!is_pending(id))
        counts[job] = 0;
    else if (BELOW(2) && mr_times_bypassed(engine, id) != counts[job])
        ck_assert_int_eq(mr_times_bypassed(engine, id), counts[job]);
    if (choice < 35)
        put_job(id);
    else if (choice < 60)
        RANDOM_ITEM(&seed, actions)(engine, id, now, NULL);
    else if (choice < 95)
        start_something(id);
    else if (choice < 99)
        mr_pass(engine, now);
    else
        assert_ok(mr_reload(engine, random_rules(), now, &err), &err);
}

START_TEST(the_counts_agree_with_a_walk)
{
    seed = (uint64_t)_i;
    now = 1000;
    memset(counts, 0, sizeof counts);
    engine = engine_with(random_rules());
    for (int i = 0; i < STEPS; i++)
        step();
    mr_engine_free(engine);
}
END_TEST

/* ---- Single cases --------------------------------------------------------------------------- */

START_TEST(a_host_may_start_jobs_in_the_middle_of_a_walk)
{
    engine = engine_with(counting(mr_rules_new(NULL)));
    static const char *const ids[] = {"1", "2", "4", "5"};
    for (size_t i = 0; i < MR_COUNT(ids); i++)
        submit_job(engine, job_named(ids[i]), 0);
    mr_walk(engine, NULL);
    ck_assert_str_eq(mr_next_row(engine)->id, "1");
    submit_job(engine, job_named("3"), 0);
    ck_assert_str_eq(mr_next_row(engine)->id, "2");
    assert_ok(mr_start(engine, mr_next_row(engine)->id, NULL, 0, &err), &err);
    ck_assert_str_eq(mr_next_row(engine)->id, "5");
    mr_pass(engine, 0);
    ck_assert_int_eq(explained(engine, "3", NULL)->site_parts[0]->points, 1);
    ck_assert_int_eq(explained(engine, "5", NULL)->site_parts[0]->points, 0);
    mr_engine_free(engine);
}
END_TEST

START_TEST(counting_begins_and_ends_with_the_need)
{
    engine = engine_with(NULL);
    submit_job(engine, job_named("1"), 0);
    submit_job(engine, job_named("2"), 0);
    ck_assert_int_eq(mr_times_bypassed(engine, "1"), -1);
    assert_ok(mr_reload(engine, counting(mr_rules_new(NULL)), 0, &err), &err);
    assert_ok(mr_start(engine, "2", NULL, 0, &err), &err);
    ck_assert_int_eq(mr_times_bypassed(engine, "1"), 1);
    assert_ok(mr_reload(engine, NULL, 0, &err), &err);
    ck_assert_int_eq(mr_times_bypassed(engine, "1"), -1);
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_counts_agree_with_a_walk, 0, SEED_COUNT(12));
    tcase_add_test(tests, a_host_may_start_jobs_in_the_middle_of_a_walk);
    tcase_add_test(tests, counting_begins_and_ends_with_the_need);
}
