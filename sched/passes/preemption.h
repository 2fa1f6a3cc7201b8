/* Who may preempt whom, and which running jobs must go to make space for a waiting one. */
#pragma once

#include "sched/state.h"

bool mr_qos_preempts(const mr_sched_qos *qos, const mr_sched_qos *other);
/* Returns what happens to a job that runs as `request` if it is preempted. */
mr_preempt_terms mr_preempt_terms_of(const mr_sched *s, const mr_sched_request *request);
bool mr_may_preempt(const mr_sched *s, const mr_sched_request *request,
                    const mr_running_job *running);
/* A quick test: false only if the request can preempt none of the running jobs. */
bool mr_may_have_victims(const mr_sched *s, const mr_sched_request *request);

/* Frees, on trial, what is held by the jobs that the request may preempt, and returns how many
 * there are. mr_restore_victims must follow before anything else is started. */
size_t mr_vacate_victims(mr_sched *s, const mr_sched_request *request, mr_node_set usable);
void mr_restore_victims(mr_sched *s, size_t count);

/* Preempts jobs on the usable nodes, if that makes space for this one. The job does not start: it
 * competes for the space once its victims have gone. Changes s->chosen. */
void mr_preempt_for(mr_sched *s, uint32_t job, const mr_sched_request *request, mr_node_set usable);
