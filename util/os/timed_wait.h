/* Waits on a condition variable until a deadline. Deadlines are values of mr_monotonic_seconds, so
 * a change of the system's time does not move them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

void mr_timed_wait_init(pthread_cond_t *condition);
/* Like pthread_cond_wait. Returns false once the deadline has passed. */
bool mr_timed_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);
