/* Puts what keeps a job waiting into a few plain sentences, with the number that matters. */
#pragma once

#include "explain/starts/wording.h"

void mr_put_cause(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job,
                  const mr_audience *audience);
