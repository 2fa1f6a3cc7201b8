/* What the sentences about starts, causes and limits share: who reads them, and how they spell
 * times and amounts. The sentences hold job text as it is, for the caller to escape. */
#pragma once

#include "formats/values/units.h"
#include "sched/forecast/forecast.h"

/* A zeroed one sees everything, and is addressed as the owner of each job. */
typedef struct {
    const char *viewer; /* The reader's user name, or NULL if it is not known. */
    bool hides_names;   /* The reader may see no name but their own. */
} mr_audience;

static inline bool mr_addresses_owner(const mr_audience *audience, const char *user)
{
    return audience->viewer ? strcmp(audience->viewer, user) == 0 : !audience->hides_names;
}

static inline bool mr_shows_names_of(const mr_audience *audience, const char *user)
{
    return !audience->hides_names || mr_addresses_owner(audience, user);
}

static inline const char *mr_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Formats local time as briefly as is clear at `now`: 14:20, Tue 14:20 or 12 Mar 14:20. */
mr_short_text mr_format_moment(mr_time time, mr_time now);
/* Like mr_format_moment, for an estimate. One that is hours away is rounded to five minutes. */
mr_short_text mr_format_estimate(mr_time time, mr_time now);
/* Formats a length of time with its two largest units, as in "2 h" or "1 d 12 h". */
mr_short_text mr_format_length(mr_time seconds);

/* Writes an amount with its unit, as in "8 GPUs" or "64 GB of memory". */
void mr_put_amount(mr_buffer *out, mr_limit_resource resource, int64_t amount);
/* Like mr_put_amount, in the unit of a limit, which may be a type of GPU or CPU-minutes. */
void mr_put_limit_amount(mr_buffer *out, const mr_sched_cluster *cluster,
                         const mr_sched_limit *limit, int64_t amount);
/* Writes who sets a limit, as in "QOS gpu" or "account physics". */
void mr_put_limit_owner(mr_buffer *out, const mr_sched_limit *limit, bool shows_names);
/* Writes when a job should start, and how sure that is, as a sentence. */
void mr_put_start(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job);
