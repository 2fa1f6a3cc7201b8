#include "sched/nodes/node_set.h"

/* A vector that lies across two cache lines takes twice as long to load. */
mr_node_set mr_nodes_new(mr_arena *arena, size_t size)
{
    const size_t line = MR_SET_BLOCK_WORDS * sizeof(uint64_t),
                 bytes = mr_padded_words(size) * sizeof(uint64_t);
    char *memory = mr_arena_take(arena, bytes + line);
    return (mr_node_set){memory ? memset(memory + -(uintptr_t)memory % line, 0, bytes) : NULL,
                         size};
}

void mr_nodes_put_list(mr_node_set set, const mr_node_list *list, bool is_member)
{
    for (size_t i = 0; i < list->count; i++)
        mr_nodes_put(set, list->items[i], 1, is_member);
}

void mr_nodes_put_allocation(mr_node_set set, mr_allocation allocation, bool is_member)
{
    for (size_t i = 0; i < allocation.count; i++)
        mr_nodes_put(set, allocation.shares[i].first, allocation.shares[i].count, is_member);
}

void mr_nodes_intersect(mr_node_set set, mr_node_set other)
{
    for (size_t i = 0; i < set.size; i++)
        set.words[i] &= other.words[i];
}

void mr_nodes_subtract(mr_node_set set, mr_node_set other)
{
    for (size_t i = 0; i < set.size; i++)
        set.words[i] &= ~other.words[i];
}

bool mr_nodes_overlap(mr_node_set a, mr_node_set b)
{
    return mr_nodes_next_in_both(a, b, 0) != MR_NONE;
}

size_t mr_nodes_count(mr_node_set set)
{
    size_t count = 0;
    for (size_t i = 0; i < set.size; i++)
        count += set.words[i] ? (size_t)__builtin_popcountll(set.words[i]) : 0;
    return count;
}
