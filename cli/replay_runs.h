/* Replays one log under several configurations, on as many cores as there are. */
#pragma once

#include "cli/replay_input.h"

typedef struct {
    const char *label;
    /* For the pool of CPUs. The replay takes the rules, and leaves NULL. */
    mr_rules *rules;
    mr_time *starts; /* One for each job of the log. */
    /* For the model of Slurm. */
    mr_cluster_replay on_cluster;

    int status; /* The result of mr_simulate, like `err`. */
    mr_error err;
    mr_warning_list warnings;
} mr_replay_run;

/* Returns the error of the first run that fails, and abandons the rest. */
int mr_run_replays(const mr_replay_input *source, mr_replay_run *runs, size_t count, mr_error *err);
