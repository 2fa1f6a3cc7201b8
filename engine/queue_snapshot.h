/* A queue snapshot: an immutable, ordered copy of an engine's queue, which any number of threads
 * may read while the engine runs. Taking one copies columns, and reuses the previous one's
 * memory. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/multifactor/inputs.h"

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
    uint32_t *row_at;   /* By position. */
    uint32_t *position; /* By row; MR_NONE for a slot that is no pending row. */
    /* The ready rows fall into sections, each of one tier and in order of priority. If there are
     * more sections than tiers, as in Slurm's order, `section` numbers them downwards by position.
     */
    bool has_sections;
    uint32_t *section;

    mr_reported reported;
    mr_time *scored_at; /* By slot. */
    uint32_t *tier;
    double *assoc;
    double *fairshare;
    char *long_ids;
    mr_factor factor_copies[MR_FACTORS_MAX];
} mr_queue_snapshot;

/* `snapshot` must be zeroed, or last taken of this same engine. It ends any walk of the engine.
 * After a failure the snapshot may only be taken again or cleared. O(jobs). */
int mr_queue_snapshot_take(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err);
void mr_queue_snapshot_clear(mr_queue_snapshot *snapshot);

/* Returns what mr_explain would have returned for that row when the snapshot was taken. */
const mr_explanation *mr_queue_snapshot_explain(const mr_queue_snapshot *snapshot, uint32_t row,
                                                mr_explained *out);
