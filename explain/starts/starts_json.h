/* What `when` and GET /api/v1/starts answer, as JSON. web/openapi.yaml describes the layout. */
#pragma once

#include "explain/starts/wording.h"
#include "formats/io/json_writer.h"

#include <moonrank/engine.h>

#define MR_HIDDEN "(hidden)"

/* A string that is not given is NULL. */
typedef struct {
    const char *users; /* With commas, like `ids`. */
    const char *ids;
    size_t limit;
    const char *change; /* As --try takes it. Like the next, it allows only one id. */
    bool wants_suggestions;
    mr_audience audience;
} mr_starts_query;

/* Calls `visit` for each waiting job that the query's users and ids admit, by expected start. */
void mr_each_start(const mr_start_forecast *forecast, const mr_starts_query *query,
                   void (*visit)(void *data, const mr_job_start *job), void *data);
/* Finds one waiting job, or fails with the reason why the forecast lacks it. */
const mr_job_start *mr_require_start(const mr_start_forecast *forecast, const char *id,
                                     mr_error *err);
/* Calls `visit` for each sentence that a reader should know about the forecast. */
void mr_each_forecast_note(const mr_start_forecast *forecast, const mr_audience *audience,
                           void (*visit)(void *data, const char *note), void *data);

/* Writes the members `start`, `slurm_start` and `cause`. */
void mr_json_start_members(mr_json_writer *json, const mr_start_forecast *forecast,
                           const mr_job_start *job, const mr_audience *audience);
/* Begins a reply with `now` and `forecast`. If `forecast` is NULL, `why_none` says why. */
mr_json_writer mr_json_begin_forecast(mr_buffer *out, const mr_start_forecast *forecast,
                                      mr_time now, const char *why_none,
                                      const mr_audience *audience);
/* Writes the members `total` and `jobs`. */
void mr_json_start_list(mr_json_writer *json, const mr_start_forecast *forecast,
                        const mr_starts_query *query);

/* Writes the whole reply. With a change or suggestions it runs trials, which can take seconds. */
int mr_json_starts(mr_buffer *out, const mr_start_forecast *forecast, const mr_starts_query *query,
                   mr_forecast_pace pace, mr_error *err);
/* Writes the reply where there is no forecast: no job has a start, and its cause is only what the
 * queue shows. It walks the engine's queue. */
void mr_json_starts_unknown(mr_buffer *out, mr_engine *engine, mr_time now, const char *why_none,
                            const mr_starts_query *query);
