#include "sched/forecast/trial.h"

#include "util/comma_list.h"

#include <math.h>
#include <stdlib.h>

static const mr_job *latest_job_among(const mr_sched_job *jobs, size_t count, const char *user)
{
    for (size_t i = count; i-- > 0;) {
        if (strcmp(mr_or_empty(jobs[i].job.user), user) == 0)
            return &jobs[i].job;
    }
    return NULL;
}

static const mr_job *latest_job_of(const mr_forecast_input *input, const char *user)
{
    const mr_job *job = latest_job_among(input->jobs, input->count, user);
    return job ? job : latest_job_among(input->past, input->past_count, user);
}

/* Finds an association of the user, in `account` unless that is empty. */
static const mr_sched_association *association_of(const mr_sched_cluster *cluster, const char *user,
                                                  const char *account)
{
    for (size_t i = 0; i < cluster->association_count; i++) {
        const mr_sched_association *association = &cluster->associations[i];
        if (strcmp(association->user, user) == 0 &&
            (!*account || strcmp(association->account, account) == 0))
            return association;
    }
    return NULL;
}

/* A new job has the account and the QOS of its owner's latest job. */
static mr_sched_job new_job(const mr_forecast_input *input, const char *user)
{
    const mr_job *latest = latest_job_of(input, user);
    const mr_sched_association *association = association_of(input->cluster, user, "");
    mr_sched_job job = {.job = mr_job_defaults()};
    job.job.id = MR_NEW_JOB_ID;
    job.job.submit = input->now;
    job.job.user = user;
    job.job.group = latest ? latest->group : "";
    job.job.account = latest ? latest->account : association ? association->account : "";
    job.job.qos = latest                                        ? latest->qos
                  : mr_sched_find_qos(input->cluster, "normal") ? "normal"
                                                                : "";
    return job;
}

static bool lists_qos(const char *list, const char *qos)
{
    return mr_list_has_any_case(list, qos, strlen(qos));
}

/* A user may have an association for each partition, and it is enough that one allows the QOS. */
static bool may_owner_use_qos(const mr_sched_cluster *cluster, const mr_job *job)
{
    bool is_denied = false;
    for (size_t i = 0; cluster->enforces_qos && i < cluster->association_count; i++) {
        const mr_sched_association *own = &cluster->associations[i];
        if (strcmp(own->user, job->user) != 0 || strcmp(own->account, job->account) != 0)
            continue;
        if (!*mr_or_empty(own->allowed_qos) || lists_qos(own->allowed_qos, job->qos))
            return true;
        is_denied = true;
    }
    return !is_denied;
}

static bool allows_qos(const mr_sched_partition *partition, const char *qos)
{
    return *mr_or_empty(partition->allowed_qos) ? lists_qos(partition->allowed_qos, qos)
                                                : !lists_qos(partition->denied_qos, qos);
}

/* A job that names no partition goes to the default one. */
static bool does_a_partition_allow_qos(const mr_sched_cluster *cluster, const mr_job *job)
{
    bool is_denied = false;
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const mr_sched_partition *partition = &cluster->partitions[i];
        if (*mr_or_empty(job->partitions)
                ? mr_position_in_list(job->partitions, partition->name) == SIZE_MAX
                : !partition->is_default)
            continue;
        if (allows_qos(partition, job->qos))
            return true;
        is_denied = true;
    }
    return !is_denied;
}

/* A new job's QOS is only a guess unless the change gives it, so it is not held against the job. */
static int check_qos(const mr_start_forecast *base, const mr_job_start *job,
                     const mr_trial_change *change, mr_error *err)
{
    const mr_forecast_input *input = &base->input;
    mr_sched_job changed = job ? input->jobs[job->job] : new_job(input, change->user);
    mr_apply_job_change(change, &changed);
    const char *qos = mr_or_empty(changed.job.qos);
    if (!*qos || (!job && !*change->qos))
        return 0;
    if ((*change->qos || *change->account) && !may_owner_use_qos(input->cluster, &changed.job))
        return mr_fail(err, MR_EINVAL,
                       "the job's owner may not use QOS '%s' in that account: sacctmgr show assoc "
                       "lists those that are allowed",
                       qos);
    if ((*change->qos || *change->partition) &&
        !does_a_partition_allow_qos(input->cluster, &changed.job))
        return mr_fail(err, MR_EINVAL,
                       "the partition does not allow QOS '%s': scontrol show partition has its "
                       "AllowQos or DenyQos",
                       qos);
    return 0;
}

