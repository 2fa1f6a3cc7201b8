/* Queue snapshots against the engine's own answers, and a synced engine against a fresh one. */
#include "engine/host.h"
#include "engine/internal.h"
#include "engine/queue_snapshot.h"
#include "tests/engine/queue_fixture.h"
#include "tests/engine/rules_fixture.h"
#include "tests/support/random.h"

#include <math.h>
#include <stdio.h>

enum { JOBS = 400 };

static const char *const partitions[] = {"a", "b", "c", "a,b", "c,b,a", "unlisted"};
static const char *const users[] = {"ann", "bo", "cy"};

static double uneven_score(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data, (void)now;
    return job->cpus == 13 ? NAN : (double)(job->cpus * 10 + wait % 7);
}

/* The same seed gives the same rules, apart from the site factors. */
static mr_rules *invent_rules(uint64_t seed, size_t site_factors)
{
    static const char *const names[] = {"one", "two"};
    mr_settings settings = mr_settings_defaults();
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        settings.weights[factor] = random_below(&seed, 3) * 50000;
    mr_rules *rules = rules_with(settings);
    for (size_t i = 0, count = 1 + random_below(&seed, 3); i < count; i++) {
        uint32_t job_factor = random_below(&seed, 4);
        with_partition(rules, partitions[i], job_factor, random_below(&seed, 3));
    }
    set_association(rules, an_account("lab", NULL, 1));
    for (size_t i = 0, count = 1 + random_below(&seed, 3); i < count; i++)
        set_association(rules, a_user(users[i], "lab", 1, 1000 * random_below(&seed, 3)));
    for (size_t i = 0; i < site_factors && i < MR_COUNT(names); i++)
        with_callback(rules, names[i], uneven_score, NULL);
    return rules;
}

/* Submits, changes or cancels one job. Texts that never recur make the engine collect garbage. */
static void stir(mr_engine *engine, uint64_t *seed, mr_time now)
{
    static const mr_state states[] = {MR_READY, MR_READY, MR_READY, MR_HELD, MR_RUNNING};
    char id[48], name[24], partition[32];
    uint32_t number = random_below(seed, JOBS);
    snprintf(id, sizeof id, number % 3 ? "%u" : "%u.a-long-server-name", number);
    snprintf(name, sizeof name, "n%u", random_below(seed, UINT32_MAX));
    snprintf(partition, sizeof partition, "b,%s", name);
    mr_job job = job_named(id);
    job.name = name;
    job.user = RANDOM_ITEM(seed, users);
    job.account = "lab";
    job.partitions = random_below(seed, 4) ? RANDOM_ITEM(seed, partitions) : partition;
    job.state = RANDOM_ITEM(seed, states);
    job.submit = now - random_below(seed, 5000);
    job.cpus = 1 + random_below(seed, 20);
    /* These fields are rare, so that their columns come into use at any time. */
    mr_pair extra = {RANDOM_ITEM(seed, users), name};
    job.nice = random_below(seed, 300) == 0;
    job.comment = random_below(seed, 300) ? NULL : name;
    job.extra = &extra;
    job.extra_count = random_below(seed, 100) == 0;
    mr_error err;
    int result = !mr_get_job(engine, id) ? mr_submit(engine, &job, now, &err)
                 : random_below(seed, 2) ? mr_change(engine, &job, now, &err)
                                         : mr_cancel(engine, id, now, &err);
    if (result < 0)
        ck_abort_msg("%s", err.text);
}

