/* Gathers from a Slurm source all that a forecast of job starts needs. */
#pragma once

#include "sched/forecast/input.h"
#include "sources/slurm/model/model.h"
#include "sources/slurm/model/workload.h"
#include "sources/source.h"

typedef struct mr_slurm_present {
    /* The caller sets these in a zeroed struct, which then must not be moved. All are borrowed. */
    const mr_source *source;
    const mr_config *config; /* May be NULL. */
    mr_options options;      /* For loading policies. */

    /* mr_slurm_present_copy_bypasses sets these. */
    bool knows_bypasses;
    mr_symbols bypassed_ids;
    uint32_t *bypasses; /* By symbol. */
    size_t bypass_capacity;

    mr_forecast_input input;
    mr_slurm_model model;
    mr_workload queue;
    mr_slurm_notes *notes;
    mr_workload past;
    mr_time past_until; /* `past` has every job that ended before this; 0 if it was not read. */
    mr_error history_failure;
    mr_buffer omissions;
} mr_slurm_present;

/* Returns why the source allows no forecast, as a sentence, or NULL if it allows one. */
const char *mr_why_no_forecast(const mr_source_ops *kind);

/* Copies the bypass counts of the source's jobs from their engine, if its policies need them. Call
 * it first, on the engine's thread. */
int mr_slurm_present_copy_bypasses(mr_slurm_present *present, mr_engine *engine, mr_error *err);
/* Fills in the rest, which needs clearing even after a failure. `ranked` is as for
 * mr_read_model_queue. With an `earlier` one of the same live cluster, sacct is asked only for the
 * jobs that have ended since. `cancel_fd` may be -1. A history that cannot be read is no failure.
 */
int mr_read_slurm_present(mr_slurm_present *present, mr_engine *ranked,
                          const mr_slurm_present *earlier, int cancel_fd, mr_error *err);
void mr_slurm_present_clear(mr_slurm_present *present);
