/* A queue snapshot: an ordered copy of an engine's queue, which any number of threads may read
 * while the engine runs. Taking it again copies the order and the priorities, but only those jobs
 * that have changed. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/multifactor/inputs.h"
#include "util/arena.h"

/* A position is an index into the order of mr_walk: ready rows first, then the others. */
typedef struct {
    mr_jobs jobs;
    mr_rows rows;
    mr_factors factors; /* With their names, scales, points and failures, but no scorers. */
    mr_settings settings;
    mr_counters counters;
    mr_time now; /* The time of the last pass. */
    bool has_queue_tree;

    uint32_t count; /* The number of positions. */
    uint32_t ready;
    uint32_t *row_at; /* By position. */
    /* The ready rows fall into sections, each of one tier and in order of priority. If there are
     * more sections than tiers, as in Slurm's order, `section` numbers them downwards by position.
     */
    bool has_sections;
    uint32_t *section;

    mr_reported reported;
    uint8_t *flags;     /* By slot, like the next. */
    mr_time *scored_at; /* Only for jobs that were scored after the last pass. */
    uint32_t *tier;
    double *assoc;
    double *fairshare;
    mr_time earliest_scored_at;
    double submit_bound; /* No pending job has a later submit time. */
    mr_arena long_ids;
    uint64_t log_position; /* In the engine's change log. */
    mr_factor factor_copies[MR_FACTORS_MAX];
} mr_queue_snapshot;

/* `snapshot` must be zeroed, or last taken of this same engine. It ends any walk of the engine.
 * After a failure the snapshot shows what it showed before. O(jobs). */
int mr_queue_snapshot_take(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err);
/* The same, directly after mr_walk(engine, NULL). That call may have to score and sort jobs, and
 * readers can go on using the snapshot while it does. */
int mr_queue_snapshot_take_walk(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err);
void mr_queue_snapshot_clear(mr_queue_snapshot *snapshot);

/* Whether the engine's jobs are still those of the snapshot, each in the same slot. */
bool mr_queue_snapshot_has_jobs_of(const mr_queue_snapshot *snapshot, const mr_engine *engine);
/* Returns the time for which the pending job in `slot` was scored. */
mr_time mr_queue_snapshot_scored_at(const mr_queue_snapshot *snapshot, uint32_t slot);

/* Returns what mr_explain would have returned for that row when the snapshot was taken. */
const mr_explanation *mr_queue_snapshot_explain(const mr_queue_snapshot *snapshot, uint32_t row,
                                                mr_explained *out);
