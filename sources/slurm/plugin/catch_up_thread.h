/* Repeats a step that needs the controller's locks until it is done, from a thread of its own and
 * for a tenth of the time. Slurm's next update is minutes away, and a long queue needs many. */
#ifndef MR_SOURCES_SLURM_PLUGIN_CATCH_UP_THREAD_H
#define MR_SOURCES_SLURM_PLUGIN_CATCH_UP_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* It must be static: a thread that waits for the locks can be neither woken nor joined. */
typedef struct {
    bool (*step)(void); /* Gives whether there is more to do. */
    void (*hold_locks)(bool wanted);
    pthread_mutex_t mutex; /* Taken after the controller's locks. It guards the rest. */
    bool is_wanted;
    bool has_thread;
    double pause;
} mr_catch_up_thread;

/* Takes the first step. The caller holds the locks. */
void mr_catch_up_thread_run(mr_catch_up_thread *catch_up);
/* No step is under way once this returns, or follows before the next run. Any lock may be held. */
void mr_catch_up_thread_cancel(mr_catch_up_thread *catch_up);

#endif
