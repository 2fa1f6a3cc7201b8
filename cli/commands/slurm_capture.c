#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "cli/replay_input.h"
#include "sources/slurm/cluster/capture.h"

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    (void)terminal;
    mr_time history = 0;
    if (arguments->values[MR_OPT_HISTORY] && mr_read_history_option(arguments, &history))
        return MR_EXIT_USAGE;
    mr_config *config;
    size_t jobs;
    mr_error err;
    bool failed = mr_read_given_config(arguments, &config, &err) < 0 ||
                  mr_capture(arguments->operand, config, history, mr_say_logged, &jobs, &err) < 0;
    mr_config_free(config);
    if (failed)
        return mr_bad_input(&err);
    mr_say("saved %zu job%s in %s", jobs, jobs == 1 ? "" : "s", arguments->operand);
    return MR_EXIT_DONE;
}

const mr_command mr_slurm_capture_command = {
    .name = "slurm capture",
    .synopsis = "DIR [OPTIONS]",
    .summary = "save the live cluster as a snapshot",
    .details = "Saves what Slurm's commands print in DIR, which must be new or empty, for\n"
               "--slurm-dir to read anywhere. Of a configuration it reads only `slurm`.",
    .operand = "a directory",
    .needs_operand = true,
    .options = MR_TAKES(CONFIG) | MR_TAKES(HISTORY),
    .examples = {{"Save today's queue, to try policies on it elsewhere", "snapshot"},
                 {"Save all that a replay of the last three months needs",
                  "snapshot --history 90d"}},
    .run = run,
};
