/* Finds a later start for a job that cannot start now, and protects it with a plan. */
#pragma once

#include "sched/passes/outlook.h"
#include "sched/passes/plans.h"
#include "sched/passes/releases.h"
#include "sched/passes/shape_memo.h"

typedef struct {
    mr_sched *s;
    mr_plans *plans;
    mr_shape_memo *memos;
    mr_outlook *outlook;
    mr_releases *releases;
    mr_time last_start; /* Of the plan that was made last. */
    mr_time *published; /* As for mr_run_backfill. */
    bool is_full;       /* There are bf_node_space_size time slices, which ends the cycle. */
} mr_planner;

/* Sets s->usable to the nodes that the job could have from now to the end of its limit. */
void mr_find_unplanned_nodes(const mr_planner *planner, const mr_sched_request *request);
/* Adds the work of one search for unplanned nodes to s->work. */
void mr_count_node_search(const mr_planner *planner);
/* Returns whether the job got a plan, whose nodes are then in s->chosen. */
bool mr_plan_job(mr_planner *planner, uint32_t job, const mr_sched_request *request);
/* Publishes the start of a job that is over a limit on resources, if it must also wait for
 * nodes. Slurm shows that time, but makes no plan for it. */
void mr_publish_unprotected(const mr_planner *planner, uint32_t job,
                            const mr_sched_request *request);
