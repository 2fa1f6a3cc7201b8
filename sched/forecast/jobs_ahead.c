#include "sched/forecast/jobs_ahead.h"

#include "sched/event_loop.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/queue.h"

#include <stdlib.h>

static int compare_job(const void *job, const void *start)
{
    uint32_t a = *(const uint32_t *)job, b = ((const mr_job_start *)start)->job;
    return (a > b) - (a < b);
}

/* Returns how much of a limit the jobs that were seen so far ask for, or NULL after a failure. */
static int64_t *queued_in(mr_sched *s, const mr_limit_binding *binding)
{
    mr_cache_key key = {'Q', {(uintptr_t)binding->counter}, {NULL}};
    return mr_sched_cached(s, key, sizeof(int64_t));
}

/* Adds a request to what is queued under its limits. Those at which `blamed` is then over become
 * its cause, unless it is NULL. */
static void queue_under_limits(mr_sched *s, const mr_sched_request *request, mr_job_start *blamed)
{
    const mr_job_class_info *info = request->class_info;
    for (const mr_limit_binding *binding = info->bindings;
         binding < info->bindings + info->binding_count; binding++) {
        const mr_sched_limit *limit = binding->limit;
        bool counts =
            binding->is_enforced && limit->most != MR_UNLIMITED && limit->scope <= MR_SCOPE_ACCOUNT;
        int64_t *queued = counts ? queued_in(s, binding) : NULL;
        if (!queued)
            continue;
        int64_t in_use = mr_limit_in_use(s, binding), wanted = mr_limit_amount(s, limit, request);
        if (blamed && !blamed->cause.limit && wanted && in_use + *queued + wanted > limit->most) {
            blamed->cause = (mr_cause){.code = MR_CAUSE_LIMIT,
                                       .partition = request->partition,
                                       .limit = limit,
                                       .in_use = in_use,
                                       .wanted = wanted};
            blamed->wanted_ahead = *queued;
        }
        *queued += wanted;
    }
}

int mr_count_jobs_ahead(mr_start_forecast *forecast, mr_error *err)
{
    mr_sched *s = forecast->present;
    size_t *ahead = mr_sched_allocate(s, s->cluster->partition_count + 1, sizeof *ahead);
    mr_queue_refresh(s);
    mr_queue_entry entry;
    for (size_t position = 0; ahead && mr_queue_at(s, position, &entry); position++) {
        const mr_sched_request *request = &s->states[entry.job].requests[entry.request];
        if (mr_find_breach(s, request, NULL).binding)
            continue;
        mr_job_start *start = bsearch(&entry.job, forecast->starts, forecast->count,
                                      sizeof *forecast->starts, compare_job);
        bool is_behind = start && start->cause.code == MR_CAUSE_PRIORITY;
        if (is_behind && start->cause.partition == request->partition)
            start->jobs_ahead = ahead[request->partition];
        ahead[request->partition]++;
        if (entry.request == 0)
            queue_under_limits(s, request,
                               is_behind && forecast->input.notes[entry.job].names_limit ? start
                                                                                         : NULL);
    }
    return mr_sched_status(s, err);
}
