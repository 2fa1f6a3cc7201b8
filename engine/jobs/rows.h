/* The rows of the queue: one for each partition of each job, with its priority and fixed factors. A
 * job's own slot is its row in its first partition. Its other rows are a linked list from there. */
#pragma once

#include "engine/jobs/partitions.h"
#include "engine/jobs/store.h"

typedef struct {
    uint32_t *job;  /* The slot of the row's job. */
    uint32_t *next; /* The job's next row, or MR_NONE. */
    uint32_t *association;
    uint32_t *priority;
    double *fixed[MR_BUILTIN_COUNT]; /* See mr_fixed_factors; NULL for the first three. */
    uint32_t chained;                /* How many rows are not their job's first. */
} mr_rows;

int mr_rows_grow(mr_rows *rows, uint32_t capacity, mr_error *err);
void mr_rows_clear(mr_rows *rows);

static inline uint32_t mr_rows_job(const mr_rows *rows, uint32_t row)
{
    return rows->chained ? rows->job[row] : row; /* Avoids a cache miss at most sites. */
}

/* Claims `count` slots, which must be available, and returns the first: the job's own. */
uint32_t mr_rows_claim(mr_rows *rows, mr_jobs *jobs, uint32_t count);
void mr_rows_release(mr_rows *rows, mr_jobs *jobs, uint32_t slot);

/* Derives the partitions, time limit, association and fixed factors of `job`, which is stored in
 * `slot`, from the rules. Returns the rule indices of its first row. */
mr_rule_indices mr_rows_place(mr_rows *rows, mr_jobs *jobs, const mr_partitions *partitions,
                              const mr_rules *rules, const mr_job *job, uint32_t slot);
