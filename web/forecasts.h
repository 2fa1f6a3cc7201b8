/* How the daemon offers its forecast of job starts to the routes. Only the engine's thread uses it.
 */
#pragma once

#include "explain/starts/starts_json.h"

typedef enum {
    MR_TRIAL_FAILED = -1,
    MR_TRIAL_ANSWERED,
    MR_TRIAL_UNDER_WAY, /* Parked requests are woken when a trial ends. */
    MR_TRIAL_OVER_QUOTA,
} mr_trial_state;

typedef struct {
    const mr_start_forecast *latest; /* NULL if there is none, and then `why_none` says why. */
    const char *why_none;
    bool is_behind; /* A newer one is being made. */
    /* Asks for the reply to a query that needs trials, which run on another thread. */
    mr_trial_state (*ask)(void *data, const mr_starts_query *query, mr_buffer *reply,
                          mr_error *err);
    void *data;
} mr_web_forecasts;
