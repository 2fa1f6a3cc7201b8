/* Counts `job.bypassed` in an engine that starts jobs itself. Each start adds one to every ready
 * job that ranks above the started one in its partition and, under a queue tree, in its queue.
 *
 * The ready rows form a treap, ordered by partition, queue and rank, so the rows that a start
 * passes are one range. A node holds an amount that is still to be added to all of its subtree,
 * which makes a start O(log rows). The treap is built at the first start that may pass a row, and
 * is emptied by the next pass.
 *
 * An engine has `bypass_counts` only while a policy needs them and no host supplies them. Unless
 * noted, these functions need such an engine. */
#pragma once

#include "engine/internal.h"

/* Gives the engine counts, all 0, if its rules need them and it has none yet. */
int mr_bypass_counts_open(mr_engine *engine, mr_error *err);
/* Frees the engine's counts, if it has any and its rules do not need them. */
void mr_bypass_counts_drop_unneeded(mr_engine *engine);
void mr_bypass_counts_free(struct mr_bypass_counts *counts); /* Accepts NULL. */
int mr_bypass_counts_grow(mr_engine *engine, uint32_t capacity, mr_error *err);

/* Returns the count of the job in `slot`. This is an mr_bypass_counter, whose host is the engine.
 */
int64_t mr_bypass_counts_get(const void *host, const mr_jobs *jobs, uint32_t slot);
/* Sets the count of a job that is not ready. */
void mr_bypass_counts_set(mr_engine *engine, uint32_t slot, int64_t count);
/* Gives a staged job the count of the pending job that it replaces, or else 0. */
void mr_bypass_counts_inherit(mr_engine *engine, const mr_staged_job *staged);

/* Counts the start of a ready row. Call it just before the start. */
void mr_bypass_counts_add_start(mr_engine *engine, uint32_t row);
/* Reverts that for a row that had `priority` then, and whose job has just become ready again. */
void mr_bypass_counts_undo_start(mr_engine *engine, uint32_t row, uint32_t priority);
/* If the running job in `slot` made the last start, makes it ready again and reverts that count. */
void mr_bypass_counts_undo_start_of(mr_engine *engine, uint32_t slot);

/* Call this just before a job stops being ready, or is scored again. */
void mr_bypass_counts_remove(mr_engine *engine, uint32_t slot);
/* Call this when the scored jobs in `slots` join the order. */
void mr_bypass_counts_admit(mr_engine *engine, const uint32_t *slots, uint32_t count);
/* Empties the treap, and keeps the counts. Call it before priorities or partitions change. */
void mr_bypass_counts_flush(const mr_engine *engine);
