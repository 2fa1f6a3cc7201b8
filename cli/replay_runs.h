/* Replays one log under several rules, on as many cores as there are. */
#ifndef MR_CLI_REPLAY_RUNS_H
#define MR_CLI_REPLAY_RUNS_H

#include "cli/replay_input.h"

typedef struct {
    const char *label;
    mr_rules *rules; /* The replay takes them, and leaves NULL. */
    mr_time *starts; /* With room for every job. */
    int status;      /* As mr_simulate gives it, with `err`. */
    mr_error err;
} mr_replay_run;

/* `count` is at most MR_CONFIGS_MAX. Fails as the first run to fail did, and abandons the rest. */
int mr_run_replays(const mr_replay_input *source, mr_replay_run *runs, size_t count, mr_error *err);

#endif
