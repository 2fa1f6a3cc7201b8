#include "engine/order/slurm_order.h"

#include "util/array.h"

#include <stdlib.h>

enum { RECENT_GROUPS = 64 };

/* Scratch space for one sort. */
typedef struct {
    uint32_t waiting;  /* Its rows that have no place yet. */
    uint32_t blockers; /* The groups with such rows that may preempt it. */
    uint32_t tier;
} group_state;

struct mr_slurm_order {
    mr_preempt_by by;
    mr_symbols partitions;
    uint32_t *tiers; /* By symbol in `partitions`. */
    size_t tier_capacity;
    mr_symbols group_names;
    group_state *groups; /* By symbol in `group_names`. */
    size_t group_capacity;
    mr_symbols pairs; /* Each is the bytes of two groups, of which the first preempts the second. */
};

mr_slurm_order *mr_slurm_order_new(mr_preempt_by by, mr_error *err)
{
    mr_slurm_order *slurm = calloc(1, sizeof *slurm);
    if (!slurm)
        (void)mr_fail_memory(err);
    else
        slurm->by = by;
    return slurm;
}

void mr_slurm_order_free(mr_slurm_order *slurm)
{
    if (!slurm)
        return;
    mr_symbols_clear(&slurm->partitions);
    mr_symbols_clear(&slurm->group_names);
    mr_symbols_clear(&slurm->pairs);
    free(slurm->tiers);
    free(slurm->groups);
    free(slurm);
}

int mr_slurm_order_add_tier(mr_slurm_order *slurm, const char *partition, uint32_t tier,
                            mr_error *err)
{
    uint32_t symbol = mr_symbols_keep(&slurm->partitions, &partition, err);
    if (symbol == MR_NONE || MR_RESERVE(slurm->tiers, slurm->tier_capacity, symbol + 1, err) < 0)
        return -1;
    slurm->tiers[symbol] = tier;
    return 0;
}

int mr_slurm_order_allow(mr_slurm_order *slurm, mr_item preemptor, mr_item victim, mr_error *err)
{
    mr_symbols *names = &slurm->group_names;
    uint32_t pair[2];
    if (MR_RESERVE(slurm->groups, slurm->group_capacity, mr_symbols_end(names) + 2, err) < 0)
        return -1;
    if ((pair[0] = mr_symbols_add_bytes(names, preemptor.start, preemptor.length)) == MR_NONE ||
        (pair[1] = mr_symbols_add_bytes(names, victim.start, victim.length)) == MR_NONE ||
        (pair[0] != pair[1] && mr_symbols_add_bytes(&slurm->pairs, pair, sizeof pair) == MR_NONE))
        return mr_fail_memory(err);
    return 0;
}

/* ---- Comparing two rows ---- */

static const mr_text_column *expedited_column(const mr_jobs *jobs)
{
    uint32_t symbol = mr_symbols_find(&jobs->extra_names, MR_EXTRA_EXPEDITED);
    return symbol == MR_NONE ? NULL : &jobs->texts[MR_TEXT_EXTRA + symbol - 1];
}

bool mr_slurm_order_matters(const mr_slurm_order *slurm, const mr_jobs *jobs)
{
    return slurm && (slurm->pairs.count || jobs->texts[MR_TEXT_RESERVATION].table.count ||
                     expedited_column(jobs));
}

static uint32_t symbol_or_zero(const mr_symbols *names, const char *name)
{
    uint32_t symbol = mr_symbols_find(names, name);
    return symbol == MR_NONE ? 0 : symbol;
}

static uint32_t tier_of(const mr_slurm_order *slurm, const mr_standing_inputs *inputs, uint32_t row)
{
    const mr_jobs *jobs = inputs->jobs;
    if (inputs->tier)
        return inputs->tier[jobs->texts[MR_TEXT_PARTITION].symbols[row]];
    uint32_t symbol =
        symbol_or_zero(&slurm->partitions, mr_jobs_text(jobs, MR_TEXT_PARTITION, row));
    return symbol ? slurm->tiers[symbol] : mr_partition_defaults().tier;
}

