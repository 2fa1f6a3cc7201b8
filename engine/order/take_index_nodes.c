/* Adds, removes and updates the nodes of the take index. */
#include "engine/order/take_index.h"
#include "util/column.h"

enum { QUEUE_BITS = 32, SAME_KEY = UINT16_MAX };

/* What places a group or a child queue within its queue. Its bits are those of `child_queue`, then
 * the highest bit of each amount, then the next bit of each, and so on. */
typedef struct {
    uint32_t child_queue;  /* 0 for a group. */
    const double *amounts; /* They are ignored for a queue. */
} leaf_key;

static uint64_t bits_of(double amount)
{
    uint64_t bits;
    memcpy(&bits, &amount, sizeof bits);
    return bits;
}

static unsigned bit_at(leaf_key key, unsigned bit)
{
    if (bit < QUEUE_BITS)
        return key.child_queue >> (QUEUE_BITS - 1 - bit) & 1;
    if (key.child_queue)
        return 0;
    bit -= QUEUE_BITS;
    return bits_of(key.amounts[bit % MR_INDEX_DIMENSIONS_MAX]) >>
               (63 - bit / MR_INDEX_DIMENSIONS_MAX) &
           1;
}

static unsigned first_different_bit(const mr_take_index *index, leaf_key key, uint32_t leaf)
{
    const mr_index_node *node = &index->nodes[leaf];
    uint32_t child_queue = node->kind == MR_QUEUE_NODE ? node->queue : 0;
    if (key.child_queue != child_queue)
        return (unsigned)__builtin_clz(key.child_queue ^ child_queue);
    unsigned first = SAME_KEY;
    for (unsigned i = 0; !child_queue && i < index->dimensions.count; i++) {
        uint64_t difference = bits_of(key.amounts[i]) ^ bits_of(mr_least_of(index, leaf)[i]);
        if (!difference)
            continue;
        unsigned bit =
            QUEUE_BITS + (unsigned)__builtin_clzll(difference) * MR_INDEX_DIMENSIONS_MAX + i;
        first = MR_MIN(first, bit);
    }
    return first;
}

/* ---- What a node derives from its children ---- */

/* Returns whether the least amounts, or `has_fence`, have changed. They cover only ready rows, and
 * mean nothing in a node that has none. */
static bool derive_least(mr_take_index *index, uint32_t parent)
{
    mr_index_node *nodes = index->nodes, *node = &nodes[parent];
    uint32_t a = node->children[0], b = node->kind == MR_BRANCH_NODE ? node->children[1] : a;
    a = nodes[a].best.row == MR_NONE ? b : a;
    b = nodes[b].best.row == MR_NONE ? a : b;
    bool has_fence = node->fence || nodes[a].has_fence || nodes[b].has_fence;
    bool has_changed = has_fence != node->has_fence;
    node->has_fence = has_fence;
    double *least = mr_least_of(index, parent);
    for (uint32_t i = 0; i < index->dimensions.count; i++) {
        double amount = MR_MIN(mr_least_of(index, a)[i], mr_least_of(index, b)[i]);
        has_changed |= amount != least[i];
        least[i] = amount;
    }
    return has_changed;
}

static void derive(mr_take_index *index, uint32_t parent)
{
    mr_index_node *nodes = index->nodes, *node = &nodes[parent];
    const mr_row_key *first = &nodes[node->children[0]].best;
    if (node->kind == MR_QUEUE_NODE) {
        node->best = mr_key_shown_by(node, *first);
    } else {
        const mr_row_key *second = &nodes[node->children[1]].best;
        node->best = mr_row_key_before(&index->heaps, second, first) ? *second : *first;
    }
    derive_least(index, parent);
}

/* The path above a group that has gained its first ready row, or lost its last. */
static void update_least(mr_take_index *index, uint32_t group)
{
    const mr_index_node *nodes = index->nodes;
    bool has_changed = true;
    for (uint32_t node = nodes[group].parent; has_changed && node != MR_NONE;
         node = nodes[node].parent) {
        /* A node that is empty now, or may have been so before, changes what its parent covers. */
        has_changed = derive_least(index, node) || nodes[node].best.row == MR_NONE ||
                      nodes[node].best.row == nodes[group].best.row;
    }
}

