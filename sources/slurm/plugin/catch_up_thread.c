#include "sources/slurm/plugin/catch_up_thread.h"

#include "util/error.h"
#include "util/os/clock.h"

#include <poll.h>
#include <stddef.h>

#define PAUSE_PER_STEP 9.0
#define PAUSE_MIN      0.01 /* In seconds. A step that only waits for something takes no time. */

static void take_step(mr_catch_up_thread *catch_up)
{
    double began = mr_monotonic_seconds();
    catch_up->is_wanted = catch_up->step();
    catch_up->pause = MR_MAX(PAUSE_PER_STEP * (mr_monotonic_seconds() - began), PAUSE_MIN);
}

static void *repeat(void *data)
{
    mr_catch_up_thread *catch_up = data;
    pthread_mutex_lock(&catch_up->mutex);
    while (catch_up->is_wanted) {
        int milliseconds = (int)(catch_up->pause * 1000) + 1;
        pthread_mutex_unlock(&catch_up->mutex);
        poll(NULL, 0, milliseconds);
        catch_up->hold_locks(true);
        pthread_mutex_lock(&catch_up->mutex);
        if (catch_up->is_wanted)
            take_step(catch_up);
        catch_up->hold_locks(false);
    }
    catch_up->has_thread = false;
    pthread_mutex_unlock(&catch_up->mutex);
    return NULL;
}

/* If the thread cannot be started, the work continues at Slurm's next update. */
void mr_catch_up_thread_run(mr_catch_up_thread *catch_up)
{
    pthread_mutex_lock(&catch_up->mutex);
    take_step(catch_up);
    pthread_t thread;
    if (catch_up->is_wanted && !catch_up->has_thread &&
        (catch_up->has_thread = pthread_create(&thread, NULL, repeat, catch_up) == 0))
        pthread_detach(thread);
    pthread_mutex_unlock(&catch_up->mutex);
}

void mr_catch_up_thread_cancel(mr_catch_up_thread *catch_up)
{
    pthread_mutex_lock(&catch_up->mutex);
    catch_up->is_wanted = false;
    pthread_mutex_unlock(&catch_up->mutex);
}
