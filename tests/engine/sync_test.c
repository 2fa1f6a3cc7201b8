/* An engine that tracks another scheduler's queue, against a fresh engine with the same jobs. */
#include "engine/host.h"
#include "engine/jobs/job_changes.h"
#include "tests/engine/queue_fixture.h"
#include "tests/engine/rules_fixture.h"
#include "tests/engine/stirred_queue.h"
#include "tests/support/random.h"
#include "util/hash.h"

/* A job that fails keeps its points for a while, which a fresh engine cannot know. */
static void cancel_failing_jobs(mr_engine *engine)
{
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(engine, &cursor));) {
        if (job->cpus == 13)
            ck_assert_int_eq(mr_cancel(engine, job->id, 0, NULL), 0);
    }
}

typedef void updater(mr_engine *follower, const mr_jobs *known, mr_engine *source, mr_time now);

static uint32_t slurm_priority(const void *now, const char *id, const char *partition)
{
    uint64_t seed = mr_hash(partition, strlen(partition), (uint64_t) * (const mr_time *)now | 1);
    return mr_hash(id, strlen(id), seed | 1) >> 4;
}

static void follow(mr_engine *engine, mr_time now)
{
    mr_slurm_order *order = mr_slurm_order_new(MR_PREEMPT_BY_QOS, NULL);
    ck_assert_int_eq(mr_follow_slurm(engine, order, slurm_priority, &now, NULL), 0);
}

static mr_engine *with_jobs_of(mr_engine *source, mr_rules *rules, mr_time now)
{
    mr_engine *engine = engine_with(rules);
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(source, &cursor));)
        submit_job(engine, *job, now);
    return engine;
}

static void sync_at_once(mr_engine *follower, const mr_jobs *known, mr_engine *source, mr_time now)
{
    (void)known;
    ck_assert_int_eq(mr_sync_jobs(follower, source, now, NULL), 0);
}

static void apply(mr_engine *follower, mr_job_changes *changes, const mr_jobs *known, mr_time now)
{
    ck_assert_int_eq(mr_job_changes_end(changes, known, NULL), 0);
    ck_assert_int_eq(mr_apply_job_changes(follower, changes, now, NULL), 0);
    mr_job_changes_clear(changes);
}

static void keep_changed_jobs(mr_engine *follower, const mr_jobs *known, mr_engine *source,
                              mr_time now)
{
    mr_job_changes changes = {.jobs = engine_with(NULL)};
    int result = mr_job_changes_begin(&changes, known, NULL);
    size_t differing = 0;
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(source, &cursor));) {
        const mr_job *old = mr_get_job(follower, job->id);
        differing += !old || !mr_same_job(old, job);
        result |= mr_job_changes_submit(&changes, known, job, NULL);
    }
    ck_assert(result == 0 && mr_get_counters(changes.jobs)->nsubmitted == differing);
    apply(follower, &changes, known, now);
}

static void compare_and_follow(mr_engine *follower, const mr_jobs *known, mr_engine *source,
                               mr_time now)
{
    mr_job_changes changes = {.jobs = with_jobs_of(source, NULL, 0), .follows = true};
    follow(changes.jobs, now);
    int result = mr_job_changes_begin(&changes, known, NULL);
    for (uint32_t slot = 0; slot < mr_engine_jobs(changes.jobs)->end; slot++)
        result |= mr_job_changes_compare(&changes, known, slot, NULL);
    ck_assert_int_eq(result, 0);
    apply(follower, &changes, known, now);
}

/* Each of `choices` sets one thing in the rules, so that one poll can differ from the last in it
 * alone. */
enum { CHOICES = 16 };

