/* Slurm's main scheduler. It starts jobs in order and never looks ahead: a job that finds its nodes
 * busy closes its partition for the rest of the pass. */
#pragma once

#include "sched/state.h"

/* A short pass stops after default_queue_depth jobs, and a full one goes through the queue. */
void mr_run_main_scheduler(mr_sched *s, bool is_full);
