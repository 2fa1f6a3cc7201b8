/* Seeded runs of submissions, takes and reloads, with and without a queue tree, against a twin that
 * rescans. TAKE_SEEDS in the environment sets the number of runs. */
#include "tests/engine/take_model.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { JOB_IDS = 40, STEPS = 400, SEEDS = 12 };

static const char *const leaves[] = {"",           "root.a",     "root.ab",    "root.b.x",
                                     "root.b.y",   "root.c.p.1", "root.c.p.2", "root.c.q.1",
                                     "root.c.q.2", "root.c.r"};
static const char *const inner[] = {"root", "root.b", "root.c", "root.c.p", "root.c.q"};

typedef struct {
    uint64_t seed;
    mr_engine *engine;
    mr_time now;
    bool has_tree;
    take_model model;
} run;

static mr_error err;

#define BELOW(bound)      random_below(&r->seed, bound)
#define ONE_OF(type, ...) RANDOM_ITEM(&r->seed, ((type[]){__VA_ARGS__}))

static void add_queue(run *r, mr_rules *rules, const char *name)
{
    mr_queue queue = mr_queue_defaults();
    queue.name = name;
    queue.offset = ONE_OF(int64_t, 0, 0, 0, 1, -2, 5, 4294967296, -1000000000000);
    queue.fence = BELOW(2);
    assert_ok(mr_rules_set_queue(rules, &queue, &err), &err);
}

static mr_rules *random_rules(run *r)
{
    mr_rules *rules = mr_rules_new(NULL);
    mr_settings settings = mr_settings_defaults();
    settings.max_age = 200;
    settings.weights[MR_AGE] = ONE_OF(uint32_t, 0, 20);
    settings.weights[MR_PARTITION] = 2;
    assert_ok(mr_rules_set_settings(rules, &settings, &err), &err);
    for (int i = 0; i < 3; i++) {
        mr_partition partition = mr_partition_defaults();
        partition.name = (const char *[]){"p", "q", "r"}[i];
        partition.tier = ONE_OF(uint32_t, 1, 1, 1, 2);
        partition.job_factor = BELOW(2);
        partition.max_time = ONE_OF(mr_time, 60, 3600, MR_UNLIMITED);
        assert_ok(mr_rules_set_partition(rules, &partition, &err), &err);
    }
    r->has_tree = BELOW(3);
    for (uint32_t i = r->has_tree ? 1 + BELOW(14) : 0; i > 0; i--)
        add_queue(r, rules,
                  BELOW(2) ? RANDOM_ITEM(&r->seed, inner)
                           : leaves[1 + BELOW(MR_COUNT(leaves) - 1)]);
    return rules;
}

static void put_job(run *r, const char *id)
{
    mr_job job = mr_job_defaults();
    job.id = id;
    job.state = ONE_OF(mr_state, MR_READY, MR_READY, MR_READY, MR_READY, MR_HELD, MR_RUNNING);
    job.submit = r->now - BELOW(4);
    job.manual = BELOW(8);
    job.fixed_priority = BELOW(20) ? 0 : MR_PRIORITY_MAX;
    job.queue = RANDOM_ITEM(&r->seed, leaves);
    job.partitions = ONE_OF(const char *, "p", "p", "q", "r", "p,q", "r,q,p");
    job.account = ONE_OF(const char *, "", "art", "bio", "chem");
    job.nodes = 1 + BELOW(2);
    job.cpus = BELOW(9);
    job.gpus = BELOW(3);
    job.memory = BELOW(5000);
    job.tasks = ONE_OF(int64_t, 1, 1, 1, 3);
    job.time_limit = ONE_OF(mr_time, MR_UNSET, 30, 600, MR_UNLIMITED);
    job.tres = ONE_OF(const char *, "", "", "fpga=1", "FPGA=2", "fpga=0.5");
    assert_ok((mr_get_job(r->engine, id) ? mr_change : mr_submit)(r->engine, &job, r->now, &err),
              &err);
}

static void assert_row(const mr_row *row, const take_model_row *want)
{
    ck_assert_pstr_eq(row ? row->id : NULL, want ? want->id : NULL);
    ck_assert_pstr_eq(row ? row->partition : NULL, want ? want->partition : NULL);
}

static void fill_model(run *r, const char *partition)
{
    mr_offer offer = mr_offer_defaults();
    offer.partitions = partition;
    take_model_fill(&r->model, r->engine, r->has_tree);
    take_model_restrict(&r->model, &offer, INFINITY);
}

static void check_take(run *r)
{
    const char *partition = ONE_OF(const char *, NULL, NULL, "p", "q", "none");
    fill_model(r, partition);
    const take_model_row *want = take_model_best(&r->model);
    assert_row(mr_best(r->engine, partition), want);
    if (BELOW(3) == 0)
        assert_row(mr_take(r->engine, partition, r->now), want);
}

