/* What the SWF and sacct readers share: deciding which jobs can be replayed, and storing them. */
#pragma once

#include "formats/io/input.h"
#include "replay/log/log.h"

/* No time or count of a log is larger, so sums of them cannot overflow. */
#define MR_LOG_VALUE_MAX INT64_C(100000000000)

typedef enum {
    MR_SKIP_NO_SUBMIT_TIME,
    MR_SKIP_NEVER_STARTED,
    MR_SKIP_UNFINISHED,
    MR_SKIP_NO_RUN_TIME,
    MR_SKIP_NO_CPUS,
    MR_SKIP_TOO_WIDE,
    MR_SKIP_NO_TIME_LIMIT,
    MR_SKIP_REPEATED,
    MR_SKIP_ARRAY_RANGE,
    MR_SKIP_COUNT,
} mr_skip;

typedef struct {
    mr_input *input;
    const mr_log_options *options;
    mr_job_log *log; /* While its `cpus` are 0, no job is too wide. */
    size_t skipped[MR_SKIP_COUNT];
    size_t made_up_limits; /* Jobs that got their run time as their time limit. */
    size_t last_id_length;
    uint32_t *id_uses; /* By symbol. It is NULL as long as the ids have only risen. */
    size_t id_capacity;
} mr_log_parser;

/* Stores a copy of `job`, or counts the reason to skip it. A number that is not positive or a NULL
 * string is unknown. `most_cpus` is the larger of what it requested and what it got. */
int mr_add_logged_job(mr_log_parser *parser, mr_logged_job job, int64_t most_cpus, mr_error *err);

/* These two read the whole input and add its jobs. */
int mr_read_swf(mr_log_parser *parser, mr_error *err);
/* `columns` stands in for the header, unless it is NULL. */
int mr_read_sacct(mr_log_parser *parser, const char *columns, mr_error *err);
