/* Sets of nodes, as one bit for each. Sets that are used together have the same size. */
#pragma once

#include "sched/job.h"
#include "sched/nodes/set_loops.h"
#include "util/arena.h"

typedef struct {
    uint64_t *words;
    size_t size; /* In words. */
} mr_node_set;

/* Returns an empty set of `size` words, padded for set_loops.h. It has no words if memory ran out.
 */
mr_node_set mr_nodes_new(mr_arena *arena, size_t size);

static inline bool mr_nodes_has(mr_node_set set, uint32_t node)
{
    return set.words[node / 64] >> node % 64 & 1;
}

static inline void mr_nodes_copy(mr_node_set to, mr_node_set from)
{
    memcpy(to.words, from.words, to.size * sizeof *to.words);
}

static inline void mr_nodes_empty(mr_node_set set)
{
    memset(set.words, 0, set.size * sizeof *set.words);
}

/* Returns the bits of one word that stand for the nodes from `first` up to `end`. */
static inline uint64_t mr_nodes_mask(uint32_t word, uint32_t first, uint32_t end)
{
    uint64_t from = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
    return word == end / 64 ? from & ~(UINT64_MAX << end % 64) : from;
}

/* Adds or removes `count` nodes from `first` on. */
static inline void mr_nodes_put(mr_node_set set, uint32_t first, uint32_t count, bool is_member)
{
    if (first % 64 + count < 64) { /* The usual case. */
        uint64_t mask = ((UINT64_C(1) << count) - 1) << first % 64, *word = &set.words[first / 64];
        *word = is_member ? *word | mask : *word & ~mask;
        return;
    }
    for (uint32_t word = first / 64, end = first + count; word * 64 < end; word++) {
        uint64_t mask = mr_nodes_mask(word, first, end);
        set.words[word] = is_member ? set.words[word] | mask : set.words[word] & ~mask;
    }
}

static inline bool mr_nodes_has_any(mr_node_set set, uint32_t first, uint32_t count)
{
    for (uint32_t word = first / 64, end = first + count; word * 64 < end; word++) {
        if (set.words[word] & mr_nodes_mask(word, first, end))
            return true;
    }
    return false;
}

/* Whether the allocation has a node of the set. */
static inline bool mr_nodes_touch(mr_node_set set, mr_allocation allocation)
{
    for (size_t i = 0; i < allocation.count; i++) {
        if (mr_nodes_has_any(set, allocation.shares[i].first, allocation.shares[i].count))
            return true;
    }
    return false;
}

void mr_nodes_put_list(mr_node_set set, const mr_node_list *list, bool is_member);
void mr_nodes_put_allocation(mr_node_set set, mr_allocation allocation, bool is_member);
void mr_nodes_intersect(mr_node_set set, mr_node_set other);
void mr_nodes_subtract(mr_node_set set, mr_node_set other);
bool mr_nodes_overlap(mr_node_set a, mr_node_set b);
size_t mr_nodes_count(mr_node_set set);

/* Returns the first node from `from` on that is in both sets, or MR_NONE. */
static inline uint32_t mr_nodes_next_in_both(mr_node_set a, mr_node_set b, uint32_t from)
{
    uint64_t mask = UINT64_MAX << from % 64;
    for (uint32_t word = from / 64; word < a.size; word++, mask = UINT64_MAX) {
        uint64_t both = a.words[word] & b.words[word] & mask;
        if (both)
            return word * 64 + (uint32_t)__builtin_ctzll(both);
    }
    return MR_NONE;
}

/* Returns the first node from `from` on that is not in both sets, or `end` if that is lower. */
static inline uint32_t mr_nodes_next_gap(mr_node_set a, mr_node_set b, uint32_t from, uint32_t end)
{
    uint64_t mask = UINT64_MAX << from % 64;
    for (uint32_t word = from / 64; word * 64 < end; word++, mask = UINT64_MAX) {
        uint64_t gaps = ~(a.words[word] & b.words[word]) & mask;
        if (gaps)
            return MR_MIN(word * 64 + (uint32_t)__builtin_ctzll(gaps), end);
    }
    return end;
}
