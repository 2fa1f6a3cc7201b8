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
    bool has_victims; /* The jobs that the request may preempt are gone already. */
    size_t next;      /* In s->running. */
    mr_time origin;   /* The first end, rounded up; 0 before there is one. */
    mr_time window;   /* A batch reaches this far past the origin. */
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

/* Frees the next batch on trial. Returns its last end, or MR_NEVER if no job is left. */
static mr_time release_batch(release *r)
{
    mr_time last = MR_NEVER;
    while (r->next < r->s->running_count) {
        mr_running_job *running = &r->s->running[r->next++];
        if (!(running->is_vacated = is_in_the_way(r, running)))
            continue;
        mr_vacate(&r->s->occupancy, running->allocation);
        last = running->limit_end;
        if (!r->origin)
            r->origin = (last + FIRST_WINDOW - 1) / FIRST_WINDOW * FIRST_WINDOW;
        if (is_past_window(r))
            break;
    }
    mr_time step = r->s->parameters->bf_window_linear;
    do
        r->window += step ? step : r->window;
    while (is_past_window(r));
    return last;
}

static void undo(const release *r)
{
    for (const mr_running_job *running = r->s->running; running < r->s->running + r->next;
         running++) {
        if (running->is_vacated)
            mr_occupy(&r->s->occupancy, running->allocation);
    }
}

static mr_time release_until_fit(release *r, mr_time latest)
{
    mr_sched *s = r->s;
    const mr_demand *demand = &r->request->demand;
    mr_time start = s->now;
    while (start <= latest && !mr_fits_now(&s->occupancy, demand, r->usable)) {
        mr_time end = release_batch(r);
        if (end == MR_NEVER)
            return MR_NEVER;
        start = end > s->now ? end : MR_MAX(end + s->cluster->overrun, s->now + 1);
    }
    if (start <= latest)
        mr_choose_nodes(&s->occupancy, demand, r->usable, &s->chosen);
    return start;
}

mr_time mr_earliest_start(mr_sched *s, const mr_sched_request *request, mr_node_set usable,
                          mr_time latest)
{
    bool fits_now = mr_fits_now(&s->occupancy, &request->demand, usable);
    size_t victims = fits_now ? 0 : mr_vacate_victims(s, request, usable);
    release r = {s, request, usable, victims > 0, .window = FIRST_WINDOW};
    mr_time start = release_until_fit(&r, latest);
    undo(&r);
    s->work += 2 * r.next;
    mr_restore_victims(s, victims);
    return start;
}
