/* What can become of an update that write-back sends to Slurm, and a record of the jobs whose last
 * update failed. The record lets the next batch keep those jobs out of the way of the others. */
#pragma once

#include "util/intern.h"

/* If scontrol says several things about one update, the last in this list counts. */
typedef enum {
    MR_WRITE_UNSENT, /* Or cancelled on its way. */
    MR_WRITE_DONE,
    MR_WRITE_JOB_ENDED,
    MR_WRITE_SKIPPED,    /* The job is scrontab's, and Slurm will never let scontrol modify it. */
    MR_WRITE_UNANSWERED, /* Slurm may still apply it. */
    MR_WRITE_PUT_OFF,    /* Slurm asks for it to be sent again. */
    MR_WRITE_REJECTED,
    MR_WRITE_OUTCOME_COUNT,
} mr_write_outcome;

/* Returns the outcome that one of scontrol's messages stands for. */
mr_write_outcome mr_outcome_of_message(const char *message);
/* Returns what an administrator can do about a message, with ": " before it, or "". */
const char *mr_advice_for_message(const char *message);

/* Whether the job is likely to keep scontrol waiting again. */
static inline bool mr_is_slow_outcome(mr_write_outcome outcome)
{
    return outcome == MR_WRITE_UNANSWERED || outcome == MR_WRITE_PUT_OFF;
}

typedef struct {
    uint32_t id;
    mr_write_outcome outcome;
    uint64_t batch; /* The batches count from 1. */
} mr_failed_write;

/* Start from a zeroed struct. */
typedef struct {
    mr_symbols ids;
    mr_failed_write *items; /* Indexed by symbol in `ids`, minus one. */
    size_t capacity;
} mr_failed_writes;

/* Returns a job's entry, which is zeroed if it has none. `failed` may be NULL. */
mr_failed_write mr_failed_writes_find(const mr_failed_writes *failed, uint32_t id);
/* Adds an entry, or replaces the one with the same id. */
int mr_failed_writes_put(mr_failed_writes *failed, mr_failed_write entry, mr_error *err);
void mr_failed_writes_clear(mr_failed_writes *failed);
