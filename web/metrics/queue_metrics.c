#include "web/metrics/queue_metrics.h"

#include "engine/site_factors/view.h"
#include "util/radix_sort.h"
#include "web/metrics/text_format.h"

#include <math.h>
#include <stdlib.h>

enum { READY, BLOCKED, HELD, RUNNING, CPUS, GPUS, MEDIAN, P90, LONGEST, MEASURE_COUNT };

static const mr_pair measures[MEASURE_COUNT] = {
    [READY] = {"partition_nready", "Ready jobs in a partition."},
    [BLOCKED] = {"partition_nblocked", "Blocked jobs in a partition."},
    [HELD] = {"partition_nheld", "Held jobs in a partition."},
    [RUNNING] = {"partition_nrunning", "Running jobs in a partition."},
    [CPUS] = {"partition_ready_cpus", "CPUs that a partition's ready jobs ask for."},
    [GPUS] = {"partition_ready_gpus", "GPUs that a partition's ready jobs ask for."},
    [MEDIAN] = {"partition_wait_median_seconds", "The median wait so far of the ready jobs."},
    [P90] = {"partition_wait_p90_seconds", "The 90th percentile of the ready jobs' waits so far."},
    [LONGEST] = {"partition_wait_max_seconds", "The longest wait so far of a ready job."},
};

typedef struct {
    double values[MEASURE_COUNT];
    uint32_t waits_seen;
} partition_totals;

typedef struct {
    const mr_queue_snapshot *queue;
    partition_totals *partitions; /* By symbol. */
    uint32_t partition_end;
    mr_sorter sorter; /* Has each ready row of those partitions, with its wait as the key. */
    uint32_t ready_rows;
    double ready_cpus; /* These two count a job once, however many partitions it has. */
    double ready_gpus;
} tally;

static double wait_of(const mr_queue_snapshot *queue, uint32_t slot)
{
    return mr_wait(queue->jobs.numbers[MR_NUMBER_ACCRUES_FROM][slot],
                   (double)mr_queue_snapshot_scored_at(queue, slot));
}

static void add_job(tally *t, uint32_t slot, mr_state state)
{
    static const int counted_as[] = {
        [MR_READY] = READY, [MR_BLOCKED] = BLOCKED, [MR_HELD] = HELD, [MR_RUNNING] = RUNNING};
    const mr_jobs *jobs = &t->queue->jobs;
    double tasks = state == MR_READY ? jobs->numbers[MR_NUMBER_TASKS][slot] : 0;
    double cpus = tasks * jobs->numbers[MR_NUMBER_CPUS][slot];
    double gpus = tasks * jobs->numbers[MR_NUMBER_GPUS][slot];
    t->ready_cpus += cpus;
    t->ready_gpus += gpus;
    for (uint32_t row = slot; row != MR_NONE; row = t->queue->rows.next[row]) {
        uint32_t symbol = jobs->texts[MR_TEXT_PARTITION].symbols[row];
        if (symbol >= t->partition_end)
            continue;
        double *values = t->partitions[symbol].values;
        values[counted_as[state]]++;
        values[CPUS] += cpus;
        values[GPUS] += gpus;
        if (state == MR_READY)
            t->sorter.items[t->ready_rows++] =
                (mr_sort_item){(uint32_t)fmin(wait_of(t->queue, slot), UINT32_MAX), row};
    }
}

/* A percentile is the shortest wait that so many percent of the partition's waits do not exceed. */
static void find_percentiles(tally *t, uint32_t *rows)
{
    static const double percent[] = {[MEDIAN] = 50, [P90] = 90, [LONGEST] = 100};
    mr_sort(&t->sorter, t->ready_rows, rows);
    for (const uint32_t *row = rows; row < rows + t->ready_rows; row++) {
        partition_totals *partition =
            &t->partitions[t->queue->jobs.texts[MR_TEXT_PARTITION].symbols[*row]];
        double rank = ++partition->waits_seen;
        for (size_t m = MEDIAN; m <= LONGEST; m++) {
            double wanted = percent[m] * partition->values[READY];
            if (100 * (rank - 1) < wanted && wanted <= 100 * rank)
                partition->values[m] = wait_of(t->queue, mr_rows_job(&t->queue->rows, *row));
        }
    }
}

static void put_tally(mr_buffer *out, const tally *t)
{
    const mr_symbols *names = &t->queue->jobs.texts[MR_TEXT_PARTITION].table;
    mr_put_metric(out, "ready_cpus", "CPUs that the ready jobs ask for.", t->ready_cpus);
    mr_put_metric(out, "ready_gpus", "GPUs that the ready jobs ask for.", t->ready_gpus);
    for (size_t m = 0; m < MEASURE_COUNT; m++) {
        mr_describe_metric(out, measures[m].name, measures[m].value);
        for (uint32_t symbol = 0; symbol < t->partition_end; symbol++) {
            const double *values = t->partitions[symbol].values;
            /* Symbol 0 stands for the jobs that name no partition, which most sites do not have. */
            if (symbol || values[READY] + values[BLOCKED] + values[HELD] + values[RUNNING] > 0)
                mr_put_sample(out, measures[m].name,
                              &(mr_pair){"partition", mr_symbols_text(names, symbol)}, 1,
                              values[m]);
        }
    }
}

int mr_put_queue_metrics(mr_buffer *out, const mr_queue_snapshot *queue, mr_error *err)
{
    const mr_jobs *jobs = &queue->jobs;
    size_t named = MR_MIN(jobs->texts[MR_TEXT_PARTITION].table.count, MR_METRIC_PARTITIONS_MAX);
    tally t = {.queue = queue, .partition_end = (uint32_t)named + 1};
    t.partitions = calloc(t.partition_end, sizeof *t.partitions);
    uint32_t *rows = calloc((size_t)jobs->end + 1, sizeof *rows);
    int result =
        t.partitions && rows ? mr_sorter_grow(&t.sorter, jobs->end + 1, err) : mr_fail_memory(err);
    if (result == 0) {
        for (uint32_t slot = 0; slot < jobs->end; slot++) {
            mr_state state = mr_jobs_state(jobs, slot);
            if (mr_is_pending(state) || state == MR_RUNNING)
                add_job(&t, slot, state);
        }
        find_percentiles(&t, rows);
        put_tally(out, &t);
    }
    mr_sorter_clear(&t.sorter);
    free(t.partitions);
    free(rows);
    return result;
}
