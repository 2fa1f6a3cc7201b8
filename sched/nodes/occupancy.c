#include "sched/nodes/occupancy.h"

static int64_t divide_up(int64_t amount, int64_t parts)
{
    return (amount + parts - 1) / parts;
}

void mr_divide_demand(mr_demand *demand)
{
    demand->cpus_each = demand->may_spread ? 1 : divide_up(demand->cpus, demand->nodes);
    demand->memory_each = demand->memory / (demand->may_spread ? demand->cpus : demand->nodes);
    demand->gpus_each = divide_up(demand->gpus, demand->nodes);
}

static bool are_alike(const mr_sched_node *a, const mr_sched_node *b)
{
    return a->resources.cpus == b->resources.cpus && a->resources.memory == b->resources.memory &&
           a->weight == b->weight && a->cpus_per_unit == b->cpus_per_unit &&
           memcmp(a->resources.gpus, b->resources.gpus, sizeof a->resources.gpus) == 0 &&
           memcmp(a->gpu_types, b->gpu_types, sizeof a->gpu_types) == 0;
}

int mr_occupancy_init(mr_occupancy *occupancy, const mr_sched_cluster *cluster, mr_arena *arena,
                      mr_error *err)
{
    uint32_t count = (uint32_t)cluster->node_count;
    size_t words = count / 64 + 1;
    *occupancy = (mr_occupancy){
        .cluster = cluster,
        .idle = mr_nodes_new(arena, words),
        .open = mr_nodes_new(arena, words),
        .free = mr_arena_take(arena, count * sizeof *occupancy->free),
        .kind_end = mr_arena_take(arena, count * sizeof *occupancy->kind_end),
        .offers = mr_arena_take(arena, count * sizeof *occupancy->offers),
        .runs = mr_arena_take(arena, count * sizeof *occupancy->runs),
        .free_cpus = mr_sched_cluster_totals(cluster).cpus,
        .counts_first = true,
        .loops = mr_set_loops_up_to(MR_ISA_AVX512),
    };
    if (!occupancy->idle.words || !occupancy->open.words || !occupancy->free ||
        !occupancy->kind_end || !occupancy->offers || !occupancy->runs)
        return mr_fail_memory(err);
    mr_nodes_put(occupancy->idle, 0, count, true);
    mr_nodes_put(occupancy->open, 0, count, true);
    for (uint32_t end = count; end > 0; end--) {
        const mr_sched_node *node = &cluster->nodes[end - 1];
        occupancy->free[end - 1] = node->resources;
        occupancy->most_cpus = MR_MAX(occupancy->most_cpus, node->resources.cpus);
        occupancy->kind_end[end - 1] =
            end < count && are_alike(node, node + 1) ? occupancy->kind_end[end] : end;
    }
    return 0;
}

/* Adds a share to what is free if `sign` is 1, and takes it away if that is -1. */
static void change(mr_occupancy *occupancy, const mr_node_share *share, int32_t sign)
{
    int32_t all_cpus = occupancy->cluster->nodes[share->first].resources.cpus;
    occupancy->free_cpus += (int64_t)sign * share->each.cpus * share->count;
    if (mr_takes_whole_nodes(occupancy, share)) {
        mr_nodes_put(occupancy->idle, share->first, share->count, sign > 0);
        mr_nodes_put(occupancy->open, share->first, share->count, sign > 0);
        return;
    }
    for (uint32_t node = share->first; node < share->first + share->count; node++) {
        mr_node_resources *left =
            &occupancy->free[occupancy->index_of_node ? occupancy->index_of_node[node] : node];
        left->cpus += sign * share->each.cpus;
        left->memory += sign * share->each.memory;
        for (size_t i = 0; i < MR_GPU_TYPES_MAX; i++)
            left->gpus[i] += sign * share->each.gpus[i];
        mr_nodes_put(occupancy->idle, node, 1, left->cpus == all_cpus);
        mr_nodes_put(occupancy->open, node, 1, left->cpus > 0);
    }
}

void mr_occupy(mr_occupancy *occupancy, mr_allocation allocation)
{
    for (size_t i = 0; i < allocation.count; i++)
        change(occupancy, &allocation.shares[i], -1);
}

void mr_vacate(mr_occupancy *occupancy, mr_allocation allocation)
{
    for (size_t i = 0; i < allocation.count; i++)
        change(occupancy, &allocation.shares[i], 1);
}

static int64_t count_gpus(const mr_sched_node *node, const mr_node_resources *left, uint32_t type)
{
    int64_t gpus = 0;
    for (size_t i = 0; i < MR_GPU_TYPES_MAX; i++)
        gpus += !type || node->gpu_types[i] == type ? left->gpus[i] : 0;
    return gpus;
}

