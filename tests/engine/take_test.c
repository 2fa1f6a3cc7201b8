/* The queue tree and takes that fit, on small examples and on bad input. */
#include "engine/internal.h"
#include "engine/order/take_index.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

static mr_error err;
static mr_engine *engine;

static mr_rules *rules_with(const mr_queue *queues, size_t count)
{
    mr_rules *rules = mr_rules_new(NULL);
    for (size_t i = 0; i < count; i++) {
        mr_queue queue = queues[i];
        queue.size = sizeof queue;
        assert_ok(mr_rules_set_queue(rules, &queue, &err), &err);
    }
    return rules;
}

static mr_job job_in(const char *queue, const char *id, int64_t priority)
{
    static mr_time submit;
    mr_job job = mr_job_defaults();
    job.id = id;
    job.queue = queue;
    job.fixed_priority = priority;
    job.submit = ++submit;
    return job;
}

static int submit(mr_job job)
{
    return mr_submit(engine, &job, 100, &err);
}

/* Returns the ids that a take starts, each followed by a space. */
static const char *take(const mr_offer *offer)
{
    static char ids[256];
    const mr_row *rows[16];
    int count = mr_take_fitting(engine, offer, 100, rows, MR_COUNT(rows), &err);
    assert_ok(count, &err);
    *ids = '\0';
    for (int i = 0; i < count; i++)
        snprintf(ids + strlen(ids), sizeof ids - strlen(ids), "%s ", rows[i]->id);
    return ids;
}

static const char *drain(void)
{
    const mr_offer all = mr_offer_defaults();
    return take(&all);
}

static void free_engine(void)
{
    mr_engine_free(engine);
    engine = NULL;
}

START_TEST(yunikorns_example_drains_in_its_order)
{
    static const mr_queue queues[] = {{0, "root.system.high", 1000, false},
                                      {0, "root.system.low", -1000, false},
                                      {0, "root.tenants", 0, true},
                                      {0, "root.tenants.a", 10, true},
                                      {0, "root.tenants.b", 0, true}};
    static const struct {
        const char *queue, *id;
        int64_t priority;
    } jobs[] = {{"root.system.low", "low3", 3},  {"root.tenants.b.2", "b8", 8},
                {"root.tenants.b.1", "b7", 7},   {"root.tenants.b.1", "b9", 9},
                {"root.tenants.a.2", "a4", 4},   {"root.tenants.a.2", "a6", 6},
                {"root.tenants.a.1", "a5", 5},   {"root.tenants.a.1", "a8", 8},
                {"root.system.normal", "n2", 2}, {"root.system.normal", "n10", 10},
                {"root.system.high", "high1", 1}};
    engine = mr_engine_new(rules_with(queues, MR_COUNT(queues)), &err);
    for (size_t i = 0; i < MR_COUNT(jobs); i++)
        assert_ok(submit(job_in(jobs[i].queue, jobs[i].id, jobs[i].priority)), &err);
    ck_assert_uint_eq(mr_best(engine, NULL)->priority, 1);
    ck_assert_uint_eq(mr_max_priority(engine, MR_OVERALL, NULL), 10);
    ck_assert_str_eq(drain(), "high1 n10 n2 a8 a6 a5 a4 b9 b8 b7 low3 ");
}
END_TEST

static const struct {
    const char *name;
    int64_t offset;
    const char *complaint;
} bad_queues[] = {
    {NULL, 0, "needs a name"},
    {"tenants.a", 0, "not below root"},
    {"rooted", 0, "not below root"},
    {"root..a", 0, "empty part"},
    {"root.", 0, "empty part"},
    {"root.a,root.b", 0, "comma"},
    {"root.1.2.3.4.5.6.7.8.9.0.1.2.3.4.5.6.7.8.9.0.1.2.3.4.5.6.7.8.9.0.1.2", 0, "32 levels"},
    {"root.a", INT64_MIN, "offset is"},
};

START_TEST(a_bad_queue_is_rejected_and_turns_no_tree_on)
{
    mr_rules *rules = mr_rules_new(NULL);
    mr_queue queue = {sizeof queue, bad_queues[_i].name, bad_queues[_i].offset, false};
    ck_assert_int_eq(mr_rules_set_queue(rules, &queue, &err), -1);
    assert_contains(err.text, bad_queues[_i].complaint);
    engine = mr_engine_new(rules, &err);
    assert_ok(submit(job_in("any name..at all", "1", 1)), &err);
}
END_TEST

