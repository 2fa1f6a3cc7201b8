/* A timerfd that becomes readable at the earliest of the times requested. It is thread-safe. */
#pragma once

#include "util/error.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    int fd;
    double due; /* On the monotonic clock; infinite if it is not set. */
} mr_timer;

int mr_timer_open(mr_timer *timer, mr_error *err);
void mr_timer_close(mr_timer *timer);

/* Makes the timer fire at `when` at the latest. 0 is at once, and infinity changes nothing. */
void mr_timer_fire_by(mr_timer *timer, double when);
/* Disarms the timer, and forgets every time requested. */
void mr_timer_reset(mr_timer *timer);
