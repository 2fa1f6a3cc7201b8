/* Measures the waits of a replay, or those that the log recorded, overall and by class of job. */
#pragma once

#include "replay/log/log.h"

/* What preemption cost one job. */
typedef struct {
    uint32_t preemptions;
    double cpu_seconds;
    double gpu_seconds;
} mr_lost_work;

/* The start times of some jobs of a log. */
typedef struct mr_schedule {
    const char *label; /* The configuration's path, "first come" or "recorded". */
    const mr_logged_job *jobs;
    const mr_time *starts; /* MR_UNSET leaves a job out. */
    size_t count;
    int64_t cpus; /* Of the machine, like the next two. */

    /* The rest is for the model of Slurm, and is zero for the pool of CPUs. */
    int64_t gpus;
    int64_t memory;
    const mr_time *all_starts;      /* Also of the jobs that take part but are not measured. */
    const mr_lost_work *lost;       /* By job. */
    const struct mr_schedule *runs; /* The runs that this is the most typical of. */
    size_t run_count;
} mr_schedule;

/* The members of mr_measures, in the order in which every output lists them. */
typedef enum {
    MR_MEAN_WAIT,
    MR_MEDIAN_WAIT,
    MR_P95_WAIT,
    MR_MAX_WAIT,
    MR_SLOWDOWN,
    MR_UTILIZATION,
    MR_METRIC_COUNT, /* Only the model of Slurm has the rest. */
    MR_GPU_UTILIZATION = MR_METRIC_COUNT,
    MR_MEMORY_UTILIZATION,
    MR_PREEMPTIONS,
    MR_LOST_CPU_HOURS,
    MR_LOST_GPU_HOURS,
    MR_MODEL_METRIC_COUNT
} mr_metric;

typedef struct {
    size_t jobs;
    double mean_wait;
    mr_time median_wait; /* Percentiles are by nearest rank. */
    mr_time p95_wait;
    mr_time max_wait;
    double mean_bounded_slowdown; /* Of max(1, (wait + run) / max(run, 10)). */
    /* These jobs' part of the machine, from the schedule's first submission to its last end. */
    double utilization;
    double gpu_utilization;
    double memory_utilization;
    mr_lost_work lost;

    /* The range of each metric over the schedule's runs, if it has any. */
    size_t runs;
    double low[MR_MODEL_METRIC_COUNT];
    double high[MR_MODEL_METRIC_COUNT];
} mr_measures;

extern const char *const mr_metric_names[MR_MODEL_METRIC_COUNT]; /* As in options, JSON and CSV. */
double mr_metric_value(const mr_measures *measures, mr_metric metric);

int mr_measure(const mr_schedule *schedule, mr_measures *measures, mr_error *err);
/* Widens the ranges in `measures` to take in one more run. */
void mr_add_run(mr_measures *measures, const mr_measures *run);

/* With this many runs on each side, chance separates two ranges less than once in 30 times. */
#define MR_RUNS_TO_BE_SURE 4

/* Returns -1 if the metric falls by more than noise, 1 if it so rises, and otherwise 0. That takes
 * ranges that do not overlap. Measures that have no runs have no noise. */
int mr_sure_direction(const mr_measures *before, const mr_measures *after, mr_metric metric);

/* How the waits of one schedule differ from those of a reference, over the jobs that both start. */
typedef struct {
    double start_error_seconds; /* The sum of the jobs' differences. */
    double start_error;         /* That over the sum of the reference's waits. */
    double wait_ratio;
} mr_schedule_difference;

mr_schedule_difference mr_compare_schedules(const mr_schedule *schedule,
                                            const mr_schedule *reference);

typedef enum {
    MR_FACET_SIZE,
    MR_FACET_LIMIT,
    MR_FACET_USER,
    MR_FACET_ACCOUNT,
    MR_FACET_PARTITION,
    MR_FACET_QOS,
    MR_FACET_COUNT
} mr_facet;

/* Returns "size", "time_limit", "user", "account", "partition" or "qos". */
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
