/* Slurm's backfill scheduler. It goes through the queue in order, starts each job that would delay
 * no plan, and makes a plan for each job that cannot start. */
#pragma once

#include "sched/state.h"

/* Runs one cycle. `published` is NULL, or has a time for each job. Each job that the cycle reaches
 * then has its time lowered to what `squeue --start` would show, so that the model's plans can be
 * compared with Slurm's. */
void mr_run_backfill(mr_sched *s, mr_time *published);
void mr_free_backfill_scratch(mr_sched *s);