static inline int64_t offer_of(const mr_sched_node *node, const mr_node_resources *left,
                               const mr_demand *demand)
{
    if (left->cpus < demand->cpus_each || left->memory < demand->memory_each ||
        (demand->gpus && count_gpus(node, left, demand->gpu_type) < demand->gpus_each))
        return 0;
    if (!demand->may_spread || !demand->memory_each)
        return left->cpus;
    return MR_MIN(left->cpus, left->memory / demand->memory_each);
}

int64_t mr_idle_offer(const mr_sched_node *node, const mr_demand *demand)
{
    return offer_of(node, &node->resources, demand);
}

/* Neighbouring nodes of one kind, and what a scan has worked out about them. */
typedef struct {
    const mr_sched_node *node;
    uint32_t end;
    int64_t idle_offer;
} node_kind;

/* Returns what the usable nodes from `first` on offer, as far as they offer the same. */
static inline mr_node_offer offer_at(const mr_occupancy *occupancy, const mr_demand *demand,
                                     mr_node_set usable, mr_node_set idle, uint32_t first,
                                     node_kind *kind)
{
    if (first >= kind->end) {
        const mr_sched_node *node = &occupancy->cluster->nodes[first];
        *kind = (node_kind){node, occupancy->kind_end[first], mr_idle_offer(node, demand)};
    }
    if (!mr_nodes_has(idle, first))
        return (mr_node_offer){first, 1, offer_of(kind->node, mr_free_on(occupancy, first), demand),
                               kind->node->weight};
    uint32_t end = mr_nodes_next_gap(usable, idle, first, kind->end);
    return (mr_node_offer){first, end - first, kind->idle_offer, kind->node->weight};
}

static bool has_too_few_nodes(const mr_occupancy *occupancy, const mr_demand *demand,
                              mr_node_set usable, mr_node_set open)
{
    if (!occupancy->counts_first)
        return false;
    int64_t nodes = (int64_t)occupancy->loops->count_common(usable.words, open.words, open.size);
    return nodes < demand->nodes || nodes * occupancy->most_cpus < demand->cpus;
}

/* Returns the nodes that may have something to offer the job. */
static mr_node_set open_to(const mr_occupancy *occupancy, const mr_demand *demand)
{
    bool needs_all_cpus = occupancy->counts_first && demand->cpus_each >= occupancy->most_cpus;
    return demand->is_exclusive || needs_all_cpus ? occupancy->idle : occupancy->open;
}

/* Goes through the offers of the usable nodes in `open`, and returns whether they are enough.
 * Without `listed`, which counts the offers that are stored, it stops as soon as they are. */
static MR_ALWAYS_INLINE bool scan(const mr_occupancy *occupancy, const mr_demand *demand,
                                  mr_node_set usable, mr_node_set open, mr_node_set idle,
                                  size_t *listed)
{
    if (has_too_few_nodes(occupancy, demand, usable, open))
        return false;
    int64_t nodes = 0, cpus = 0;
    bool is_enough = false;
    node_kind kind = {0};
    for (uint32_t node = 0;
         (listed || !is_enough) && (node = mr_nodes_next_in_both(usable, open, node)) != MR_NONE;) {
        mr_node_offer offer = offer_at(occupancy, demand, usable, idle, node, &kind);
        node += offer.count;
        if (!offer.cpus)
            continue;
        nodes += offer.count;
        cpus += offer.cpus * offer.count;
        is_enough = nodes >= demand->nodes && cpus >= demand->cpus;
        if (listed)
            occupancy->offers[(*listed)++] = offer;
    }
    return is_enough;
}

bool mr_fits_now(const mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable)
{
    return demand->cpus <= occupancy->free_cpus &&
           scan(occupancy, demand, usable, open_to(occupancy, demand), occupancy->idle, NULL);
}

bool mr_fits_when_idle(const mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable)
{
    return mr_fits_when_idle_among(occupancy, demand, usable, usable);
}

bool mr_fits_when_idle_among(const mr_occupancy *occupancy, const mr_demand *demand,
                             mr_node_set usable, mr_node_set among)
{
    return scan(occupancy, demand, usable, among, among, NULL);
}

bool mr_gather_offers(mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable)
{
    occupancy->offer_count = 0;
    return demand->cpus <= occupancy->free_cpus &&
           scan(occupancy, demand, usable, open_to(occupancy, demand), occupancy->idle,
                &occupancy->offer_count);
}
