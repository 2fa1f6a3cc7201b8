/* A still: a copy of an engine's queue, in order, that any number of threads may read while the
 * engine goes on. Taking one copies columns, and reuses the memory of the one before. */
/* Part of the engine's internal interface: other modules may include it. */
#ifndef MR_ENGINE_QUEUE_SNAPSHOT_H
#define MR_ENGINE_QUEUE_SNAPSHOT_H

#include "engine/multifactor/inputs.h"

/* A position is an index into the order of mr_walk: ready rows first, then the others. */
typedef struct {
    mr_jobs jobs;
    mr_rows rows;
    mr_factors factors; /* With their names, scales, points and failures, but no scorers. */
    mr_settings settings;
    mr_counters counters;
    mr_time now; /* Of the last pass. */

    uint32_t count; /* Of positions. */
    uint32_t ready;
    uint32_t *row_at;   /* By position. */
    uint32_t *position; /* By row; MR_NONE for a slot that is no pending row. */

    mr_time *scored_at; /* By slot. */
    uint32_t *tier;
    double *assoc;
    double *fairshare;
    char *long_ids;
    mr_factor factor_copies[MR_FACTORS_MAX];
} mr_queue_snapshot;

/* `snapshot` is zeroed, or was last taken of this same engine. It takes the engine's walk. After a
 * failure the still is fit only to be taken again, or cleared. O(jobs). */
int mr_queue_snapshot_take(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err);
void mr_queue_snapshot_clear(mr_queue_snapshot *snapshot);

/* What mr_explain gave for that row. */
const mr_explanation *mr_queue_snapshot_explain(const mr_queue_snapshot *snapshot, uint32_t row,
                                                mr_explained *out);

#endif
