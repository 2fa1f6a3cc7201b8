/* Records what has changed in the queue since the last pass, in the history file. */
#pragma once

#include "explain/job_history.h"
#include "explain/queue_index.h"

typedef struct mr_recorder mr_recorder; /* One thread at a time. */

typedef struct {
    const mr_queue_index *index;
    mr_time forget_before; /* Jobs that left before this are deleted. */
    /* Sets the `cause` and the `forecast` of a waiting job's sample, if they are known. The cause
     * is a string constant. May be NULL. */
    void (*add_forecast)(const void *data, const char *id, mr_history_sample *sample);
    const void *data;
} mr_recorded_pass;

/* Makes the file if there is none, and keeps any other daemon from writing it. Borrows `path`.
 * Returns NULL on failure. A full disk is no failure here: the first pass reports it. */
mr_recorder *mr_recorder_open(const char *path, mr_error *err);
void mr_recorder_close(mr_recorder *recorder); /* Accepts NULL. */

/* Records one pass, whole or not at all. After a failure the next call opens the file again.
 * O(jobs). */
int mr_record_pass(mr_recorder *recorder, const mr_recorded_pass *pass, mr_error *err);
