/* The symbols that slurmctld looks up in a site_factor plugin. */
#include "sources/slurm/plugin/slurmctld/slurm_headers.h"

#include "sources/slurm/plugin/catch_up_thread.h"
#include "sources/slurm/plugin/params.h"
#include "sources/slurm/plugin/plugin.h"
#include "sources/slurm/plugin/slurmctld/cluster_reader.h"
#include "sources/slurm/plugin/slurmctld/job_list.h"
#include "sources/slurm/plugin/slurmctld/job_reader.h"
#include "sources/slurm/plugin/slurmctld/node_reader.h"

MR_API const char plugin_name[] = MR_PLUGIN_NAME;
MR_API const char plugin_type[] = MR_PLUGIN_TYPE;
MR_API const uint32_t plugin_version = SLURM_VERSION_NUMBER;

MR_API int init(void);
MR_API FINI_RESULT fini(void);
MR_API void site_factor_p_reconfig(void);
MR_API void site_factor_p_set(job_record_t *job);
MR_API void site_factor_p_update(void);

static void log_info(void *data, const char *message)
{
    (void)data;
    log_var(LOG_LEVEL_INFO, MR_PLUGIN_TYPE ": %s", message);
}

static void log_error(void *data, const char *message)
{
    (void)data;
    error(MR_PLUGIN_TYPE ": %s", message);
}

static char conf_file[PATH_MAX]; /* A copy, since the controller frees its own at a reload. */
static const mr_controller controller = {
    .each_job = mr_slurmctld_each_job,
    .count_jobs = mr_slurmctld_count_jobs,
    .summarize_jobs = mr_slurmctld_summarize_jobs,
    .prefetch_job = mr_slurmctld_prefetch_job,
    .read_job = mr_slurmctld_read_job,
    .read_priority = mr_slurmctld_read_priority,
    .write_job = mr_slurmctld_write_job,
    .read_cluster = mr_slurmctld_read_cluster,
    .read_nodes = mr_slurmctld_read_nodes,
    .log_info = log_info,
    .log_error = log_error,
    .value_offset = offsetof(job_record_t, site_factor),
    .conf_file = conf_file,
};
static mr_plugin *plugin;

static bool update(void)
{
    mr_slurmctld_clear_job_cache();
    return plugin && mr_plugin_update(plugin, time(NULL));
}

static void hold_locks(bool wanted)
{
    slurmctld_lock_t locks = {
        .conf = READ_LOCK, .job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK};
    (wanted ? lock_slurmctld : unlock_slurmctld)(locks);
}

static mr_catch_up_thread catch_up = {
    .step = update, .hold_locks = hold_locks, .mutex = PTHREAD_MUTEX_INITIALIZER};

/* This hook always reports success, since a failure would stop the controller. */
int init(void)
{
    snprintf(conf_file, sizeof conf_file, "%s", mr_or_empty(slurm_conf.slurm_conf));
    plugin = mr_plugin_start(&controller, slurm_conf.state_save_location,
                             slurm_conf.site_factor_params, time(NULL));
    return SLURM_SUCCESS;
}

FINI_RESULT fini(void)
{
    mr_catch_up_thread_cancel(&catch_up);
    if (plugin)
        mr_plugin_stop(plugin);
    plugin = NULL;
    mr_slurmctld_clear_job_cache();
    return FINI_SUCCESS;
}

/* From Slurm 23.11 the controller restarts instead of calling this hook. */
void site_factor_p_reconfig(void)
{
    if (plugin)
        mr_plugin_reconfigure(plugin, slurm_conf.site_factor_params, time(NULL));
}

void site_factor_p_set(job_record_t *job)
{
    mr_job_summary summary;
    mr_slurmctld_summarize_jobs(&(void *){job}, 1, &summary);
    if (plugin)
        mr_plugin_set(plugin, &summary, time(NULL));
}

void site_factor_p_update(void)
{
    mr_catch_up_thread_run(&catch_up);
}
