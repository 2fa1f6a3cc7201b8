#include "replay/slurm/cluster_replay.h"

#include "replay/slurm/unstarted.h"
#include "sched/sched.h"
#include "sources/slurm/source.h"

#include <math.h>
#include <stdlib.h>

enum { SECONDS_PER_REPORT = 6 * 3600 };

/* ---- Schedules ------------------------------------------------------------------------------ */

/* The arrays of a schedule, while they are being written. */
typedef struct {
    mr_time *starts;
    mr_time *all_starts;
    mr_lost_work *lost;
} schedule_arrays;

static int begin_schedule(const mr_job_log *log, const mr_sched_cluster *cluster,
                          mr_schedule *schedule, schedule_arrays *arrays, mr_error *err)
{
    mr_sched_totals totals = mr_sched_cluster_totals(cluster);
    *arrays = (schedule_arrays){calloc(log->count, sizeof *arrays->starts),
                                calloc(log->count, sizeof *arrays->all_starts),
                                calloc(log->count, sizeof *arrays->lost)};
    *schedule = (mr_schedule){.jobs = log->jobs,
                              .starts = arrays->starts,
                              .count = log->count,
                              .cpus = totals.cpus,
                              .gpus = totals.gpus,
                              .memory = totals.memory,
                              .all_starts = arrays->all_starts,
                              .lost = arrays->lost};
    return arrays->starts && arrays->all_starts && arrays->lost ? 0 : mr_fail_memory(err);
}

static void free_arrays(const mr_schedule *schedule)
{
    free((void *)schedule->starts);
    free((void *)schedule->all_starts);
    free((void *)schedule->lost);
}

int mr_recorded_schedule(const mr_cluster_log *cluster_log, const mr_job_log *log,
                         mr_schedule *schedule, mr_error *err)
{
    schedule_arrays arrays;
    if (begin_schedule(log, &cluster_log->model.cluster, schedule, &arrays, err) < 0)
        return -1;
    schedule->label = "recorded";
    for (size_t i = 0; i < log->count; i++) {
        const mr_logged_job *job = &log->jobs[i];
        const mr_job_record *record = &cluster_log->workload.records[i];
        double seconds = (double)record->lost_seconds;
        arrays.all_starts[i] = job->recorded_wait < 0 ? MR_UNSET : job->submit + job->recorded_wait;
        arrays.starts[i] = cluster_log->is_measured[i] ? arrays.all_starts[i] : MR_UNSET;
        arrays.lost[i] = (mr_lost_work){record->preemptions, seconds * (double)job->cpus,
                                        seconds * (double)job->gpus};
    }
    return 0;
}

void mr_recorded_schedule_clear(mr_schedule *schedule)
{
    free_arrays(schedule);
    *schedule = (mr_schedule){0};
}

static int keep_schedule(mr_cluster_replay *replay, size_t run, const mr_sched *sched,
                         mr_error *err)
{
    schedule_arrays arrays;
    if (begin_schedule(replay->log, &replay->model.cluster, &replay->runs[run], &arrays, err) < 0)
        return -1;
    for (uint32_t i = 0; i < replay->log->count; i++) {
        const mr_job_outcome *outcome = mr_sched_outcome(sched, i);
        arrays.all_starts[i] = outcome->first_start == MR_NEVER ? MR_UNSET : outcome->first_start;
        arrays.starts[i] = replay->cluster_log->is_measured[i] ? arrays.all_starts[i] : MR_UNSET;
        arrays.lost[i] = (mr_lost_work){outcome->preemptions, outcome->lost_cpu_seconds,
                                        outcome->lost_gpu_seconds};
    }
    return 0;
}

