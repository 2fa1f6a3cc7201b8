/* The recorded past of a job as plain data, and the sentences and JSON made from it. The history
 * file, which serve/history/ writes and reads, is where the data comes from. */
#pragma once

#include "formats/io/json_writer.h"
#include "formats/values/units.h"
#include "util/intern.h"

#include <moonrank/job.h>

#define MR_HISTORY_SAMPLES_MAX 32 /* For each job. */
#define MR_HISTORY_PASSED_MAX  16

/* A forecast of a job's start. A time that is not known is 0. */
typedef struct {
    mr_time expected;
    mr_time early;
    mr_time late;
    mr_time slurm; /* Slurm's own estimate. */
} mr_recorded_forecast;

/* Where a job stood at one moment, in its best partition. No string is NULL. */
typedef struct {
    mr_time time;
    mr_state state;
    const char *cause;  /* The code of the forecast's cause. */
    const char *reason; /* The scheduler's pending reason. */
    int64_t rank;       /* 0 unless the job was ready, like `partition_rank`. */
    int64_t partition_rank;
    int64_t priority;
    const char *factors; /* The names of the terms in use, with commas. */
    const char *points;  /* Their points, likewise. */
    mr_recorded_forecast forecast;
} mr_history_sample;

/* A job's latest start. */
typedef struct {
    mr_time time;    /* 0 if the job was never seen running. */
    mr_time seen_at; /* The first pass that saw it running. */
    const char *partition;

    /* These describe the pass before, in that partition. They are 0 if the job was not ready then.
     */
    mr_time ranked_at;
    int64_t priority;
    int64_t partition_rank;
    int64_t passed; /* The jobs that were ahead of it, and were left waiting. */
    int64_t passed_keys[MR_HISTORY_PASSED_MAX]; /* The first of those. */
} mr_history_start;

/* No string is NULL. Start from a zeroed one. */
typedef struct {
    int64_t key; /* Unlike an id, it is never reused. */
    const char *id;
    const char *name;
    const char *user;
    const char *account;
    const char *partitions;
    const char *qos;
    int64_t nodes;
    int64_t cpus;
    int64_t gpus;
    mr_time time_limit; /* 0 for none. */
    bool has_reservation;
    mr_time submit;
    mr_history_start start;
    mr_time left_at; /* The first pass that no longer saw it, or 0. */
    mr_history_sample samples[MR_HISTORY_SAMPLES_MAX]; /* At least one, the oldest first. */
    size_t sample_count;
    mr_time now;        /* The last pass that was recorded. */
    mr_symbols strings; /* Owns the strings above. */
} mr_job_history;

void mr_job_history_clear(mr_job_history *job);

/* Returns "ready", "blocked", "held", "running", "ended", or "left" if it was last seen waiting. */
const char *mr_history_state_name(const mr_job_history *job);
/* Returns the last sample at or before `time`, or NULL. */
const mr_history_sample *mr_sample_at(const mr_job_history *job, mr_time time);
/* Returns the sample that held a day before `now`, or NULL if the job was not waiting then. */
const mr_history_sample *mr_sample_a_day_ago(const mr_job_history *job);

/* Formats how long before the job's `now` a time is, to the minute. */
mr_short_text mr_history_ago(const mr_job_history *job, mr_time time);
/* Writes what has become of the job, how it started, and what its priority was a day ago. */
void mr_put_history_summary(mr_buffer *out, const mr_job_history *job);

/* Writes why one of two jobs started before the other, and sets `*first` to that one. Returns a
 * code for the reason, from docs/reference/history.md, or NULL if neither job has started. */
const char *mr_put_start_order(mr_buffer *out, const mr_job_history *a, const mr_job_history *b,
                               const mr_job_history **first);

/* Writes an object under `key`. `versus` is the job to compare with, or NULL. */
void mr_json_job_history(mr_json_writer *json, const char *key, const mr_job_history *job,
                         const mr_job_history *versus);
