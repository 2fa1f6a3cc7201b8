#include "sources/slurm/jobs/merge.h"

#include "formats/values/units.h"
#include "sources/slurm/cluster/records.h"
#include "sources/slurm/jobs/placement.h"
#include "sources/slurm/jobs/squeue_fields.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <moonrank/engine.h>

#include <stdlib.h>

/* Factors that each round to 0 cannot add up to more. */
#define MAX_FROM_UNSEEN_FACTORS 4

static int add_row(void *data, const mr_sprio_row *row, mr_error *err)
{
    mr_sprio_values *values = data;
    size_t end = mr_symbols_end(&values->ids);
    const char *id = row->id;
    if (MR_RESERVE(values->values, values->capacity, end + 1, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_keep(&values->ids, &id, err);
    if (symbol == MR_NONE)
        return -1;
    /* A job in several partitions has no factors only if none of its rows shows any. */
    if (symbol == end || row->kind == MR_SPRIO_FACTORS)
        values->values[symbol] = (mr_sprio_value){row->site, row->priority, row->kind, row->size};
    if (row->kind == MR_SPRIO_GARBLED)
        return 0;
    return mr_slurm_priorities_add(&values->priorities, id, row->partition, row->priority, err);
}

int mr_read_sprio_values(mr_sprio_values *values, mr_input *input, mr_error *err)
{
    return mr_read_sprio(input, add_row, values, err);
}

static int add_size(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_sprio_values *values = data;
    uint32_t symbol = mr_symbols_find(&values->ids, record->texts[0]);
    if (symbol == MR_NONE || !values->values)
        return 0;
    return mr_slurm_number(record, 1, &values->values[symbol].size, err);
}

int mr_read_sprio_sizes(mr_sprio_values *values, mr_input *input, mr_error *err)
{
    static const char *const names[] = {"JOBID", "JOBSIZE"};
    mr_slurm_reader reader = {"sprio -o '%i|%j'", names, 2, 2, add_size, values, NULL};
    return mr_read_slurm_table(input, &reader, err);
}

void mr_sprio_values_clear(mr_sprio_values *values)
{
    mr_symbols_clear(&values->ids);
    mr_slurm_priorities_clear(&values->priorities);
    free(values->values);
    *values = (mr_sprio_values){0};
}

/* The jobs that one warning is about. */
typedef struct {
    size_t count;
    int64_t first;
} job_tally;

typedef struct {
    const mr_slurm_queue *queue;
    mr_engine *scratch; /* An engine with Slurm's own rules, made when first needed. */
    mr_slurm_job_strings strings;
    job_tally guessed;
    job_tally printed;
    job_tally overlong;
    job_tally unlisted;
    job_tally heterogeneous;
} merger;

static void count_job(job_tally *jobs, const mr_slurm_job *job)
{
    if (jobs->count++ == 0)
        jobs->first = job->job_id;
}

static int open_scratch(merger *state, mr_error *err)
{
    mr_rules *rules = mr_cluster_new_rules(state->queue->cluster, err);
    state->scratch = rules ? mr_engine_new(rules, err) : NULL;
    return state->scratch ? 0 : -1;
}

/* A low priority with no factors is either fixed, or the sum of factors that each round to 0. */
static int fix_unless_earned(merger *state, mr_job *job, int64_t priority, mr_error *err)
{
    if (priority > MAX_FROM_UNSEEN_FACTORS) {
        job->fixed_priority = priority;
        return 0;
    }
    if ((!state->scratch && open_scratch(state, err) < 0) ||
        mr_submit(state->scratch, job, state->queue->now, err) < 0)
        return -1;
    const mr_explanation *earned = mr_explain(state->scratch, job->id, NULL, err);
    if (!earned)
        return -1;
    if (earned->priority != priority)
        job->fixed_priority = priority;
    return mr_cancel(state->scratch, job->id, state->queue->now, err);
}

static void place(merger *state, const mr_slurm_job *slurm, const mr_sprio_value *sprio,
                  mr_job *job)
{
    const mr_cluster *cluster = state->queue->cluster;
    mr_placement placement = mr_predict_placement(cluster, slurm);
    int64_t cpus = 0;
    if (sprio && sprio->kind == MR_SPRIO_FACTORS && sprio->size >= 0 &&
        cluster->settings.weights[MR_JOB_SIZE])
        cpus = mr_cpus_for_size(cluster, job, placement.cpus, sprio->size);
    if (cpus && cpus != placement.cpus)
        count_job(&state->printed, slurm);
    else if (!cpus && placement.is_guess)
        count_job(&state->guessed, slurm);
    cpus = cpus ? cpus : placement.cpus;
    job->placed_cpus = cpus == job->cpus && cpus == slurm->cpu_count ? 0 : cpus;
}

static int complete(merger *state, const mr_slurm_job *slurm, mr_job *job, mr_error *err)
{
    mr_sprio_values *values = state->queue->values;
    uint32_t symbol = mr_symbols_find(&values->ids, job->id);
    const mr_sprio_value *sprio = symbol == MR_NONE ? NULL : &values->values[symbol];
    /* Another reason can hide BeginTime, as one does for a while after a restart. */
    if (!sprio && job->state == MR_READY && slurm->begin > MR_MAX(state->queue->now, job->submit))
        job->state = MR_BLOCKED;
    place(state, slurm, sprio, job);
    if (slurm->het_job_id)
        count_job(&state->heterogeneous, slurm);
    if ((!sprio || sprio->kind == MR_SPRIO_GARBLED) && !state->queue->detail_sink &&
        mr_slurm_priorities_add(&values->priorities, job->id, "", slurm->priority, err) < 0)
        return -1;
    if (!sprio) {
        /* sprio omits a job without an eligible time, such as an array at its task limit. */
        if (job->state == MR_READY && slurm->begin && state->queue->cluster->is_multifactor)
            count_job(&state->unlisted, slurm);
        return 0;
    }
    job->manual = sprio->site;
    if (sprio->kind == MR_SPRIO_GARBLED)
        job->fixed_priority = MR_MAX(slurm->priority, 0);
    else if (sprio->kind == MR_SPRIO_NO_FACTORS && job->state != MR_HELD)
        return fix_unless_earned(state, job, sprio->priority, err);
    return 0;
}

/* From 24.11 a pending job shows its QOS as it was typed: in any letter case, and perhaps as a
 * list, of which Slurm first tries the one with the highest priority. */
static void resolve_qos(const mr_cluster *cluster, mr_slurm_job *slurm)
{
    const char *asked = slurm->job.qos;
    if (!strpbrk(asked, ",ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return;
    const mr_qos *best = NULL;
    for (size_t i = 0; i < cluster->qos_count; i++) {
        const mr_qos *qos = &cluster->qos[i];
        if ((!best || qos->priority > best->priority) &&
            mr_list_has_any_case(asked, qos->name, strlen(qos->name)))
            best = qos;
    }
    slurm->job.qos = best ? best->name : asked;
    slurm->qos_list = strchr(asked, ',') ? asked : NULL;
}

static int merge_job(void *data, mr_slurm_job *slurm, mr_error *err)
{
    merger *state = data;
    resolve_qos(state->queue->cluster, slurm);
    slurm->preempt_type = state->queue->cluster->preempt_type;
    if (mr_squeue_job_convert(slurm, &state->strings, err) < 0)
        return -1;
    mr_job job = slurm->job;
    if (job.time_limit == MR_UNPRINTABLE_LIMIT)
        count_job(&state->overlong, slurm);
    if (job.state != MR_RUNNING && complete(state, slurm, &job, err) < 0)
        return -1;
    if (state->queue->detail_sink)
        return state->queue->detail_sink(state->queue->data, slurm, &job, err);
    return state->queue->sink(state->queue->data, &job, err);
}

static void report(const mr_cluster *cluster, const job_tally *jobs, const char *trouble)
{
    mr_short_text first = mr_format_integer(jobs->first);
    if (jobs->count == 1)
        MR_CLUSTER_WARN(cluster, "job %s: %s", first.text, trouble);
    else if (jobs->count)
        MR_CLUSTER_WARN(cluster, "job %s and %zu more: %s", first.text, jobs->count - 1, trouble);
}

int mr_read_slurm_queue(const char *name, const char *fields, const mr_slurm_queue *queue,
                        mr_error *err)
{
    merger state = {.queue = queue};
    int status = fields ? mr_read_squeue_fields(name, fields, merge_job, &state, err)
                        : mr_read_squeue_json(name, merge_job, &state, err);
    mr_engine_free(state.scratch);
    mr_buffer_clear(&state.strings.tres);
    if (status < 0)
        return -1;
    if (queue->cluster->settings.weights[MR_JOB_SIZE])
        report(queue->cluster, &state.guessed,
               "job size is an estimate, since Slurm does not show how it last placed the job");
    report(queue->cluster, &state.printed,
           "job size is taken from sprio, since Slurm does not show how it last placed the job");
    if (fields)
        report(queue->cluster, &state.overlong,
               "the time limit is taken as a year, since squeue prints none that is longer");
    if (strcasestr(mr_or_empty(queue->cluster->scheduler_parameters), "bf_hetjob_prio="))
        report(queue->cluster, &state.heterogeneous,
               "each component is ranked alone, but with bf_hetjob_prio Slurm ranks them together");
    report(queue->cluster, &state.unlisted,
           "not listed by sprio, so any site factor or fixed priority is unknown");
    return 0;
}
