/* Moves jobs from stage to stage: submission, release, start, end, preemption and requeue. */
#pragma once

#include "sched/state.h"

/* Puts a job that has been running since before the simulation on its nodes, if they can take it.
 * Otherwise it leaves the job to be submitted like any other. */
void mr_resume_job(mr_sched *s, uint32_t job);
void mr_submit_job(mr_sched *s, uint32_t job);
/* Makes ready each blocked job that has become eligible. */
void mr_release_jobs(mr_sched *s);

/* Starts a ready job on the nodes in s->chosen. */
void mr_start_job(mr_sched *s, uint32_t job, const mr_sched_request *request, mr_starter starter);
/* Makes a running job end once its grace time is over. */
void mr_preempt_job(mr_sched *s, uint32_t job);
/* Ends a job's run, and requeues the job if it was preempted and may be. */
void mr_end_job(mr_sched *s, uint32_t job);
void mr_cancel_job(mr_sched *s, uint32_t job);
