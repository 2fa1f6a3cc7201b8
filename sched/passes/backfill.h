/* Slurm's backfill scheduler. It goes through the queue in order, starts each job that would delay
 * no plan, and makes a plan for each job that cannot start. */
#pragma once

#include "sched/state.h"

/* Runs one cycle. If it `publishes`, it sets the `planned_start` of each job that it reaches. */
void mr_run_backfill(mr_sched *s, bool publishes);
void mr_free_backfill_scratch(mr_sched *s);
