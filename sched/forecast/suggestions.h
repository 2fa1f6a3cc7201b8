/* Finds changes that would start a waiting job sooner, by trying likely ones in the model. */
#pragma once

#include "sched/forecast/trial.h"

enum { MR_SUGGESTIONS_MAX = 4 };

typedef struct {
    mr_trial_change change; /* Of one thing. */
    mr_start_range start;
} mr_tested_change;

typedef struct {
    mr_tested_change items[MR_SUGGESTIONS_MAX]; /* By start. */
    size_t count;
} mr_suggestions;

/* Together the trials take at most about twice the work of a forecast. */
int mr_find_suggestions(mr_suggestions *found, const mr_start_forecast *base,
                        const mr_job_start *job, mr_forecast_pace pace, mr_error *err);
