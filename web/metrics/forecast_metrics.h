/* The metrics that come from a forecast: why each partition's jobs wait, how much longer they
 * should wait, and how the CPUs and GPUs are used. */
#pragma once

#include "sched/forecast/forecast.h"
#include "util/buffer.h"

/* O(jobs + nodes), so the thread that made the forecast should call it. */
int mr_put_forecast_metrics(mr_buffer *out, const mr_start_forecast *forecast, mr_error *err);