static const struct {
    const char *queue, *complaint;
} bad_jobs[] = {
    {"root.a", "'root.a' has children, such as 'root.a.x'"},
    {"root", "'root' has children"},
    {"root.b", "has children that other jobs are in"},
    {"root.b.y.z", "below 'root.b.y', which holds jobs"},
    {"batch", "not below root"},
    {"root.", "empty part"},
};

START_TEST(a_job_must_name_a_leaf)
{
    engine = mr_engine_new(rules_with(&(mr_queue){0, "root.a.x", 5, false}, 1), &err);
    assert_ok(submit(job_in("root.b.y", "1", 3)), &err);
    assert_ok(submit(job_in("root.a.x", "2", 1)), &err);
    ck_assert_int_eq(submit(job_in(bad_jobs[_i].queue, "3", 9)), -1);
    assert_contains(err.text, bad_jobs[_i].complaint);
    mr_job changed = job_in(bad_jobs[_i].queue, "2", 1);
    ck_assert_int_eq(mr_change(engine, &changed, 100, &err), -1);
    ck_assert_str_eq(drain(), "2 1 ");
}
END_TEST

START_TEST(the_only_job_of_a_queue_may_move_below_or_above_it)
{
    engine = mr_engine_new(rules_with(&(mr_queue){0, "root.a", 0, false}, 1), &err);
    assert_ok(submit(job_in("root.b", "1", 1)), &err);
    mr_job below = job_in("root.b.y", "1", 1), above = job_in("root.b", "1", 1);
    assert_ok(mr_change(engine, &below, 100, &err), &err);
    assert_ok(mr_change(engine, &above, 100, &err), &err);
    ck_assert_str_eq(drain(), "1 ");
}
END_TEST

START_TEST(a_reload_that_gives_a_jobs_queue_children_changes_nothing)
{
    engine = mr_engine_new(rules_with(&(mr_queue){0, "root.a", 5, false}, 1), &err);
    assert_ok(submit(job_in("root.b", "1", 3)), &err);
    assert_ok(submit(job_in("root.a", "2", 1)), &err);
    mr_rules *rules = rules_with(&(mr_queue){0, "root.a.x", 0, false}, 1);
    ck_assert_int_eq(mr_reload(engine, rules, 100, &err), -1);
    assert_contains(err.text, "job '2': queue 'root.a' has children");
    ck_assert_str_eq(drain(), "2 1 ");
}
END_TEST

START_TEST(queues_that_no_job_names_any_more_are_forgotten)
{
    engine = mr_engine_new(rules_with(&(mr_queue){0, "root.a", 0, false}, 1), &err);
    assert_ok(submit(job_in("root.a", "stays", 1)), &err);
    for (int i = 0; i < 5000; i++) {
        char queue[32];
        snprintf(queue, sizeof queue, "root.users.%d", i);
        ck_assert(submit(job_in(queue, "brief", 2)) == 0 &&
                  mr_finish(engine, mr_take(engine, NULL, 100)->id, 100, NULL) == 0);
    }
    ck_assert_uint_lt(engine->take_index->tree.names.count, 2000);
    ck_assert_uint_lt(engine->take_index->node_end, 20);
    ck_assert_str_eq(drain(), "stays ");
}
END_TEST

/* The queue is long enough for takes to prefetch, and its nodes are freed while they do. */
START_TEST(takes_from_a_large_tree_follow_its_walk)
{
    enum { JOBS = 6000 };
    static int walked[JOBS];
    uint64_t seed = 3;
    engine = mr_engine_new(rules_with(&(mr_queue){0, "root.3", 400, true}, 1), &err);
    for (int i = 0; i < JOBS; i++) {
        char id[16], queue[32];
        snprintf(id, sizeof id, "%d", i);
        snprintf(queue, sizeof queue, "root.%d.%u", i % 40, random_below(&seed, 50));
        if (submit(job_in(queue, id, 1 + random_below(&seed, 1000))) < 0)
            ck_abort_msg("%s", err.text);
    }
    mr_walk(engine, NULL);
    for (int i = 0; i < JOBS; i++)
        walked[i] = (int)strtol(mr_next_row(engine)->id, NULL, 10);
    for (int i = 0; i < JOBS; i++) {
        const char *id = mr_take(engine, NULL, 100)->id;
        if (strtol(id, NULL, 10) != walked[i] || mr_finish(engine, id, 100, NULL) < 0)
            ck_abort_msg("take %d is not job %d", i, walked[i]);
    }
    ck_assert_ptr_null(mr_best(engine, NULL));
}
END_TEST

