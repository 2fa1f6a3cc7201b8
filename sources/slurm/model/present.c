#include "sources/slurm/model/present.h"

#include "engine/host.h"
#include "engine/jobs/fields.h"
#include "formats/job_file/states.h"
#include "sources/load.h"
#include "sources/slurm/accounting/past_jobs.h"
#include "sources/slurm/model/fetch.h"
#include "sources/slurm/model/history.h"
#include "sources/slurm/model/queue.h"
#include "sources/slurm/source.h"
#include "util/array.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    PAST_JOBS_MAX = 100000,
};

const char *mr_why_no_forecast(const mr_source_ops *kind)
{
    if (kind == &mr_slurm_snapshot_source || kind == &mr_slurm_live_source)
        return NULL;
    return "There is no forecast, because this source lists jobs but no nodes. A forecast needs "
           "--slurm or --slurm-dir.";
}

/* ---- Ended jobs ----------------------------------------------------------------------------- */

/* Copies the newest of the jobs that ended from `first` up to before `end`. */
static int keep_ended(mr_workload *past, const mr_workload *from, mr_time first, mr_time end,
                      mr_error *err)
{
    for (size_t i = from->count; i-- > 0 && past->draft_count < PAST_JOBS_MAX;) {
        mr_job_draft draft = {from->jobs[i], from->records[i], false};
        if (draft.record.end == MR_UNSET || draft.record.end < first || draft.record.end >= end)
            continue;
        if (draft.record.start == MR_UNSET || draft.record.was_interrupted)
            draft.job.run_time = 0;
        draft.record.dependency = draft.record.hosts = NULL;
        draft.job.only_nodes = draft.job.excluded_nodes = NULL;
        draft.job.dependency_count = 0;
        draft.job.dependencies = NULL;
        draft.job.job.state = MR_READY;
        if (mr_symbols_keep(&past->strings, &draft.job.gpu_type, err) == MR_NONE ||
            mr_workload_add(past, draft, err) < 0)
            return -1;
    }
    return 0;
}

static int read_sacct(mr_slurm_present *present, mr_time since, mr_error *err)
{
    const mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(present->source);
    if (!mr_slurm_snapshot_has(snapshot, MR_OUTPUT_HISTORY))
        return mr_fail(err, MR_ENOENT,
                       "the snapshot has no sacct.txt: capture it with --history 7d");
    mr_history_options options = {&present->model,
                                  .cluster_name = mr_slurm_snapshot_cluster(snapshot)->name};
    mr_slurm_history history = {0};
    mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY, err);
    int status = input ? mr_read_slurm_history(input, &options, &history, err) : -1;
    if (status == 0)
        status = keep_ended(&present->past, &history.workload, since, MR_NEVER, err);
    mr_input_close(input);
    mr_workload_clear(&history.workload);
    return status;
}

/* If sacct fails, the jobs that are known already still serve, and the next call asks again. */
static int read_past(mr_slurm_present *present, const mr_slurm_present *earlier,
                     const mr_run_options *limits, mr_error *err)
{
    const mr_source *source = present->source;
    bool is_live = source->spec.kind->is_live;
    mr_time oldest = source->time - mr_config_forecast(present->config)->history;
    mr_time since = is_live && earlier ? MR_MAX(earlier->past_until, oldest) : oldest;
    mr_error *failure = &present->history_failure;
    bool is_read = (!is_live || mr_fetch_ended_jobs(mr_slurm_snapshot_of(source), since, limits,
                                                    failure) == 0) &&
                   read_sacct(present, since, failure) == 0;
    present->past_until = is_read ? MR_MAX(source->time - MR_DATABASE_LAG, since) : since;
    if (is_live && earlier &&
        keep_ended(&present->past, &earlier->past, oldest, is_read ? since : MR_NEVER, err) < 0)
        return -1;
    return mr_workload_finish(&present->past, err);
}

/* ---- What Slurm says of each job ------------------------------------------------------------ */

/* Slurm's reasons for limits that the model never has. */
static const char *const unmodelled_reasons[] = {
    "Licenses",     "*Grp*[!n]Minutes*", "*MinutesPerJob*", "*GrpWall*",   "QOSMin*",
    "QOSUsage*",    "*Billing*",         "*Energy*",        "*BB*",        "*License*",
    "Invalid[AQ]*", "*NotAllowed",       "MaxMemPerLimit",  "*UnknownRes*"};

