#include "cli/replay_cluster.h"

#include "cli/ranked_queue.h"
#include "formats/values/units.h"
#include "replay/pool_limits.h"
#include "sources/slurm/model/fetch.h"
#include "sources/slurm/source.h"

/* ---- Options -------------------------------------------------------------------------------- */

static const struct {
    mr_option option;
    const char *advice;
} pool_options[] = {
    {MR_OPT_CPUS, "--cpus is for --model pool: `nodes` in a configuration changes the cluster"},
    {MR_OPT_BACKFILL, "--backfill is for --model pool: use `scheduler` in a configuration"},
    {MR_OPT_EVERY, "--every is for --model pool: use priority.calc_period in a configuration"},
    {MR_OPT_TRACE, "--trace is for --model pool"},
    {MR_OPT_ACTIVITY, "--activity is for --model pool"},
};

/* Returns what is wrong with the choice of a log, a cluster and a model, or NULL. */
static const char *find_misuse(const mr_arguments *arguments, bool is_on_cluster)
{
    const char *const *values = arguments->values;
    bool has_cluster = values[MR_OPT_SLURM_DIR] || values[MR_OPT_SLURM];
    if (values[MR_OPT_SLURM_DIR] && values[MR_OPT_SLURM])
        return "--slurm-dir and --slurm are both sources: give one";
    if (!has_cluster && (is_on_cluster || values[MR_OPT_HISTORY]))
        return "--model slurm and --history need a cluster: --slurm-dir DIR or --slurm";
    if (values[MR_OPT_SLURM] && !arguments->operand && !values[MR_OPT_HISTORY])
        return "--slurm needs a job log, or --history 30d to fetch one";
    if (!is_on_cluster && values[MR_OPT_RUNS])
        return "--runs is for --model slurm: the pool of CPUs gives the same result each time";
    for (size_t i = 0; is_on_cluster && i < MR_COUNT(pool_options); i++) {
        if (values[pool_options[i].option])
            return pool_options[i].advice;
    }
    return NULL;
}

static mr_exit read_runs(const mr_arguments *arguments, mr_replay_input *input)
{
    const char *runs_text = arguments->values[MR_OPT_RUNS],
               *seed_text = arguments->values[MR_OPT_SEED];
    int64_t runs = input->is_on_cluster ? MR_USUAL_RUNS : 1, seed = 1;
    mr_error err;
    if (runs_text && mr_parse_integer_in(runs_text, 1, MR_MOST_RUNS, &runs, &err) < 0)
        return mr_usage_error(arguments->command, "--runs: %s", err.text);
    if (seed_text && mr_parse_integer_in(seed_text, 0, UINT32_MAX, &seed, &err) < 0)
        return mr_usage_error(arguments->command, "--seed: %s", err.text);
    input->runs = (size_t)runs;
    input->seed = (uint64_t)seed;
    return MR_EXIT_DONE;
}

mr_exit mr_choose_model(const mr_arguments *arguments, mr_replay_input *input)
{
    const mr_command *command = arguments->command;
    const char *model = arguments->values[MR_OPT_MODEL];
    bool has_cluster = arguments->values[MR_OPT_SLURM_DIR] || arguments->values[MR_OPT_SLURM];
    if (!has_cluster && !arguments->operand)
        return mr_usage_error(command,
                              "%s needs a job log, or a snapshot with its history: --slurm-dir DIR",
                              command->name);
    if (model && strcmp(model, "slurm") != 0 && strcmp(model, "pool") != 0)
        return mr_usage_error(command, "--model: unknown kind '%s': use slurm or pool", model);
    input->is_on_cluster = model ? strcmp(model, "slurm") == 0 : has_cluster;
    const char *misuse = find_misuse(arguments, input->is_on_cluster);
    if (misuse)
        return mr_usage_error(command, "%s", misuse);
    if (arguments->values[MR_OPT_HISTORY] && mr_read_history_option(arguments, &input->history))
        return MR_EXIT_USAGE;
    return read_runs(arguments, input);
}

/* ---- Input ---------------------------------------------------------------------------------- */

static int fetch_live(const mr_replay_input *input, mr_time since, mr_error *err)
{
    mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(input->slurm);
    mr_run_options limits = mr_slurm_run_options(input->slurm->spec.timeout, -1);
    if (mr_fetch_reservations(snapshot, &limits, err) < 0)
        return -1;
    return since == MR_UNSET ? 0 : mr_fetch_history(snapshot, since, &limits, err);
}

/* Opens the snapshot's own log, and raises `since` to when that begins. */
static mr_input *open_history(const mr_replay_input *input, mr_time *since, mr_error *err)
{
    const mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(input->slurm);
    mr_time start = MR_UNSET;
    if (!mr_slurm_snapshot_has(snapshot, MR_OUTPUT_HISTORY)) {
        mr_set_error(
            err, MR_ENOENT,
            "%s has no sacct.txt: name a job log, or make the snapshot with moonrank slurm "
            "capture DIR --history 90d",
            input->name);
        return NULL;
    }
    if (mr_slurm_snapshot_history_start(snapshot, &start, err) < 0)
        return NULL;
    *since = MR_MAX(*since, start);
    return mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY, err);
}

static int read_for_pool(mr_input *log, mr_log_options options, mr_replay_input *input,
                         mr_error *err)
{
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(input->slurm));
    options.cpus = options.cpus ? options.cpus : cluster->settings.cluster_cpus;
    if (mr_read_job_log_from(log, &options, &input->log, err) < 0)
        return -1;
    input->log.source = input->slurm;
    return mr_warn_of_pool_limits(&input->log, options.log, options.log_data, err);
}

int mr_read_log_on_cluster(const mr_arguments *arguments, mr_log_options options,
                           mr_replay_input *input, mr_error *err)
{
    const char *path = arguments->operand, *directory = arguments->values[MR_OPT_SLURM_DIR];
    if (!(input->slurm = mr_open_slurm(arguments, input->configs[0], err)))
        return -1;
    mr_time since = input->history ? input->slurm->time - input->history : MR_UNSET;
    input->name = !path               ? (directory ? directory : "sacct")
                  : strcmp(path, "-") ? path
                                      : "standard input";
    if (!directory && fetch_live(input, since, err) < 0)
        return -1;
    mr_input *log = path ? mr_input_open(path, err) : open_history(input, &since, err);
    int status = -1;
    if (log && input->is_on_cluster)
        status = mr_read_cluster_log(input->slurm, log, since, &options, &input->cluster_log,
                                     &input->log, err);
    else if (log)
        status = read_for_pool(log, options, input, err);
    mr_input_close(log);
    return status;
}
