/* Keeps background threads to a share of one core, by making them sleep. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Any number of threads may draw on one budget. */
typedef struct {
    pthread_mutex_t lock;
    double share;
    double paid_until; /* When the CPU time used so far will have been earned; monotonic. */
} mr_cpu_budget;

void mr_cpu_budget_init(mr_cpu_budget *budget);
/* `share` is above 0 and at most 1. */
void mr_cpu_budget_set_share(mr_cpu_budget *budget, double share);

/* One thread's use of a budget. */
typedef struct {
    mr_cpu_budget *budget;
    int cancel_fd;
    double charged; /* The thread's CPU time when it was last charged. */
} mr_cpu_user;

mr_cpu_user mr_cpu_user_begin(mr_cpu_budget *budget, int cancel_fd);
/* Charges the thread's CPU time, and returns the seconds for which it should now sleep. */
double mr_cpu_user_charge(mr_cpu_user *user);
/* Charges an mr_cpu_user, and sleeps as needed. Returns false once `cancel_fd` is readable. */
bool mr_cpu_user_pause(void *user);
