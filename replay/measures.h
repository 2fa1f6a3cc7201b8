/* Measures the waits of a replay, or those that the log recorded, overall and by class of job. */
#pragma once

#include "replay/log/log.h"

/* The start times of some jobs of a log. */
typedef struct {
    const char *label; /* The configuration's path, "first come" or "recorded". */
    const mr_logged_job *jobs;
    const mr_time *starts; /* MR_UNSET leaves a job out. */
    size_t count;
    int64_t cpus; /* Of the machine. */
} mr_schedule;

typedef struct {
    size_t jobs;
    double mean_wait;
    mr_time median_wait; /* Percentiles are by nearest rank. */
    mr_time p95_wait;
    mr_time max_wait;
    double mean_bounded_slowdown; /* Of max(1, (wait + run) / max(run, 10)). */
    /* These jobs' part of the machine, from the schedule's first submission to its last end. */
    double utilization;
} mr_measures;

/* The members of mr_measures but `jobs`, in the order in which every output lists them. */
typedef enum {
    MR_MEAN_WAIT,
    MR_MEDIAN_WAIT,
    MR_P95_WAIT,
    MR_MAX_WAIT,
    MR_SLOWDOWN,
    MR_UTILIZATION,
    MR_METRIC_COUNT
} mr_metric;

extern const char *const mr_metric_names[MR_METRIC_COUNT]; /* As in options, JSON and CSV. */
double mr_metric_value(const mr_measures *measures, mr_metric metric);

int mr_measure(const mr_schedule *schedule, mr_measures *measures, mr_error *err);

typedef enum {
    MR_FACET_SIZE,
    MR_FACET_LIMIT,
    MR_FACET_USER,
    MR_FACET_ACCOUNT,
    MR_FACET_COUNT
} mr_facet;

/* Returns "size", "time_limit", "user" or "account". */
const char *mr_facet_name(mr_facet facet);

typedef struct {
    char *name; /* As in "17-64 CPUs", "1h-4h" or "alice". */
    mr_measures measures;
} mr_job_class;

/* Schedules of the same jobs have the same classes in the same order: bands from the lowest up, and
 * names by the CPU time that they used, the most first. */
typedef struct {
    mr_job_class *classes;
    size_t count;
} mr_breakdown;

/* Measures each class into a zeroed breakdown, which needs clearing even after a failure. */
int mr_break_down(const mr_schedule *schedule, mr_facet facet, mr_breakdown *breakdown,
                  mr_error *err);
void mr_breakdown_clear(mr_breakdown *breakdown);
