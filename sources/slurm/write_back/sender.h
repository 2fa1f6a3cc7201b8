/* Sends a batch of updates to Slurm through scontrol, and finds out what became of each.
 *
 * One scontrol takes many updates, but only one after another, and Slurm may take seconds to turn
 * one down. So if an scontrol falls silent, its updates are sent again with an scontrol for each,
 * several at once. Jobs that were slow in an earlier batch are sent in that way, after the rest. */
#pragma once

#include "sources/slurm/write_back/plan.h"

typedef struct {
    double rate;    /* Updates a second. */
    double timeout; /* slurm.timeout. */
    int cancel_fd;  /* May be -1. */
} mr_send_options;

typedef struct {
    size_t counts[MR_WRITE_OUTCOME_COUNT];
    /* The worst outcome of any update, the first job that had it, and scontrol's message. */
    mr_write_outcome worst;
    uint32_t worst_id;
    mr_error reason;
} mr_send_result;

/* Returns the seconds after which a silent scontrol counts as stalled. */
static inline double mr_stall_seconds(double timeout)
{
    return MR_MAX(timeout / 20, 1);
}

/* Sets the outcome of each write. Some stay unsent if it is cancelled, or Slurm is slow for long.
 */
void mr_send_writes(mr_write_plan *plan, const mr_send_options *options, mr_send_result *result);

/* Counts the updates that Slurm rejected, put off or did not answer. */
static inline size_t mr_count_failed(const mr_send_result *result)
{
    return result->counts[MR_WRITE_UNANSWERED] + result->counts[MR_WRITE_PUT_OFF] +
           result->counts[MR_WRITE_REJECTED];
}