/* Either key is as likely to win, so a mask chooses the winner, and not a jump. */
static inline mr_row_key better_key(const mr_row_heaps *heaps, mr_row_key key,
                                    const mr_row_key *other)
{
    int64_t mask = -(int64_t)mr_row_key_before(heaps, other, &key);
    key.priority ^= (key.priority ^ other->priority) & mask;
    key.submit ^= (key.submit ^ other->submit) & mask;
    key.tier ^= (key.tier ^ other->tier) & (uint32_t)mask;
    key.row ^= (key.row ^ other->row) & (uint32_t)mask;
    return key;
}

uint32_t mr_index_set_best(mr_take_index *index, uint32_t group, uint32_t row)
{
    enum { LEAD_BRANCHES = 7 };
    uint32_t winners[8], branches = 0;
    mr_index_node *nodes = index->nodes;
    uint32_t old_row = nodes[group].best.row;
    if (row == old_row)
        return MR_NONE;
    mr_row_key key = nodes[group].best = mr_row_key_of(&index->heaps, row);
    for (uint32_t child = group, parent; (parent = nodes[child].parent) != MR_NONE;
         child = parent) {
        mr_index_node *node = &nodes[parent];
        if (node->kind == MR_QUEUE_NODE) {
            key = mr_key_shown_by(node, key);
        } else {
            uint32_t sibling = node->children[0] ^ node->children[1] ^ child;
            key = better_key(&index->heaps, key, &nodes[sibling].best);
            winners[branches++ % MR_COUNT(winners)] = key.row;
        }
        if (key.row == node->best.row)
            break;
        node->best = key;
    }
    if (row == MR_NONE || old_row == MR_NONE)
        update_least(index, group);
    return branches < LEAD_BRANCHES ? row : winners[(branches - LEAD_BRANCHES) % MR_COUNT(winners)];
}

static void recompute(mr_take_index *index, uint32_t top)
{
    mr_index_node *node = &index->nodes[top];
    if (node->kind == MR_GROUP_NODE) {
        node->best = mr_row_key_of(&index->heaps, node->best.row);
    } else if (node->children[0] != MR_NONE) {
        if (node->kind == MR_BRANCH_NODE) {
            __builtin_prefetch(&index->nodes[node->children[1]]);
            __builtin_prefetch(mr_least_of(index, node->children[1]));
        }
        __builtin_prefetch(mr_least_of(index, top));
        recompute(index, node->children[0]);
        if (node->kind == MR_BRANCH_NODE)
            recompute(index, node->children[1]);
        derive(index, top);
    }
}

void mr_index_recompute(mr_take_index *index)
{
    recompute(index, MR_TOP_NODE);
}

/* ---- Adding and removing nodes ---- */

static uint32_t new_node(mr_take_index *index, mr_index_node_kind kind, uint32_t queue)
{
    uint32_t node = index->free_count ? index->free_node : index->node_end++;
    if (index->free_count) {
        index->free_node = index->nodes[node].parent;
        index->free_count--;
    }
    index->nodes[node] = (mr_index_node){.best = MR_NO_ROW_KEY,
                                         .parent = MR_NONE,
                                         .children = {MR_NONE, MR_NONE},
                                         .queue = queue,
                                         .kind = (uint8_t)kind};
    memset(mr_least_of(index, node), 0, index->dimensions.count * sizeof *index->least);
    return node;
}

static void free_node(mr_take_index *index, uint32_t node)
{
    index->nodes[node].parent = index->free_node;
    index->free_node = node;
    index->free_count++;
}

int mr_index_reserve_nodes(mr_take_index *index, uint32_t queue, uint32_t rows, mr_error *err)
{
    uint32_t needed = 2 * rows;
    for (; queue != MR_NONE; queue = index->tree.queues[queue].parent)
        needed += 2;
    if (index->node_capacity - index->node_end + index->free_count < needed) {
        size_t capacity = (size_t)index->node_capacity + index->node_capacity / 2 + needed;
        if (capacity >= MR_NONE)
            return mr_fail(err, MR_ELIMIT, "the jobs name too many queues");
        if (MR_GROW(index->nodes, capacity, err) < 0 ||
            MR_GROW(index->least, capacity * index->dimensions.count + 1, err) < 0)
            return -1;
        index->node_capacity = (uint32_t)capacity;
    }
    if (!index->node_end)
        index->tree.queues[0].node = new_node(index, MR_QUEUE_NODE, 0);
    return 0;
}

