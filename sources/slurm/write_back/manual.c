#include "sources/slurm/write_back/manual.h"

#include "engine/jobs/fields.h"
#include "formats/io/text.h"
#include "sources/slurm/plugin/params.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define OWN_FOLDER "/var/lib/moonrank"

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
    mr_manual_values *split;
    const mr_symbols *listed;
    const mr_state_file *book;
    int32_t last_change;
} splitting;

static void count_change(splitting *s, const mr_state_entry *entry)
{
    mr_manual_values *split = s->split;
    const mr_state_entry *before = mr_state_file_find(s->book, entry->id);
    if (!has_points(before))
        return;
    if (before->manual == entry->manual) {
        split->kept++;
        return;
    }
    split->changed_alike =
        !split->changed++ || (split->changed_alike && s->last_change == entry->manual);
    s->last_change = entry->manual;
}

/* sprio leaves out held jobs, and shows 0 for one whose priority is fixed. */
static int split_job(splitting *s, const mr_job *job, int64_t *manual, mr_error *err)
{
    mr_slurm_ids ids = mr_slurm_ids_of(job);
    mr_state_entry entry;
    if (!job->fixed_priority && job->state != MR_HELD && job->state != MR_RUNNING &&
        mr_symbols_find(s->listed, job->id) != MR_NONE) {
        entry = mr_state_file_classify(s->book, ids.id, ids.array_id, (int32_t)job->manual);
        count_change(s, &entry);
        if (mr_symbols_add(&s->split->shown, job->id) == MR_NONE)
            return mr_fail_memory(err);
    } else if (!mr_state_file_lookup(s->book, ids.id, ids.array_id, &entry)) {
        return 0;
    }
    *manual = entry.manual;
    return mr_state_file_put(&s->split->book, &entry, err);
}

int mr_separate_manual(mr_manual_values *split, mr_engine *engine, const mr_symbols *listed,
                       const mr_state_file *book, mr_time now, mr_error *err)
{
    splitting s = {.split = split, .listed = listed, .book = book};
    const mr_job *found;
    for (size_t cursor = 0; (found = mr_next_job(engine, &cursor));) {
        mr_job job = *found;
        if (mr_state_file_find(&split->book, mr_slurm_ids_of(&job).id))
            continue; /* It was changed, and has come round again. */
        if (split_job(&s, found, &job.manual, err) < 0 ||
            (job.manual != found->manual && mr_change(engine, &job, now, err) < 0))
            return -1;
    }
    return 0;
}

/* The book has the jobs that were there last time first, and so the latest departures are kept. */
int mr_keep_departed(mr_manual_values *split, const mr_state_file *book, mr_error *err)
{
    size_t most = split->book.ids.count + DEPARTED_KEPT;
    for (size_t i = 0; i < book->ids.count && split->book.ids.count < most; i++) {
        const mr_state_entry *entry = &book->entries[i];
        if ((has_points(entry) || !entry->value_count) &&
            !mr_state_file_find(&split->book, entry->id) &&
            mr_state_file_put(&split->book, entry, err) < 0)
            return -1;
    }
    return 0;
}

void mr_manual_values_clear(mr_manual_values *split)
{
    mr_state_file_clear(&split->book);
    mr_symbols_clear(&split->shown);
    *split = (mr_manual_values){0};
}

static bool has_book(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MR_STATE_FILE_NAME, folder);
    return access(path, F_OK) == 0;
}

static bool runs_plugin(const mr_cluster *cluster)
{
    return strcmp(mr_or_empty(cluster->site_plugin), MR_PLUGIN_TYPE) == 0;
}

/* The plugin knows no folder but Slurm's, and a book that write-back left elsewhere is outdated. */
const char *mr_state_file_dir(const mr_cluster *cluster, const mr_config *config)
{
    const char *configured = mr_config_slurm(config)->state_dir;
    const char *slurms = mr_or_empty(cluster->state_folder);
    if (*slurms && has_book(slurms) &&
        (runs_plugin(cluster) || !configured || !has_book(configured)))
        return slurms;
    if (configured)
        return configured;
    if (*slurms && (runs_plugin(cluster) || (!has_book(OWN_FOLDER) && access(slurms, W_OK) == 0)))
        return slurms;
    return OWN_FOLDER;
}

int mr_separate_manual_read_only(const mr_source *source, const mr_config *config,
                                 mr_engine *engine, mr_time now, mr_error *err)
{
    const mr_slurm_snapshot *snapshot = mr_slurm_snapshot_of(source);
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(snapshot);
    const char *folder =
        source->spec.kind->is_live ? mr_state_file_dir(cluster, config) : source->spec.path;
    mr_state_file book = {0};
    int found = has_book(folder) ? mr_state_file_read(&book, folder, err) : 0;
    if (found == 0 && runs_plugin(cluster)) {
        mr_note(cluster->log, cluster->log_data,
                "moonrank's plugin sets SITE, but its " MR_STATE_FILE_NAME
                " cannot be read from here, so "
                "values set by hand are left out: give slurm.state_dir a folder that has it");
        book.kind = MR_STATE_ENTRY_MANUAL_ONLY;
        found = 1;
    }
    mr_manual_values split = {0};
    if (found > 0)
        found =
            mr_separate_manual(&split, engine, mr_slurm_snapshot_listed(snapshot), &book, now, err);
    mr_manual_values_clear(&split);
    mr_state_file_clear(&book);
    return found;
}
