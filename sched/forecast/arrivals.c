#include "sched/forecast/arrivals.h"

#include "util/array.h"
#include "util/random.h"

#include <stdlib.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    SPAN_MAX = 7 * DAY,
    DRAWN_FOR = 3 * DAY,
    ARRIVALS_MAX = 20000,
    /* People stop submitting while their jobs wait. With this many waiting, they submit half. */
    WAITING_THAT_HALVES = 4,
};

static void add_recent(mr_arrivals *arrivals, const mr_sched_job *job)
{
    mr_time age = arrivals->now - job->job.submit;
    if (age < 0 || age >= arrivals->span || job->job.state == MR_HELD ||
        *mr_or_empty(job->job.reservation))
        return;
    arrivals->recent[arrivals->count] = (mr_recent_submission){job, 1, arrivals->count};
    arrivals->count++;
}

static int compare_submissions(const void *left, const void *right)
{
    const mr_recent_submission *a = left, *b = right;
    if (a->job->job.submit != b->job->job.submit)
        return a->job->job.submit < b->job->job.submit ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int thin_by_backlog(mr_arrivals *arrivals, const mr_forecast_input *input, mr_error *err)
{
    mr_symbols users = {0};
    uint32_t *waiting = calloc(input->count + 1, sizeof *waiting);
    int status = waiting ? 0 : -1;
    for (size_t i = 0; status == 0 && i < input->count; i++) {
        const mr_sched_job *job = &input->jobs[i];
        uint32_t user = mr_symbols_add(&users, job->job.user);
        if (user == MR_NONE)
            status = -1;
        else
            waiting[user] += job->job.state != MR_RUNNING && job->job.state != MR_HELD;
    }
    for (size_t i = 0; status == 0 && i < arrivals->count; i++) {
        uint32_t user = mr_symbols_find(&users, arrivals->recent[i].job->job.user);
        if (user != MR_NONE)
            arrivals->recent[i].chance = 1 / (1 + (double)waiting[user] / WAITING_THAT_HALVES);
    }
    mr_symbols_clear(&users);
    free(waiting);
    return status < 0 ? mr_fail_memory(err) : 0;
}

int mr_arrivals_init(mr_arrivals *arrivals, const mr_forecast_input *input, mr_error *err)
{
    if (!input->past_count)
        return 0;
    arrivals->now = input->now;
    arrivals->span = MR_MIN(MR_MAX(input->now - input->past[0].job.submit, HOUR), SPAN_MAX);
    if (MR_RESIZE(arrivals->recent, input->past_count + input->count, err) < 0)
        return -1;
    for (size_t i = 0; i < input->past_count; i++) {
        if (input->past[i].run_time > 0)
            add_recent(arrivals, &input->past[i]);
    }
    for (size_t i = 0; i < input->count; i++)
        add_recent(arrivals, &input->jobs[i]);
    qsort(arrivals->recent, arrivals->count, sizeof *arrivals->recent, compare_submissions);
    size_t usual = arrivals->count * DRAWN_FOR / (size_t)arrivals->span;
    arrivals->most = MR_MIN(2 * usual, ARRIVALS_MAX);
    return thin_by_backlog(arrivals, input, err);
}

void mr_arrivals_clear(mr_arrivals *arrivals)
{
    free(arrivals->recent);
    *arrivals = (mr_arrivals){0};
}

static size_t first_from(const mr_arrivals *arrivals, mr_time time)
{
    size_t low = 0;
    for (size_t high = arrivals->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (arrivals->recent[middle].job->job.submit < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* With days to choose from, an hour repeats one at its own time of day. */
static mr_time choose_hour(const mr_arrivals *arrivals, mr_time ahead, uint64_t *random)
{
    mr_time days = arrivals->span / DAY;
    double position = mr_random_fraction(random);
    if (days >= 2)
        return arrivals->now + ahead % DAY - DAY * (1 + (mr_time)(position * (double)days));
    return arrivals->now - HOUR - (mr_time)(position * (double)(arrivals->span - HOUR));
}

static mr_sched_job submit_again(const mr_sched_job *model, mr_time submit)
{
    mr_sched_job job = *model;
    job.job.state = MR_READY;
    job.job.submit = submit;
    job.job.eligible = MR_UNSET;
    job.job.deadline = MR_NEVER;
    job.job.start = job.job.restarts = job.job.fixed_priority = 0;
    job.begin = job.cancel_at = 0;
    job.running_on = NULL;
    job.dependency_count = job.bypassed = 0;
    return job;
}

size_t mr_draw_arrivals(const mr_arrivals *arrivals, uint64_t run, mr_sched_job *jobs)
{
    uint64_t random = mr_random_stream(run, UINT64_MAX);
    size_t count = 0;
    for (mr_time ahead = 0; ahead < DRAWN_FOR && count < arrivals->most; ahead += HOUR) {
        mr_time from = choose_hour(arrivals, ahead, &random),
                shift = arrivals->now + ahead + 1 - from;
        size_t first = first_from(arrivals, from), end = first_from(arrivals, from + HOUR);
        bool is_kept = false;
        for (size_t i = first; i < end && count < arrivals->most; i++) {
            const mr_recent_submission *model = &arrivals->recent[i];
            bool is_task =
                i > first && model->job->continues_array && model[-1].job + 1 == model->job;
            is_kept = is_task ? is_kept : mr_random_fraction(&random) < model->chance;
            if (!is_kept)
                continue;
            jobs[count] = submit_again(model->job, model->job->job.submit + shift);
            jobs[count++].continues_array = is_task;
        }
    }
    return count;
}
