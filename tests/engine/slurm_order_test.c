/* Slurm's queue order, against a slow selection that compares every pair of jobs. */
#include "engine/host.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdio.h>

enum { JOBS = 40, GROUPS = 5 };

static const char *const names[GROUPS] = {"a", "b", "c", "d", "e"};

typedef struct {
    char id[8];
    uint32_t qos;
    uint32_t partition;
    uint32_t priority;
    bool is_expedited;
    bool has_reservation;
    bool has_left;
} fake_job;

static fake_job jobs[JOBS];
static uint32_t tiers[GROUPS];
static bool allowed[GROUPS][GROUPS];
static mr_preempt_by by;
static mr_error err;

static bool preempts(const fake_job *a, const fake_job *b)
{
    if (by == MR_PREEMPT_BY_QOS)
        return allowed[a->qos][b->qos];
    return allowed[a->partition][b->partition] && tiers[a->partition] > tiers[b->partition];
}

static bool is_blocked(const fake_job *job)
{
    for (const fake_job *other = jobs; other < jobs + JOBS; other++) {
        if (!other->has_left &&
            (other->is_expedited == job->is_expedited ? preempts(other, job) : other->is_expedited))
            return true;
    }
    return false;
}

static uint32_t key_of(const fake_job *job)
{
    return 1000 * job->has_reservation + 100 * tiers[job->partition] + job->priority;
}

static fake_job *best_slowly(void)
{
    fake_job *best = NULL;
    for (fake_job *job = jobs; job < jobs + JOBS; job++) {
        if (!job->has_left && !is_blocked(job) && (!best || key_of(job) > key_of(best)))
            best = job;
    }
    return best;
}

static uint32_t same_priority(const void *engine, const char *id, const char *partition)
{
    (void)partition;
    return (uint32_t)mr_get_job((mr_engine *)engine, id)->fixed_priority;
}

static void submit(mr_engine *engine, fake_job *fake, uint64_t *seed)
{
    *fake = (fake_job){.qos = random_below(seed, GROUPS)};
    fake->partition = random_below(seed, GROUPS);
    fake->priority = 1 + random_below(seed, 20);
    fake->is_expedited = random_below(seed, 8) == 0;
    fake->has_reservation = random_below(seed, 5) == 0;
    snprintf(fake->id, sizeof fake->id, "%d", (int)(fake - jobs) % JOBS);
    mr_job job = mr_job_defaults();
    job.id = fake->id;
    job.qos = names[fake->qos];
    job.partitions = names[fake->partition];
    job.fixed_priority = fake->priority;
    job.reservation = fake->has_reservation ? "course" : NULL;
    job.extra = &(mr_pair){MR_EXTRA_EXPEDITED, "yes"};
    job.extra_count = fake->is_expedited;
    assert_ok(mr_submit(engine, &job, 0, &err), &err);
}

static mr_engine *make_engine(uint64_t seed)
{
    by = seed % 2 ? MR_PREEMPT_BY_QOS : MR_PREEMPT_BY_PARTITION;
    mr_rules *rules = mr_rules_new(&err);
    mr_slurm_order *slurm = mr_slurm_order_new(by, &err);
    for (uint32_t a = 0; a < GROUPS; a++) {
        mr_partition partition = mr_partition_defaults();
        partition.name = names[a];
        partition.tier = tiers[a] = random_below(&seed, 3);
        assert_ok(mr_rules_set_partition(rules, &partition, &err), &err);
        assert_ok(mr_slurm_order_add_tier(slurm, names[a], tiers[a], &err), &err);
        for (uint32_t b = 0; b < a; b++) {
            if ((allowed[a][b] = random_below(&seed, 3) == 0))
                assert_ok(mr_slurm_order_allow(slurm, (mr_item){names[a], 1},
                                               (mr_item){names[b], 1}, &err),
                          &err);
        }
    }
    mr_engine *engine = mr_engine_new(rules, &err);
    for (fake_job *job = jobs; job < jobs + JOBS; job++)
        submit(engine, job, &seed);
    assert_ok(mr_follow_slurm(engine, slurm, same_priority, engine, &err), &err);
    mr_pass(engine, 0);
    return engine;
}

START_TEST(a_walk_is_in_slurms_order)
{
    mr_engine *engine = make_engine((uint64_t)_i);
    mr_walk(engine, NULL);
    for (fake_job *best; (best = best_slowly()); best->has_left = true) {
        const mr_row *row = mr_next_row(engine);
        size_t rank = row->rank;
        ck_assert_str_eq(row->id, best->id);
        ck_assert_uint_eq(mr_explain(engine, best->id, NULL, &err)->scheduler_rank, rank);
    }
    ck_assert_ptr_null(mr_next_row(engine));
    mr_engine_free(engine);
}
END_TEST

START_TEST(jobs_are_taken_in_slurms_order)
{
    mr_engine *engine = make_engine((uint64_t)_i);
    for (fake_job *best; (best = best_slowly()); best->has_left = true) {
        ck_assert_str_eq(mr_best(engine, names[best->partition])->id, best->id);
        ck_assert_str_eq(mr_take(engine, NULL, 0)->id, best->id);
    }
    ck_assert_ptr_null(mr_best(engine, NULL));
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_walk_is_in_slurms_order, 0, 30);
    tcase_add_loop_test(tests, jobs_are_taken_in_slurms_order, 0, 10);
}
