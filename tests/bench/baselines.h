/* What a competent C programmer would write instead of moonrank. */
#pragma once

#include "tests/bench/bench.h"

/* The generated queue as bare columns. */
typedef struct {
    size_t count;
    double *accrues_from;
    double *time_limit;
    int32_t *points;
} bare_columns;

bare_columns bare_columns_new(size_t jobs);
void bare_columns_free(bare_columns *columns);
/* xfactor with weight 1000 as one loop, in the widest vectors that the CPU has. */
void fused_xfactor(void *columns);

/* Keys with an index, for a radix sort in three rounds of 11 bits. */
typedef struct {
    size_t count;
    uint32_t *keys;
    uint64_t *sorted;
    uint64_t *spare;
} bare_keys;

bare_keys bare_keys_new(size_t count);
void bare_keys_free(bare_keys *keys);
void plain_radix_sort(void *keys);

/* Returns the time of both of those for the engine's queue, which is the least that a pass could
 * take, in ns a job. `rival` takes turns with them, unless it is NULL. */
double bare_pass_time(mr_engine *engine, size_t jobs, bench_runner *rival);

/* A binary heap of jobs by priority, then arrival, with a hash table from id to job. */
typedef struct bare_queue bare_queue;

bare_queue *bare_queue_new(size_t capacity);
void bare_queue_free(bare_queue *queue);
void bare_queue_submit(bare_queue *queue, const char *id, uint32_t priority);
/* The id of the best job, which leaves the heap. */
const char *bare_queue_take(bare_queue *queue);
/* The same by looking at every job, with the heap as a plain array. */
const char *bare_queue_take_by_rescan(bare_queue *queue);
void bare_queue_finish(bare_queue *queue, const char *id);
