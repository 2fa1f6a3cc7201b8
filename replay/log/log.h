/* A job log: what a machine ran, read from Standard Workload Format or from `sacct -P`. */
#pragma once

#include "engine/jobs/fields.h"
#include "formats/io/input.h"
#include "util/arena.h"
#include "util/intern.h"

/* One job of a log. Its strings belong to the log; none is NULL, and equal names are one pointer.
 */
typedef struct {
    mr_time submit;        /* Unix time, where the log tells it. */
    mr_time run;           /* At least 1, and at most the limit. */
    mr_time time_limit;    /* Finite. */
    mr_time recorded_wait; /* Negative if the log has none. */
    int64_t cpus;          /* From 1 to the machine's. */
    int64_t nodes;
    int64_t gpus;
    int64_t memory; /* MiB. */
    const char *id; /* No two jobs have the same. */
    /* Every string of mr_job, under the same name. `partitions` holds one name. */
#define MR_STRING_MEMBER(constant, member, ...) const char *member;
    MR_GIVEN_TEXTS(MR_STRING_MEMBER)
} mr_logged_job;

/* Sets the fields of `job` that a log records, other than the id. */
static inline void mr_describe_logged_job(const mr_logged_job *logged, mr_job *job)
{
    job->submit = logged->submit;
    job->time_limit = logged->time_limit;
    job->nodes = logged->nodes;
    job->cpus = logged->cpus;
    job->gpus = logged->gpus;
    job->memory = logged->memory;
#define MR_COPY_LOGGED_STRING(constant, member, ...) job->member = logged->member;
    MR_GIVEN_TEXTS(MR_COPY_LOGGED_STRING)
}

/* Whether mr_describe_logged_job sets the same values for two jobs of one log. */
static inline bool mr_are_described_alike(const mr_logged_job *a, const mr_logged_job *b)
{
#define MR_HAS_SAME_STRING(constant, member, ...) &&a->member == b->member
    return a->submit == b->submit && a->time_limit == b->time_limit && a->cpus == b->cpus &&
           a->nodes == b->nodes && a->gpus == b->gpus &&
           a->memory == b->memory MR_GIVEN_TEXTS(MR_HAS_SAME_STRING);
}

#define MR_SKIP_REASONS_MAX 16

typedef struct {
    const char *name;    /* For JSON, as in "no_time_limit". */
    const char *meaning; /* For people, as in "had no time limit". */
    size_t count;
} mr_skip_reason;

/* A log does not change once it is read, so threads may share it. */
typedef struct {
    mr_logged_job *jobs; /* By submit time, then as in the file. There is at least one. */
    size_t count;
    size_t capacity;
    int64_t cpus;  /* Of the machine. */
    int64_t nodes; /* 0 if unknown. */
    size_t skipped;
    mr_skip_reason reasons[MR_SKIP_REASONS_MAX]; /* Those that occurred. */
    size_t reason_count;
    bool is_from_slurm; /* The log is the output of sacct. */
    bool is_generated;  /* The log's header says that it is synthetic. */
    mr_symbols texts;
    mr_arena ids; /* Those that are not in `texts`. */
    /* If this is not NULL, its rules lie under every configuration. `usage` may then replace that
     * of each of its associations. */
    const struct mr_source *source;
    const double *usage;
} mr_job_log;

/* Zeroed options are valid. */
typedef struct {
    int64_t cpus;        /* The machine's size; 0 takes it from the log. */
    const char *columns; /* With commas, for sacct's output without a header. */
    bool use_run_times;  /* A job without a time limit gets its run time as one. */
    mr_log log;
    void *log_data;
} mr_log_options;

/* Reads into a zeroed log, which needs clearing even after a failure. "-" is standard input. */
int mr_read_job_log(const char *path, const mr_log_options *options, mr_job_log *log,
                    mr_error *err);
int mr_read_job_log_from(mr_input *input, const mr_log_options *options, mr_job_log *log,
                         mr_error *err);
void mr_job_log_clear(mr_job_log *log);
