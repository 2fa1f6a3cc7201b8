/* Compares the scheduler model with recordings of a real Slurm, in two ways that chaos does not
 * blur. MOONRANK_TEST_RECORDINGS names their directory (docs/internals/test-data.md). */
#include "sched/passes/backfill.h"
#include "sched/sched.h"
#include "sources/slurm/model/history.h"
#include "sources/slurm/model/queue.h"
#include "tests/support/suite.h"

#include <glob.h>
#include <stdlib.h>
#include <time.h>

static mr_error err;

typedef struct {
    mr_slurm_snapshot *snapshot;
    mr_slurm_model model;
} site;

typedef struct {
    size_t right;
    size_t all;
} tally;

static site open_site(const char *directory)
{
    site opened = {.snapshot = mr_slurm_snapshot_open(directory, NULL, NULL, &err)};
    ck_assert_msg(opened.snapshot, "%s", err.text);
    assert_ok(mr_read_slurm_model(opened.snapshot, NULL, &opened.model, &err), &err);
    return opened;
}

static void close_site(site *opened)
{
    mr_slurm_model_clear(&opened->model);
    mr_slurm_snapshot_close(opened->snapshot);
}

static mr_sched *begin(const site *at, const mr_sched_job *jobs, size_t count, mr_time now)
{
    mr_rules *rules = mr_cluster_new_rules(mr_slurm_snapshot_cluster(at->snapshot), &err);
    mr_sched *sched =
        mr_sched_new(&at->model.cluster, rules, jobs, count, &(mr_sched_options){.now = now}, &err);
    if (!sched)
        ck_abort_msg("%s", err.text);
    return sched;
}

