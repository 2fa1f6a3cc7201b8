/* Searches the take index by branch and bound. */
#include "engine/internal.h"
#include "engine/order/take_index.h"
#include "util/comma_list.h"

static bool has_number_within(const mr_name_filter *filter, const double *least)
{
    double low = least[filter->dimension], high = -least[filter->dimension + 1];
    for (size_t i = 0; i < filter->count; i++) {
        if (filter->numbers[i] >= low && filter->numbers[i] <= high)
            return true;
    }
    return false;
}

/* For a group the answer is exact. */
static bool may_match(const mr_index_query *query, const double *least)
{
    for (size_t i = 0; i < query->amount_count; i++) {
        if (least[query->amounts[i].dimension] > query->amounts[i].most)
            return false;
    }
    for (size_t i = 0; i < query->name_count; i++) {
        if (!has_number_within(&query->names[i], least))
            return false;
    }
    return true;
}

/* Behind a fence every row shows the same priority, so one that is not the best there may still win
 * a tie by its submit time. */
static bool may_beat(const mr_take_index *index, const mr_index_node *node, const mr_row_key *found)
{
    if (node->best.row == MR_NONE)
        return false;
    if (node->has_fence && node->best.tier == found->tier && node->best.priority == found->priority)
        return true;
    return mr_row_key_before(&index->heaps, &node->best, found);
}

/* Replaces `found` if a better row matches below `top`. `is_wanted` says that the query admits all
 * queues from here down. */
static void search(const mr_take_index *index, const mr_index_query *query, uint32_t top,
                   bool is_wanted, mr_row_key *found)
{
    const mr_index_node *nodes = index->nodes, *node = &nodes[top];
    is_wanted |= node->mark == MR_WANTED;
    if ((!is_wanted && node->mark == MR_UNMARKED) || !may_beat(index, node, found) ||
        !may_match(query, mr_least_of(index, top)))
        return;
    if (node->kind == MR_GROUP_NODE) {
        *found = node->best;
    } else if (node->kind == MR_BRANCH_NODE) {
        bool second_is_better = nodes[node->children[1]].best.row == node->best.row;
        search(index, query, node->children[second_is_better], is_wanted, found);
        search(index, query, node->children[!second_is_better], is_wanted, found);
    } else {
        mr_row_key within = MR_NO_ROW_KEY;
        search(index, query, node->children[0], is_wanted, &within);
        within = mr_key_shown_by(node, within);
        if (mr_row_key_before(&index->heaps, &within, found))
            *found = within;
    }
}

/* Marks the nodes of the listed queues and the paths down to them, or clears those marks. */
static void mark_queues(mr_take_index *index, const char *queues, bool is_marking)
{
    MR_FOR_EACH_ITEM (name, queues) {
        uint32_t queue = mr_symbols_find_bytes(&index->tree.names, name.start, name.length);
        uint32_t node = queue == MR_NONE ? MR_NONE : index->tree.queues[queue].node;
        for (uint8_t mark = MR_WANTED; node != MR_NONE; node = index->nodes[node].parent) {
            uint8_t *own = &index->nodes[node].mark;
            *own = is_marking ? MR_MAX(*own, mark) : MR_UNMARKED;
            mark = MR_ABOVE_WANTED;
        }
    }
}

uint32_t mr_take_index_search(mr_take_index *index, const mr_index_query *query)
{
    if (!query->name_count && !query->amount_count && !query->queues)
        return index->nodes[MR_TOP_NODE].best.row;
    mr_row_key found = MR_NO_ROW_KEY;
    mark_queues(index, query->queues, true);
    search(index, query, MR_TOP_NODE, !query->queues, &found);
    mark_queues(index, query->queues, false);
    return found.row;
}

uint32_t mr_take_index_best(mr_engine *engine, uint32_t partition)
{
    static const mr_dimension by_partition = {.kind = MR_DIMENSION_PARTITION};
    mr_take_index *index = engine->take_index;
    mr_take_index_refresh(engine);
    if (partition == MR_NONE || engine->partitions.known == 1)
        return index->nodes[MR_TOP_NODE].best.row;
    const mr_index_query query = {
        .names = {{mr_dimensions_find(&index->dimensions, &by_partition), &partition, 1}},
        .name_count = 1};
    return mr_take_index_search(index, &query);
}
