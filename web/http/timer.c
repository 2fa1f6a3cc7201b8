#include "web/http/timer.h"

#include "util/os/clock.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

int mr_timer_open(mr_timer *timer, mr_error *err)
{
    *timer = (mr_timer){PTHREAD_MUTEX_INITIALIZER, -1, INFINITY};
    timer->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    return timer->fd < 0 ? mr_fail(err, MR_EIO, "cannot make a timer: %s", strerror(errno)) : 0;
}

void mr_timer_close(mr_timer *timer)
{
    if (timer->fd >= 0)
        close(timer->fd);
}

/* Setting a timerfd also clears an expiry that has not been read. All zeros disarm it. */
static void set(mr_timer *timer, double when)
{
    struct itimerspec setting = {0};
    if (isfinite(when)) {
        double seconds = MR_MAX(when - mr_monotonic_seconds(), 2e-9);
        setting.it_value.tv_sec = (time_t)seconds;
        setting.it_value.tv_nsec = (long)((seconds - floor(seconds)) * 1e9);
    }
    timer->due = when;
    timerfd_settime(timer->fd, 0, &setting, NULL);
}

void mr_timer_fire_by(mr_timer *timer, double when)
{
    pthread_mutex_lock(&timer->lock);
    if (when < timer->due)
        set(timer, when);
    pthread_mutex_unlock(&timer->lock);
}

void mr_timer_reset(mr_timer *timer)
{
    pthread_mutex_lock(&timer->lock);
    set(timer, INFINITY);
    pthread_mutex_unlock(&timer->lock);
}
