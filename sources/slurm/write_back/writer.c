#include "sources/slurm/write_back/writer.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/job.h"
#include "sources/slurm/write_back/rate_limit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FEW_CHANGES = 10 };

static void release_lock(mr_site_writer *writer)
{
    if (writer->directory && !writer->dry_run)
        close(writer->lock_fd);
    free(writer->directory);
    writer->directory = NULL;
}

static int acquire_lock(mr_site_writer *writer, const char *directory, mr_error *err)
{
    if (!writer->dry_run) {
        mkdir(directory, 0755);
        if ((writer->lock_fd = mr_state_file_lock(directory, writer->role, err)) < 0)
            return err->code == MR_EEXIST
                       ? -1
                       : mr_fail_at(err,
                                    "set slurm.state_dir to a directory that this user can write");
    }
    if ((writer->directory = strdup(directory)))
        return 0;
    if (!writer->dry_run)
        close(writer->lock_fd);
    return mr_fail_memory(err);
}

static int check_no_plugin(const mr_cluster *cluster, mr_error *err)
{
    if (!mr_slurm_plugin_name(cluster->site_plugin))
        return 0;
    return mr_fail(err, MR_EEXIST,
                   "%s sets this cluster's site factors, and there can be only one writer: take "
                   "PrioritySiteFactorPlugin out of slurm.conf and restart slurmctld first",
                   mr_excerpt(cluster->site_plugin).text);
}

/* A writer on another machine may hold a different lock. Each would take the other's points for
 * `manual` and add its own, without end. */
static int check_no_other_writer(const mr_manual_values *manual, mr_error *err)
{
    if (manual->changed < FEW_CHANGES || manual->changed <= manual->unchanged ||
        manual->changed_alike)
        return 0;
    return mr_fail(err, MR_EEXIST,
                   "something else has set the site factors of %zu jobs, and there can be only one "
                   "writer: stop it, then run `moonrank slurm clear`",
                   manual->changed);
}

static int separate_manual(mr_site_writer *writer, mr_engine *engine, const mr_source *source,
                           mr_error *err)
{
    mr_state_file state_file = {0};
    mr_manual_values_clear(&writer->manual);
    int found = mr_state_file_read(&state_file, writer->directory, err);
    writer->has_state_file = found > 0;
    bool failed = found < 0 ||
                  mr_separate_manual(&writer->manual, engine,
                                     mr_slurm_snapshot_listed(mr_slurm_snapshot_of(source)),
                                     &state_file, 0, err) < 0 ||
                  mr_keep_departed(&writer->manual, &state_file, err) < 0;
    mr_state_file_clear(&state_file);
    return failed ? -1 : 0;
}

static void keep_to_rate_limit(mr_site_writer *writer, const mr_cluster *cluster)
{
    mr_slurm_rate_limit limit = mr_rate_limit_of(cluster);
    writer->is_rate_limited = limit.applies && limit.write_rate < writer->settings.write_rate;
    if (writer->is_rate_limited)
        writer->settings.write_rate = limit.write_rate;
}

int mr_site_writer_separate_manual(mr_site_writer *writer, mr_engine *engine,
                                   const mr_source *source, const mr_config *config, mr_error *err)
{
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(source));
    writer->settings = *mr_config_slurm(config);
    keep_to_rate_limit(writer, cluster);
    if (check_no_plugin(cluster, err) < 0) {
        release_lock(writer);
        return -1;
    }
    if (!writer->directory && acquire_lock(writer, mr_state_file_dir(cluster, config), err) < 0)
        return -1;
    return separate_manual(writer, engine, source, err);
}

/* Adds the failures of the last batch to the record, and drops the jobs that have left. */
static int record_failures(mr_site_writer *writer, mr_engine *engine, mr_error *err)
{
    mr_failed_writes *old = &writer->failed, kept = {0};
    for (size_t i = 0; i < writer->plan.count; i++) {
        const mr_site_write *write = &writer->plan.writes[i];
        mr_failed_write entry = {write->id, write->outcome, writer->batches};
        if (write->outcome != MR_WRITE_UNSENT && mr_failed_writes_put(old, entry, err) < 0)
            return -1;
    }
    int status = 0;
    for (size_t i = 0; i < old->ids.count && status == 0; i++) {
        if (old->items[i].outcome >= MR_WRITE_SKIPPED &&
            mr_get_job(engine, mr_format_integer(old->items[i].id).text))
            status = mr_failed_writes_put(&kept, old->items[i], err);
    }
    mr_failed_writes_clear(old);
    *old = kept;
    return status;
}

int mr_site_writer_prepare(mr_site_writer *writer, mr_engine *engine, bool clearing, double seconds,
                           mr_error *err)
{
    const mr_slurm_config *settings = &writer->settings;
    mr_manual_values *manual = &writer->manual;
    mr_write_options options = {
        .clearing = clearing,
        .dead_band = settings->dead_band,
        .dead_band_percent = settings->dead_band_percent,
        .max =
            clearing || writer->dry_run ? SIZE_MAX : (size_t)(settings->write_rate * seconds) + 1,
        .failed = &writer->failed,
    };
    if (record_failures(writer, engine, err) < 0)
        return -1;
    writer->batches++;
    writer->plan.count = 0;
    writer->sent = (mr_send_result){0};
    if ((!clearing && check_no_other_writer(manual, err) < 0) ||
        mr_plan_writes(&writer->plan, engine, &manual->state_file, &manual->shown, &options, err) <
            0)
        return -1;
    return writer->dry_run ? 0 : mr_state_file_save(&manual->state_file, writer->directory, err);
}

void mr_site_writer_send(mr_site_writer *writer, int cancel_fd)
{
    mr_send_options options = {writer->settings.write_rate, (double)writer->settings.timeout,
                               cancel_fd};
    mr_send_writes(&writer->plan, &options, &writer->sent);
}

size_t mr_site_writer_behind(const mr_site_writer *writer)
{
    const size_t *counts = writer->sent.counts;
    return writer->plan.postponed + writer->plan.count - counts[MR_WRITE_DONE] -
           counts[MR_WRITE_JOB_ENDED] - counts[MR_WRITE_SKIPPED];
}

int mr_site_writer_check(const mr_site_writer *writer, mr_error *err)
{
    const mr_send_result *sent = &writer->sent;
    if (!mr_count_failed(sent))
        return 0;
    size_t behind = mr_site_writer_behind(writer);
    return mr_fail(err, sent->reason.code,
                   "Slurm lacks the site factor%s of %zu job%s. It %s the update of job %" PRIu32
                   ": %s",
                   behind == 1 ? "" : "s", behind, behind == 1 ? "" : "s",
                   sent->worst == MR_WRITE_UNANSWERED ? "has not confirmed" : "rejected",
                   sent->worst_id, sent->reason.text);
}

void mr_site_writer_close(mr_site_writer *writer)
{
    release_lock(writer);
    mr_manual_values_clear(&writer->manual);
    mr_failed_writes_clear(&writer->failed);
    free(writer->plan.writes);
}
