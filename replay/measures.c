#include "replay/measures.h"

#include "replay/nth_time.h"
#include "util/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_RUN = 10, HOUR = 3600, DAY = 24 * HOUR };

/* A band holds what is above the one before it, up to `most`. */
typedef struct {
    int64_t most;
    const char *name;
} band;

static const band size_bands[] = {
    {1, "1 CPU"},
    {4, "2-4 CPUs"},
    {16, "5-16 CPUs"},
    {64, "17-64 CPUs"},
    {256, "65-256 CPUs"},
    {1024, "257-1024 CPUs"},
    {4096, "1025-4096 CPUs"},
    {16384, "4097-16384 CPUs"},
    {INT64_MAX, "over 16384 CPUs"},
};

static const band limit_bands[] = {
    {HOUR / 4, "up to 15m"},        {HOUR, "15m-1h"}, {(int64_t)4 * HOUR, "1h-4h"},
    {(int64_t)12 * HOUR, "4h-12h"}, {DAY, "12h-1d"},  {(int64_t)3 * DAY, "1d-3d"},
    {INT64_MAX, "over 3d"},
};

/* The sums over some jobs, and an array for their waits. */
typedef struct {
    const char *name;
    size_t members; /* This and `demand` include jobs that the schedule leaves out. */
    double demand;  /* CPU seconds. */
    mr_time *waits;
    size_t count;
    double wait;
    double slowdown;
    double work;
    double gpu_work;
    double memory_work;
    mr_lost_work lost;
} totals;

static double work_of(const mr_logged_job *job)
{
    return (double)job->cpus * (double)job->run;
}

static void add_job(totals *sums, const mr_schedule *schedule, size_t index)
{
    const mr_logged_job *job = &schedule->jobs[index];
    mr_time start = schedule->starts[index];
    if (start == MR_UNSET)
        return;
    mr_time wait = start - job->submit;
    double slowdown = (double)(wait + job->run) / (double)MR_MAX(job->run, SHORTEST_RUN);
    sums->waits[sums->count++] = wait;
    sums->wait += (double)wait;
    sums->slowdown += MR_MAX(slowdown, 1);
    sums->work += work_of(job);
    sums->gpu_work += (double)job->gpus * (double)job->run;
    sums->memory_work += (double)job->memory * (double)job->run;
    if (schedule->lost) {
        sums->lost.preemptions += schedule->lost[index].preemptions;
        sums->lost.cpu_seconds += schedule->lost[index].cpu_seconds;
        sums->lost.gpu_seconds += schedule->lost[index].gpu_seconds;
    }
}

/* Returns the seconds from the first submission to the last end. */
static double span_of(const mr_schedule *schedule)
{
    mr_time first = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->starts[i] == MR_UNSET)
            continue;
        first = MR_MIN(first, schedule->jobs[i].submit);
        last = MR_MAX(last, schedule->starts[i] + schedule->jobs[i].run);
    }
    return first < last ? (double)(last - first) : 0;
}

static mr_time percentile(const totals *sums, size_t percent)
{
    return mr_nth_time(sums->waits, sums->count, (sums->count * percent + 99) / 100 - 1);
}

static double part_of(double work, double span, int64_t amount)
{
    return amount ? work / (span * (double)amount) : 0;
}

static mr_measures measures_of(const totals *sums, const mr_schedule *schedule, double span)
{
    if (!sums->count)
        return (mr_measures){0};
    return (mr_measures){.jobs = sums->count,
                         .mean_wait = sums->wait / (double)sums->count,
                         .median_wait = percentile(sums, 50),
                         .p95_wait = percentile(sums, 95),
                         .max_wait = percentile(sums, 100),
                         .mean_bounded_slowdown = sums->slowdown / (double)sums->count,
                         .utilization = part_of(sums->work, span, schedule->cpus),
                         .gpu_utilization = part_of(sums->gpu_work, span, schedule->gpus),
                         .memory_utilization = part_of(sums->memory_work, span, schedule->memory),
                         .lost = sums->lost};
}

const char *const mr_metric_names[MR_MODEL_METRIC_COUNT] = {
    "mean_wait",       "median_wait",           "p95_wait",
    "max_wait",        "mean_bounded_slowdown", "utilization",
    "gpu_utilization", "memory_utilization",    "preemptions",
    "lost_cpu_hours",  "lost_gpu_hours"};

double mr_metric_value(const mr_measures *measures, mr_metric metric)
{
    const double values[MR_MODEL_METRIC_COUNT] = {measures->mean_wait,
                                                  (double)measures->median_wait,
                                                  (double)measures->p95_wait,
                                                  (double)measures->max_wait,
                                                  measures->mean_bounded_slowdown,
                                                  measures->utilization,
                                                  measures->gpu_utilization,
                                                  measures->memory_utilization,
                                                  measures->lost.preemptions,
                                                  measures->lost.cpu_seconds / HOUR,
                                                  measures->lost.gpu_seconds / HOUR};
    return values[metric];
}

int mr_measure(const mr_schedule *schedule, mr_measures *measures, mr_error *err)
{
    totals sums = {0};
    if (MR_RESIZE(sums.waits, schedule->count + 1, err) < 0)
        return -1;
    for (size_t i = 0; i < schedule->count; i++)
        add_job(&sums, schedule, i);
    *measures = measures_of(&sums, schedule, span_of(schedule));
    free(sums.waits);
    return 0;
}

void mr_add_run(mr_measures *measures, const mr_measures *run)
{
    for (mr_metric i = 0; i < MR_MODEL_METRIC_COUNT; i++) {
        double value = mr_metric_value(run, i);
        measures->low[i] = measures->runs ? fmin(measures->low[i], value) : value;
        measures->high[i] = measures->runs ? fmax(measures->high[i], value) : value;
    }
    measures->runs++;
}