typedef struct {
    bool of_qos;
    bool of_associations;
} known_limits;

static known_limits find_known_limits(const mr_sched_cluster *cluster)
{
    known_limits known = {0};
    for (size_t i = 0; i < cluster->qos_count; i++)
        known.of_qos |= cluster->qos[i].limits.count > 0;
    for (size_t i = 0; i < cluster->association_count; i++)
        known.of_associations |= cluster->associations[i].limits.count > 0;
    return known;
}

static bool names_limit(const char *reason)
{
    return fnmatch("QOS*", reason, 0) == 0 || fnmatch("Assoc*", reason, 0) == 0 ||
           fnmatch("Max*PerAccount*", reason, 0) == 0;
}

static bool is_unknown_limit(const char *reason, known_limits known)
{
    for (size_t i = 0; i < MR_COUNT(unmodelled_reasons); i++) {
        if (fnmatch(unmodelled_reasons[i], reason, 0) == 0)
            return true;
    }
    return (!known.of_qos && fnmatch("QOS*", reason, 0) == 0) ||
           (!known.of_associations && fnmatch("Assoc*", reason, 0) == 0);
}

static int list_preempted(const mr_workload *past, mr_symbols *ids, mr_error *err)
{
    for (size_t i = 0; i < past->count; i++) {
        if (past->records[i].preemptions && mr_symbols_add(ids, past->jobs[i].job.id) == MR_NONE)
            return mr_fail_memory(err);
    }
    return 0;
}

int mr_slurm_present_copy_bypasses(mr_slurm_present *present, mr_engine *engine, mr_error *err)
{
    present->knows_bypasses =
        mr_has_need(mr_rules_needs(mr_engine_rules(engine)), MR_NEED_BYPASSED);
    const mr_job *job;
    for (size_t cursor = 0; present->knows_bypasses && (job = mr_next_job(engine, &cursor));) {
        const char *id = job->id;
        uint32_t symbol = mr_symbols_keep(&present->bypassed_ids, &id, err);
        if (symbol == MR_NONE ||
            MR_RESERVE(present->bypasses, present->bypass_capacity, (size_t)symbol + 1, err) < 0)
            return -1;
        present->bypasses[symbol] = (uint32_t)mr_times_bypassed(engine, id);
    }
    return 0;
}

static uint32_t bypasses_of(const mr_slurm_present *present, const char *id)
{
    uint32_t symbol = mr_symbols_find(&present->bypassed_ids, id);
    return symbol < present->bypass_capacity ? present->bypasses[symbol] : 0;
}

static int take_notes(mr_slurm_present *present, const mr_symbols *preempted, mr_error *err)
{
    mr_workload *queue = &present->queue;
    known_limits known = find_known_limits(&present->model.cluster);
    if (!(present->notes = calloc(queue->count + 1, sizeof *present->notes)))
        return mr_fail_memory(err);
    for (size_t i = 0; i < queue->count; i++) {
        mr_job *job = &queue->jobs[i].job;
        const mr_job_record *record = &queue->records[i];
        mr_short_text id = mr_format_integer(record->raw_id);
        mr_slurm_notes *notes = &present->notes[i];
        *notes =
            (mr_slurm_notes){id.text, mr_job_extra(job, MR_EXTRA_REASON),
                             .slurm_start = record->start == MR_UNSET ? MR_NEVER : record->start};
        if (mr_symbols_keep(&queue->strings, &notes->id, err) == MR_NONE)
            return -1;
        queue->jobs[i].bypassed = bypasses_of(present, notes->id);
        notes->cpus_per_task = record->cpus_per_task;
        notes->has_gpus_per_job = record->has_gpus_per_job;
        notes->was_preempted = job->restarts && mr_symbols_find(preempted, job->id) != MR_NONE;
        if (job->state == MR_RUNNING || job->state == MR_HELD)
            continue;
        notes->has_failed_dependency =
            strcmp(notes->reason, "DependencyNeverSatisfied") == 0 ||
            (strstr(record->dependency, "(failed)") && !strchr(record->dependency, '?'));
        notes->names_limit = names_limit(notes->reason);
        notes->has_unknown_limit = job->state == MR_READY && is_unknown_limit(notes->reason, known);
        if (notes->has_failed_dependency || notes->has_unknown_limit)
            job->state = MR_HELD;
    }
    return 0;
}

/* ---- The whole ------------------------------------------------------------------------------ */

