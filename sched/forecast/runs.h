/* Runs the simulations behind a forecast, within a budget of work, and sums up their starts. */
#pragma once

#include "sched/forecast/forecast.h"

/* Completes a forecast whose `starts` have their causes: it sets their ranges, and the members from
 * `expected` to `horizon`. */
int mr_run_forecast(mr_start_forecast *forecast, const mr_forecast_options *options, mr_error *err);
