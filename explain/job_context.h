/* Gathers what `explain` and a job's page say about one job: its rows, their breakdowns, and the
 * queue around each. The cost grows with the queue only where Slurm's order has more to it than
 * tiers and priorities. */
#pragma once

#include "explain/queue_index.h"
#include "explain/report.h"

typedef struct {
    uint32_t items[MR_JOB_PARTITIONS_MAX]; /* In the order of the queue. */
    size_t count;
} mr_job_positions;

/* Finds a pending job's rows in `partitions`, which is a comma-separated list or NULL for all. */
int mr_find_positions(const mr_queue_index *index, const char *id, const char *partitions,
                      mr_job_positions *found, mr_error *err);

/* Chooses the rows by which two jobs are compared, as indices into their positions: those in the
 * first of the job's partitions in which both wait, or else the best row of each. */
void mr_choose_compared_rows(const mr_queue_snapshot *queue, const mr_job_positions *job,
                             const mr_job_positions *versus, size_t chosen[2]);

typedef struct {
    const mr_queue_index *index;
    mr_engine *engine; /* The queue's own, for what a pass does not keep: scores and the future. */
    mr_job_positions job;
    mr_job_positions versus; /* Of the job to compare it with; empty for none. */
    double seconds;          /* The most that the policies may take, for each of those two. */
    /* Removes from an explanation what the reader may not see. May be NULL. */
    void (*hide)(const void *data, mr_explained *explained);
    const void *data;
    const mr_start_forecast *forecast; /* May be NULL. */
    mr_audience audience;
} mr_job_query;

/* The report points into the queue snapshot. Clear it even after a failure. */
int mr_job_report_fill(mr_job_report *report, const mr_job_query *query, mr_error *err);
void mr_job_report_clear(mr_job_report *report);
