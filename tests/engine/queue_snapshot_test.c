/* Queue snapshots against the engine's own answers, and a synced engine against a fresh one. */
#include "engine/host.h"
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
        if (snapshot->position[row] != position ||
            (position < snapshot->ready) != (want->rank > 0) ||
            mr_ids_find(&snapshot->jobs.ids, want->id) != snapshot->rows.job[row] ||
            !is_same_explanation(mr_queue_snapshot_explain(snapshot, row, &scratch),
                                 mr_explain(engine, want->id, want->partition, NULL)))
            ck_abort_msg("job %s in %s differs, at %u", want->id, want->partition, position);
    }
    ck_assert_uint_eq(position, snapshot->count);
    ck_assert_uint_eq(snapshot->counters.nsubmitted, mr_get_counters(engine)->nsubmitted);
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
        mr_queue_snapshot_clear(&snapshots[i]);
        snapshots[i] = (mr_queue_snapshot){0};
        mr_engine_free(engines[i]);
    }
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
    tcase_add_loop_test(tests, syncing_gives_what_a_fresh_engine_gives, 0, 6);
}
