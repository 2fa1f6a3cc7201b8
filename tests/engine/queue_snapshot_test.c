/* Queue snapshots against the engine's own answers, and updated ones against fresh ones. */
#include "engine/internal.h"
#include "tests/engine/queue_fixture.h"
#include "tests/engine/stirred_queue.h"
#include "tests/support/random.h"

#include <stdio.h>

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
    size_t cursor = random_below(seed, STIRRED_JOBS);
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

/* The snapshot sorts by tier in one round for each bit that the number of tiers takes. */
START_TEST(any_number_of_tiers_is_listed_as_the_walk_gives_it)
{
    static mr_queue_snapshot snapshot;
    uint64_t seed = (uint64_t)_i;
    char name[16], id[16];
    mr_rules *rules = rules_weighing(MR_AGE, 1000);
    for (uint32_t partition = 0; partition < 40; partition++) {
        snprintf(name, sizeof name, "p%u", partition);
        with_partition(rules, name, 1, 7 * random_below(&seed, (uint64_t)_i));
    }
    mr_engine *engine = engine_with(rules);
    for (uint32_t i = 0, count = 200 + random_below(&seed, 100); i < count; i++) {
        snprintf(id, sizeof id, "%u", i);
        snprintf(name, sizeof name, "p%u", random_below(&seed, 30));
        mr_job job = job_named(id);
        job.partitions = name;
        job.submit = random_below(&seed, 100000);
        submit_job(engine, job, 100000);
    }
    mr_pass(engine, 100000);
    ck_assert_int_eq(mr_queue_snapshot_take(&snapshot, engine, NULL), 0);
    expect_snapshot_of(&snapshot, engine);
    forget(&snapshot);
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_number_of_tiers_is_listed_as_the_walk_gives_it, 1, 30);
    tcase_add_loop_test(tests, a_snapshot_is_what_the_engine_was, 0, 6);
    tcase_add_loop_test(tests, copying_the_changed_jobs_gives_what_copying_all_gives, 0, 4);
}
