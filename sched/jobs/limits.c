#include "sched/jobs/limits.h"

#include <math.h>

enum { OWNERS_MAX = 64 }; /* It also ends the climb if accounts form a cycle. */

/* ---- Which limits apply --------------------------------------------------------------------- */

/* The lists of limits over a job, in the order in which Slurm consults them. */
typedef struct {
    const mr_sched_limits *lists[OWNERS_MAX];
    size_t count;
    size_t limit_count;
    const mr_sched_association *association; /* The job's own, or NULL. */
} owners;

static void add_owner(owners *all, const mr_sched_limits *limits)
{
    all->lists[all->count++] = limits;
    all->limit_count += limits->count;
}

static const mr_sched_association *association_of(const mr_sched_cluster *cluster,
                                                  const mr_job *job, const char *partition)
{
    const mr_sched_association *found =
        mr_sched_find_association(cluster, job->account, job->user, partition);
    found = found ? found : mr_sched_find_association(cluster, job->account, job->user, NULL);
    return found ? found : mr_sched_find_association(cluster, job->account, NULL, NULL);
}

static owners owners_of(const mr_sched_cluster *cluster, const mr_job *job,
                        const mr_sched_partition *partition, const mr_sched_qos *qos)
{
    owners all = {.association = association_of(cluster, job, partition->name)};
    if (!cluster->enforces_limits)
        return all;
    const mr_sched_qos *of_partition = mr_sched_find_qos(cluster, partition->qos);
    bool goes_first = qos && qos->overrides_partition_qos;
    const mr_sched_qos *first = goes_first ? qos : of_partition;
    const mr_sched_qos *second = goes_first ? of_partition : qos;
    if (first)
        add_owner(&all, &first->limits);
    if (second && second != first)
        add_owner(&all, &second->limits);
    for (const mr_sched_association *at = all.association; at && all.count < OWNERS_MAX;
         at = mr_sched_parent(cluster, at))
        add_owner(&all, &at->limits);
    return all;
}

/* The first to set a limit wins, except that every account's group limits apply. */
static bool displaces(const mr_sched_limit *earlier, const mr_sched_limit *later)
{
    if (earlier->resource != later->resource || earlier->gpu_type != later->gpu_type)
        return false;
    if (earlier->owner != MR_OWNER_ASSOCIATION && earlier->most == MR_UNLIMITED)
        return false; /* A QOS's limit that was lifted is no longer set. */
    if (earlier->owner == MR_OWNER_ASSOCIATION &&
        (later->scope == MR_SCOPE_GROUP || later->scope == MR_SCOPE_RUN_MINUTES))
        return false;
    return earlier->scope == later->scope ||
           (earlier->scope == MR_SCOPE_ACCOUNT && later->scope == MR_SCOPE_USER &&
            later->owner == MR_OWNER_ASSOCIATION);
}

static mr_limit_counter *counter_of(mr_sched *s, const mr_sched_limit *limit, const mr_job *job)
{
    bool is_by_user = limit->scope == MR_SCOPE_USER;
    bool is_by_account =
        limit->scope == MR_SCOPE_ACCOUNT || (is_by_user && limit->owner == MR_OWNER_ASSOCIATION);
    mr_cache_key key = {'L',
                        {(uintptr_t)limit},
                        {is_by_user ? job->user : NULL, is_by_account ? job->account : NULL}};
    return mr_sched_cached(s, key, sizeof(mr_limit_counter));
}

static void bind(mr_sched *s, mr_job_class_info *info, const mr_sched_limit *limit,
                 const mr_job *job)
{
    bool is_enforced = true;
    for (size_t i = 0; i < info->binding_count && limit->owner != MR_OWNER_PARTITION; i++)
        is_enforced &= !displaces(info->bindings[i].limit, limit);
    mr_limit_counter *counter = counter_of(s, limit, job);
    if (counter)
        info->bindings[info->binding_count++] = (mr_limit_binding){limit, counter, is_enforced};
}

static void bind_all(mr_sched *s, mr_job_class_info *info, const mr_job *job, uint32_t index)
{
    const mr_sched_partition *partition = &s->cluster->partitions[index];
    const mr_sched_qos *qos = info->qos;
    owners all = owners_of(s->cluster, job, partition, qos);
    size_t most = all.limit_count + partition->limits.count + 1;
    if (!(info->bindings = mr_sched_allocate(s, most, sizeof *info->bindings)))
        return;
    for (size_t i = 0; i < all.count; i++) {
        for (size_t k = 0; k < all.lists[i]->count; k++)
            bind(s, info, &all.lists[i]->items[k], job);
    }
    for (size_t i = 0; i < partition->limits.count && !(qos && qos->overrides_max_nodes); i++)
        bind(s, info, &partition->limits.items[i], job);
    if (!(qos && qos->overrides_max_time))
        bind(s, info, &s->partitions[index].max_time, job);
}

static void find_groups(mr_sched *s, mr_job_class_info *info, const mr_job *job, uint32_t partition)
{
    const mr_cache_key keys[MR_GROUP_COUNT] = {
        [MR_GROUP_USER] = {'U', {0}, {job->user}},
        [MR_GROUP_ASSOCIATION] = {'A', {0}, {job->user, job->account}},
        [MR_GROUP_PARTITION] = {'P', {partition}, {NULL}},
        [MR_GROUP_USER_IN_PARTITION] = {'B', {partition}, {job->user}},
    };
    for (size_t i = 0; i < MR_GROUP_COUNT; i++)
        info->groups[i] = mr_sched_cached(s, keys[i], sizeof(mr_group_counter));
}