/* Gives the policies the jobs that have ended so far. The simulation adds its own. */
static int supply_history(const mr_slurm_present *present, const mr_rules *rules, mr_error *err)
{
    mr_time window = mr_rules_needs(rules).window;
    if (!mr_needs_past_jobs(mr_rules_needs(rules)))
        return 0;
    const char *lack =
        *present->history_failure.text ? "sacct's history could not be read"
        : window > mr_config_forecast(present->config)->history
            ? "the forecast's history is shorter than its window: raise forecast.history"
        : present->past.count >= PAST_JOBS_MAX ? "more jobs have ended than a forecast can keep"
                                               : NULL;
    mr_cluster_state *state =
        mr_cluster_state_new("a forecast does not know it: use it in a replay", err);
    if (!state || mr_add_finished_jobs(&present->past, 0, &state->history, err) < 0) {
        mr_cluster_state_free(state);
        return -1;
    }
    state->unknown[MR_NEED_HISTORY] = lack;
    if (present->knows_bypasses)
        state->unknown[MR_NEED_BYPASSED] = NULL;
    state->unknown[MR_NEED_MACHINE] = state->unknown[MR_NEED_MAINTENANCE] = NULL;
    return mr_rules_set_cluster_state(rules, state, err);
}

static mr_rules *make_rules(const void *data, bool with_site_factors, mr_error *err)
{
    const mr_slurm_present *present = data;
    mr_options quiet = present->options;
    quiet.log = NULL;
    mr_rules *rules = with_site_factors
                          ? mr_load_rules(present->source, present->config, &quiet, err)
                          : mr_load_builtin_rules(present->source, present->config, err);
    if (rules && supply_history(present, rules, err) == 0)
        return rules;
    mr_rules_free(rules);
    return NULL;
}

/* A snapshot's time is that of Slurm's last priority calculation, and its jobs can be newer. */
static mr_time latest_moment(const mr_slurm_present *present)
{
    mr_time now = present->source->time;
    for (size_t i = 0; i < present->queue.count; i++) {
        const mr_job *job = &present->queue.jobs[i].job;
        now = MR_MAX(now, MR_MAX(job->submit, job->start));
    }
    return now;
}

static void fill_input(mr_slurm_present *present)
{
    const mr_symbols *omissions = &present->model.omissions;
    for (uint32_t symbol = 1; symbol < mr_symbols_end(omissions); symbol++)
        mr_put_format(&present->omissions, "%s%s", symbol > 1 ? "; " : "",
                      mr_symbols_text(omissions, symbol));
    present->input = (mr_forecast_input){
        .cluster = &present->model.cluster,
        .now = latest_moment(present),
        .jobs = present->queue.jobs,
        .notes = present->notes,
        .count = present->queue.count,
        .past = present->past.jobs,
        .past_count = present->past.count,
        .history_failure = present->history_failure.text,
        .omissions = mr_buffer_text(&present->omissions),
        .make_rules = make_rules,
        .data = present,
    };
}

int mr_read_slurm_present(mr_slurm_present *present, mr_engine *ranked,
                          const mr_slurm_present *earlier, int cancel_fd, mr_error *err)
{
    const mr_source *source = present->source;
    mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(source);
    mr_run_options limits = mr_slurm_run_options(source->spec.timeout, cancel_fd);
    mr_symbols preempted = {0};
    if (source->spec.kind->is_live) /* If that fails, the model lists them among its omissions. */
        mr_fetch_reservations(snapshot, &limits, NULL);
    bool failed =
        mr_read_slurm_model(snapshot, NULL, &present->model, err) < 0 ||
        mr_read_model_queue(snapshot, &present->model.cluster, ranked, &present->queue, err) < 0 ||
        read_past(present, earlier, &limits, err) < 0 ||
        list_preempted(&present->past, &preempted, err) < 0 ||
        take_notes(present, &preempted, err) < 0;
    mr_symbols_clear(&preempted);
    if (!failed)
        fill_input(present);
    return failed ? -1 : 0;
}

void mr_slurm_present_clear(mr_slurm_present *present)
{
    mr_slurm_model_clear(&present->model);
    mr_workload_clear(&present->queue);
    mr_workload_clear(&present->past);
    mr_buffer_clear(&present->omissions);
    free(present->notes);
    mr_symbols_clear(&present->bypassed_ids);
    free(present->bypasses);
    *present = (mr_slurm_present){0};
}
