#include "sched/passes/main_scheduler.h"

#include "sched/jobs/eligibility.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/queue.h"
#include "sched/nodes/reservations.h"
#include "sched/passes/attempt.h"

typedef struct {
    mr_sched *s;
    int64_t entries_left;
    int64_t starts_left;
    bool is_all_closed; /* Every partition that has a ready job is closed. */
} pass;

static void withdraw(mr_sched *s, mr_node_set nodes)
{
    for (size_t i = 0; i < nodes.size; i++)
        s->withdrawn.words[i] |= nodes.words[i];
}

static void close_partition(pass *p, uint32_t partition)
{
    mr_sched *s = p->s;
    s->partitions[partition].is_closed = true;
    withdraw(s, s->partitions[partition].nodes);
    p->is_all_closed = true;
    for (size_t i = 0; i < s->cluster->partition_count; i++)
        p->is_all_closed &= s->partitions[i].is_closed || !s->partitions[i].ready;
}

/* Keeps the jobs behind this one off the nodes that it waits for. */
static void block_behind(pass *p, uint32_t job, const mr_sched_request *request)
{
    mr_reservation_state *own = mr_own_reservation(p->s, request, p->s->now);
    if (p->s->jobs[job].only_nodes)
        withdraw(p->s, request->nodes);
    else if (own)
        own->is_closed = true;
    else
        close_partition(p, request->partition);
}

static bool is_closed_to(const mr_sched *s, const mr_sched_request *request)
{
    const mr_reservation_state *own = mr_own_reservation(s, request, s->now);
    return own ? own->is_closed : s->partitions[request->partition].is_closed;
}

/* Blocking cascades: a partition that has lost too many nodes to others closes as well. */
static bool has_lost_its_nodes(mr_sched *s, const mr_sched_request *request)
{
    mr_node_set all = s->partitions[request->partition].nodes;
    if (!mr_nodes_overlap(all, s->withdrawn))
        return false;
    mr_nodes_copy(s->marked, all);
    mr_nodes_intersect(s->marked, s->up);
    mr_nodes_subtract(s->marked, s->withdrawn);
    return (int64_t)mr_nodes_count(s->marked) < request->demand.nodes;
}

/* Returns whether the job has started. */
static bool try_job(pass *p, uint32_t job, const mr_queue_entry *entry)
{
    mr_sched *s = p->s;
    const mr_sched_request *request = &s->states[job].requests[entry->request];
    int64_t depth = s->parameters->partition_job_depth;
    if ((depth && s->partitions[request->partition].tried++ >= depth) || is_closed_to(s, request) ||
        mr_is_partition_down(s, request) || mr_is_throttled(s, job))
        return false;
    if (mr_find_breach(s, request, NULL).binding) {
        if (s->parameters->assoc_limit_stop)
            block_behind(p, job, request);
        return false;
    }
    mr_usable_nodes(s, request, s->now, s->usable);
    mr_nodes_subtract(s->usable, s->withdrawn);
    bool must_wait = has_lost_its_nodes(s, request);
    if (!must_wait && mr_fits_when_idle(&s->occupancy, &request->demand, s->usable)) {
        mr_attempt attempt = mr_attempt_start(s, job, request, s->usable, MR_STARTED_BY_MAIN);
        if (attempt == MR_ATTEMPT_STARTED)
            return true;
        must_wait = attempt == MR_ATTEMPT_BUSY;
    }
    if (must_wait && mr_may_reserve(s, job, entry->priority))
        block_behind(p, job, request);
    return false;
}

/* An array's entry yields tasks until one of them fails to start. */
static void try_entry(pass *p, const mr_queue_entry *entry)
{
    for (uint32_t job; p->entries_left && p->starts_left && !mr_sched_has_failed(p->s) &&
                       (job = mr_entry_job(p->s, entry)) != MR_NONE;) {
        p->entries_left--;
        if (!try_job(p, job, entry))
            return;
        p->starts_left--;
    }
}

static void open_everything(mr_sched *s)
{
    mr_nodes_empty(s->withdrawn);
    for (size_t i = 0; i < s->cluster->partition_count; i++) {
        s->partitions[i].is_closed = false;
        s->partitions[i].tried = 0;
    }
    for (size_t i = 0; i < s->reservation_count; i++)
        s->reservations[i].is_closed = false;
}

static bool can_do_more(const pass *p)
{
    const mr_sched *s = p->s;
    bool is_futile = p->is_all_closed && !s->queue.with_reservation;
    return p->entries_left && p->starts_left && (!is_futile || s->options.takes_no_short_cuts);
}

void mr_run_main_scheduler(mr_sched *s, bool is_full)
{
    const mr_sched_parameters *parameters = s->parameters;
    pass p = {.s = s,
              .entries_left = is_full ? INT64_MAX : parameters->default_queue_depth + 1,
              .starts_left =
                  parameters->sched_max_job_start ? parameters->sched_max_job_start : INT64_MAX};
    open_everything(s);
    mr_queue_refresh(s);
    mr_queue_entry entry;
    for (size_t position = 0; can_do_more(&p) && mr_queue_at(s, position, &entry); position++)
        try_entry(&p, &entry);
}
