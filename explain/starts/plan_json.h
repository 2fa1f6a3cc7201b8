/* The planned use of each partition over time, with its reservations, as JSON. */
#pragma once

#include "explain/starts/wording.h"

/* Writes the reply of GET /api/v1/plan. */
int mr_json_plan(mr_buffer *out, const mr_start_forecast *forecast, const mr_audience *audience,
                 mr_error *err);