static bool is_same_explanation(const mr_explanation *a, const mr_explanation *b)
{
    bool same = mr_same_job(a->job, b->job) && strcmp(a->partition, b->partition) == 0 &&
                a->tier == b->tier && a->priority == b->priority && a->now == b->now &&
                a->wait == b->wait && a->time_limit == b->time_limit && a->site == b->site &&
                a->site_part_count == b->site_part_count;
    for (size_t i = 0; same && i < MR_BUILTIN_COUNT; i++)
        same = a->parts[i].value == b->parts[i].value && a->parts[i].points == b->parts[i].points;
    for (size_t i = 0; same && i < a->site_part_count; i++) {
        const mr_site_part *x = a->site_parts[i], *y = b->site_parts[i];
        same = x->points == y->points && strcmp(x->name, y->name) == 0 &&
               strcmp(mr_or_empty(x->error), mr_or_empty(y->error)) == 0;
    }
    return same;
}

static void expect_snapshot_of(const mr_queue_snapshot *snapshot, mr_engine *engine)
{
    uint32_t position = 0;
    mr_explained scratch;
    mr_walk(engine, NULL);
    for (const mr_row *want; (want = mr_next_row(engine)); position++) {
        if (position >= snapshot->count)
            ck_abort_msg("the snapshot lacks job %s", want->id);
        uint32_t row = snapshot->row_at[position];
        if ((position < snapshot->ready) != (want->rank > 0) ||
            mr_ids_find(&snapshot->jobs.ids, want->id) != snapshot->rows.job[row] ||
            !is_same_explanation(mr_queue_snapshot_explain(snapshot, row, &scratch),
                                 mr_explain(engine, want->id, want->partition, NULL)))
            ck_abort_msg("job %s in %s differs, at %u", want->id, want->partition, position);
    }
    ck_assert_uint_eq(position, snapshot->count);
    ck_assert_uint_eq(snapshot->counters.nsubmitted, mr_get_counters(engine)->nsubmitted);
}

static void forget(mr_queue_snapshot *snapshot)
{
    mr_queue_snapshot_clear(snapshot);
    *snapshot = (mr_queue_snapshot){0};
}

/* The twin lags a round behind, to show that a snapshot is independent of its engine. */
START_TEST(a_snapshot_is_what_the_engine_was)
{
    static mr_queue_snapshot snapshots[2];
    mr_engine *engines[2] = {engine_with(NULL), engine_with(NULL)};
    for (uint64_t round = 0; round < 60; round++) {
        for (size_t twin = 0; twin < 2; twin++) {
            uint64_t seed = 1000 * (uint64_t)_i + round;
            mr_time now = 10000 + 100 * (mr_time)round;
            if (twin && round)
                expect_snapshot_of(&snapshots[(round - 1) % 2], engines[twin]);
            for (uint32_t left = random_below(&seed, 500); left > 0; left--)
                stir(engines[twin], &seed, now);
            if (random_below(&seed, 5) == 0)
                ck_assert_int_eq(mr_reload(engines[twin], invent_rules(seed, seed % 3), now, NULL),
                                 0);
            else if (random_below(&seed, 2))
                mr_pass(engines[twin], now);
        }
        ck_assert_int_eq(mr_queue_snapshot_take(&snapshots[round % 2], engines[0], NULL), 0);
    }
    ck_assert_uint_gt(snapshots[0].jobs.texts[MR_TEXT_NAME].epoch, 1);
    for (size_t i = 0; i < 2; i++) {
        forget(&snapshots[i]);
        mr_engine_free(engines[i]);
    }
}
END_TEST

/* Changes one job where it is, by one of the calls that do not move it to another slot. */
static void act(mr_engine *engine, uint64_t *seed, mr_time now)
{
    static int (*const actions[])(mr_engine *, const char *, mr_time,
                                  mr_error *) = {mr_hold, mr_release, mr_requeue, mr_finish};
    size_t cursor = random_below(seed, JOBS);
    const mr_job *job = mr_next_job(engine, &cursor);
    char id[48];
    snprintf(id, sizeof id, "%s", job ? job->id : "");
    if (random_below(seed, 4))
        RANDOM_ITEM(seed, actions)(engine, id, now, NULL);
    else
        mr_take(engine, NULL, now);
}

