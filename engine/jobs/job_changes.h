/* Finds what has changed in a source of jobs since an engine last got them. The comparison is with
 * a snapshot of the engine, so another thread can make it, and the engine then does work only for
 * the changes. mr_sync_jobs does the same in one step, on the engine's thread. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/jobs/store.h"

#include <moonrank/engine.h>

typedef struct {
    uint32_t *items;
    size_t count;
    size_t capacity;
} mr_slot_list;

/* "Known" jobs are the engine's. Start from a zeroed struct, and set the first two members. */
typedef struct {
    mr_engine *jobs; /* The source's jobs; after a comparison, at least the new and changed ones. */
    bool follows;    /* `jobs` has them all and follows Slurm, and so should the engine. */
    bool is_compared;      /* If not, the rest is empty. */
    mr_slot_list changed;  /* The new and changed jobs, as slots of `jobs`. */
    mr_slot_list replaced; /* For each of those, its known slot, or MR_NONE if it is new. */
    mr_slot_list departed; /* The known jobs that the source no longer has. */

    /* By known slot: whether the source has the job, and if `jobs` has it unchanged, where. */
    uint32_t known_end;
    bool *is_listed;
    uint32_t *unchanged_slot; /* Else MR_NONE. It is NULL unless `follows`. */
    uint32_t next_known;      /* A source mostly lists its jobs in the same order every time. */
} mr_job_changes;

/* In all of these, `known` is the jobs of any snapshot that is up to date with the engine's. */
int mr_job_changes_begin(mr_job_changes *changes, const mr_jobs *known, mr_error *err);
/* Compares one of the source's jobs, and submits it to `jobs` only if it is new or changed. */
int mr_job_changes_submit(mr_job_changes *changes, const mr_jobs *known, const mr_job *job,
                          mr_error *err);
/* Compares the job in a slot of `jobs`, if there is one. This is for `jobs` that has them all. */
int mr_job_changes_compare(mr_job_changes *changes, const mr_jobs *known, uint32_t slot,
                           mr_error *err);
int mr_job_changes_end(mr_job_changes *changes, const mr_jobs *known, mr_error *err);
/* Whether the known jobs and `jobs` together have more names than a queue may. Then only an engine
 * with all of the source's jobs can tell whether the source keeps to the limits. */
bool mr_job_changes_may_pass_limits(const mr_job_changes *changes, const mr_jobs *known);
/* Also frees `jobs`, and leaves `changes` zeroed. */
void mr_job_changes_clear(mr_job_changes *changes);

/* Makes the changes in the engine that they were compared with, whose jobs have not changed since.
 * After a failure, none has been made. With `follows`, it takes the Slurm order from `jobs`. */
int mr_apply_job_changes(mr_engine *engine, const mr_job_changes *changes, mr_time now,
                         mr_error *err);
