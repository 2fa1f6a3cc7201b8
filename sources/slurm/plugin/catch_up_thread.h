/* Finishes an update that ran out of time, without waiting minutes for Slurm's next one. A
 * background thread repeats the step under the controller's locks, which it holds for a tenth of
 * the time, until no work is left. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The struct must be static, because a thread that waits for the locks cannot be woken or
 * joined. */
typedef struct {
    bool (*step)(void); /* Returns whether work is left. */
    void (*hold_locks)(bool wanted);
    pthread_mutex_t mutex; /* Taken after the controller's locks. Guards the members below. */
    bool is_wanted;
    bool has_thread;
    double pause;
} mr_catch_up_thread;

/* Runs one step, and starts the thread if work is left. The caller holds the controller's locks. */
void mr_catch_up_thread_run(mr_catch_up_thread *catch_up);
/* Once this returns, no step runs until the next mr_catch_up_thread_run. The caller may hold any
 * lock. */
void mr_catch_up_thread_cancel(mr_catch_up_thread *catch_up);
