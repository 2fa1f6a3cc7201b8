#include "sched/jobs/policy_inputs.h"

#include "sched/cluster/node_use.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/queue.h"

#include <stdlib.h>

static void count_nodes(void *host, mr_cluster_state *state)
{
    const mr_sched *s = host;
    mr_node_use *use = s->node_use;
    for (uint32_t node = 0; node < s->cluster->node_count; node++) {
        use[node] = mr_idle_node_use(&s->cluster->nodes[node]);
        use[node].is_down = !mr_nodes_has(s->up, node);
    }
    for (size_t i = 0; i < s->running_count; i++)
        mr_add_allocation_to_use(s->running[i].allocation, use);
    mr_count_nodes(s->cluster, use, state);
}

/* The engine knows each job by its index plus one. */
static int64_t times_bypassed(const void *host, const mr_jobs *jobs, uint32_t slot)
{
    const char *id = mr_jobs_text(jobs, MR_TEXT_ID, slot);
    return ((const mr_sched *)host)->states[strtoul(id, NULL, 10) - 1].bypassed;
}

int mr_supply_policy_inputs(mr_sched *s, mr_rules *rules, mr_error *err)
{
    s->needs = mr_rules_needs(rules);
    if (!s->needs.kinds)
        return 0;
    mr_cluster_state *state = mr_rules_cluster_state(rules);
    state = state ? mr_cluster_state_share(state)
                  : mr_cluster_state_new("a forecast does not know it: use it in a replay", err);
    if (!state || mr_describe_partitions(s->cluster, state, err) < 0 ||
        !(s->node_use = mr_sched_allocate(s, s->cluster->node_count + 1, sizeof *s->node_use))) {
        mr_cluster_state_free(state);
        return mr_sched_has_failed(s) ? mr_fail_memory(err) : -1;
    }
    state->host = s;
    state->count_nodes = count_nodes;
    state->times_bypassed = times_bypassed;
    state->unknown[MR_NEED_MACHINE] = NULL;
    if (s->options.has_no_past)
        state->unknown[MR_NEED_HISTORY] = state->unknown[MR_NEED_BYPASSED] = NULL;
    return mr_rules_set_cluster_state(rules, state, err);
}

/* A pass has read the queue at least as far as the job that it starts. */
void mr_count_bypasses(mr_sched *s, uint32_t job, uint32_t partition)
{
    for (size_t i = 0; mr_has_need(s->needs, MR_NEED_BYPASSED) && i < s->queue.count; i++) {
        const mr_queue_entry *entry = &s->queue.entries[i];
        uint32_t ahead = mr_entry_job(s, entry);
        if (ahead == MR_NONE || s->states[ahead].requests[entry->request].partition != partition)
            continue;
        if (ahead == job)
            return;
        s->states[ahead].bypassed++;
    }
}

void mr_record_finished_job(mr_sched *s, uint32_t job)
{
    if (!mr_has_need(s->needs, MR_NEED_HISTORY))
        return;
    const mr_job_state *state = &s->states[job];
    mr_job finished = s->jobs[job].job;
    mr_time limit = state->running_as->time_limit;
    finished.cpus = mr_allocation_totals(state->allocation).cpus;
    finished.time_limit = limit < MR_SCHED_YEAR ? limit : MR_UNLIMITED;
    mr_finished_jobs_add(&mr_rules_cluster_state(mr_engine_rules(s->engine))->history, &finished,
                         state->outcome.start, s->now, mr_sched_error(s));
}