static const struct {
    int64_t cpus;
    const char *tres, *complaint;
} bad_offers[] = {
    {-1, NULL, "cpus is -1: expected 0 or more"},
    {1, "fpga=-1", "'fpga' is -1: expected 0 or more"},
    {1, "fpga", "expected NAME=NUMBER"},
    {1, "fpga=1,FPGA=2", "given twice"},
    {1, "CPU=4", "use 'cpus'"},
};

START_TEST(a_bad_offer_starts_nothing)
{
    engine = mr_engine_new(NULL, &err);
    assert_ok(submit(job_in(NULL, "1", 1)), &err);
    mr_offer offer = mr_offer_defaults();
    offer.cpus = bad_offers[_i].cpus;
    offer.tres = bad_offers[_i].tres;
    const mr_row *row;
    ck_assert_int_eq(mr_take_fitting(engine, &offer, 100, &row, 1, &err), -1);
    assert_contains(err.text, bad_offers[_i].complaint);
    ck_assert_str_eq(drain(), "1 ");
    ck_assert_ptr_null(engine->take_index);
}
END_TEST

START_TEST(offers_may_name_any_number_of_resources_between_them)
{
    engine = mr_engine_new(NULL, &err);
    mr_offer offer = mr_offer_defaults();
    char tres[16];
    offer.tres = tres;
    for (int i = 0; i < 3 * MR_INDEX_DIMENSIONS_MAX; i++) {
        mr_job job = job_in(NULL, "large", 2);
        snprintf(tres, sizeof tres, "r%d=2", i);
        job.tres = tres;
        assert_ok(submit(job), &err);
        assert_ok(submit(job_in(NULL, "small", 1)), &err);
        snprintf(tres, sizeof tres, "r%d=1", i);
        ck_assert_str_eq(take(&offer), "small ");
        ck_assert(!mr_cancel(engine, "large", 100, NULL) && !mr_finish(engine, "small", 100, NULL));
    }
}
END_TEST

START_TEST(tasks_are_taken_in_order_and_share_the_offer)
{
    engine = mr_engine_new(NULL, &err);
    mr_job array = job_in(NULL, "a", 1), namesake = job_in(NULL, "a_1", 1);
    array.tasks = 5;
    array.tres = "share=0.1";
    namesake.state = MR_HELD;
    assert_ok(submit(array), &err);
    assert_ok(submit(namesake), &err);
    mr_offer offer = mr_offer_defaults();
    offer.one_task = true;
    offer.tres = "share=0.3";
    ck_assert_str_eq(take(&offer), "a_0 a_1_2 a_2 ");
    ck_assert_int_eq(mr_get_job(engine, "a_1_2")->array_task, 1);
    ck_assert_int_eq(mr_get_job(engine, "a")->tasks, 2);
    assert_ok(mr_requeue(engine, "a_2", 100, &err), &err);
    ck_assert_str_eq(take(&offer), "a_3 a a_2 ");
    ck_assert_int_eq(mr_get_job(engine, "a")->array_task, 4);
}
END_TEST

START_TEST(init_writes_only_the_callers_size)
{
    mr_job job, want = mr_job_defaults();
    memset(&job, 0xff, sizeof job);
    assert_ok(mr_job_init(&job, offsetof(mr_job, queue), &err), &err);
    ck_assert(job.size == offsetof(mr_job, queue) && job.cpus == 1 && job.array_task == -1);
    assert_ok(mr_job_init(&job, sizeof job, &err), &err);
    ck_assert(job.size == want.size && job.deadline == want.deadline && job.array_task == 0);
    ck_assert_int_eq(mr_job_init(&job, sizeof job + 8, &err), -1);
    ck_assert_int_eq(mr_job_init(&job, 0, &err), -1);
    ck_assert_int_eq(mr_job_init(NULL, sizeof job, &err), -1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, free_engine);
    tcase_add_test(tests, yunikorns_example_drains_in_its_order);
    add_table_test(tests, a_bad_queue_is_rejected_and_turns_no_tree_on, bad_queues);
    add_table_test(tests, a_job_must_name_a_leaf, bad_jobs);
    tcase_add_test(tests, the_only_job_of_a_queue_may_move_below_or_above_it);
    tcase_add_test(tests, a_reload_that_gives_a_jobs_queue_children_changes_nothing);
    tcase_add_test(tests, queues_that_no_job_names_any_more_are_forgotten);
    tcase_add_test(tests, takes_from_a_large_tree_follow_its_walk);
    add_table_test(tests, a_bad_offer_starts_nothing, bad_offers);
    tcase_add_test(tests, offers_may_name_any_number_of_resources_between_them);
    tcase_add_test(tests, tasks_are_taken_in_order_and_share_the_offer);
    tcase_add_test(tests, init_writes_only_the_callers_size);
}
