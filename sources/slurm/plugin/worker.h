/* The thread on which the plugin runs all Lua. A hook waits for it only until a deadline, so that
 * even a step that cannot be interrupted does not hold Slurm's lock for long. A task's data belongs
 * to the thread that has claimed the worker, or to the task while it runs. Deadlines are values of
 * mr_monotonic_seconds. */
#pragma once

#include "util/error.h"

typedef struct mr_worker mr_worker;

mr_worker *mr_worker_new(mr_error *err);
/* Stops the thread and frees the worker, which the caller must have claimed. */
void mr_worker_free(mr_worker *worker);

/* Claims the worker. Returns false if it is still busy or claimed at the deadline. */
bool mr_worker_claim(mr_worker *worker, double deadline);
/* Both functions end a claim. mr_worker_run returns whether the task finished by the deadline. */
void mr_worker_release(mr_worker *worker);
bool mr_worker_run(mr_worker *worker, void (*task)(void *data), void *data, double deadline);
/* Runs a task without a claim, as soon as the worker is free, and waits for it until the deadline.
 * It replaces a task that was queued earlier and has not begun. */
void mr_worker_queue(mr_worker *worker, void (*task)(void *data), void *data, double deadline);
