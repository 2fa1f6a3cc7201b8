/* Runs sacct for the plugin on a thread of its own, so that neither the controller nor the policies
 * ever wait for slurmdbd. Except for `is_reading`, only the worker thread uses a reader. */
#pragma once

#include "sources/slurm/accounting/past_jobs.h"
#include "sources/slurm/plugin/loaded_config.h"
#include "util/os/task.h"

#include <stdatomic.h>

/* Start from a zeroed struct. */
typedef struct {
    mr_task task;
    atomic_bool is_reading;

    /* The task has these members from its start until it is collected. */
    mr_past_query query;
    mr_plugin_params params;
    const char *conf_file;
    double timeout;
    mr_past_jobs cache;
    mr_past_jobs answer;
    bool has_failed;
    mr_error err;
} mr_accounting_reader;

/* Ends any sacct that is running. */
void mr_accounting_reader_clear(mr_accounting_reader *reader);
/* Starts sacct as `loaded` configures it, unless it has been started and not yet collected. Borrows
 * `conf_file`, which may be NULL. */
int mr_accounting_reader_start(mr_accounting_reader *reader, const mr_past_query *query,
                               const mr_loaded_config *loaded, const char *conf_file,
                               mr_error *err);
/* Never waits. Returns 1 and hands over a new answer, 0 if there is none, or -1 if sacct failed. */
int mr_accounting_reader_collect(mr_accounting_reader *reader, mr_past_jobs *answer, mr_error *err);
