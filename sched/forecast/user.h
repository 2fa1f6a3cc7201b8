/* What bears on all of one user's jobs: their limits, and their fair share now and later. */
#pragma once

#include "sched/forecast/forecast.h"

enum { MR_RECOVERY_STEPS = 57 };

typedef struct {
    const mr_sched_limit *limit;
    int64_t in_use;
    const void *counter; /* Tells apart the accounts that one limit counts separately. */
    const char *account;
} mr_limit_use;

/* One of the user's associations. */
typedef struct {
    char account[128];
    char partition[128];
    double share; /* Of the cluster. */
    double usage; /* Of all usage. */
    /* The factor now and after each step, if the user submits nothing more and the usage of all
     * others stays as it is. */
    double factors[MR_RECOVERY_STEPS];
    uint32_t association;
} mr_share_outlook;

typedef struct {
    const char *name;
    size_t running;
    mr_limit_use *limits;
    size_t limit_count;
    size_t limit_capacity;
    mr_share_outlook *shares;
    size_t share_count;
    size_t share_capacity;
    uint32_t weight; /* Of fair share. */
    mr_time half_life;
    mr_time step;
} mr_user_outlook;

/* Fills in a zeroed outlook, which needs clearing even after a failure. It borrows `name`, and
 * points into the forecast. MR_ENOENT if the cluster does not know the user. */
int mr_user_outlook_fill(mr_user_outlook *user, const mr_start_forecast *forecast, const char *name,
                         mr_error *err);
void mr_user_outlook_clear(mr_user_outlook *user);
