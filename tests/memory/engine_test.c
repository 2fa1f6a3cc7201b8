/* Each allocation of the engine fails in turn. */
#include "engine/host.h"
#include "engine/internal.h"
#include "engine/queue_snapshot.h"
#include "tests/memory/life.h"
#include "tests/support/random.h"

#include <limits.h>
#include <stdio.h>

static void take_snapshot(mr_queue_snapshot *snapshot)
{
    if (RISK(mr_queue_snapshot_take(snapshot, twins.subject, &twins.err)) < 0) {
        expect_no_memory(&twins.err);
        if (failing_allocation() % 2) { /* Either may follow a failure. */
            mr_queue_snapshot_clear(snapshot);
            *snapshot = (mr_queue_snapshot){0};
        }
        expect(mr_queue_snapshot_take(snapshot, twins.subject, &twins.err) == 0, twins.err.text);
    }
    static mr_explained scratch;
    uint32_t position = 0;
    mr_walk(twins.twin, NULL);
    for (const mr_row *row; (row = mr_next_row(twins.twin)); position++) {
        expect(position < snapshot->count, row->id);
        expect_same_explanation(
            mr_queue_snapshot_explain(snapshot, snapshot->row_at[position], &scratch),
            mr_explain(twins.twin, row->id, row->partition, NULL));
    }
    expect(position == snapshot->count, "the snapshot has more rows");
}

static void scene_of_stills(void)
{
    mr_queue_snapshot snapshot = {0};
    begin_twins(2);
    take_snapshot(&snapshot);
    submit_to_both(2, 12);
    take_snapshot(&snapshot);
    mr_queue_snapshot_clear(&snapshot);
    end_twins();
}

static void scene_of_a_mirror(void)
{
    begin_twins(6);
    mr_engine *model = mr_engine_new(NULL, NULL);
    for (int number = 2; number < 40; number++) {
        mr_job *job = numbered_job(number);
        job->comment = number % 2 ? "changed" : NULL;
        mr_submit(model, job, twins.now, NULL);
    }
    BOTH(mr_sync_jobs, model);
    mr_engine_free(model);
    end_twins();
}

/* Returns a job whose extras and partitions have names that no other `number` has. */
static mr_job *job_with_names(int number, size_t extras, size_t partitions)
{
    static char names[MR_EXTRAS_MAX + 1][24], list[(MR_JOB_PARTITIONS_MAX + 1) * 24];
    static mr_pair pairs[MR_COUNT(names)];
    mr_job *job = numbered_job(number);
    for (size_t i = 0; i < extras; i++) {
        snprintf(names[i], sizeof *names, "x%d_%zu", number, i);
        pairs[i] = (mr_pair){names[i], names[i]};
    }
    char *end = stpcpy(list, "gpu");
    for (size_t i = 1; i < partitions; i++)
        end += snprintf(end, 24, ",p%d_%zu", number, i);
    job->extra = pairs;
    job->extra_count = extras;
    job->partitions = list;
    return job;
}

/* Only the subject sees the jobs that come and go, and they leave it at its limits on names. */
static void use_up_names(int first)
{
    const mr_jobs *jobs = &twins.subject->jobs;
    for (size_t left; (left = MR_PARTITIONS_MAX - jobs->texts[MR_TEXT_PARTITION].table.count);) {
        mr_job *job = job_with_names(first++, MR_EXTRAS_MAX - jobs->extra_names.count,
                                     MR_MIN(left + 1, MR_JOB_PARTITIONS_MAX));
        expect(mr_submit(twins.subject, job, twins.now, &twins.err) == 0, twins.err.text);
        mr_cancel(twins.subject, job->id, twins.now, NULL);
    }
}

static void scene_at_the_limits(void)
{
    begin_twins(2);
    use_up_names(100);
    BOTH(mr_submit, job_with_names(2, 1, 2));
    end_twins();
}

static void scene_under_a_queue_tree(void)
{
    has_queues = true;
    scene_of_a_mirror();
    has_queues = false;
}

/* Each take limits something new, and so builds another index. */
static void scene_of_takes_that_fit(void)
{
    begin_twins(12);
    mr_offer offer = mr_offer_defaults();
    offer.one_task = true;
    for (int i = 0; i < 4; i++) {
        offer.cpus = 2;
        offer.accounts = i > 0 ? "bio" : NULL;
        offer.partitions = i > 1 ? "gpu,unlisted" : NULL;
        offer.queues = i > 2 ? "root.a" : NULL;
        const mr_row *ours, *theirs;
        int count = RISK(mr_take_fitting(twins.subject, &offer, twins.now, &ours, 1, &twins.err));
        if (twin_follows(MR_MIN(count, 0)))
            expect(mr_take_fitting(twins.twin, &offer, twins.now, &theirs, 1, NULL) == count &&
                       (!count || strcmp(ours->id, theirs->id) == 0),
                   "another job was taken");
        submit_to_both(12 + i, 13 + i);
    }
    end_twins();
}

static void scene_of_takes_from_a_tree(void)
{
    has_queues = true;
    scene_of_takes_that_fit();
    has_queues = false;
}