mr_standing mr_standing_of(const mr_slurm_order *slurm, const mr_standing_inputs *inputs,
                           uint32_t row)
{
    const mr_jobs *jobs = inputs->jobs;
    const mr_text_column *expedited = expedited_column(jobs);
    uint32_t slot = mr_rows_job(inputs->rows, row);
    const char *group = slurm->by == MR_PREEMPT_BY_QOS ? mr_jobs_text(jobs, MR_TEXT_QOS, slot)
                                                       : mr_jobs_text(jobs, MR_TEXT_PARTITION, row);
    return (mr_standing){
        .is_expedited = expedited && expedited->symbols[slot],
        .has_reservation = jobs->texts[MR_TEXT_RESERVATION].symbols[slot] != 0,
        .group = symbol_or_zero(&slurm->group_names, group),
        .tier = tier_of(slurm, inputs, row),
    };
}

static bool may_preempt(const mr_slurm_order *slurm, mr_standing preemptor, mr_standing victim)
{
    const uint32_t pair[] = {preemptor.group, victim.group};
    return (slurm->by == MR_PREEMPT_BY_QOS || preemptor.tier > victim.tier) &&
           mr_symbols_find_bytes(&slurm->pairs, pair, sizeof pair) != MR_NONE;
}

mr_order_rule mr_deciding_rule(const mr_slurm_order *slurm, mr_standing a, mr_standing b,
                               bool *a_leads)
{
    const uint32_t keys[][2] = {
        [MR_RULE_EXPEDITED] = {a.is_expedited, b.is_expedited},
        [MR_RULE_PREEMPTION] = {may_preempt(slurm, a, b), may_preempt(slurm, b, a)},
        [MR_RULE_RESERVATION] = {a.has_reservation, b.has_reservation},
        [MR_RULE_TIER] = {a.tier, b.tier},
    };
    mr_order_rule rule = 0;
    while (rule < MR_RULE_NONE && keys[rule][0] == keys[rule][1])
        rule++;
    *a_leads = rule < MR_RULE_NONE && keys[rule][0] > keys[rule][1];
    return rule;
}

/* ---- Sorting ---- */

static bool group_may_preempt(const mr_slurm_order *slurm, uint32_t preemptor, uint32_t victim)
{
    return may_preempt(slurm,
                       (mr_standing){.group = preemptor, .tier = slurm->groups[preemptor].tier},
                       (mr_standing){.group = victim, .tier = slurm->groups[victim].tier});
}

/* Counts `preemptor` among the blockers of the waiting groups that it may preempt, or takes it out.
 * Returns whether that leaves one of them free. */
static bool set_blocking(mr_slurm_order *slurm, uint32_t preemptor, bool blocks)
{
    bool frees = false;
    for (uint32_t victim = 1; victim <= slurm->group_names.count; victim++) {
        group_state *group = &slurm->groups[victim];
        if (group->waiting && group_may_preempt(slurm, preemptor, victim)) {
            group->blockers = blocks ? group->blockers + 1 : group->blockers - 1;
            frees |= !group->blockers;
        }
    }
    return frees;
}

/* Moves the rows that wait for nobody to the front, in order, until that frees some group: its rows
 * may come next. Returns how many have moved. */
static uint32_t place_free_rows(mr_slurm_order *slurm, const mr_slurm_sort *sort, uint32_t *rows,
                                uint32_t count)
{
    mr_sort_item *passed = sort->sorter->items;
    uint32_t placed = 0, passed_count = 0;
    for (bool has_freed = false; placed + passed_count < count && !has_freed;) {
        uint32_t row = rows[placed + passed_count], group = sort->scratch[row];
        if (slurm->groups[group].blockers) {
            passed[passed_count++].slot = row;
            continue;
        }
        rows[placed++] = row;
        has_freed = --slurm->groups[group].waiting == 0 && set_blocking(slurm, group, false);
    }
    for (uint32_t i = 0; i < passed_count; i++)
        rows[placed + i] = passed[i].slot;
    return placed;
}

