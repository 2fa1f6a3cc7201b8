/* Names that are chosen to fall into one place of a hash table. */
#pragma once

#include <stddef.h>

enum { BENCH_FLOOD_BITS = 16, BENCH_FLOOD_MAX = 1 << BENCH_FLOOD_BITS };

typedef struct {
    char text[4 * BENCH_FLOOD_BITS + 1];
} bench_name;

typedef struct {
    const char *target;
    void (*make)(bench_name *zeroed, size_t count); /* All distinct; at most BENCH_FLOOD_MAX. */
} bench_flood;

/* The first are random, for comparison. Ends with a NULL `make`. */
extern const bench_flood bench_floods[];
