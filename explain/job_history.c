#include "explain/job_history.h"

#include "engine/queue_snapshot.h"
#include "explain/summary.h"
#include "formats/values/units.h"

#include <inttypes.h>

enum { DAY = 86400 };

void mr_job_history_clear(mr_job_history *job)
{
    mr_symbols_clear(&job->strings);
}

static mr_state last_state(const mr_job_history *job)
{
    return job->samples[job->sample_count - 1].state;
}

const char *mr_history_state_name(const mr_job_history *job)
{
    if (!job->left_at)
        return mr_state_name(last_state(job));
    return last_state(job) == MR_RUNNING ? "ended" : "left";
}

const mr_history_sample *mr_sample_at(const mr_job_history *job, mr_time time)
{
    for (size_t i = job->sample_count; i-- > 0;) {
        if (job->samples[i].time <= time)
            return &job->samples[i];
    }
    return NULL;
}

const mr_history_sample *mr_sample_a_day_ago(const mr_job_history *job)
{
    const mr_history_sample *sample = mr_sample_at(job, job->now - DAY);
    bool had_left = job->left_at && job->left_at <= job->now - DAY;
    return sample && !had_left && mr_is_pending(sample->state) ? sample : NULL;
}

mr_short_text mr_history_ago(const mr_job_history *job, mr_time time)
{
    mr_time seconds = MR_MAX(job->now - time, 0);
    return mr_format_duration_human(seconds < 60 ? seconds : (seconds + 30) / 60 * 60);
}

static void put_start(mr_buffer *out, const mr_job_history *job)
{
    const mr_history_start *start = &job->start;
    mr_put_format(out, "It started %s ago", mr_history_ago(job, start->time).text);
    if (*start->partition)
        mr_put_format(out, " in partition %s", start->partition);
    if (start->time >= job->submit)
        mr_put_format(out, ", after a wait of %s",
                      mr_format_duration_human(start->time - job->submit).text);
    mr_put(out, ".");
    if (start->passed)
        mr_put_format(out,
                      " It went out of turn, with priority %" PRId64 ", past %" PRId64
                      " job%s ahead of it.",
                      start->priority, start->passed, start->passed == 1 ? "" : "s");
    else if (start->ranked_at)
        mr_put_format(out, " It went in its turn, with priority %" PRId64 ".", start->priority);
}

static void put_outcome(mr_buffer *out, const mr_job_history *job)
{
    if (last_state(job) == MR_RUNNING) {
        put_start(out, job);
        if (job->left_at)
            mr_put_format(out, " It ended about %s ago.", mr_history_ago(job, job->left_at).text);
    } else if (job->left_at) {
        mr_put_format(out,
                      "It left the queue about %s ago: it was cancelled, or it ran and ended "
                      "between two passes.",
                      mr_history_ago(job, job->left_at).text);
    } else if (job->start.time) {
        mr_put_format(out, "It started %s ago, was requeued, and is waiting again.",
                      mr_history_ago(job, job->start.time).text);
    } else {
        mr_put_format(out, "It was submitted %s ago.", mr_history_ago(job, job->submit).text);
    }
}

static void put_standing(mr_buffer *out, const mr_history_sample *sample)
{
    mr_put_format(out, " its priority was %" PRId64, sample->priority);
    if (sample->partition_rank)
        mr_put_format(out, ", and it was %" PRId64 "%s in its partition.", sample->partition_rank,
                      mr_ordinal_suffix((size_t)sample->partition_rank));
    else
        mr_put_format(out, ", and it was %s.", mr_state_name(sample->state));
}

void mr_put_history_summary(mr_buffer *out, const mr_job_history *job)
{
    const mr_history_sample *yesterday = mr_sample_a_day_ago(job), *first = job->samples;
    put_outcome(out, job);
    if (yesterday) {
        mr_put_format(out, " Yesterday, %s ago,", mr_history_ago(job, yesterday->time).text);
        put_standing(out, yesterday);
    } else if (mr_is_pending(first->state) && first->time < job->now) {
        mr_put_format(out, " When it was first seen, %s ago,",
                      mr_history_ago(job, first->time).text);
        put_standing(out, first);
    }
}
