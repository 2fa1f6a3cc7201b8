#include "sched/nodes/node_choice.h"

typedef struct {
    const mr_occupancy *occupancy;
    const mr_demand *demand;
    mr_allocation *chosen;
    int64_t nodes; /* These three are what the job still needs. */
    int64_t cpus;
    int64_t gpus;
} choice;

static const mr_sched_node *node_of(const choice *c, const mr_node_offer *offer)
{
    return &c->occupancy->cluster->nodes[offer->first];
}

static bool is_complete(const choice *c)
{
    return c->nodes <= 0 && c->cpus <= 0;
}

/* ---- Taking nodes --------------------------------------------------------------------------- */

static mr_node_resources resources_on(const choice *c, const mr_node_offer *offer, int64_t cpus,
                                      int64_t gpus)
{
    const mr_demand *demand = c->demand;
    const mr_sched_node *node = node_of(c, offer);
    const mr_node_resources *left = mr_free_on(c->occupancy, offer->first);
    int64_t units = (cpus + node->cpus_per_unit - 1) / node->cpus_per_unit;
    mr_node_resources each = *left;
    each.memory = demand->memory_each * (demand->may_spread ? cpus : 1);
    if (demand->is_exclusive)
        return each;
    each.cpus = (int32_t)MR_MIN(units * node->cpus_per_unit, left->cpus);
    for (size_t i = 0; i < MR_GPU_TYPES_MAX; i++) {
        bool is_of_type = !demand->gpu_type || node->gpu_types[i] == demand->gpu_type;
        each.gpus[i] = is_of_type ? (int32_t)MR_MIN(gpus, left->gpus[i]) : 0;
        gpus -= each.gpus[i];
    }
    return each;
}

/* Returns the larger part when `amount` is split as evenly as can be, and lowers `count` to the
 * number of nodes that get it. */
static int64_t larger_part(int64_t amount, int64_t nodes, int64_t *count)
{
    int64_t remainder = amount % nodes;
    *count = MR_MIN(*count, remainder ? remainder : nodes);
    return amount / nodes + (remainder > 0);
}

/* Takes as many of the offer's first nodes as get the same share. */
static void take_share(choice *c, mr_node_offer *offer)
{
    int64_t count = offer->count, cpus, gpus = 0;
    int64_t nodes = MR_MAX(c->nodes, 1);
    if (c->demand->may_spread) {
        int64_t spare = c->cpus - nodes; /* Every further node needs one CPU. */
        cpus = MR_MIN(offer->cpus, spare + 1);
        count = MR_MIN(count, MR_MAX(spare / cpus, 1));
    } else {
        cpus = larger_part(c->cpus, nodes, &count);
        gpus = larger_part(c->gpus, nodes, &count);
    }
    c->chosen->shares[c->chosen->count++] =
        (mr_node_share){offer->first, (uint32_t)count, resources_on(c, offer, cpus, gpus)};
    c->nodes -= count;
    c->cpus -= count * cpus;
    c->gpus -= count * gpus;
    offer->first += (uint32_t)count;
    offer->count -= (uint32_t)count;
}

static void take_offer(choice *c, mr_node_offer *offer)
{
    while (offer->count && !is_complete(c))
        take_share(c, offer);
}

/* ---- Best fit ------------------------------------------------------------------------------- */

/* Returns how many runs there are. */
static size_t list_runs(const mr_occupancy *occupancy)
{
    size_t count = 0;
    mr_node_offer *offer = occupancy->offers, *end = offer + occupancy->offer_count;
    while (offer < end) {
        mr_node_run run = {.first = offer, .weight = offer->weight};
        for (uint32_t next_node = offer->first;
             offer < end && offer->first == next_node && offer->weight == run.weight; offer++) {
            run.nodes += offer->count;
            run.cpus += offer->count * offer->cpus;
            next_node += offer->count;
        }
        run.end = offer;
        occupancy->runs[count++] = run;
    }
    return count;
}

