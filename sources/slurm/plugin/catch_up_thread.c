#include "sources/slurm/plugin/catch_up_thread.h"

#include "util/os/clock.h"

#include <poll.h>
#include <stddef.h>

#define PAUSE_PER_STEP 9.0

static void take_step(mr_catch_up_thread *encore)
{
    double began = mr_monotonic_seconds();
    encore->is_wanted = encore->step();
    encore->pause = PAUSE_PER_STEP * (mr_monotonic_seconds() - began);
}

static void *repeat(void *data)
{
    mr_catch_up_thread *encore = data;
    pthread_mutex_lock(&encore->mutex);
    while (encore->is_wanted) {
        int milliseconds = (int)(encore->pause * 1000) + 1;
        pthread_mutex_unlock(&encore->mutex);
        poll(NULL, 0, milliseconds);
        encore->hold_locks(true);
        pthread_mutex_lock(&encore->mutex);
        if (encore->is_wanted)
            take_step(encore);
        encore->hold_locks(false);
    }
    encore->has_thread = false;
    pthread_mutex_unlock(&encore->mutex);
    return NULL;
}

/* Without a thread, the work goes on at the next run. */
void mr_catch_up_thread_run(mr_catch_up_thread *encore)
{
    pthread_mutex_lock(&encore->mutex);
    take_step(encore);
    pthread_t thread;
    if (encore->is_wanted && !encore->has_thread &&
        (encore->has_thread = pthread_create(&thread, NULL, repeat, encore) == 0))
        pthread_detach(thread);
    pthread_mutex_unlock(&encore->mutex);
}

void mr_catch_up_thread_cancel(mr_catch_up_thread *encore)
{
    pthread_mutex_lock(&encore->mutex);
    encore->is_wanted = false;
    pthread_mutex_unlock(&encore->mutex);
}
