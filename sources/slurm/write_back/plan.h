/* Decides which site factors to write to Slurm, and in what order. */
#ifndef MR_SOURCES_SLURM_WRITE_BACK_PLAN_H
#define MR_SOURCES_SLURM_WRITE_BACK_PLAN_H

#include "sources/slurm/write_back/state_file.h"
#include "util/buffer.h"

#include <moonrank/engine.h>

typedef struct {
    uint32_t id;
    int32_t value;
} mr_site_write;

/* Start from a zeroed one. */
typedef struct {
    mr_site_write *writes;
    size_t count;
    size_t capacity;
    size_t postponed; /* Jobs for which there was no room. */
} mr_write_plan;

typedef struct {
    bool clearing; /* Every job gets its `manual` alone, in any state and whatever the band. */
    /* A number is written only if it has moved by more than both. The second is of the points that
     * the job has. */
    int64_t dead_band;
    double dead_band_percent;
    size_t max; /* An array with its tasks may go past it. */
} mr_write_options;

/* `state_file` has just been brought up to date with the engine's jobs, so an entry's newest value
 * is Slurm's, and `shown` lists the ids for which that was really seen. Notes in the book each
 * value that a job may get; it must be saved before the first is sent.
 *
 * The most important jobs come first: those that stand highest, with either number. */
int mr_plan_writes(mr_write_plan *plan, mr_engine *engine, mr_state_file *state_file,
                   const mr_symbols *shown, const mr_write_options *options, mr_error *err);
/* As lines for scontrol. They hold numbers alone. */
void mr_put_writes(mr_buffer *out, const mr_write_plan *plan);

#endif
