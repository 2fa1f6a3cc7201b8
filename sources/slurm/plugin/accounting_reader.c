#include "sources/slurm/plugin/accounting_reader.h"

#include "sources/slurm/command.h"

void mr_accounting_reader_clear(mr_accounting_reader *reader)
{
    mr_task_close(&reader->task);
    mr_past_jobs_clear(&reader->cache);
    mr_past_jobs_clear(&reader->answer);
}

static void read_accounting(void *data)
{
    mr_accounting_reader *reader = data;
    mr_run_options limits = mr_slurm_run_options(reader->timeout, reader->task.cancel_fd);
    limits.if_missing = "give its path as sacct=FILE in " MR_PLUGIN_PARAMS;
    limits.if_slow = "check slurmdbd, or raise slurm.timeout";
    mr_sacct_request command = {*reader->params.sacct ? reader->params.sacct : NULL,
                                .conf_file = reader->conf_file};
    reader->has_failed = mr_poll_past_jobs(&reader->answer, &reader->query, command, &limits,
                                           &reader->cache, &reader->err) < 0;
    reader->is_reading = false;
}

int mr_accounting_reader_start(mr_accounting_reader *reader, const mr_past_query *query,
                               const mr_loaded_config *loaded, const char *conf_file, mr_error *err)
{
    if (reader->task.busy)
        return 0;
    if (!reader->task.is_open && mr_task_open(&reader->task, read_accounting, reader, err) < 0) {
        mr_task_close(&reader->task);
        return -1;
    }
    reader->query = *query;
    reader->params = loaded->params;
    reader->conf_file = conf_file;
    reader->timeout = (double)mr_config_slurm(loaded->config)->timeout;
    reader->is_reading = true;
    mr_task_start(&reader->task);
    return 0;
}

int mr_accounting_reader_collect(mr_accounting_reader *reader, mr_past_jobs *answer, mr_error *err)
{
    if (!reader->task.busy || reader->is_reading)
        return 0;
    mr_task_join(&reader->task);
    if (reader->has_failed) {
        mr_past_jobs_clear(&reader->answer);
        *err = reader->err;
        return -1;
    }
    *answer = reader->answer;
    reader->answer = (mr_past_jobs){0};
    return 1;
}
