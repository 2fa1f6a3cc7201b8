/* A slow, obvious queue for the engine to agree with: an array of jobs, sorted whenever asked. */
#pragma once

#include <moonrank/engine.h>

enum { MODEL_JOBS = 400, MODEL_PARTITIONS = 4, MODEL_ROWS = MODEL_JOBS * MODEL_PARTITIONS };

extern const char *const model_partition_names[MODEL_PARTITIONS]; /* Sorted. */

typedef struct {
    uint32_t tiers[MODEL_PARTITIONS];
    uint32_t factors[MODEL_PARTITIONS];
    uint32_t age_weight;
    bool accrue_always;
} model_rules;

typedef struct {
    mr_state state; /* 0: there is no such job. */
    bool was_blocked;
    char id[40];
    const char *application;
    unsigned partitions; /* A bit for each. */
    mr_time submit;
    mr_time eligible;
    int64_t cpus;
    int64_t nice;
    int64_t fixed_priority;
    uint32_t priority[MODEL_PARTITIONS];
} model_job;

typedef struct {
    model_rules rules;
    model_job jobs[MODEL_JOBS]; /* In the order of their ids. */
} model;

typedef struct {
    const model_job *job;
    unsigned partition;
    uint32_t tier;
    uint32_t priority;
} model_row;

/* The engine's equivalent of `rules`. */
mr_rules *model_make_rules(const model_rules *rules);

void model_score(const model *m, model_job *job, mr_time now);
void model_pass(model *m, mr_time now);
/* The rows of the jobs in `state`, in scheduling order. Returns how many. */
size_t model_order(const model *m, mr_state state, model_row rows[MODEL_ROWS]);
