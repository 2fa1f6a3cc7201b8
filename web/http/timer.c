#include "web/http/timer.h"

#include "util/os/clock.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

int mr_timer_open(mr_timer *alarm, mr_error *err)
{
    *alarm = (mr_timer){PTHREAD_MUTEX_INITIALIZER, -1, INFINITY};
    alarm->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    return alarm->fd < 0 ? mr_fail(err, MR_EIO, "cannot make a timer: %s", strerror(errno)) : 0;
}

void mr_timer_close(mr_timer *alarm)
{
    if (alarm->fd >= 0)
        close(alarm->fd);
}

/* Setting a timer also clears any ring that has not been heard. All zeros turn it off. */
static void set(mr_timer *alarm, double when)
{
    struct itimerspec setting = {0};
    if (isfinite(when)) {
        double seconds = MR_MAX(when - mr_monotonic_seconds(), 2e-9);
        setting.it_value.tv_sec = (time_t)seconds;
        setting.it_value.tv_nsec = (long)((seconds - floor(seconds)) * 1e9);
    }
    alarm->due = when;
    timerfd_settime(alarm->fd, 0, &setting, NULL);
}

void mr_timer_fire_by(mr_timer *alarm, double when)
{
    pthread_mutex_lock(&alarm->lock);
    if (when < alarm->due)
        set(alarm, when);
    pthread_mutex_unlock(&alarm->lock);
}

void mr_timer_reset(mr_timer *alarm)
{
    pthread_mutex_lock(&alarm->lock);
    set(alarm, INFINITY);
    pthread_mutex_unlock(&alarm->lock);
}