static void replace_child(mr_index_node *nodes, uint32_t parent, uint32_t old, uint32_t child)
{
    nodes[parent].children[nodes[parent].children[0] != old] = child;
    if (child != MR_NONE)
        nodes[child].parent = parent;
}

/* Follows the key down from a queue's node, through the branches at bits before `end`. */
static uint32_t descend(const mr_index_node *nodes, uint32_t queue_node, leaf_key key, unsigned end)
{
    uint32_t node = nodes[queue_node].children[0];
    while (node != MR_NONE && nodes[node].kind == MR_BRANCH_NODE && nodes[node].bit < end)
        node = nodes[node].children[bit_at(key, nodes[node].bit)];
    return node;
}

static uint32_t new_leaf(mr_take_index *index, uint32_t queue, leaf_key key)
{
    if (!key.child_queue) {
        uint32_t group = new_node(index, MR_GROUP_NODE, queue);
        memcpy(mr_least_of(index, group), key.amounts,
               index->dimensions.count * sizeof *key.amounts);
        return group;
    }
    mr_tree_queue *child = &index->tree.queues[key.child_queue];
    child->node = new_node(index, MR_QUEUE_NODE, key.child_queue);
    index->nodes[child->node].offset = child->rule->given.offset;
    index->nodes[child->node].fence = child->rule->given.fence;
    return child->node;
}

/* Returns the group or child queue with that key, which is added if need be. A new one has no ready
 * row, so the nodes above it stay as they are. */
static uint32_t find_or_add(mr_take_index *index, uint32_t queue, leaf_key key)
{
    mr_index_node *nodes = index->nodes;
    const mr_tree_queue *entry = &index->tree.queues[queue];
    if (entry->node == MR_NONE)
        find_or_add(index, entry->parent, (leaf_key){queue, key.amounts});
    uint32_t nearest = descend(nodes, entry->node, key, SAME_KEY);
    if (nearest == MR_NONE) {
        uint32_t only = new_leaf(index, queue, key);
        replace_child(nodes, entry->node, MR_NONE, only);
        return only;
    }
    unsigned bit = first_different_bit(index, key, nearest);
    if (bit == SAME_KEY)
        return nearest;
    uint32_t sibling = descend(nodes, entry->node, key, bit);
    uint32_t leaf = new_leaf(index, queue, key), branch = new_node(index, MR_BRANCH_NODE, queue);
    replace_child(nodes, nodes[sibling].parent, sibling, branch);
    nodes[branch].bit = (uint16_t)bit;
    nodes[branch].children[bit_at(key, bit)] = leaf;
    nodes[branch].children[!bit_at(key, bit)] = sibling;
    nodes[leaf].parent = nodes[sibling].parent = branch;
    if (!index->is_stale)
        derive(index, branch);
    return leaf;
}

uint32_t mr_index_join_group(mr_take_index *index, uint32_t queue, const double *amounts)
{
    uint32_t group = find_or_add(index, queue, (leaf_key){.amounts = amounts});
    index->nodes[group].rows++;
    return group;
}

static void remove_leaf(mr_take_index *index, uint32_t leaf)
{
    mr_index_node *nodes = index->nodes;
    uint32_t parent = nodes[leaf].parent;
    free_node(index, leaf);
    if (nodes[parent].kind == MR_BRANCH_NODE) {
        uint32_t sibling = nodes[parent].children[nodes[parent].children[0] == leaf];
        replace_child(nodes, nodes[parent].parent, parent, sibling);
        free_node(index, parent);
    } else if (parent == MR_TOP_NODE) {
        nodes[parent].children[0] = MR_NONE;
        nodes[parent].best = MR_NO_ROW_KEY;
    } else {
        index->tree.queues[nodes[parent].queue].node = MR_NONE;
        remove_leaf(index, parent);
    }
}

void mr_index_leave_group(mr_take_index *index, uint32_t group)
{
    if (--index->nodes[group].rows == 0)
        remove_leaf(index, group);
}
