/* The waiting jobs of a replay on a pool of CPUs, and the engine that ranks them. The engine is
 * told only what can affect the order, and as late as possible.
 *
 * Jobs wait in groups. A group is neighbours in the log that differ only in id and run time, as the
 * tasks of an array do. They would be neighbours in the engine's order too, so the first stands for
 * them all, even after it has started. If a policy could tell them apart, each group is one job. */
#pragma once

#include "engine/site_factors/finished_jobs.h"
#include "replay/simulate.h"
#include "replay/sorted_jobs.h"

/* The jobs of a group that still wait, by their positions in the log. */
typedef struct {
    uint32_t next;
    uint32_t end;
} mr_job_range;

typedef struct {
    const mr_logged_job *jobs;
    mr_trace *trace;
    mr_error *err;
    mr_engine *engine;
    mr_job job; /* Filled in anew for each submission. */
    char id[24];

    size_t arrived;
    size_t known_to_engine; /* The engine has every waiting group before this job. */
    mr_sorted_jobs waiting; /* The first job of each waiting group, by CPUs. */
    mr_job_range *groups;   /* By a group's first job; empty for other jobs. */
    size_t last_group;
    bool forms_groups;

    /* These three are NULL unless they are needed. The last two are by job. */
    mr_finished_jobs *history;
    uint32_t *bypassed;
    struct mr_charge *charges; /* For fair share, if the engine does not hold running jobs. */

    /* The engine must be told of every event at once. That is so for a trace, and for a policy that
     * may remember a pass: one with an `update`, one whose `score` is not known to be pure, and one
     * that has failed, after which its points last for a number of passes. */
    bool needs_every_event;
    bool policy_failed;         /* `err` then says how. */
    bool tracks_running;        /* A policy may see running jobs, so the engine holds them. */
    bool has_static_priorities; /* A job keeps the priority that it has on arrival. */
} mr_pool_queue;

/* Fills in a queue for `count` jobs, which must not move and needs clearing even after a failure.
 * Takes ownership of `rules`, even on failure. Every later failure is also described in `err`. */
int mr_pool_queue_init(mr_pool_queue *queue, const mr_logged_job *jobs, size_t count,
                       mr_rules *rules, const mr_replay_settings *settings, mr_error *err);
void mr_pool_queue_clear(mr_pool_queue *queue);

/* Adds the log's next job. */
int mr_pool_queue_arrive(mr_pool_queue *queue);
/* Takes the next job of a group out of the queue, and returns it. On failure: NULL. */
const mr_logged_job *mr_pool_queue_start(mr_pool_queue *queue, const mr_logged_job *group,
                                         mr_time now);
int mr_pool_queue_finish(mr_pool_queue *queue, const mr_logged_job *job, mr_time start,
                         mr_time now);

static inline size_t mr_waiting_in_group(const mr_pool_queue *queue, const mr_logged_job *group)
{
    mr_job_range range = queue->groups[group - queue->jobs];
    return range.end - range.next;
}

/* Scores the jobs that have arrived or, in a pass, all jobs. The calls below need this first, and a
 * queue that is not empty. */
int mr_pool_queue_rank(mr_pool_queue *queue, mr_time now, bool is_pass);
const mr_logged_job *mr_pool_queue_best(mr_pool_queue *queue);
/* These two go through the groups from the best on. Starting jobs does not end the walk. */
void mr_pool_queue_walk(mr_pool_queue *queue);
const mr_logged_job *mr_pool_queue_next(mr_pool_queue *queue);
/* Counts a start against the jobs ahead of it, if a policy asks. The walk is then at that group. */
void mr_pool_queue_count_bypasses(mr_pool_queue *queue, const mr_logged_job *group);
