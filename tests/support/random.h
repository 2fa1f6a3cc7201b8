/* Seeded random numbers that are the same on every machine (SplitMix64). */
#pragma once

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* From 0 to bound - 1. */
static inline uint32_t random_below(uint64_t *state, uint64_t bound)
{
    return (uint32_t)(random_next(state) % bound);
}

#define RANDOM_ITEM(state, array) ((array)[random_below(state, sizeof(array) / sizeof *(array))])
