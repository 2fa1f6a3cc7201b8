#include "sched/forecast/suggestions.h"

#include "util/comma_list.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400,
    TRIALS_MAX = 10,
    TIME_LIMITS_TRIED = 4,
    NAMES_TRIED = 2,         /* Partitions, and as many QOS. */
    LEAST_GAIN = 5 * MINUTE, /* A change must save this much, and a quarter of the wait. */
    TIME_TO_ACT = 5 * MINUTE,
};

static const mr_time round_limits[] = {
    7 * DAY,  4 * DAY,  2 * DAY, DAY,         12 * HOUR,   8 * HOUR,    6 * HOUR,   4 * HOUR,
    3 * HOUR, 2 * HOUR, HOUR,    45 * MINUTE, 30 * MINUTE, 15 * MINUTE, 10 * MINUTE};

typedef struct {
    mr_suggestions *found;
    const mr_start_forecast *base;
    const mr_job_start *waiting;
    const mr_job *job;
    mr_forecast_options options;
    int trials_left;
    mr_error *err;
} search;

/* If the job had no start only because the horizon was near, the horizon stands in for it. */
static bool is_gain(const search *s, mr_time expected)
{
    mr_time before = s->waiting->start.expected, now = s->base->input.now;
    if (before == MR_NEVER || expected == MR_NEVER)
        return expected != MR_NEVER &&
               (s->waiting->cause.code == MR_CAUSE_NEVER || expected < s->base->horizon);
    return before - expected >= MR_MAX(LEAST_GAIN, (before - now) / 4);
}

/* Returns 1 if the change is worth suggesting, 0 if it is not, or -1. */
static int test(search *s, const mr_trial_change *change)
{
    if (s->found->count == MR_SUGGESTIONS_MAX || s->trials_left-- <= 0)
        return 0;
    mr_trial trial = {0};
    int status = mr_run_trial(&trial, s->base, s->waiting, change, s->options, s->err);
    if (status == 0 && is_gain(s, trial.forecast.starts->start.expected)) {
        s->found->items[s->found->count++] =
            (mr_tested_change){*change, trial.forecast.starts->start};
        status = 1;
    }
    mr_trial_clear(&trial);
    return status;
}

/* Returns the longest time limit that is worth trying. */
static mr_time longest_useful_limit(const search *s)
{
    const mr_cause *cause = &s->waiting->cause;
    mr_time shorter = mr_planned_limit(s->job) * 3 / 4;
    mr_time gap = cause->reservation ? cause->reservation->start - s->base->input.now : 0;
    return gap > 0 ? MR_MIN(gap - TIME_TO_ACT, mr_planned_limit(s->job) - 1) : shorter;
}

/* Suggests the longest limit that helps, since that is the easiest to keep to. */
static int try_time_limits(search *s)
{
    mr_trial_change change = mr_no_job_change();
    mr_time longest = longest_useful_limit(s);
    int status = 0;
    for (size_t i = 0, tried = 0;
         i < MR_COUNT(round_limits) && tried < TIME_LIMITS_TRIED && !status; i++) {
        if (round_limits[i] > longest)
            continue;
        change.time_limit = round_limits[i];
        longest = change.time_limit * 2 / 3;
        status = test(s, &change);
        tried++;
    }
    return status;
}

/* Asks for no more than the job's limit has left. */
static int try_within_limit(search *s, const mr_cause *cause)
{
    mr_trial_change change = mr_no_job_change();
    int64_t *const amounts[] = {[MR_LIMIT_JOBS] = NULL,
                                [MR_LIMIT_CPUS] = &change.cpus,
                                [MR_LIMIT_MEMORY] = &change.memory,
                                [MR_LIMIT_NODES] = &change.nodes,
                                [MR_LIMIT_GPUS] = &change.gpus,
                                [MR_LIMIT_TIME] = &change.time_limit};
    const mr_sched_limit *limit = cause->limit;
    int64_t left = limit->most - cause->in_use - s->waiting->wanted_ahead;
    if (limit->scope == MR_SCOPE_RUN_MINUTES)
        return try_time_limits(s);
    if (!amounts[limit->resource] || left <= 0)
        return 0;
    *amounts[limit->resource] = left * (limit->scope == MR_SCOPE_NODE ? s->job->nodes : 1);
    return test(s, &change);
}

