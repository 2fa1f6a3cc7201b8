/* Usage over time. It grows at the rate of the running jobs and decays by half-life:
 *     du/dt = rate - u ln 2 / half_life
 * That has a closed form, so an accumulator is read only when its rate changes or a pass needs it.
 */
#include "engine/fairshare/assoc_tree.h"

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
        shares->now = shares->first_now = now;
        for (size_t i = 1; i <= shares->count; i++)
            shares->nodes[i].accumulator.as_of = now;
    }
    shares->now = MR_MAX(shares->now, now);
}

static mr_usage_accumulator *advance_usage(mr_shares *shares, uint32_t association, interval *last)
{
    mr_usage_accumulator *accumulator = &shares->nodes[association].accumulator;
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

static void sum_usage(mr_shares *shares)
{
    interval last = no_time;
    for (uint32_t i = 1; i <= shares->count; i++)
        shares->nodes[i].usage = advance_usage(shares, i, &last)->usage;
    for (size_t i = shares->count - 1; i > 0; i--) {
        const mr_share_node *node = &shares->nodes[shares->order[i]];
        shares->nodes[node->parent].usage += node->usage;
    }
}

void mr_shares_update(mr_shares *shares, mr_time now)
{
    move_clock(shares, now);
    if (shares->is_current || !mr_shares_configured(shares))
        return;
    shares->is_current = true;
    sum_usage(shares);
    if (shares->settings.fairshare == MR_FAIR_TREE)
        mr_fair_tree(shares);
    else
        mr_fair_classic(shares);
    if (!shares->has_stated || shares->now != shares->first_now)
        return;
    for (size_t i = 1; i <= shares->count; i++) {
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
    for (size_t i = 1; i <= shares->count; i++) {
        const mr_association *given = &shares->given[i];
        uint32_t same = mr_tree_index(old, given->account, given->user, given->partition);
        bool has_changed = same && old->given[same].usage != given->usage;
        has_new_usage |= has_changed;
        if (!same || has_changed)
            continue;
        mr_usage_accumulator *accumulator = &shares->nodes[i].accumulator;
        accumulator->usage = usage_at(old, &old->nodes[same].accumulator, now, &last);
        accumulator->as_of = shares->now;
    }
    /* Stated factors belong to the moment at which their usage was first given. */
    if (!has_new_usage && old->has_stated)
        shares->first_now = old->first_now;
}