const mr_job_class_info *mr_class_of(mr_sched *s, const mr_job *job, uint32_t partition)
{
    mr_cache_key key = {'C', {partition}, {job->user, job->account, job->qos}};
    mr_job_class_info *info = mr_sched_cached(s, key, sizeof *info);
    if (info && !info->bindings) {
        info->qos = mr_sched_find_qos(s->cluster, job->qos);
        bind_all(s, info, job, partition);
        find_groups(s, info, job, partition);
    }
    return mr_sched_has_failed(s) ? NULL : info;
}

/* ---- Counting ------------------------------------------------------------------------------- */

mr_sched_totals mr_allocation_totals(mr_allocation allocation)
{
    mr_sched_totals totals = {0};
    for (size_t i = 0; i < allocation.count; i++)
        mr_sched_add_up(&totals, &allocation.shares[i].each, allocation.shares[i].count);
    return totals;
}

static int64_t gpus_of_type(const mr_sched *s, mr_allocation allocation, uint32_t type)
{
    int64_t gpus = 0;
    for (size_t i = 0; i < allocation.count; i++) {
        const mr_node_share *share = &allocation.shares[i];
        for (size_t k = 0; k < MR_GPU_TYPES_MAX; k++) {
            if (s->cluster->nodes[share->first].gpu_types[k] == type)
                gpus += (int64_t)share->each.gpus[k] * share->count;
        }
    }
    return gpus;
}

static int64_t amount_of(const mr_sched *s, const mr_sched_limit *limit,
                         const mr_sched_request *request, const mr_allocation *allocation)
{
    if (limit->gpu_type && allocation)
        return gpus_of_type(s, *allocation, limit->gpu_type);
    if (limit->gpu_type && limit->gpu_type != request->demand.gpu_type)
        return 0;
    mr_sched_totals held = allocation ? mr_allocation_totals(*allocation) : request->expected;
    const int64_t amounts[] = {[MR_LIMIT_JOBS] = 1,
                               [MR_LIMIT_CPUS] = held.cpus,
                               [MR_LIMIT_MEMORY] = held.memory,
                               [MR_LIMIT_NODES] = held.nodes,
                               [MR_LIMIT_GPUS] = held.gpus,
                               [MR_LIMIT_TIME] = request->time_limit};
    return amounts[limit->resource] / (limit->scope == MR_SCOPE_NODE ? MR_MAX(held.nodes, 1) : 1);
}

int64_t mr_limit_amount(const mr_sched *s, const mr_sched_limit *limit,
                        const mr_sched_request *request)
{
    return amount_of(s, limit, request, NULL);
}

int64_t mr_limit_in_use(const mr_sched *s, const mr_limit_binding *binding)
{
    const mr_limit_counter *counter = binding->counter;
    if (binding->limit->scope != MR_SCOPE_RUN_MINUTES)
        return counter->amount;
    double elapsed = (double)(s->now - s->options.now);
    return (int64_t)fmax((counter->amount_times_end - (double)counter->amount * elapsed) / 60, 0);
}

static mr_breach find_breach(const mr_sched *s, const mr_sched_request *request,
                             const mr_allocation *allocation, bool counts_others)
{
    const mr_job_class_info *info = request->class_info;
    for (size_t i = 0; i < info->binding_count; i++) {
        const mr_limit_binding *binding = &info->bindings[i];
        if (!binding->is_enforced || binding->limit->most == MR_UNLIMITED)
            continue;
        int64_t wanted = amount_of(s, binding->limit, request, allocation);
        if (binding->limit->scope == MR_SCOPE_RUN_MINUTES)
            wanted = (int64_t)fmin((double)wanted * (double)request->time_limit / 60, 0x1p60);
        int64_t in_use = counts_others ? mr_limit_in_use(s, binding) : 0;
        if (wanted && wanted > binding->limit->most - in_use)
            return (mr_breach){binding, in_use, wanted};
    }
    return (mr_breach){0};
}

mr_breach mr_find_breach(const mr_sched *s, const mr_sched_request *request,
                         const mr_allocation *allocation)
{
    return find_breach(s, request, allocation, true);
}

mr_breach mr_find_lasting_breach(const mr_sched *s, const mr_sched_request *request)
{
    return find_breach(s, request, NULL, false);
}

bool mr_is_at_job_limit(const mr_sched_request *request)
{
    const mr_job_class_info *info = request->class_info;
    for (size_t i = 0; i < info->binding_count; i++) {
        const mr_limit_binding *binding = &info->bindings[i];
        if (binding->is_enforced && binding->limit->resource == MR_LIMIT_JOBS &&
            binding->counter->amount >= binding->limit->most)
            return true;
    }
    return false;
}

void mr_count_in_limits(const mr_sched *s, const mr_job_state *state, int sign)
{
    const mr_sched_request *request = state->running_as;
    double end = (double)(state->outcome.start + request->time_limit - s->options.now);
    for (size_t i = 0; i < request->class_info->binding_count; i++) {
        const mr_limit_binding *binding = &request->class_info->bindings[i];
        if (binding->limit->scope > MR_SCOPE_RUN_MINUTES)
            continue;
        int64_t amount = sign * amount_of(s, binding->limit, request, &state->allocation);
        binding->counter->amount += amount;
        binding->counter->amount_times_end += (double)amount * end;
    }
}
