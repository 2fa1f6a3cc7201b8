#include "sources/slurm/write_back/manual_values.h"

#include "engine/jobs/fields.h"
#include "sources/slurm/plugin/params.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPARTED_KEPT = 50000 };

mr_slurm_ids mr_slurm_ids_of(const mr_job *job)
{
    return (mr_slurm_ids){(uint32_t)strtoul(job->id, NULL, 10),
                          (uint32_t)strtoul(mr_job_extra(job, "array_job_id"), NULL, 10)};
}

static bool has_points(const mr_state_entry *entry)
{
    for (size_t i = 0; entry && i < entry->value_count; i++) {
        if (entry->values[i] != entry->manual)
            return true;
    }
    return false;
}

typedef struct {
    mr_manual_values *values;
    const mr_symbols *listed;
    const mr_state_file *state;
    int32_t last_change;
} separation;

static void count_change(separation *s, const mr_state_entry *entry)
{
    mr_manual_values *values = s->values;
    const mr_state_entry *before = mr_state_file_find(s->state, entry->id);
    if (!has_points(before))
        return;
    if (before->manual == entry->manual) {
        values->unchanged++;
        return;
    }
    values->changed_alike =
        !values->changed++ || (values->changed_alike && s->last_change == entry->manual);
    s->last_change = entry->manual;
}

/* sprio leaves out held jobs, and shows 0 for one whose priority is fixed. */
static int separate_job(separation *s, const mr_job *job, int64_t *manual, mr_error *err)
{
    mr_slurm_ids ids = mr_slurm_ids_of(job);
    mr_state_entry entry;
    if (!job->fixed_priority && job->state != MR_HELD && job->state != MR_RUNNING &&
        mr_symbols_find(s->listed, job->id) != MR_NONE) {
        entry = mr_state_file_classify(s->state, ids.id, ids.array_id, (int32_t)job->manual);
        count_change(s, &entry);
        if (mr_symbols_add(&s->values->shown, job->id) == MR_NONE)
            return mr_fail_memory(err);
    } else if (!mr_state_file_lookup(s->state, ids.id, ids.array_id, &entry)) {
        return 0;
    }
    *manual = entry.manual;
    return mr_state_file_put(&s->values->state_file, &entry, err);
}

int mr_separate_manual(mr_manual_values *values, mr_engine *engine, const mr_symbols *listed,
                       const mr_state_file *state, mr_time now, mr_error *err)
{
    separation s = {.values = values, .listed = listed, .state = state};
    const mr_job *found;
    for (size_t cursor = 0; (found = mr_next_job(engine, &cursor));) {
        mr_job job = *found;
        if (mr_state_file_find(&values->state_file, mr_slurm_ids_of(&job).id))
            continue; /* mr_change moved the job, so the cursor has met it again. */
        if (separate_job(&s, found, &job.manual, err) < 0 ||
            (job.manual != found->manual && mr_change(engine, &job, now, err) < 0))
            return -1;
    }
    return 0;
}

/* The state file lists the last poll's jobs first, so the latest departures are the ones kept. */
int mr_keep_departed(mr_manual_values *values, const mr_state_file *state, mr_error *err)
{
    size_t max = values->state_file.ids.count + DEPARTED_KEPT;
    for (size_t i = 0; i < state->ids.count && values->state_file.ids.count < max; i++) {
        const mr_state_entry *entry = &state->entries[i];
        if ((has_points(entry) || !entry->value_count) &&
            !mr_state_file_find(&values->state_file, entry->id) &&
            mr_state_file_put(&values->state_file, entry, err) < 0)
            return -1;
    }
    return 0;
}

void mr_manual_values_clear(mr_manual_values *values)
{
    mr_state_file_clear(&values->state_file);
    mr_symbols_clear(&values->shown);
    *values = (mr_manual_values){0};
}

bool mr_has_state_file(const char *dir)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MR_STATE_FILE_NAME, dir);
    return access(path, F_OK) == 0;
}

static bool runs_plugin(const mr_cluster *cluster)
{
    return strcmp(mr_or_empty(cluster->site_plugin), MR_PLUGIN_TYPE) == 0;
}

/* The plugin uses only StateSaveLocation, so while it runs, a file elsewhere is out of date. */
const char *mr_state_file_dir(const mr_cluster *cluster, const mr_config *config)
{
    const char *configured = mr_config_slurm(config)->state_dir;
    const char *slurms = mr_or_empty(cluster->state_directory);
    if (*slurms && mr_has_state_file(slurms) &&
        (runs_plugin(cluster) || !configured || !mr_has_state_file(configured)))
        return slurms;
    if (configured)
        return configured;
    if (*slurms && (runs_plugin(cluster) ||
                    (!mr_has_state_file(MR_DEFAULT_STATE_DIRECTORY) && access(slurms, W_OK) == 0)))
        return slurms;
    return MR_DEFAULT_STATE_DIRECTORY;
}

int mr_separate_manual_read_only(const mr_source *source, const mr_config *config,
                                 mr_engine *engine, mr_time now, mr_error *err)
{
    const mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(source);
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(snapshot);
    const char *dir =
        source->spec.kind->is_live ? mr_state_file_dir(cluster, config) : source->spec.path;
    if (!config || !mr_config_factor(config, 0)) {
        if (mr_has_state_file(dir) || runs_plugin(cluster))
            MR_CLUSTER_WARN(cluster,
                            "the points that write-back or the plugin has given to jobs are shown "
                            "as `manual` here: name the configuration that is in force with -c");
        return 0;
    }
    mr_state_file state = {0};
    int found = mr_has_state_file(dir) ? mr_state_file_read(&state, dir, err) : 0;
    if (found == 0 && runs_plugin(cluster)) {
        MR_CLUSTER_WARN(
            cluster,
            "moonrank's plugin sets SITE, but its " MR_STATE_FILE_NAME
            " cannot be read from here, so "
            "values set by hand are left out: give slurm.state_dir a directory that has it");
        state.kind = MR_STATE_FILE_MANUAL_ONLY;
        found = 1;
    }
    mr_manual_values values = {0};
    if (found > 0)
        found = mr_separate_manual(&values, engine, mr_slurm_snapshot_listed(snapshot), &state, now,
                                   err);
    mr_manual_values_clear(&values);
    mr_state_file_clear(&state);
    return found;
}
