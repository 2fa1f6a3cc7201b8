/* A model of Slurm's scheduler: it runs jobs on a cluster in simulated time, in the order that a
 * real engine computes. It does no I/O and reads no clock, and the same input and seed always give
 * the same schedule. Simulations share nothing that changes, so each may have its own thread.
 * docs/reference/scheduler-model.md lists the rules. */
#pragma once

#include "sched/cause.h"

#include <moonrank/rules.h>

typedef struct mr_sched mr_sched;

/* Zeroed options are valid. */
typedef struct {
    mr_time now; /* When the simulation begins. Jobs submitted earlier are waiting or running. */
    /* Unless it is 0, the seed shifts Slurm's timers and delays each job's end by a few seconds, as
     * chance does on a real cluster. */
    uint64_t seed;
    /* Policies may take it that no job has finished or been bypassed before, as in a replay. */
    bool has_no_past;
    bool keeps_impossible_jobs; /* A job that can never run waits, and so do its dependents. */
    bool takes_no_short_cuts;   /* For tests: the schedule must be the same. */
    /* Is called when a job has started, and when its run is about to end. May be NULL. */
    void (*observe)(void *data, const mr_sched *sched, uint32_t job, bool has_started);
    void *data;
    mr_log log; /* Is told once of each name that the rules lack. May be NULL. */
    void *log_data;
} mr_sched_options;

/* Borrows `cluster` and `jobs`, in which those submitted after options->now must come last and in
 * order. Takes ownership of `rules`, even on failure. Policies see a job's index plus one as its
 * id. No job is started yet. Returns NULL on failure. */
mr_sched *mr_sched_new(const mr_sched_cluster *cluster, mr_rules *rules, const mr_sched_job *jobs,
                       size_t count, const mr_sched_options *options, mr_error *err);
void mr_sched_free(mr_sched *sched); /* Accepts NULL. */

/* Runs up to and including the time `until`, which may be MR_NEVER. Returns 1 if more can happen
 * after it, 0 if every job has ended or is stuck for good, or -1. */
int mr_sched_run(mr_sched *sched, mr_time until, mr_error *err);

mr_time mr_sched_now(const mr_sched *sched);
/* Returns when the next thing happens, or MR_NEVER. */
mr_time mr_sched_next_time(const mr_sched *sched);
/* Returns how many jobs have started at least once. */
size_t mr_sched_started(const mr_sched *sched);
/* Returns a measure of the computing done so far, which is the same on every machine. */
uint64_t mr_sched_work(const mr_sched *sched);
/* Recalculates priorities at most once in `period` seconds from now on, which saves work. */
void mr_sched_slow_priorities(mr_sched *sched, mr_time period);
const mr_job_outcome *mr_sched_outcome(const mr_sched *sched, uint32_t job);
/* Returns what a job holds, which is nothing unless it is running. */
mr_allocation mr_sched_allocation(const mr_sched *sched, uint32_t job);
/* Returns how a policy first failed for some job, or NULL. */
const char *mr_sched_policy_failure(const mr_sched *sched);

/* Says what keeps a job waiting now. Its pointers are valid for the life of the simulation. */
mr_cause mr_sched_cause(mr_sched *sched, uint32_t job);
