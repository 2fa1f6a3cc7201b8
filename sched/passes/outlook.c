#include "sched/passes/outlook.h"

#include "sched/passes/preemption.h"

/* A job that starts later in the cycle takes nodes that are open now, so the bound still holds. */
static void look_ahead(mr_sched *s, mr_outlook *outlook)
{
    size_t next = 0;
    for (size_t step = 0; step < MR_OUTLOOK_STEPS; step++) {
        mr_node_set *nodes = &outlook->nodes[step];
        if (!nodes->words && !(*nodes = mr_sched_new_set(s)).words)
            return;
        mr_nodes_copy(*nodes, step ? nodes[-1] : s->occupancy.open);
        for (; next < s->running_count * step / (MR_OUTLOOK_STEPS - 1); next++)
            mr_nodes_put_allocation(*nodes, s->running[next].allocation, true);
        outlook->before[step] = next < s->running_count ? s->running[next].limit_end : MR_NEVER;
    }
    outlook->cycle = s->cycle;
}

bool mr_may_fit_by(mr_sched *s, mr_outlook *outlook, const mr_sched_request *request,
                   mr_node_set usable, mr_time time)
{
    if (outlook->cycle != s->cycle)
        look_ahead(s, outlook);
    if (s->options.takes_no_short_cuts || mr_sched_has_failed(s) || mr_may_have_victims(s, request))
        return mr_fits_when_idle(&s->occupancy, &request->demand, usable);
    size_t step = 0;
    for (size_t half = MR_OUTLOOK_STEPS / 2; half > 0; half /= 2)
        step += outlook->before[step + half - 1] <= time ? half : 0;
    return mr_fits_when_idle_among(&s->occupancy, &request->demand, usable, outlook->nodes[step]);
}
