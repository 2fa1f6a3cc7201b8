/* Usage over time. It grows at the rate of the running jobs and decays by half-life:
 *     du/dt = rate - u ln 2 / half_life
 * That has a closed form, so an accumulator is read only when its rate changes or a pass needs it.
 */
#include "engine/fairshare/assoc_tree.h"
#include "engine/kernel/kernel.h"

#include <math.h>

#define LN2 0.693147180559945309417

/* The effect of an interval of time on an accumulator. */
typedef struct {
    double seconds;
    double kept;    /* The fraction of the earlier usage that remains. */
    double charged; /* The usage added for each unit of rate. */
} interval;

static const interval no_time = {.kept = 1};

static interval interval_of(const mr_shares *shares, double seconds)
{
    double half_life = (double)shares->settings.decay_half_life;
    if (half_life == 0 || shares->settings.decay_half_life == MR_UNLIMITED)
        return (interval){seconds, 1, seconds};
    double halvings = seconds / half_life;
    return (interval){seconds, exp2(-halvings), -expm1(-halvings * LN2) * half_life / LN2};
}

/* `last` caches the interval, which most accumulators of a pass have in common. */
static double usage_at(const mr_shares *shares, const mr_usage_accumulator *accumulator,
                       mr_time now, interval *last)
{
    double seconds = (double)now - (double)accumulator->as_of;
    if (seconds != last->seconds)
        *last = interval_of(shares, seconds);
    return accumulator->usage * last->kept + accumulator->rate * last->charged;
}

static void move_clock(mr_shares *shares, mr_time now)
{
    shares->is_current &= shares->started && now <= shares->now;
    if (!shares->started) {
        shares->started = true;
        shares->now = shares->first_now = shares->updated_at = now;
    }
    shares->now = MR_MAX(shares->now, now);
}

static mr_usage_accumulator accumulator_of(const mr_shares *shares, uint32_t association)
{
    if (shares->accumulators[association].is_active)
        return shares->accumulators[association];
    return (mr_usage_accumulator){
        .usage = shares->own_usage[association], .as_of = shares->updated_at, .is_active = true};
}

static mr_usage_accumulator *advance_usage(mr_shares *shares, uint32_t association, interval *last)
{
    mr_usage_accumulator *accumulator = &shares->accumulators[association];
    if (!accumulator->is_active) {
        *accumulator = accumulator_of(shares, association);
        shares->active[shares->active_count++] = association;
        shares->used_end = MR_MAX(shares->used_end, (size_t)association + 1);
    }
    accumulator->usage = usage_at(shares, accumulator, shares->now, last);
    accumulator->as_of = shares->now;
    return accumulator;
}

mr_usage_accumulator *mr_shares_accumulator(mr_shares *shares, uint32_t association, mr_time now)
{
    interval last = no_time;
    move_clock(shares, now);
    shares->is_current = false; /* The caller may change the usage. */
    return advance_usage(shares, association, &last);
}

void mr_shares_start(mr_shares *shares, uint32_t association, double rate, mr_time now)
{
    move_clock(shares, now);
    if (!association)
        return;
    interval last = no_time;
    mr_usage_accumulator *accumulator = advance_usage(shares, association, &last);
    accumulator->jobs++;
    accumulator->rate += rate;
}

void mr_shares_stop(mr_shares *shares, uint32_t association, double rate, mr_time now)
{
    move_clock(shares, now);
    if (!association)
        return;
    interval last = no_time;
    mr_usage_accumulator *accumulator = advance_usage(shares, association, &last);
    accumulator->jobs -= accumulator->jobs > 0;
    /* Fractional rates need not cancel exactly, and an idle user must not be charged the rest. */
    accumulator->rate = accumulator->jobs ? MR_MAX(accumulator->rate - rate, 0) : 0;
}

static MR_ALWAYS_INLINE void multiply(double *values, size_t count, double factor)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

/* The same source in wider vectors. */
MR_WITH_AVX2 static void multiply_avx2(double *values, size_t count, double factor)
{
    multiply(values, count, factor);
}

