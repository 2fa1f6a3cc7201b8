/* Supplies the optional inputs that a simulation's policies ask for: the use of the nodes, the
 * finished jobs, and how often each job was bypassed. */
#pragma once

#include "sched/state.h"

/* Gives the rules a cluster state if they need one. A history that they have already is kept. */
int mr_supply_policy_inputs(mr_sched *s, mr_rules *rules, mr_error *err);
/* Counts a start against the ready jobs ahead of it in its partition. Call it before the start. */
void mr_count_bypasses(mr_sched *s, uint32_t job, uint32_t partition);
/* Adds a job to the history. Call it while the job's last run still holds its nodes. */
void mr_record_finished_job(mr_sched *s, uint32_t job);