static void expect_same_jobs(const mr_jobs *jobs, const mr_jobs *wanted)
{
    static mr_job_copy a, b;
    size_t wrong = jobs->end != wanted->end, linked = 0;
    for (uint32_t slot = 0; !wrong && slot < wanted->end; slot++) {
        wrong += mr_jobs_state(jobs, slot) != mr_jobs_state(wanted, slot);
        if (!mr_jobs_state(wanted, slot))
            continue;
        mr_jobs_load(jobs, slot, &a);
        mr_jobs_load(wanted, slot, &b);
        wrong += !mr_same_job(&a.job, &b.job) || mr_ids_find(&jobs->ids, b.job.id) != slot;
        linked++;
    }
    for (size_t i = 0; i < jobs->ids.bucket_count; i++)
        linked -= jobs->ids.buckets[i].slot != MR_NONE;
    ck_assert(!wrong && !linked);
}

/* A zeroed snapshot has no place in the change log, so everything is copied into it. */
START_TEST(copying_the_changed_jobs_gives_what_copying_all_gives)
{
    static mr_queue_snapshot updated[2], full;
    uint64_t seed = (uint64_t)_i;
    mr_engine *engine = engine_with(invent_rules(seed, 2));
    size_t from_log = 0;
    for (mr_time now = 10000; now < 50000; now += 100) {
        for (uint32_t left = random_below(&seed, now % 3000 ? 12 : 300); left > 0; left--)
            (random_below(&seed, 3) ? stir : act)(engine, &seed, now);
        if (random_below(&seed, 40) == 0)
            ck_assert_int_eq(mr_reload(engine, invent_rules(seed, seed % 3), now, NULL), 0);
        else if (random_below(&seed, 2))
            mr_pass(engine, now);
        mr_queue_snapshot *snapshot = &updated[random_below(&seed, 4) == 0];
        from_log +=
            mr_change_log_since(&engine->changes, snapshot->log_position, &(uint32_t){0}) != NULL;
        ck_assert_int_eq(mr_queue_snapshot_take(snapshot, engine, NULL), 0);
        ck_assert_int_eq(mr_queue_snapshot_take(&full, engine, NULL), 0);
        expect_same_jobs(&snapshot->jobs, &full.jobs);
        expect_snapshot_of(snapshot, engine);
        forget(&full);
    }
    ck_assert_uint_gt(from_log, 300);
    forget(&updated[0]);
    forget(&updated[1]);
    mr_engine_free(engine);
}
END_TEST

/* A job that fails keeps its points for a while, which a fresh engine cannot know. */
static void cancel_failing_jobs(mr_engine *engine)
{
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(engine, &cursor));) {
        if (job->cpus == 13)
            ck_assert_int_eq(mr_cancel(engine, job->id, 0, NULL), 0);
    }
}

START_TEST(syncing_gives_what_a_fresh_engine_gives)
{
    mr_queue_snapshot snapshot = {0};
    uint64_t seed = (uint64_t)_i;
    mr_engine *source = engine_with(NULL), *follower = engine_with(invent_rules(seed, 2));
    for (mr_time now = 10000; now < 40000; now += 1000) {
        for (uint32_t left = random_below(&seed, 400); left > 0; left--)
            stir(source, &seed, now);
        cancel_failing_jobs(source);
        mr_engine *fresh = engine_with(invent_rules(seed, 2));
        const mr_job *job;
        for (size_t cursor = 0; (job = mr_next_job(source, &cursor));)
            submit_job(fresh, *job, now);
        ck_assert_int_eq(mr_replace_builtin_rules(follower, invent_rules(seed, 0), now, NULL), 0);
        ck_assert_int_eq(mr_sync_jobs(follower, source, now, NULL), 0);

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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_snapshot_is_what_the_engine_was, 0, 6);
    tcase_add_loop_test(tests, copying_the_changed_jobs_gives_what_copying_all_gives, 0, 4);
    tcase_add_loop_test(tests, syncing_gives_what_a_fresh_engine_gives, 0, 6);
}
