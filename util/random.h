/* Seeded random numbers that are the same on every machine (SplitMix64). */
#pragma once

#include <stdint.h>

static inline uint64_t mr_random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Returns a number from 0 up to, but not including, 1. */
static inline double mr_random_fraction(uint64_t *state)
{
    return (double)(mr_random_next(state) >> 11) * 0x1p-53;
}

/* Returns the state of an independent sequence for each pair of numbers. */
static inline uint64_t mr_random_stream(uint64_t a, uint64_t b)
{
    b ^= mr_random_next(&a);
    return mr_random_next(&b);
}
