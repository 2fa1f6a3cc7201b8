#include "sched/passes/earliest_start.h"

#include "sched/nodes/node_choice.h"
#include "sched/passes/preemption.h"

enum { FIRST_WINDOW = 30 };

/* Slurm does not try the job after each end. It releases running jobs in batches, which grow, so
 * its estimate can be far later than need be. */
typedef struct {
    mr_sched *s;
    const mr_sched_request *request;
    mr_node_set usable;
    mr_releases *table;      /* If this is NULL, jobs are freed on trial in s->occupancy itself. */
    mr_occupancy *occupancy; /* What is free without the jobs before `next`. */
    bool has_victims;        /* The jobs that the request may preempt are gone already. */
    size_t next;             /* In s->running. */
    mr_time origin;          /* The first end, rounded up; 0 before there is one. */
    mr_time window;          /* A batch reaches this far past the origin. */
} release;

static bool is_in_the_way(const release *r, const mr_running_job *running)
{
    return mr_nodes_touch(r->usable, running->allocation) &&
           !(r->has_victims && mr_may_preempt(r->s, r->request, running));
}

static bool is_past_window(const release *r)
{
    return r->next < r->s->running_count &&
           r->s->running[r->next].limit_end > r->origin + r->window;
}

static void set_origin(release *r, mr_time first_end)
{
    if (!r->origin)
        r->origin = (first_end + FIRST_WINDOW - 1) / FIRST_WINDOW * FIRST_WINDOW;
}

static void widen_window(release *r)
{
    mr_time step = r->s->parameters->bf_window_linear;
    do
        r->window += step ? step : r->window;
    while (is_past_window(r));
}

/* Frees the next batch on trial. Returns its last end, or MR_NEVER if no job is left. */
static mr_time vacate_batch(release *r)
{
    mr_time last = MR_NEVER;
    while (r->next < r->s->running_count) {
        mr_running_job *running = &r->s->running[r->next++];
        if (!(running->is_vacated = is_in_the_way(r, running)))
            continue;
        mr_vacate(&r->s->occupancy, running->allocation);
        last = running->limit_end;
        set_origin(r, last);
        if (is_past_window(r))
            break;
    }
    return last;
}

/* Returns the last running job that ends within the window, or `from` if that is later. */
static size_t last_in_window(const release *r, size_t from)
{
    for (size_t left = r->s->running_count - from; left > 1; left -= left / 2)
        from += r->s->running[from + left / 2].limit_end <= r->origin + r->window ? left / 2 : 0;
    return from;
}

/* Does the work of vacate_batch from the table. The table also frees the jobs that are not in the
 * way, but that changes none of the usable nodes. */
static mr_time look_up_batch(release *r)
{
    mr_sched *s = r->s;
    size_t first = mr_next_holder(s, r->table, r->usable, r->next);
    r->next = s->running_count;
    if (first == s->running_count)
        return MR_NEVER;
    set_origin(r, s->running[first].limit_end);
    size_t edge = last_in_window(r, first), last = mr_next_holder(s, r->table, r->usable, edge);
    if (last < s->running_count)
        r->next = last + 1;
    else
        last = mr_previous_holder(r->table, r->usable, edge);
    r->occupancy = mr_occupancy_after(s, r->table, r->next);
    return r->occupancy ? s->running[last].limit_end : MR_NEVER;
}

static void undo(const release *r)
{
    for (const mr_running_job *running = r->s->running; running < r->s->running + r->next;
         running++) {
        if (running->is_vacated)
            mr_occupy(&r->s->occupancy, running->allocation);
    }
}

/* The job must not fit as things are. */
static mr_time release_until_fit(release *r, mr_time latest)
{
    mr_sched *s = r->s;
    mr_time start = s->now;
    while (start <= latest) {
        mr_time end = r->table ? look_up_batch(r) : vacate_batch(r);
        if (end == MR_NEVER)
            return MR_NEVER;
        start = end > s->now ? end : MR_MAX(end + s->cluster->overrun, s->now + 1);
        if (start <= latest && mr_fits_now(r->occupancy, &r->request->demand, r->usable))
            break;
        widen_window(r);
    }
    return start;
}

mr_time mr_earliest_start(mr_sched *s, mr_releases *releases, const mr_sched_request *request,
                          mr_node_set usable, mr_time latest)
{
    const mr_demand *demand = &request->demand;
    bool fits = mr_fits_now(&s->occupancy, demand, usable);
    size_t victims = fits ? 0 : mr_vacate_victims(s, request, usable);
    release r = {s, request, usable, NULL, &s->occupancy, victims > 0, .window = FIRST_WINDOW};
    if (victims)
        fits = mr_fits_now(&s->occupancy, demand, usable);
    else if (!fits && !s->options.takes_no_short_cuts && mr_releases_refresh(s, releases))
        r.table = releases;
    mr_time start = fits ? s->now : release_until_fit(&r, latest);
    if (start <= latest && start != MR_NEVER)
        mr_choose_nodes(r.occupancy, demand, usable, &s->chosen);
    if (!r.table)
        undo(&r);
    s->work += 2 * r.next;
    mr_restore_victims(s, victims);
    return start;
}
