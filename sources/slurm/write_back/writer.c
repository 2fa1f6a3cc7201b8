#include "sources/slurm/write_back/writer.h"

#include "formats/io/text.h"
#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/command.h"
#include "sources/slurm/jobs/job.h"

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

int mr_site_writer_separate_manual(mr_site_writer *writer, mr_engine *engine,
                                   const mr_source *source, const mr_config *config, mr_error *err)
{
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(source));
    writer->settings = *mr_config_slurm(config);
    if (check_no_plugin(cluster, err) < 0) {
        release_lock(writer);
        return -1;
    }
    if (!writer->directory && acquire_lock(writer, mr_state_file_dir(cluster, config), err) < 0)
        return -1;
    return separate_manual(writer, engine, source, err);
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
    };
    writer->commands.length = 0;
    if ((!clearing && check_no_other_writer(manual, err) < 0) ||
        mr_plan_writes(&writer->plan, engine, &manual->state_file, &manual->shown, &options, err) <
            0 ||
        (!writer->dry_run && mr_state_file_save(&manual->state_file, writer->directory, err) < 0))
        return -1;
    mr_put_writes(&writer->commands, &writer->plan);
    mr_buffer_text(&writer->commands);
    return mr_buffer_flush(&writer->commands, err);
}

/* scontrol continues after a rejected update, and prints a line for each. */
static int check_scontrol_errors(mr_run *run, mr_error *err)
{
    size_t count = 0, busy = 0;
    const char *first = NULL;
    mr_buffer_text(&run->errors);
    for (char *rest = run->errors.bytes, *line; (line = strsep(&rest, "\n"));) {
        if (!*line || strstr(line, "already finished") || strstr(line, "Invalid job id") ||
            strstr(line, "already completing"))
            continue;
        if (strstr(line, "try again in a bit"))
            busy++;
        else
            first = count++ ? first : line;
    }
    if (run->status > 1 || (run->status && !run->errors.length))
        return mr_run_check(run, err);
    if (busy && !count)
        return mr_fail(err, MR_ESTATE, "slurmdbd has yet to record %zu job%s: try again", busy,
                       busy == 1 ? "" : "s");
    if (!run->status || !count)
        return 0;
    bool denied = strstr(first, "denied") || strstr(first, "Invalid user");
    return mr_fail(err, MR_EIO, "Slurm rejected %zu update%s: %.160s%s", count,
                   count == 1 ? "" : "s", first,
                   denied ? ": run moonrank as an operator (sacctmgr's AdminLevel)" : "");
}

int mr_site_writer_send(const mr_site_writer *writer, int cancel_fd, mr_error *err)
{
    if (!writer->plan.count)
        return 0;
    double rate = writer->settings.write_rate;
    mr_run_options limits = mr_slurm_run_options(
        (double)writer->settings.timeout + 2 * (double)writer->plan.count / rate, cancel_fd);
    mr_run run = {.argv = (const char *[]){"scontrol", NULL},
                  .input = writer->commands.bytes,
                  .lines_a_second = rate};
    int result = mr_run_all(&run, 1, &limits, err) < 0 ? -1 : check_scontrol_errors(&run, err);
    mr_run_clear(&run);
    return result;
}

void mr_site_writer_close(mr_site_writer *writer)
{
    release_lock(writer);
    mr_manual_values_clear(&writer->manual);
    mr_buffer_clear(&writer->commands);
    free(writer->plan.writes);
}