int mr_sure_direction(const mr_measures *before, const mr_measures *after, mr_metric metric)
{
    if (!before->runs || !after->runs) {
        double old = mr_metric_value(before, metric), new = mr_metric_value(after, metric);
        return (new > old) - (new < old);
    }
    if (MR_MIN(before->runs, after->runs) < MR_RUNS_TO_BE_SURE)
        return 0;
    return (after->low[metric] > before->high[metric]) -
           (after->high[metric] < before->low[metric]);
}

mr_schedule_difference mr_compare_schedules(const mr_schedule *schedule,
                                            const mr_schedule *reference)
{
    double error = 0, wait = 0, reference_wait = 0;
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->starts[i] == MR_UNSET || reference->starts[i] == MR_UNSET)
            continue;
        error += fabs((double)(schedule->starts[i] - reference->starts[i]));
        wait += (double)(schedule->starts[i] - schedule->jobs[i].submit);
        reference_wait += (double)(reference->starts[i] - schedule->jobs[i].submit);
    }
    if (reference_wait <= 0)
        return (mr_schedule_difference){error, NAN, NAN};
    return (mr_schedule_difference){error, error / reference_wait, wait / reference_wait};
}

const char *mr_facet_name(mr_facet facet)
{
    static const char *const names[MR_FACET_COUNT] = {"size",    "time_limit", "user",
                                                      "account", "partition",  "qos"};
    return names[facet];
}

/* Scratch space for sorting jobs into classes. A class is a band's index or a name's symbol. */
typedef struct {
    mr_symbols names;
    uint32_t *class_of; /* By job. */
    mr_time *waits;
    totals *class_totals; /* By class. */
    size_t capacity;
} classifier;

static uint32_t find_band(const band *bands, int64_t value, const char **name)
{
    uint32_t index = 0;
    while (value > bands[index].most)
        index++;
    *name = bands[index].name;
    return index;
}

static uint32_t classify(classifier *classes, const mr_logged_job *job, mr_facet facet,
                         const char **name, mr_error *err)
{
    if (facet == MR_FACET_SIZE)
        return find_band(size_bands, job->cpus, name);
    if (facet == MR_FACET_LIMIT)
        return find_band(limit_bands, job->time_limit, name);
    const char *const names[MR_FACET_COUNT] = {[MR_FACET_USER] = job->user,
                                               [MR_FACET_ACCOUNT] = job->account,
                                               [MR_FACET_PARTITION] = job->partitions,
                                               [MR_FACET_QOS] = job->qos};
    *name = names[facet];
    return mr_symbols_keep(&classes->names, name, err);
}

static int sum_classes(classifier *classes, const mr_schedule *schedule, mr_facet facet,
                       mr_error *err)
{
    if (MR_RESIZE(classes->class_of, schedule->count + 1, err) < 0 ||
        MR_RESIZE(classes->waits, schedule->count + 1, err) < 0 ||
        MR_RESERVE(classes->class_totals, classes->capacity, 1, err) < 0)
        return -1;
    for (size_t i = 0; i < schedule->count; i++) {
        const char *name;
        uint32_t index = classify(classes, &schedule->jobs[i], facet, &name, err);
        if (index == MR_NONE ||
            MR_RESERVE(classes->class_totals, classes->capacity, (size_t)index + 1, err) < 0)
            return -1;
        classes->class_of[i] = index;
        classes->class_totals[index].name = name;
        classes->class_totals[index].members++;
        classes->class_totals[index].demand += work_of(&schedule->jobs[i]);
    }
    mr_time *next_waits = classes->waits;
    for (size_t i = 0; i < classes->capacity; next_waits += classes->class_totals[i++].members)
        classes->class_totals[i].waits = next_waits;
    for (size_t i = 0; i < schedule->count; i++)
        add_job(&classes->class_totals[classes->class_of[i]], schedule, i);
    return 0;
}

static int compare_demand(const void *left, const void *right)
{
    const totals *a = left, *b = right;
    if (a->demand != b->demand)
        return a->demand > b->demand ? -1 : 1;
    return strcmp(mr_or_empty(a->name), mr_or_empty(b->name));
}

static int list_classes(const classifier *classes, const mr_schedule *schedule,
                        mr_breakdown *breakdown, mr_error *err)
{
    double span = span_of(schedule);
    if (MR_RESIZE(breakdown->classes, classes->capacity, err) < 0)
        return -1;
    for (const totals *sums = classes->class_totals;
         sums < classes->class_totals + classes->capacity; sums++) {
        if (!sums->members)
            continue;
        char *name = strdup(sums->name);
        if (!name)
            return mr_fail_memory(err);
        breakdown->classes[breakdown->count++] =
            (mr_job_class){name, measures_of(sums, schedule, span)};
    }
    return 0;
}

int mr_break_down(const mr_schedule *schedule, mr_facet facet, mr_breakdown *breakdown,
                  mr_error *err)
{
    classifier classes = {0};
    int status = sum_classes(&classes, schedule, facet, err);
    if (status == 0) {
        if (facet >= MR_FACET_USER)
            qsort(classes.class_totals, classes.capacity, sizeof *classes.class_totals,
                  compare_demand);
        status = list_classes(&classes, schedule, breakdown, err);
    }
    mr_symbols_clear(&classes.names);
    free(classes.class_of);
    free(classes.waits);
    free(classes.class_totals);
    return status;
}

void mr_breakdown_clear(mr_breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->count; i++)
        free(breakdown->classes[i].name);
    free(breakdown->classes);
    *breakdown = (mr_breakdown){0};
}
