/* Decides which site factors to write to Slurm, and in what order. */
#pragma once

#include "sources/slurm/write_back/outcomes.h"
#include "sources/slurm/write_back/state_file.h"
#include "util/buffer.h"

#include <moonrank/engine.h>

typedef struct {
    uint32_t id;
    int32_t value;
    bool leads_components; /* Its bare id would reach every component of a heterogeneous job. */
    bool follows_array;    /* It restores a task, so it must be sent after the write before it. */
    bool was_slow;         /* Slurm put off the job's last update, or did not answer. */
    mr_write_outcome outcome;
} mr_site_write;

/* Start from a zeroed struct. */
typedef struct {
    mr_site_write *writes;
    size_t count;
    size_t capacity;
    size_t postponed; /* How many jobs did not fit in this batch. */
    size_t skipped;   /* How many jobs need a write that Slurm will never accept. */
} mr_write_plan;

typedef struct {
    bool clearing; /* Resets every job to its `manual`, whatever its state and the dead band. */
    /* A site factor is written only if it has moved by more than both of these. The percentage is
     * of the points that the job has. */
    int64_t dead_band;
    double dead_band_percent;
    size_t max;                     /* The size of a batch. An array and its tasks may exceed it. */
    const mr_failed_writes *failed; /* May be NULL. */
} mr_write_options;

/* Fills in `plan`. `state` must be up to date with the engine's jobs, so that each entry's
 * newest value is Slurm's, and `shown` lists the ids for which sprio confirmed that. Every value
 * that a job may get is recorded in `state`, which must be saved before the first write is
 * sent. Jobs are ordered by tier, and then by the higher of their old and new priorities.
 * Those whose last update failed come last, and take turns. */
int mr_plan_writes(mr_write_plan *plan, mr_engine *engine, mr_state_file *state,
                   const mr_symbols *shown, const mr_write_options *options, mr_error *err);
/* Formats writes as input lines for scontrol. They contain no job text. */
void mr_put_writes(mr_buffer *out, const mr_site_write *writes, size_t count);
