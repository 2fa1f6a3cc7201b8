#include "sched/jobs/requests.h"

#include "sched/cluster/features.h"
#include "sched/jobs/limits.h"
#include "sched/nodes/reservations.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <stdlib.h>

static void narrow_nodes(mr_sched *s, const mr_sched_job *job, mr_node_set nodes)
{
    for (uint32_t node = 0; node < s->cluster->node_count; node++) {
        if (mr_nodes_has(nodes, node) &&
            !mr_features_match(s->cluster->nodes[node].features, mr_or_empty(job->constraints)))
            mr_nodes_put(nodes, node, 1, false);
    }
    if (job->excluded_nodes)
        mr_nodes_put_list(nodes, job->excluded_nodes, false);
    if (job->only_nodes) {
        mr_nodes_empty(s->marked);
        mr_nodes_put_list(s->marked, job->only_nodes, true);
        mr_nodes_intersect(nodes, s->marked);
    }
}

/* The result has no words after a failure. */
static mr_node_set nodes_for(mr_sched *s, const mr_sched_job *job, uint32_t partition)
{
    if (!*mr_or_empty(job->constraints) && !job->only_nodes && !job->excluded_nodes)
        return s->partitions[partition].nodes;
    mr_cache_key key = {'N',
                        {(uintptr_t)job->only_nodes, (uintptr_t)job->excluded_nodes},
                        {job->constraints, s->cluster->partitions[partition].name}};
    mr_node_set *nodes = mr_sched_cached(s, key, sizeof *nodes);
    if (nodes && !nodes->words && (*nodes = mr_sched_new_set(s)).words) {
        mr_nodes_copy(*nodes, s->partitions[partition].nodes);
        narrow_nodes(s, job, *nodes);
    }
    return nodes ? *nodes : (mr_node_set){0};
}

static mr_demand demand_of(const mr_sched *s, const mr_sched_job *given,
                           const mr_sched_partition *partition)
{
    const mr_job *job = &given->job;
    bool is_exclusive = given->is_exclusive || partition->is_exclusive;
    int64_t cpus = is_exclusive ? job->cpus : MR_MAX(job->cpus, job->placed_cpus);
    int64_t nodes = MR_MAX(job->nodes, 1);
    mr_demand demand = {
        .nodes = nodes,
        .cpus = MR_MAX(cpus, nodes),
        .memory = s->cluster->tracks_memory ? job->memory : 0,
        .gpus = job->gpus,
        .gpu_type = mr_symbols_find(&s->cluster->strings, given->gpu_type),
        .may_spread = given->may_spread && !job->gpus,
        .is_exclusive = is_exclusive,
        .takes_least_loaded = partition->takes_least_loaded,
    };
    mr_divide_demand(&demand);
    return demand;
}

/* A job that takes whole nodes is expected to get the smallest that would do. */
static mr_sched_totals expected_totals(const mr_sched *s, const mr_sched_request *request)
{
    const mr_demand *demand = &request->demand;
    mr_sched_totals totals = {demand->nodes, demand->cpus, demand->memory, demand->gpus};
    int64_t fewest = 0;
    for (uint32_t at = 0;
         demand->is_exclusive &&
         (at = mr_nodes_next_in_both(request->nodes, request->nodes, at)) != MR_NONE;
         at = s->occupancy.kind_end[at]) {
        const mr_sched_node *node = &s->cluster->nodes[at];
        if (mr_idle_offer(node, demand) && (!fewest || node->resources.cpus < fewest))
            fewest = node->resources.cpus;
    }
    totals.cpus = MR_MAX(totals.cpus, fewest * demand->nodes);
    return totals;
}

static mr_time time_limit_of(const mr_sched *s, const mr_job *job, uint32_t partition)
{
    mr_time usual = s->cluster->partitions[partition].default_time;
    mr_time most = s->partitions[partition].max_time.most;
    mr_time limit = job->time_limit > 0 ? job->time_limit : usual ? usual : most;
    return MR_MIN(MR_MAX(limit, 1), MR_SCHED_YEAR);
}

static mr_cause check_request(const mr_sched *s, const mr_sched_request *request, bool is_running)
{
    mr_cause never = {.code = MR_CAUSE_NEVER, .partition = request->partition};
    if (!mr_fits_when_idle(&s->occupancy, &request->demand, request->nodes)) {
        never.never = MR_NEVER_NO_NODES;
        return never;
    }
    mr_breach breach = is_running ? (mr_breach){0} : mr_find_lasting_breach(s, request);
    if (!breach.binding)
        return (mr_cause){0};
    never.never = MR_NEVER_OVER_LIMIT;
    never.limit = breach.binding->limit;
    never.wanted = breach.wanted;
    return never;
}

static mr_cause add_request(mr_sched *s, uint32_t index, uint32_t partition)
{
    const mr_sched_job *job = &s->jobs[index];
    mr_job_state *state = &s->states[index];
    mr_sched_request request = {
        .partition = partition,
        .time_limit = time_limit_of(s, &job->job, partition),
        .demand = demand_of(s, job, &s->cluster->partitions[partition]),
        .nodes = nodes_for(s, job, partition),
        .class_info = mr_class_of(s, &job->job, partition),
        .reservation = mr_find_reservation_name(s, job->job.reservation),
    };
    if (!request.nodes.words || !request.class_info)
        return (mr_cause){0};
    request.expected = expected_totals(s, &request);
    mr_cause never = check_request(s, &request, job->job.state == MR_RUNNING);
    if (!never.code && MR_RESIZE(state->requests, state->request_count + 1, mr_sched_error(s)) == 0)
        state->requests[state->request_count++] = request;
    return never;
}

static const char *default_partition(const mr_sched_cluster *cluster)
{
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (cluster->partitions[i].is_default)
            return cluster->partitions[i].name;
    }
    return cluster->partition_count == 1 ? cluster->partitions[0].name : "";
}

static bool has_request(const mr_job_state *state, uint32_t partition)
{
    for (uint32_t i = 0; i < state->request_count; i++) {
        if (state->requests[i].partition == partition)
            return true;
    }
    return false;
}

mr_cause mr_make_requests(mr_sched *s, uint32_t job)
{
    const char *asked = mr_or_empty(s->jobs[job].job.partitions);
    mr_cause never = {MR_CAUSE_NEVER, MR_NEVER_NO_PARTITION, .partition = MR_NONE};
    MR_FOR_EACH_ITEM (name, *asked ? asked : default_partition(s->cluster)) {
        uint32_t partition = mr_sched_index(&s->cluster->partition_names, name.start, name.length);
        if (partition != MR_NONE && !has_request(&s->states[job], partition))
            never = add_request(s, job, partition);
    }
    return s->states[job].request_count ? (mr_cause){0} : never;
}

void mr_drop_requests(mr_job_state *state)
{
    free(state->requests);
    state->requests = NULL;
    state->request_count = 0;
}
