#include "sources/slurm/model/attempts.h"

#include <stdio.h>
#include <stdlib.h>

static mr_time or_never(mr_time time)
{
    return time == MR_UNSET ? MR_NEVER : time;
}

/* Of two rows for one run, as where dumps overlap, the one that knows more comes first. */
static int compare_attempts(const void *left, const void *right)
{
    const mr_job_draft *a = left, *b = right;
    const int64_t keys[][2] = {{a->record.number, b->record.number},
                               {a->record.task, b->record.task},
                               {a->job.job.submit, b->job.job.submit},
                               {or_never(a->record.start), or_never(b->record.start)},
                               {or_never(a->record.end), or_never(b->record.end)}};
    for (size_t i = 0; i < MR_COUNT(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return strcmp(a->job.job.id, b->job.job.id);
}

static bool is_repeat(const mr_job_draft *earlier, const mr_job_draft *later)
{
    return later->job.job.submit == earlier->job.job.submit &&
           (later->record.start == earlier->record.start ||
            (later->record.start == MR_UNSET && !earlier->record.was_interrupted));
}

/* A job starts from scratch each time, so its run time is that of the run that got to its end. */
static void join(mr_job_draft *job, const mr_job_draft *later)
{
    bool is_cut_short = later->record.was_interrupted || later->record.start == MR_UNSET;
    job->job.run_time =
        is_cut_short ? MR_MAX(job->job.run_time, later->job.run_time) : later->job.run_time;
    job->job.fails = later->job.fails;
    job->job.cancel_at = later->job.cancel_at;
    job->record.start = job->record.start == MR_UNSET ? later->record.start : job->record.start;
    job->record.last_start = later->record.last_start;
    job->record.end = later->record.end;
    job->record.was_interrupted = later->record.was_interrupted;
    job->record.preemptions += later->record.preemptions;
    job->record.lost_seconds += later->record.lost_seconds;
}

static int number_id(mr_workload *workload, const char **id, unsigned use, mr_error *err)
{
    char numbered[96];
    snprintf(numbered, sizeof numbered, "%.80s#%u", *id, use);
    *id = numbered;
    return mr_symbols_keep(&workload->strings, id, err) == MR_NONE ? -1 : 0;
}

int mr_join_attempts(mr_workload *workload, size_t *repeats, mr_error *err)
{
    mr_job_draft *drafts = workload->drafts, previous = {0};
    size_t kept = 0;
    unsigned uses = 0;
    if (workload->draft_count)
        qsort(drafts, workload->draft_count, sizeof *drafts, compare_attempts);
    for (size_t i = 0; i < workload->draft_count; i++) {
        mr_job_draft row = drafts[i];
        bool has_same_id = i && row.job.job.id == previous.job.job.id;
        if (has_same_id && is_repeat(&previous, &row)) {
            ++*repeats;
            continue;
        }
        bool continues = has_same_id && previous.record.was_interrupted &&
                         row.job.job.user == previous.job.job.user;
        previous = row;
        if (continues) {
            join(&drafts[kept - 1], &row);
            continue;
        }
        uses = has_same_id ? uses + 1 : 1;
        if (uses > 1 && number_id(workload, &row.job.job.id, uses, err) < 0)
            return -1;
        drafts[kept++] = row;
    }
    workload->draft_count = kept;
    return 0;
}