static int try_half_the_size(search *s)
{
    mr_trial_change change = mr_no_job_change();
    if (s->job->nodes > 1)
        change.nodes = s->job->nodes / 2;
    else if (s->job->gpus > 1)
        change.gpus = s->job->gpus / 2;
    else if (s->job->cpus > 1 && !s->job->gpus)
        change.cpus = s->job->cpus / 2;
    else
        return 0;
    return test(s, &change);
}

/* The model does not know every rule on who may use a partition or a QOS. So only those are tried
 * that the owner has lately used under the same account, for a job with GPUs if this one has them.
 */
static int try_names_in_use(search *s, bool is_qos)
{
    const mr_forecast_input *input = &s->base->input;
    const char *tried[NAMES_TRIED + 1] = {is_qos ? s->job->qos : s->job->partitions};
    size_t count = 1;
    for (size_t i = input->past_count + input->count; i-- > 0 && count < MR_COUNT(tried);) {
        const mr_job *other =
            i < input->past_count ? &input->past[i].job : &input->jobs[i - input->past_count].job;
        const char *name = is_qos ? other->qos : other->partitions;
        bool is_new = strcmp(other->user, s->job->user) == 0 && !other->gpus == !s->job->gpus &&
                      strcmp(other->account, s->job->account) == 0 && *name && !strchr(name, ',');
        for (size_t k = 0; is_new && k < count; k++)
            is_new = mr_position_in_list(tried[k], name) == SIZE_MAX;
        if (!is_new)
            continue;
        tried[count++] = name;
        mr_trial_change change = mr_no_job_change();
        snprintf(is_qos ? change.qos : change.partition, MR_TRIAL_NAME_MAX, "%s", name);
        if (mr_check_job_change(s->base, s->waiting, &change, NULL) == 0 && test(s, &change) < 0)
            return -1;
    }
    return 0;
}

static int compare_changes(const void *left, const void *right)
{
    const mr_tested_change *a = left, *b = right;
    if (a->start.expected != b->start.expected)
        return a->start.expected < b->start.expected ? -1 : 1;
    return (a->change.time_limit < b->change.time_limit) -
           (a->change.time_limit > b->change.time_limit);
}

static int try_for_cause(search *s, const mr_cause *cause)
{
    bool waits_for_nodes = cause->code >= MR_CAUSE_RESERVATION;
    if (!waits_for_nodes && !cause->limit && cause->code != MR_CAUSE_NODES_DOWN &&
        cause->code != MR_CAUSE_NEVER)
        return 0; /* No change to the job would lift what it waits for. */
    if ((waits_for_nodes && try_time_limits(s) < 0) ||
        (cause->limit ? try_within_limit(s, cause) : try_half_the_size(s)) < 0)
        return -1;
    return try_names_in_use(s, false) < 0 ? -1 : try_names_in_use(s, true);
}

int mr_find_suggestions(mr_suggestions *found, const mr_start_forecast *base,
                        const mr_job_start *job, mr_forecast_pace pace, mr_error *err)
{
    search s = {found,      base, job, mr_job_of(base, job), mr_forecast_options_defaults(),
                TRIALS_MAX, err};
    s.options.most_work = 2 * MR_FORECAST_WORK / TRIALS_MAX;
    s.options.pace = pace;
    found->count = 0;
    if (job->start.expected < base->input.now + LEAST_GAIN)
        return 0;
    if (try_for_cause(&s, &job->cause) < 0)
        return -1;
    qsort(found->items, found->count, sizeof *found->items, compare_changes);
    return 0;
}
