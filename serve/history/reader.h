/* Reads the history file. Each call opens it anew, so any thread or process may call at any time,
 * also while the daemon writes. */
#pragma once

#include "explain/forecast_accuracy.h"

/* Reads the latest job with that id, or with a name such as 4711_3 or 4711+1. MR_ENOENT if there is
 * none. `job` is zeroed; clear it even after a failure. */
int mr_history_read_job(const char *path, const char *id, mr_job_history *job, mr_error *err);

int mr_history_read_outcomes(const char *path, mr_forecast_outcomes *outcomes, mr_error *err);