static void decay_own_usage(mr_shares *shares, double kept)
{
    if (kept == 1)
        return;
    if (mr_isa_is_supported(MR_ISA_AVX2))
        multiply_avx2(shares->own_usage, shares->used_end, kept);
    else
        multiply(shares->own_usage, shares->used_end, kept);
}

/* Brings `own_usage` up to the present, and drops the accumulators that have no running job. */
static void update_own_usage(mr_shares *shares)
{
    interval whole = interval_of(shares, (double)shares->now - (double)shares->updated_at);
    interval other = no_time;
    decay_own_usage(shares, whole.kept);
    mr_usage_order *order = mr_on_demand_begin_update(shares->on_demand, whole.kept);
    uint32_t kept = 0;
    for (uint32_t i = 0, count = shares->active_count; i < count; i++) {
        uint32_t association = shares->active[kept] = shares->active[i];
        mr_usage_accumulator *accumulator = &shares->accumulators[association];
        interval *since = accumulator->as_of == shares->updated_at ? &whole : &other;
        accumulator->usage = usage_at(shares, accumulator, shares->now, since);
        accumulator->as_of = shares->now;
        if (order)
            mr_usage_order_change(order, association, shares->own_usage[association],
                                  accumulator->usage);
        shares->own_usage[association] = accumulator->usage;
        accumulator->is_active = accumulator->jobs > 0;
        kept += accumulator->is_active;
    }
    shares->active_count = kept;
    shares->updated_at = shares->now;
}

/* Loading and storing a long double is slow, so each account's sum stays in a register. */
void mr_sum_usage(mr_shares *tree)
{
    for (const mr_usage_term *term = tree->terms, *end = term + tree->count - 1; term < end;) {
        uint32_t account = tree->nodes[term->node].parent;
        long double sum = tree->own_usage[account];
        do
            sum += term->has_children ? tree->nodes[term->node].usage : tree->own_usage[term->node];
        while (!term++->is_last);
        tree->nodes[account].usage = sum;
    }
}

void mr_shares_update(mr_shares *shares, mr_time now)
{
    move_clock(shares, now);
    if (shares->is_current || !mr_shares_configured(shares))
        return;
    shares->is_current = true;
    update_own_usage(shares);
    bool uses_stated = shares->has_stated && shares->now == shares->first_now;
    if (shares->on_demand && !uses_stated)
        return;
    mr_compute_all_factors(shares);
    for (size_t i = 1; uses_stated && i <= shares->count; i++) {
        if (shares->given[i].stated_factor >= 0)
            shares->factors[i] = shares->given[i].stated_factor;
    }
}

const double *mr_shares_factors(const mr_shares *shares)
{
    return shares->factors;
}

const double *mr_shares_priorities(const mr_shares *shares)
{
    return shares->priority_factors;
}

size_t mr_shares_end(const mr_shares *shares)
{
    return shares->count + 1;
}

double mr_shares_of_cluster(const mr_shares *shares, uint32_t association)
{
    const mr_share_node *node = &shares->nodes[association];
    return (node->uses_parent ? &shares->nodes[node->fs_parent] : node)->cluster_share;
}

void mr_shares_inherit(mr_shares *shares, const mr_shares *old, mr_time now)
{
    if (!old->started) {
        move_clock(shares, now);
        return;
    }
    now = MR_MAX(now, old->now);
    move_clock(shares, now);
    shares->is_current = false;
    interval last = no_time;
    bool has_new_usage = false;
    for (uint32_t i = 1; i <= shares->count; i++) {
        const mr_association *given = &shares->given[i];
        uint32_t same = mr_tree_index(old, given->account, given->user, given->partition);
        bool has_changed = same && old->given[same].usage != given->usage;
        has_new_usage |= has_changed;
        if (!same || has_changed)
            continue;
        mr_usage_accumulator before = accumulator_of(old, same);
        mr_shares_accumulator(shares, i, now)->usage = usage_at(old, &before, now, &last);
    }
    /* Stated factors belong to the moment at which their usage was first given. */
    if (!has_new_usage && old->has_stated)
        shares->first_now = old->first_now;
}
