/* The jobs that have finished, and their totals for each user and account over sliding windows.
 * Moving a window costs only the jobs that enter or leave it. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "util/intern.h"

#include <moonrank/job.h>

typedef enum { MR_OF_USER, MR_OF_ACCOUNT, MR_OWNER_KINDS } mr_owner_kind;

/* The sums are whole numbers, so below 2^53 a job that leaves a window leaves no rounding error. */
typedef struct {
    double jobs;
    double limit_seconds; /* This and the next leave out jobs that had no time limit. */
    double used_seconds;
    double cpu_seconds;
    double gpu_seconds;
} mr_history_totals;

typedef struct {
    mr_time end;
    uint32_t owners[MR_OWNER_KINDS]; /* Symbols in the history's `names`. */
    mr_history_totals amounts;
} mr_finished_job;

typedef struct {
    mr_time length;
    size_t first; /* The totals hold the jobs from `first` up to, but not including, `end`. */
    size_t end;
    mr_history_totals *totals[MR_OWNER_KINDS]; /* By symbol. */
    size_t capacity[MR_OWNER_KINDS];
} mr_history_window;

/* A zeroed history is empty. */
typedef struct {
    mr_finished_job *jobs;
    size_t count;
    size_t capacity;
    bool is_unsorted; /* The jobs are not in order of `end`. */
    mr_symbols names[MR_OWNER_KINDS];
    mr_history_window *windows;
    size_t window_count;
    size_t window_capacity;
} mr_finished_jobs;

void mr_finished_jobs_clear(mr_finished_jobs *history);
/* Adds a job that ran from `start` to `end`, and held `job->cpus` and `job->gpus`. */
int mr_finished_jobs_add(mr_finished_jobs *history, const mr_job *job, mr_time start, mr_time end,
                         mr_error *err);
/* Adds the jobs of `from` that ended at `first` or later, and before `end`. */
int mr_finished_jobs_copy(mr_finished_jobs *history, const mr_finished_jobs *from, mr_time first,
                          mr_time end, mr_error *err);
/* Starts to keep totals over the last `length` seconds, unless that is done already. */
int mr_finished_jobs_add_window(mr_finished_jobs *history, mr_time length, mr_error *err);
/* Moves the window of that length, which must exist, to the jobs that ended after `now - length`
 * and by `now`. Returns it. */
const mr_history_window *mr_finished_jobs_window(mr_finished_jobs *history, mr_time length,
                                                 mr_time now);
/* Returns the totals of one user or account, which are zeros for one without finished jobs. */
mr_history_totals mr_finished_jobs_totals(const mr_finished_jobs *history,
                                          const mr_history_window *window, mr_owner_kind kind,
                                          const char *name);