static mr_rules *rules_of(const uint32_t *choices, size_t site_factors)
{
    mr_rules *rules = invent_rules(1, site_factors);
    mr_settings settings = mr_settings_defaults();
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        settings.weights[factor] = 50000 + 1000 * choices[0];
    settings.flags = MR_SMALL_RELATIVE_TO_TIME | (choices[1] ? MR_ACCRUE_ALWAYS : 0);
    settings.favor_small = choices[2];
    settings.cluster_nodes = 2 + choices[3];
    settings.cluster_cpus = 30 + choices[4];
    settings.tres_weights = choices[5] ? "CPU=9000,billing=900" : "CPU=5000,billing=900";
    mr_partition partition = mr_partition_defaults();
    partition.name = choices[6] ? "b" : "unlisted";
    partition.job_factor = 1 + choices[7];
    partition.tier = 5 * choices[8];
    partition.max_time = 600 << choices[9];
    partition.tres = choices[10] ? "cpu=40,billing=50" : "cpu=50,billing=50";
    partition.billing_weights = choices[11] ? "CPU=2" : "CPU=3";
    mr_qos qos = mr_qos_defaults();
    qos.name = choices[12] ? "ann" : "bo";
    qos.priority = choices[13];
    ck_assert(mr_rules_set_settings(rules, &settings, NULL) == 0 &&
              mr_rules_set_partition(rules, &partition, NULL) == 0 &&
              mr_rules_set_qos(rules, &qos, NULL) == 0);
    set_association(rules, an_account("other", NULL, 1));
    set_association(rules, a_user("cy", choices[14] ? "lab" : "other", 1, 5000 * choices[15]));
    return rules;
}

START_TEST(syncing_gives_what_a_fresh_engine_gives)
{
    static updater *const updaters[] = {sync_at_once, keep_changed_jobs, compare_and_follow};
    updater *update = updaters[_i % MR_COUNT(updaters)];
    static mr_queue_snapshot snapshot;
    uint64_t seed = (uint64_t)_i;
    uint32_t choices[CHOICES] = {0};
    mr_engine *source = engine_with(NULL), *follower = engine_with(rules_of(choices, 2));
    snapshot = (mr_queue_snapshot){0};
    ck_assert_int_eq(mr_queue_snapshot_take(&snapshot, follower, NULL), 0);
    for (mr_time now = 10000; now < 90000; now += 1000) {
        for (uint32_t left = random_below(&seed, now % 5000 ? 10 : 400); left > 0; left--)
            stir(source, &seed, now);
        cancel_failing_jobs(source);
        choices[random_below(&seed, CHOICES)] ^= 1;
        mr_engine *fresh = with_jobs_of(source, rules_of(choices, 2), now);
        if (update == compare_and_follow)
            follow(fresh, now);
        ck_assert(mr_queue_snapshot_has_jobs_of(&snapshot, follower));
        ck_assert_int_eq(mr_replace_builtin_rules(follower, rules_of(choices, 0), now, NULL), 0);
        update(follower, &snapshot.jobs, source, now);

        mr_time later = now + random_below(&seed, 2) * 3000;
        mr_pass(fresh, later);
        mr_pass(follower, later);
        ck_assert_int_eq(mr_queue_snapshot_take(&snapshot, follower, NULL), 0);
        expect_snapshot_of(&snapshot, fresh);
        mr_engine_free(fresh);
    }
    mr_queue_snapshot_clear(&snapshot);
    mr_engine_free(source);
    mr_engine_free(follower);
}
END_TEST

START_TEST(an_unchanged_job_may_not_be_listed_twice)
{
    mr_engine *engine = engine_with(NULL);
    mr_job job = job_named("7");
    submit_job(engine, job, 0);
    const mr_jobs *known = mr_engine_jobs(engine);
    mr_job_changes changes = {.jobs = engine_with(NULL)};
    mr_error err;
    assert_ok(mr_job_changes_begin(&changes, known, &err), &err);
    assert_ok(mr_job_changes_submit(&changes, known, &job, &err), &err);
    ck_assert_int_eq(mr_job_changes_submit(&changes, known, &job, &err), -1);
    ck_assert_str_eq(err.text, "two jobs have the id '7': each needs its own");
    mr_job_changes_clear(&changes);
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, syncing_gives_what_a_fresh_engine_gives, 0, 6);
    tcase_add_test(tests, an_unchanged_job_may_not_be_listed_twice);
}