mr_schedule mr_typical_run(const mr_cluster_replay *replay, const char *label)
{
    const mr_schedule *runs = replay->runs, *typical = runs;
    double least = INFINITY;
    for (const mr_schedule *run = runs; run < runs + replay->run_count; run++) {
        double distance = 0;
        for (size_t i = 0; i < replay->run_count; i++)
            distance += mr_compare_schedules(run, &runs[i]).start_error_seconds;
        typical = distance < least ? run : typical;
        least = fmin(least, distance);
    }
    mr_schedule result = *typical;
    result.label = label;
    result.runs = runs;
    result.run_count = replay->run_count;
    return result;
}

/* ---- Running -------------------------------------------------------------------------------- */

/* Job size is a part of the cluster, so it follows nodes that are added or removed. */
static int resize(const mr_cluster_replay *replay, mr_rules *rules, mr_error *err)
{
    mr_sched_totals before = mr_sched_cluster_totals(&replay->cluster_log->model.cluster);
    mr_sched_totals after = mr_sched_cluster_totals(&replay->model.cluster);
    mr_settings settings = *mr_rules_settings(rules);
    settings.cluster_nodes = MR_MAX(settings.cluster_nodes + after.nodes - before.nodes, 0);
    settings.cluster_cpus = MR_MAX(settings.cluster_cpus + after.cpus - before.cpus, 0);
    return mr_rules_set_settings(rules, &settings, err);
}

static mr_rules *make_rules(const mr_cluster_replay *replay, const mr_options *options,
                            mr_error *err)
{
    mr_rules *rules = replay->is_first_come
                          ? mr_first_come_rules(replay->log, err)
                          : mr_replay_rules(replay->log, replay->config, options, err);
    if (rules && resize(replay, rules, err) == 0)
        return rules;
    mr_rules_free(rules);
    return NULL;
}

int mr_prepare_cluster_replay(mr_cluster_replay *replay, mr_error *err)
{
    const mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(replay->cluster_log->source);
    if (mr_read_slurm_model(snapshot, replay->config, &replay->model, err) < 0)
        return -1;
    mr_rules *rules = make_rules(replay, &replay->options, err);
    int status = rules ? 0 : -1;
    mr_rules_free(rules);
    return status;
}

static int run_to_end(mr_sched *sched, const mr_replay_settings *settings, mr_error *err)
{
    for (mr_time next; (next = mr_sched_next_time(sched)) != MR_NEVER;) {
        if (settings->progress && !settings->progress(settings->data, mr_sched_started(sched)))
            return mr_fail(err, MR_ESTATE, "the replay was abandoned");
        if (mr_sched_run(sched, next + SECONDS_PER_REPORT, err) < 0)
            return -1;
    }
    return 0;
}

int mr_run_cluster_replay(mr_cluster_replay *replay, size_t run, const mr_replay_settings *settings,
                          mr_error *err)
{
    const mr_cluster_log *log = replay->cluster_log;
    mr_options quiet = replay->options;
    quiet.log = NULL;
    mr_sched_options options = {.now = log->begin,
                                .has_no_past = true,
                                .seed = replay->seed * MR_MOST_RUNS + run + 1,
                                .log = run ? NULL : settings->log,
                                .log_data = settings->log_data};
    mr_rules *rules = make_rules(replay, &quiet, err);
    mr_sched *sched = rules ? mr_sched_new(&replay->model.cluster, rules, log->workload.jobs,
                                           replay->log->count, &options, err)
                            : NULL;
    int status = !sched || run_to_end(sched, settings, err) < 0
                     ? -1
                     : keep_schedule(replay, run, sched, err);
    if (status == 0 && options.log)
        status = mr_report_unstarted(sched, replay, options.log, options.log_data, err);
    if (status == 0 && mr_sched_policy_failure(sched)) {
        mr_set_error(err, MR_EPOLICY, "%s", mr_sched_policy_failure(sched));
        status = 1;
    }
    mr_sched_free(sched);
    return status;
}

void mr_cluster_replay_clear(mr_cluster_replay *replay)
{
    for (size_t i = 0; i < replay->run_count; i++)
        free_arrays(&replay->runs[i]);
    mr_slurm_model_clear(&replay->model);
    *replay = (mr_cluster_replay){0};
}
