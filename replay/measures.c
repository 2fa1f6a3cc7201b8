#include "replay/measures.h"

#include "util/array.h"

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
} totals;

static double work_of(const mr_logged_job *job)
{
    return (double)job->cpus * (double)job->run;
}

static void add_job(totals *sums, const mr_logged_job *job, mr_time start)
{
    if (start == MR_UNSET)
        return;
    mr_time wait = start - job->submit;
    double slowdown = (double)(wait + job->run) / (double)MR_MAX(job->run, SHORTEST_RUN);
    sums->waits[sums->count++] = wait;
    sums->wait += (double)wait;
    sums->slowdown += MR_MAX(slowdown, 1);
    sums->work += work_of(job);
}

/* Returns the machine's CPU seconds from the first submission to the last end. */
static double capacity_of(const mr_schedule *schedule)
{
    mr_time first = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->starts[i] == MR_UNSET)
            continue;
        first = MR_MIN(first, schedule->jobs[i].submit);
        last = MR_MAX(last, schedule->starts[i] + schedule->jobs[i].run);
    }
    return first < last ? (double)(last - first) * (double)schedule->cpus : 0;
}

static int compare_times(const void *left, const void *right)
{
    mr_time a = *(const mr_time *)left, b = *(const mr_time *)right;
    return (a > b) - (a < b);
}

static mr_time percentile(const totals *sorted, size_t percent)
{
    return sorted->waits[(sorted->count * percent + 99) / 100 - 1];
}

static mr_measures measures_of(const totals *sums, double capacity)
{
    if (!sums->count)
        return (mr_measures){0};
    qsort(sums->waits, sums->count, sizeof *sums->waits, compare_times);
    return (mr_measures){.jobs = sums->count,
                         .mean_wait = sums->wait / (double)sums->count,
                         .median_wait = percentile(sums, 50),
                         .p95_wait = percentile(sums, 95),
                         .max_wait = percentile(sums, 100),
                         .mean_bounded_slowdown = sums->slowdown / (double)sums->count,
                         .utilization = sums->work / capacity};
}

const char *const mr_metric_names[MR_METRIC_COUNT] = {
    "mean_wait", "median_wait", "p95_wait", "max_wait", "mean_bounded_slowdown", "utilization"};

double mr_metric_value(const mr_measures *measures, mr_metric metric)
{
    const double values[MR_METRIC_COUNT] = {
        measures->mean_wait,        (double)measures->median_wait,   (double)measures->p95_wait,
        (double)measures->max_wait, measures->mean_bounded_slowdown, measures->utilization};
    return values[metric];
}

int mr_measure(const mr_schedule *schedule, mr_measures *measures, mr_error *err)
{
    totals sums = {0};
    if (MR_RESIZE(sums.waits, schedule->count + 1, err) < 0)
        return -1;
    for (size_t i = 0; i < schedule->count; i++)
        add_job(&sums, &schedule->jobs[i], schedule->starts[i]);
    *measures = measures_of(&sums, capacity_of(schedule));
    free(sums.waits);
    return 0;
}

const char *mr_facet_name(mr_facet facet)
{
    static const char *const names[MR_FACET_COUNT] = {"size", "time_limit", "user", "account"};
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
    *name = facet == MR_FACET_USER ? job->user : job->account;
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
        add_job(&classes->class_totals[classes->class_of[i]], &schedule->jobs[i],
                schedule->starts[i]);
    return 0;
}

static int compare_demand(const void *left, const void *right)
{
    const totals *a = left, *b = right;
    if (a->demand != b->demand)
        return a->demand > b->demand ? -1 : 1;
    return strcmp(mr_or_empty(a->name), mr_or_empty(b->name));
}

static int list_classes(const classifier *classes, double capacity, mr_breakdown *breakdown,
                        mr_error *err)
{
    if (MR_RESIZE(breakdown->classes, classes->capacity, err) < 0)
        return -1;
    for (const totals *sums = classes->class_totals;
         sums < classes->class_totals + classes->capacity; sums++) {
        if (!sums->members)
            continue;
        char *name = strdup(sums->name);
        if (!name)
            return mr_fail_memory(err);
        breakdown->classes[breakdown->count++] = (mr_job_class){name, measures_of(sums, capacity)};
    }
    return 0;
}

int mr_break_down(const mr_schedule *schedule, mr_facet facet, mr_breakdown *breakdown,
                  mr_error *err)
{
    classifier classes = {0};
    int status = sum_classes(&classes, schedule, facet, err);
    if (status == 0) {
        if (facet == MR_FACET_USER || facet == MR_FACET_ACCOUNT)
            qsort(classes.class_totals, classes.capacity, sizeof *classes.class_totals,
                  compare_demand);
        status = list_classes(&classes, capacity_of(schedule), breakdown, err);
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
