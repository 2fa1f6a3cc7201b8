#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "sources/load.h"
#include "sources/slurm/write_back/writer.h"

#include <unistd.h>

enum { ATTEMPTS = 5 };

/* Reads Slurm, and plans the writes. */
static int prepare(mr_site_writer *writer, const mr_config *config, mr_error *err)
{
    mr_source_spec spec = mr_source_spec_for(&mr_slurm_live_source, NULL, config);
    mr_source *source = mr_source_open(&spec, err);
    mr_engine *jobs = source ? mr_load_jobs(source, err) : NULL;
    bool failed = !jobs || mr_site_writer_separate_manual(writer, jobs, source, config, err) < 0 ||
                  mr_site_writer_prepare(writer, jobs, true, 0, err) < 0;
    mr_engine_free(jobs);
    mr_source_close(source);
    return failed ? -1 : 0;
}

static int show_writes(mr_site_writer *writer, const mr_config *config, mr_terminal *terminal,
                       mr_error *err)
{
    if (prepare(writer, config, err) < 0)
        return -1;
    if (!writer->plan.count)
        mr_say("there is nothing to write");
    mr_put_writes(&terminal->out, writer->plan.writes, writer->plan.count);
    return 0;
}

/* Adds the updates that Slurm accepted to `written`. */
static int write_with_retries(mr_site_writer *writer, const mr_config *config, size_t *written,
                              mr_error *err)
{
    for (int attempt = 1;; attempt++) {
        if (prepare(writer, config, err) < 0)
            return -1;
        if (attempt == 1 && writer->is_rate_limited)
            mr_say(MR_RATE_LIMIT_NOTE, writer->settings.write_rate);
        mr_site_writer_send(writer, -1);
        *written += writer->sent.counts[MR_WRITE_DONE];
        if (!mr_site_writer_behind(writer))
            return 0;
        if (mr_site_writer_check(writer, err) == 0)
            mr_set_error(err, MR_ESTATE, "Slurm is too slow to take every update: try again");
        if (err->code != MR_ESTATE || attempt == ATTEMPTS)
            return -1;
        sleep(MR_RETRY_SECONDS);
    }
}

static int clear(mr_site_writer *writer, const mr_config *config, mr_terminal *terminal,
                 mr_error *err)
{
    size_t written = 0;
    if (write_with_retries(writer, config, &written, err) < 0 ||
        mr_state_file_remove(writer->directory, err) < 0)
        return -1;
    if (writer->plan.skipped || writer->sent.counts[MR_WRITE_SKIPPED])
        mr_say(MR_SCRONTAB_NOTE);
    if (writer->has_state_file)
        mr_put_format(&terminal->out, "moonrank's points are gone, after %zu update%s.\n", written,
                      written == 1 ? "" : "s");
    else
        mr_put_format(&terminal->out,
                      "There is nothing to clear: %s has no " MR_STATE_FILE_NAME ".\n",
                      writer->directory);
    return 0;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    mr_site_writer writer = {.role = "slurm clear",
                             .dry_run = arguments->values[MR_OPT_DRY_RUN] != NULL};
    mr_error err;
    mr_config *config;
    bool failed = mr_read_given_config(arguments, &config, &err) < 0 ||
                  (writer.dry_run ? show_writes : clear)(&writer, config, terminal, &err) < 0;
    mr_site_writer_close(&writer);
    mr_config_free(config);
    return failed ? mr_bad_input(&err) : MR_EXIT_DONE;
}

const mr_command mr_slurm_clear_command = {
    .name = "slurm clear",
    .synopsis = "[OPTIONS]",
    .summary = "take moonrank's points out of every job's site factor",
    .details = "Sets each job's site factor back to what an administrator or job_submit.lua gave\n"
               "it. Stop write-back, or remove the plugin, first. If it is interrupted, run it\n"
               "again. Of a configuration it reads only the section `slurm`.",
    .options = MR_TAKES(CONFIG) | MR_TAKES(DRY_RUN),
    .examples = {{"Back out", ""}, {"See what that would do", "--dry-run"}},
    .run = run,
};
