#include "sched/nodes/node_set.h"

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

uint32_t mr_nodes_next_in_both(mr_node_set a, mr_node_set b, uint32_t from)
{
    uint64_t mask = UINT64_MAX << from % 64;
    for (uint32_t word = from / 64; word < a.size; word++, mask = UINT64_MAX) {
        uint64_t both = a.words[word] & b.words[word] & mask;
        if (both)
            return word * 64 + (uint32_t)__builtin_ctzll(both);
    }
    return MR_NONE;
}

uint32_t mr_nodes_next_gap(mr_node_set a, mr_node_set b, uint32_t from, uint32_t end)
{
    uint64_t mask = UINT64_MAX << from % 64;
    for (uint32_t word = from / 64; word * 64 < end; word++, mask = UINT64_MAX) {
        uint64_t gaps = ~(a.words[word] & b.words[word]) & mask;
        if (gaps)
            return MR_MIN(word * 64 + (uint32_t)__builtin_ctzll(gaps), end);
    }
    return end;
}