/* Writes each row's group to the scratch column, and counts the rows of each group. A group is
 * found by its name, so the last answers are remembered by the name's symbol. */
static void assign_groups(mr_slurm_order *slurm, const mr_slurm_sort *sort, const uint32_t *rows,
                          uint32_t count)
{
    struct {
        uint32_t symbol_end; /* The symbol plus one, or 0 if the entry is empty. */
        uint32_t group;
    } recent[RECENT_GROUPS] = {0};
    bool by_qos = slurm->by == MR_PREEMPT_BY_QOS;
    const uint32_t *symbols =
        sort->inputs.jobs->texts[by_qos ? MR_TEXT_QOS : MR_TEXT_PARTITION].symbols;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t symbol = symbols[by_qos ? mr_rows_job(sort->inputs.rows, rows[i]) : rows[i]];
        size_t entry = symbol % RECENT_GROUPS;
        if (recent[entry].symbol_end != symbol + 1) {
            mr_standing standing = mr_standing_of(slurm, &sort->inputs, rows[i]);
            slurm->groups[standing.group].tier = standing.tier;
            recent[entry].symbol_end = symbol + 1;
            recent[entry].group = standing.group;
        }
        sort->scratch[rows[i]] = recent[entry].group;
        slurm->groups[recent[entry].group].waiting++;
    }
}

/* Groups that preempt one another in a circle, which Slurm forbids, keep the order they have. */
static void put_preemptors_first(mr_slurm_order *slurm, const mr_slurm_sort *sort, uint32_t *rows,
                                 uint32_t count)
{
    memset(slurm->groups, 0, slurm->group_capacity * sizeof *slurm->groups);
    assign_groups(slurm, sort, rows, count);
    for (uint32_t group = 1; group <= slurm->group_names.count; group++) {
        if (slurm->groups[group].waiting)
            set_blocking(slurm, group, true);
    }
    for (uint32_t placed; (placed = place_free_rows(slurm, sort, rows, count)); count -= placed)
        rows += placed;
}

static uint32_t sort_by_priority(const mr_slurm_sort *sort, uint32_t *sorted)
{
    uint32_t count = 0;
    mr_submit_order_compact(sort->fifo, sort->sorter);
    for (uint32_t i = 0; i < sort->fifo->count; i++) {
        uint32_t slot = sort->fifo->slots[i];
        if (mr_jobs_state(sort->inputs.jobs, slot) != MR_READY)
            continue;
        for (uint32_t row = slot; row != MR_NONE; row = sort->inputs.rows->next[row])
            sort->sorter->items[count++] = (mr_sort_item){~sort->priority[row], row};
    }
    mr_sort(sort->sorter, count, sorted);
    return count;
}

/* The sorts are stable, so the least important key goes first. */
uint32_t mr_sort_as_slurm(mr_slurm_order *slurm, const mr_slurm_sort *sort, uint32_t *sorted)
{
    mr_sort_item *items = sort->sorter->items;
    uint32_t count = sort_by_priority(sort, sorted), expedited = 0;
    for (uint32_t i = 0; i < count; i++)
        items[i] = (mr_sort_item){~tier_of(slurm, &sort->inputs, sorted[i]), sorted[i]};
    mr_sort(sort->sorter, count, sorted);
    if (!mr_slurm_order_matters(slurm, sort->inputs.jobs))
        return count;
    const mr_text_column *marks = expedited_column(sort->inputs.jobs);
    const uint32_t *reservation = sort->inputs.jobs->texts[MR_TEXT_RESERVATION].symbols;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = mr_rows_job(sort->inputs.rows, sorted[i]);
        bool is_expedited = marks && marks->symbols[slot];
        items[i] = (mr_sort_item){2U * !is_expedited + !reservation[slot], sorted[i]};
        expedited += is_expedited;
    }
    mr_sort(sort->sorter, count, sorted);
    if (slurm->pairs.count) {
        put_preemptors_first(slurm, sort, sorted, expedited);
        put_preemptors_first(slurm, sort, sorted + expedited, count - expedited);
    }
    return count;
}
