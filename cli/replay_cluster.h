/* For `replay` and `tune`: the options and the input of a replay that has a Slurm cluster. */
#pragma once

#include "cli/replay_input.h"

/* Chooses the model, and checks that the options fit it. Prints any error. */
mr_exit mr_choose_model(const mr_arguments *arguments, mr_replay_input *input);
/* Opens the cluster, and reads the log that is named or else the cluster's own history. */
int mr_read_log_on_cluster(const mr_arguments *arguments, mr_log_options options,
                           mr_replay_input *input, mr_error *err);
