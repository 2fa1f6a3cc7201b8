/* Counts and names the jobs that a replay could never start. */
#pragma once

#include "replay/slurm/cluster_replay.h"
#include "sched/sched.h"

/* Sends `log` one line for each reason, once the simulation has run to its end. */
int mr_report_unstarted(mr_sched *sched, const mr_cluster_replay *replay, mr_log log, void *data,
                        mr_error *err);
