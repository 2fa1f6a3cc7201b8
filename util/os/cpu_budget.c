#include "util/os/cpu_budget.h"

#include "util/error.h"
#include "util/os/clock.h"

#include <poll.h>

/* The share holds over any stretch much longer than this, and short work runs at full speed. */
#define BURST_SECONDS 1.0

void mr_cpu_budget_init(mr_cpu_budget *budget)
{
    *budget = (mr_cpu_budget){PTHREAD_MUTEX_INITIALIZER, 1, 0};
}

void mr_cpu_budget_set_share(mr_cpu_budget *budget, double share)
{
    pthread_mutex_lock(&budget->lock);
    budget->share = share;
    pthread_mutex_unlock(&budget->lock);
}

mr_cpu_user mr_cpu_user_begin(mr_cpu_budget *budget, int cancel_fd)
{
    return (mr_cpu_user){budget, cancel_fd, mr_cpu_seconds()};
}

double mr_cpu_user_charge(mr_cpu_user *user)
{
    mr_cpu_budget *budget = user->budget;
    double now = mr_monotonic_seconds(), used = mr_cpu_seconds() - user->charged;
    user->charged += used;
    pthread_mutex_lock(&budget->lock);
    budget->paid_until = MR_MAX(budget->paid_until, now - BURST_SECONDS) + used / budget->share;
    double debt = budget->paid_until - now;
    pthread_mutex_unlock(&budget->lock);
    return MR_MAX(debt, 0);
}

bool mr_cpu_user_pause(void *data)
{
    mr_cpu_user *user = data;
    struct pollfd cancel = {.fd = user->cancel_fd, .events = POLLIN};
    double seconds = mr_cpu_user_charge(user);
    return poll(&cancel, 1, (int)(1000 * MR_MIN(seconds, 3600))) <= 0;
}