static bool covers(const choice *c, const mr_node_run *r)
{
    return r->nodes >= c->nodes && r->cpus >= c->cpus;
}

/* The lowest weight wins; then the tightest run that is enough; failing that, the largest. Of
 * equal runs, the first wins. */
static bool is_better_run(const choice *c, const mr_node_run *a, const mr_node_run *b)
{
    if (a->weight != b->weight)
        return a->weight < b->weight;
    if (covers(c, a) != covers(c, b))
        return covers(c, a);
    if (a->cpus == b->cpus)
        return a->first < b->first;
    return covers(c, a) ? a->cpus < b->cpus : a->cpus > b->cpus;
}

static mr_node_run *best_run(const choice *c, mr_node_run *runs, size_t count)
{
    mr_node_run *best = runs;
    for (mr_node_run *run = runs + 1; run < runs + count; run++)
        best = is_better_run(c, run, best) ? run : best;
    return best;
}

/* Returns the offer with the fewest CPUs among those of which one node is enough, or NULL. */
static mr_node_offer *tightest_node(const choice *c, const mr_node_run *r)
{
    mr_node_offer *tightest = NULL;
    for (mr_node_offer *offer = r->first; c->nodes <= 1 && offer < r->end; offer++) {
        if (offer->cpus >= c->cpus && (!tightest || offer->cpus < tightest->cpus))
            tightest = offer;
    }
    return tightest;
}

static void take_best_runs(choice *c)
{
    mr_node_run *runs = c->occupancy->runs;
    for (size_t count = list_runs(c->occupancy); !is_complete(c); count--) {
        mr_node_run *best = best_run(c, runs, count);
        mr_node_offer *tightest = tightest_node(c, best);
        if (tightest)
            take_offer(c, tightest);
        for (mr_node_offer *offer = best->first; offer < best->end; offer++)
            take_offer(c, offer);
        *best = runs[count - 1];
    }
}

/* ---- The alternatives ----------------------------------------------------------------------- */

typedef bool preference(const choice *c, const mr_node_offer *later, const mr_node_offer *earlier);

static bool is_less_loaded(const choice *c, const mr_node_offer *later,
                           const mr_node_offer *earlier)
{
    return later->cpus * node_of(c, earlier)->resources.cpus >
           earlier->cpus * node_of(c, later)->resources.cpus;
}

static bool is_further_on(const choice *c, const mr_node_offer *later, const mr_node_offer *earlier)
{
    (void)c;
    return later->first > earlier->first;
}

/* Returns the preferred offer among those of the lowest weight. One must be left: an offer that has
 * been used has a count of 0. */
static mr_node_offer *preferred_offer(const choice *c, preference *is_preferred)
{
    mr_node_offer *best = c->occupancy->offers, *end = best + c->occupancy->offer_count;
    while (!best->count)
        best++;
    for (mr_node_offer *offer = best + 1; offer < end; offer++) {
        if (!offer->count)
            continue;
        if (offer->weight < best->weight ||
            (offer->weight == best->weight && is_preferred(c, offer, best)))
            best = offer;
    }
    return best;
}

static void take_last_node(choice *c)
{
    mr_node_offer *last = preferred_offer(c, is_further_on);
    take_offer(c, &(mr_node_offer){last->first + last->count - 1, 1, last->cpus, last->weight});
}

bool mr_choose_nodes(mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable,
                     mr_allocation *chosen)
{
    chosen->count = 0;
    if (!mr_gather_offers(occupancy, demand, usable))
        return false;
    choice c = {occupancy, demand, chosen, demand->nodes, demand->cpus, demand->gpus};
    while (!is_complete(&c)) {
        if (demand->takes_least_loaded)
            take_offer(&c, preferred_offer(&c, is_less_loaded));
        else if (demand->cpus == 1 && occupancy->cluster->parameters.pack_serial_at_end)
            take_last_node(&c);
        else
            take_best_runs(&c);
    }
    return true;
}