/* Returns the share that is right, over the paths under the recordings that match. */
static double score(const char *pattern, void (*check)(const char *path, tally *counts))
{
    char *full;
    glob_t found;
    tally counts = {0};
    ck_assert_int_gt(asprintf(&full, "%s/%s", getenv("MOONRANK_TEST_RECORDINGS"), pattern), 0);
    ck_assert_int_eq(glob(full, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check(found.gl_pathv[i], &counts);
    printf("%s: %zu of %zu\n", pattern, counts.right, counts.all);
    fflush(stdout);
    globfree(&found);
    free(full);
    ck_assert_uint_gt(counts.all, 100);
    return (double)counts.right / (double)counts.all;
}

/* ---- Published starts ----------------------------------------------------------------------- */

static void check_published_starts(const char *moment, tally *counts)
{
    site at = open_site(moment);
    mr_workload queue = {0};
    assert_ok(mr_read_model_queue(at.snapshot, &at.model.cluster, NULL, &queue, &err), &err);
    mr_time now = mr_slurm_snapshot_now(at.snapshot);
    mr_sched *sched = begin(&at, queue.jobs, queue.count, now);
    mr_time *published = calloc(queue.count + 1, sizeof *published);
    ck_assert_ptr_nonnull(published);
    for (size_t i = 0; i < queue.count; i++)
        published[i] = MR_NEVER;
    mr_run_backfill(sched, published);
    for (uint32_t i = 0; i < queue.count; i++) {
        const mr_sched_job *job = &queue.jobs[i];
        const mr_job_outcome *outcome = mr_sched_outcome(sched, i);
        if (job->job.state == MR_RUNNING || queue.records[i].start == MR_UNSET ||
            queue.records[i].task >= 0)
            continue;
        mr_time ours = job->begin > now ? job->begin : MR_MIN(published[i], outcome->first_start);
        counts->all++;
        counts->right += llabs(ours - MR_MAX(queue.records[i].start, now)) <= 60;
    }
    free(published);
    mr_sched_free(sched);
    mr_workload_clear(&queue);
    close_site(&at);
}

START_TEST(one_backfill_cycle_gives_the_starts_that_slurm_published)
{
    ck_assert_double_ge(score("*/moments/*", check_published_starts), 0.80);
}
END_TEST

/* ---- Node choice ---------------------------------------------------------------------------- */

/* Gives each row of the log an id of its own, so that every run of a requeued job is kept. */
static mr_workload read_runs(const site *at, const char *directory)
{
    char *path, *line;
    ck_assert_int_gt(asprintf(&path, "%s/../sacct.txt.gz", directory), 0);
    mr_input *file = mr_input_open(path, &err);
    ck_assert_msg(file, "%s", err.text);
    mr_buffer text = {0};
    for (int row = 0; mr_input_line(file, &line, NULL, &err) > 0; row++) {
        if (row)
            mr_put_integer(&text, row);
        mr_put_format(&text, "%s\n", row ? strchr(line, '|') : line);
    }
    mr_input *input = mr_input_from_memory(path, text.bytes, text.length, &err);
    mr_slurm_history history = {0};
    assert_ok(
        mr_read_slurm_history(input, &(mr_history_options){.model = &at->model}, &history, &err),
        &err);
    for (size_t i = 0; i < history.workload.count; i++)
        mr_workload_nodes(&history.workload, &at->model.cluster, history.workload.records[i].hosts,
                          &history.workload.jobs[i].running_on, &err);
    mr_input_close(input);
    mr_input_close(file);
    mr_buffer_clear(&text);
    free(path);
    return history.workload;
}

/* Lists the jobs that were running when `chosen` started, and then that one. Returns how many there
 * are, or 0 if another started in the same second. */
static size_t list_moment(const mr_workload *runs, size_t chosen, mr_sched_job *jobs)
{
    mr_time now = runs->records[chosen].start;
    size_t count = 0;
    for (size_t i = 0; i < runs->count; i++) {
        const mr_job_record *record = &runs->records[i];
        if (record->start == now && i != chosen)
            return 0;
        if (record->start == MR_UNSET || record->start >= now ||
            (record->end != MR_UNSET && record->end <= now))
            continue;
        jobs[count] = runs->jobs[i];
        jobs[count].job.state = MR_RUNNING;
        jobs[count++].job.start = now;
    }
    jobs[count++] = runs->jobs[chosen];
    for (size_t i = 0; i < count; i++)
        jobs[i].dependency_count = jobs[i].throttle = jobs[i].continues_array = 0;
    return count;
}

static bool holds_exactly(mr_allocation allocation, const mr_node_list *nodes)
{
    size_t held = 0, matched = 0;
    for (const mr_node_share *share = allocation.shares; allocation.count--; share++) {
        held += share->count;
        for (size_t i = 0; i < nodes->count; i++)
            matched += nodes->items[i] - share->first < share->count;
    }
    return held == nodes->count && matched == held;
}

static void check_node_choice(const char *directory, tally *counts)
{
    site at = open_site(directory);
    mr_workload runs = read_runs(&at, directory);
    mr_sched_job *jobs = calloc(runs.count, sizeof *jobs);
    ck_assert_ptr_nonnull(jobs);
    for (size_t i = 0; i < runs.count; i++) {
        size_t count = runs.records[i].is_main_start ? list_moment(&runs, i, jobs) : 0;
        if (!count)
            continue;
        mr_sched *sched = begin(&at, jobs, count, runs.records[i].start);
        mr_sched_run(sched, runs.records[i].start, &err);
        counts->all++;
        counts->right +=
            holds_exactly(mr_sched_allocation(sched, (uint32_t)count - 1), runs.jobs[i].running_on);
        mr_sched_free(sched);
    }
    free(jobs);
    mr_workload_clear(&runs);
    close_site(&at);
}

START_TEST(the_model_picks_the_nodes_that_slurm_picked)
{
    ck_assert_double_ge(score("*/site", check_node_choice), 0.88);
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("MOONRANK_TEST_RECORDINGS")) {
        puts("skipped: MOONRANK_TEST_RECORDINGS is not set");
        return;
    }
    setenv("TZ", "UTC", 1);
    tzset();
    tcase_add_test(tests, one_backfill_cycle_gives_the_starts_that_slurm_published);
    tcase_add_test(tests, the_model_picks_the_nodes_that_slurm_picked);
}
