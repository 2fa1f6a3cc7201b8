#include "util/os/timed_wait.h"

#include "util/os/clock.h"

#include <time.h>

void mr_timed_wait_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool mr_timed_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    struct timespec until = {.tv_sec = (time_t)deadline};
    until.tv_nsec = (long)((deadline - (double)until.tv_sec) * 1e9);
    /* The clock decides, because under libfaketime this call can report a time-out at once. */
    pthread_cond_timedwait(condition, lock, &until);
    return mr_monotonic_seconds() < deadline;
}
