/* A descriptor that becomes readable at the earliest of the times asked for. Any thread may ask. */
#ifndef MR_WEB_HTTP_TIMER_H
#define MR_WEB_HTTP_TIMER_H

#include "util/error.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    int fd;
    double due; /* On the monotonic clock; infinite if it is not set. */
} mr_timer;

int mr_timer_open(mr_timer *alarm, mr_error *err);
void mr_timer_close(mr_timer *alarm);

/* Makes it ring at `when` at the latest. 0 is at once, and infinity changes nothing. */
void mr_timer_fire_by(mr_timer *alarm, double when);
/* Silences it, and forgets every time asked for. */
void mr_timer_reset(mr_timer *alarm);

#endif
