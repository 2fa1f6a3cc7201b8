#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "sources/load.h"
#include "sources/slurm/write_back/writer.h"

#include <unistd.h>

enum { ATTEMPTS = 5 };

static int clear(mr_site_writer *writer, const mr_config *config, mr_terminal *terminal,
                 mr_error *err)
{
    mr_source_spec spec = mr_source_spec_for(&mr_slurm_live_source, NULL, config);
    mr_source *source = mr_source_open(&spec, err);
    mr_engine *jobs = source ? mr_load_jobs(source, err) : NULL;
    bool failed = !jobs || mr_site_writer_separate_manual(writer, jobs, source, config, err) < 0 ||
                  mr_site_writer_prepare(writer, jobs, true, 0, err) < 0;
    mr_engine_free(jobs);
    mr_source_close(source);
    if (failed)
        return -1;
    if (writer->dry_run) {
        mr_put(&terminal->out, writer->commands.bytes);
        return 0;
    }
    if (mr_site_writer_send(writer, -1, err) < 0 ||
        mr_state_file_remove(writer->directory, err) < 0)
        return -1;
    if (writer->has_state_file)
        mr_put_format(&terminal->out, "moonrank's points are gone, after %zu update%s.\n",
                      writer->plan.count, writer->plan.count == 1 ? "" : "s");
    else
        mr_put_format(&terminal->out,
                      "There is nothing to clear: %s has no " MR_STATE_FILE_NAME ".\n",
                      writer->directory);
    return 0;
}

static int clear_with_retries(mr_site_writer *writer, const mr_config *config,
                              mr_terminal *terminal, mr_error *err)
{
    for (int attempt = 1; clear(writer, config, terminal, err) < 0; attempt++) {
        if (err->code != MR_ESTATE || attempt == ATTEMPTS)
            return -1;
        sleep(MR_RETRY_SECONDS);
    }
    return 0;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    mr_site_writer writer = {.role = "slurm clear",
                             .dry_run = arguments->values[MR_OPT_DRY_RUN] != NULL};
    mr_error err;
    mr_config *config;
    bool failed = mr_read_given_config(arguments, &config, &err) < 0 ||
                  clear_with_retries(&writer, config, terminal, &err) < 0;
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