int mr_check_job_change(const mr_start_forecast *base, const mr_job_start *job,
                        const mr_trial_change *change, mr_error *err)
{
    const mr_sched_cluster *cluster = base->input.cluster;
    const char *user = job ? mr_job_of(base, job)->user : change->user;
    if (job && *change->user)
        return mr_fail(err, MR_EINVAL, "a job cannot change its user: for a new job, give no id");
    if (!job && !*user)
        return mr_fail(err, MR_EINVAL, "a new job needs an owner: add user=NAME, or give a job id");
    MR_FOR_EACH_ITEM (name, change->partition) {
        if (mr_sched_index(&cluster->partition_names, name.start, name.length) == MR_NONE)
            return mr_fail(err, MR_EINVAL, "there is no partition '%.*s': sinfo lists them",
                           (int)name.length, name.start);
    }
    if (*change->qos && !mr_sched_find_qos(cluster, change->qos))
        return mr_fail(err, MR_EINVAL, "there is no QOS '%s': sacctmgr show qos lists them",
                       change->qos);
    if (*change->account && !association_of(cluster, user, change->account))
        return mr_fail(err, MR_EINVAL, "the job's owner is not in an account '%s'",
                       change->account);
    if (!job && cluster->association_count && !association_of(cluster, user, "") &&
        !latest_job_of(&base->input, user))
        return mr_fail(err, MR_EINVAL, "Slurm's accounts have no user '%s'", user);
    return check_qos(base, job, change, err);
}

static int64_t changed_amount(int64_t amount, int64_t given, double scale)
{
    return given == MR_UNSET ? (int64_t)ceil((double)amount * scale) : given;
}

void mr_apply_job_change(const mr_trial_change *change, mr_sched_job *given)
{
    mr_job *job = &given->job;
    double scale = change->nodes == MR_UNSET ? 1 : (double)change->nodes / (double)job->nodes;
    job->time_limit = change->time_limit == MR_UNSET ? job->time_limit : change->time_limit;
    job->nodes = change->nodes == MR_UNSET ? job->nodes : change->nodes;
    job->cpus = MR_MAX(changed_amount(job->cpus, change->cpus, scale), job->nodes);
    job->gpus = changed_amount(job->gpus, change->gpus, scale);
    job->memory = changed_amount(job->memory, change->memory, scale);
    job->partitions = *change->partition ? change->partition : job->partitions;
    job->qos = *change->qos ? change->qos : job->qos;
    job->account = *change->account ? change->account : job->account;
    if (change->nodes != MR_UNSET || change->cpus != MR_UNSET || *change->partition)
        job->placed_cpus = 0;
    if (change->nodes != MR_UNSET)
        given->may_spread = false;
}

int mr_run_trial(mr_trial *trial, const mr_start_forecast *base, const mr_job_start *job,
                 const mr_trial_change *change, mr_forecast_options options, mr_error *err)
{
    mr_forecast_input input = base->input;
    if (mr_check_job_change(base, job, change, err) < 0)
        return -1;
    trial->change = *change;
    trial->jobs = calloc(input.count + 1, sizeof *trial->jobs);
    trial->notes = calloc(input.count + 1, sizeof *trial->notes);
    if (!trial->jobs || !trial->notes)
        return mr_fail_memory(err);
    memcpy(trial->jobs, input.jobs, input.count * sizeof *trial->jobs);
    memcpy(trial->notes, input.notes, input.count * sizeof *trial->notes);
    uint32_t first = job ? job->job : (uint32_t)input.count;
    if (!job) {
        trial->jobs[first] = new_job(&input, trial->change.user);
        trial->jobs[first].may_spread = true;
        trial->notes[input.count++] = (mr_slurm_notes){MR_NEW_JOB_ID, .reason = ""};
    }
    for (uint32_t i = first; i < input.count && trial->notes[i].id == trial->notes[first].id; i++) {
        mr_apply_job_change(&trial->change, &trial->jobs[i]);
        trial->notes[i].slurm_start = MR_NEVER;
    }
    input.jobs = trial->jobs;
    input.notes = trial->notes;
    options.only_job = first;
    options.most_runs = base->runs;
    return mr_forecast_starts(&trial->forecast, &input, &options, err);
}

void mr_trial_clear(mr_trial *trial)
{
    mr_start_forecast_clear(&trial->forecast);
    free(trial->jobs);
    free(trial->notes);
    *trial = (mr_trial){0};
}