static void check_walk(run *r)
{
    const char *partition = ONE_OF(const char *, NULL, NULL, "p");
    fill_model(r, partition);
    mr_walk(r->engine, partition);
    size_t rank = 0;
    for (take_model_row *want; (want = take_model_best(&r->model)); want->is_out = true) {
        const mr_row *row = mr_next_row(r->engine);
        assert_row(row, want);
        ck_assert_uint_eq(row->rank, ++rank);
    }
    const mr_row *other = mr_next_row(r->engine);
    ck_assert(!other || other->state != MR_READY);
}

static int64_t random_limit(run *r, uint32_t bound)
{
    return BELOW(3) ? MR_UNLIMITED : (int64_t)BELOW(bound);
}

static int64_t less(int64_t limit, int64_t used)
{
    return limit == MR_UNLIMITED ? limit : limit - used;
}

static void check_take_fitting(run *r)
{
    mr_offer offer = mr_offer_defaults();
    offer.partitions = ONE_OF(const char *, NULL, NULL, NULL, "p", "q, r", "none,p");
    offer.accounts = ONE_OF(const char *, NULL, NULL, NULL, "bio", "art,chem", "none");
    offer.queues = ONE_OF(const char *, NULL, NULL, NULL, NULL, "root.a", "root.c", "root",
                          "root.b.x,root.c.p,root.b", "root.none");
    offer.nodes = random_limit(r, 3);
    offer.cpus = random_limit(r, 16);
    offer.gpus = random_limit(r, 3);
    offer.memory = random_limit(r, 9000);
    offer.time_limit = random_limit(r, 5000);
    double fpgas = ONE_OF(double, INFINITY, INFINITY, 0, 1.5, 2);
    char tres[32];
    snprintf(tres, sizeof tres, "Fpga=%g,unused=0", fpgas);
    offer.tres = isinf(fpgas) ? NULL : tres;
    fill_model(r, NULL);

    const mr_row *rows[3], *best;
    size_t capacity = BELOW(4);
    take_model_restrict(&r->model, &offer, fpgas);
    assert_ok(mr_best_fitting(r->engine, &offer, &best, &err), &err);
    assert_row(best, take_model_best(&r->model));
    int count = mr_take_fitting(r->engine, &offer, r->now, rows, capacity, &err);
    assert_ok(count, &err);
    for (int i = 0; i < (int)capacity; i++) {
        const take_model_row *want = take_model_best(&r->model);
        assert_row(i < count ? rows[i] : NULL, want);
        if (!want)
            break;
        ck_assert_int_eq(mr_get_job(r->engine, want->id)->state, MR_RUNNING);
        for (take_model_row *row = r->model.rows; row < r->model.rows + r->model.count; row++)
            row->is_out |= strcmp(row->id, want->id) == 0;
        offer.cpus = less(offer.cpus, want->job.cpus);
        offer.gpus = less(offer.gpus, want->job.gpus);
        offer.memory = less(offer.memory, want->job.memory);
        take_model_restrict(&r->model, &offer, fpgas -= want->fpgas);
    }
}

static void take_a_task(run *r)
{
    mr_offer offer = mr_offer_defaults();
    offer.one_task = true;
    fill_model(r, NULL);
    const take_model_row *want = take_model_best(&r->model);
    const mr_row *row;
    ck_assert_int_eq(mr_take_fitting(r->engine, &offer, r->now, &row, 1, &err), want != NULL);
    if (!want)
        return;
    ck_assert_int_eq(mr_get_job(r->engine, row->id)->array_task, want->job.array_task);
    ck_assert_int_eq(mr_get_job(r->engine, want->id)->tasks, MR_MAX(want->job.tasks - 1, 1));
    assert_ok(mr_finish(r->engine, row->id, r->now, &err), &err);
}

static void step(run *r)
{
    static int (*const actions[])(mr_engine *, const char *, mr_time, mr_error *) = {
        mr_hold, mr_release, mr_release, mr_requeue, mr_requeue, mr_requeue, mr_finish, mr_cancel};
    char id[8];
    snprintf(id, sizeof id, "%u", BELOW(JOB_IDS));
    r->now += BELOW(4) == 0;
    uint32_t choice = BELOW(100);
    if (choice < 35)
        put_job(r, id);
    else if (choice < 60)
        RANDOM_ITEM(&r->seed, actions)(r->engine, id, r->now, NULL);
    else if (choice < 72)
        check_take(r);
    else if (choice < 92)
        check_take_fitting(r);
    else if (choice < 95)
        take_a_task(r);
    else if (choice < 97)
        check_walk(r);
    else if (choice < 99)
        mr_pass(r->engine, r->now);
    else
        assert_ok(mr_reload(r->engine, random_rules(r), r->now, &err), &err);
}

START_TEST(the_engine_agrees_with_a_rescan)
{
    static run state;
    run *r = &state;
    *r = (run){.seed = (uint64_t)_i, .now = 1000};
    r->engine = mr_engine_new(random_rules(r), &err);
    ck_assert_msg(r->engine, "%s", err.text);
    for (int i = 0; i < STEPS; i++)
        step(r);
    check_walk(r);
    mr_engine_free(r->engine);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *seeds = getenv("TAKE_SEEDS");
    tcase_add_loop_test(tests, the_engine_agrees_with_a_rescan, 0,
                        seeds ? (int)strtol(seeds, NULL, 10) : SEEDS);
}
