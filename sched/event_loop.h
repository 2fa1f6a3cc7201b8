/* Advances simulated time, and runs each of Slurm's periodic tasks when it is due. */
#pragma once

#include "sched/state.h"

/* Sets the timers, submits the jobs that are waiting at the beginning, and ranks them. */
void mr_begin_event_loop(mr_sched *s);
/* Returns 0, or -1 with the simulation's failure in `err`. */
int mr_sched_status(const mr_sched *s, mr_error *err);
