#include "tests/slurm/fake_controller.h"

#include "tests/support/suite.h"

#include <pthread.h>
#include <stdio.h>

fake_cluster fake;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

mr_job_summary fake_summarize(fake_job *job)
{
    mr_job_summary summary = job->summary;
    summary.job = job;
    summary.fingerprint = job->is_held;
    return summary;
}

static void each_job(mr_job_visitor visit, void *data)
{
    for (size_t i = 0; i < fake.job_count; i++)
        visit(&fake.jobs[i], data);
}

static size_t count_jobs(void)
{
    return fake.job_count;
}

static void summarize_jobs(void *const *jobs, size_t count, mr_job_summary *summaries)
{
    for (size_t i = 0; i < count; i++)
        summaries[i] = fake_summarize(jobs[i]);
}

static void prefetch_job(const void *job, bool has_record)
{
    (void)has_record;
    /* Not ck_assert, which writes to a file each time that it passes. */
    if (((const fake_job *)job)->summary.phase == MR_PHASE_ENDED)
        ck_abort_msg("a job that has ended was prefetched");
}

static void read_job(void *record, mr_controller_job *view)
{
    const fake_job *job = record;
    view->slurm.job_id = job->summary.id;
    view->slurm.job.state = job->summary.phase == MR_PHASE_RUNNING ? MR_RUNNING : MR_READY;
    view->slurm.job.submit = view->slurm.job.start = job->submit;
    view->slurm.job.partitions = "batch";
    view->slurm.cpu_count = job->cpus;
    view->slurm.priority = !job->is_held;
}

static uint32_t read_priority(const void *job)
{
    return ((const fake_job *)job)->priority;
}

static void write_job(void *job, int32_t value)
{
    ((fake_job *)job)->summary.value = value;
}

static bool read_cluster(mr_cluster *cluster)
{
    cluster->settings = mr_settings_defaults();
    cluster->settings.flags = MR_ACCRUE_ALWAYS;
    mr_slurm_partition batch = {.rule = mr_partition_defaults()};
    batch.rule.name = "batch";
    batch.rule.max_time = fake.max_time;
    return mr_cluster_add_partition(cluster, &batch, NULL) == 0;
}

static void log_info(void *data, const char *message)
{
    (void)data;
    if (fake.stalls_after_loading && strncmp(message, "loaded", strlen("loaded")) == 0) {
        sem_post(&fake.has_stalled);
        sem_wait(&fake.may_go_on);
    }
}

static void log_error(void *data, const char *message)
{
    (void)data;
    pthread_mutex_lock(&log_lock);
    snprintf(fake.last_error, sizeof fake.last_error, "%s", message);
    pthread_mutex_unlock(&log_lock);
}

const mr_controller fake_controller = {
    .each_job = each_job,
    .count_jobs = count_jobs,
    .summarize_jobs = summarize_jobs,
    .prefetch_job = prefetch_job,
    .read_job = read_job,
    .read_priority = read_priority,
    .write_job = write_job,
    .read_cluster = read_cluster,
    .log_info = log_info,
    .log_error = log_error,
};
