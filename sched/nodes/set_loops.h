/* The loops over whole sets of nodes that backfill spends its time in, compiled for each kind of
 * vector instruction. All versions give the same results. */
#pragma once

#include "engine/kernel/kernel.h"

/* The loops work on blocks of this many words, which is one cache line. */
#define MR_SET_BLOCK_WORDS 8

/* Returns the words that a set of `size` words must have, counting the zeros that fill its last
 * block. */
static inline size_t mr_padded_words(size_t size)
{
    return (size + MR_SET_BLOCK_WORDS - 1) / MR_SET_BLOCK_WORDS * MR_SET_BLOCK_WORDS;
}

typedef struct {
    /* Returns how many bits are set in both. */
    size_t (*count_common)(const uint64_t *a, const uint64_t *b, size_t size);
    /* Clears the bits that are set in any of the `count` others. */
    void (*subtract_all)(uint64_t *words, size_t size, const uint64_t *const *others, size_t count);
} mr_set_loops;

/* Returns the fastest version that this CPU can run with no wider vectors than `widest`. */
const mr_set_loops *mr_set_loops_up_to(mr_isa widest);