static void scene_without_rules(void)
{
    mr_engine *engine = RISK(mr_engine_new(NULL, &twins.err));
    if (!engine || RISK(mr_reload(engine, NULL, 0, &twins.err)) < 0)
        expect_no_memory(&twins.err);
    mr_engine_free(engine);
}

static void (*const scenes[])(void) = {
    scenario_full_lifecycle, scenario_garbage_collection,
    scenario_replace_rules,  scenario_what_if,
    scene_of_stills,         scene_of_a_mirror,
    scene_without_rules,     scene_under_a_queue_tree,
    scene_of_takes_that_fit, scene_of_takes_from_a_tree,
};

START_TEST(one_failure_leaves_the_engine_as_it_was)
{
    fail_each_allocation(scenes[_i], FAIL_ONCE);
}
END_TEST

START_TEST(an_engine_with_no_more_memory_gives_right_answers)
{
    fail_each_allocation(scenes[_i], FAIL_FOR_GOOD);
}
END_TEST

/* The twin never sees a job that is rejected, and so has no names to forget. */
static void submit_if_within_limits(const mr_job *job, bool is_known)
{
    int (*put)(mr_engine *, const mr_job *, mr_time, mr_error *) = is_known ? mr_change : mr_submit;
    mr_engine *fresh = mr_engine_new(NULL, NULL);
    expect(mr_sync_jobs(fresh, twins.twin, twins.now, &twins.err) == 0, twins.err.text);
    int wanted = put(fresh, job, twins.now, NULL);
    mr_engine_free(fresh);
    expect(put(twins.subject, job, twins.now, &twins.err) == wanted, twins.err.text);
    if (wanted == 0)
        expect(put(twins.twin, job, twins.now, &twins.err) == 0, twins.err.text);
    else
        expect(twins.err.code == MR_ELIMIT, twins.err.text);
}

START_TEST(only_the_names_of_present_jobs_count_against_a_limit)
{
    uint64_t seed = 12;
    mr_queue_snapshot snapshot = {0};
    fail_allocation(LONG_MAX, FAIL_ONCE);
    begin_twins(12);
    use_up_names(1000);
    for (int number = 20; number < 120; number++) {
        mr_job *job = job_with_names(number, random_below(&seed, 6) * (MR_EXTRAS_MAX + 1) / 5,
                                     random_below(&seed, 4) ? MR_JOB_PARTITIONS_MAX : 257);
        char id[8];
        snprintf(id, sizeof id, "j%u", (unsigned)random_below(&seed, 2));
        job->id = id;
        job->state = MR_READY;
        submit_if_within_limits(job, mr_get_job(twins.twin, id) != NULL);
        if (random_below(&seed, 2))
            BOTH(mr_cancel, id);
        if (number % 8 == 0) {
            compare_twins();
            take_snapshot(&snapshot);
            pass_both();
        }
    }
    expect(twins.subject->jobs.texts[MR_TEXT_PARTITION].epoch > 1, "no partition was dropped");
    mr_queue_snapshot_clear(&snapshot);
    end_twins();
}
END_TEST

START_TEST(dropping_names_may_run_out_of_memory)
{
    has_queues = true;
    fail_each_allocation(scene_at_the_limits, FAIL_ONCE);
    has_queues = false;
}
END_TEST

START_TEST(a_checkpoint_outlasts_the_dropping_of_names)
{
    fail_allocation(LONG_MAX, FAIL_ONCE);
    begin_twins(12);
    BOTH(mr_submit, job_with_names(21, 3, 3));
    use_up_names(100);
    ck_assert_int_eq(mr_checkpoint_job(twins.subject, "21", NULL), 0);
    mr_cancel(twins.subject, "21", twins.now, NULL);
    ck_assert_int_eq(mr_submit(twins.subject, job_with_names(22, 3, 3), twins.now, NULL), 0);
    mr_cancel(twins.subject, "22", twins.now, NULL);
    mr_roll_back_job(twins.subject);
    pass_both();
    end_twins();
}
END_TEST

START_TEST(a_sync_replaces_every_name)
{
    begin_twins(0);
    for (int number = 1; number < 6; number++) {
        mr_engine *model = mr_engine_new(NULL, NULL);
        mr_job *job = job_with_names(number, MR_EXTRAS_MAX, 2);
        job->id = "same";
        ck_assert_int_eq(mr_submit(model, job, twins.now, NULL), 0);
        expect(mr_sync_jobs(twins.subject, model, twins.now, &twins.err) == 0, twins.err.text);
        ck_assert(mr_same_job(mr_get_job(twins.subject, "same"), job));
        mr_engine_free(model);
    }
    mr_cancel(twins.subject, "same", twins.now, NULL);
    end_twins();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_names_of_present_jobs_count_against_a_limit);
    tcase_add_test(tests, a_checkpoint_outlasts_the_dropping_of_names);
    tcase_add_test(tests, dropping_names_may_run_out_of_memory);
    tcase_add_test(tests, a_sync_replaces_every_name);
    add_table_test(tests, one_failure_leaves_the_engine_as_it_was, scenes);
    add_table_test(tests, an_engine_with_no_more_memory_gives_right_answers, scenes);
}
