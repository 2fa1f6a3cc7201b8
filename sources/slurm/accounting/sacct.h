/* Runs sacct for the jobs of the local cluster since some time. */
#pragma once

#include "formats/values/units.h"
#include "util/os/subprocess.h"

enum {
    MR_HISTORY_PATIENCE = 10, /* sacct may take this many times the usual time-out. */
    MR_DATABASE_LAG = 300,    /* A job's start or end may reach sacct this late. */
};

typedef struct {
    const char *program;   /* NULL for the sacct in PATH. */
    const char *conf_file; /* The slurm.conf that it is to read, or NULL for its usual one. */
    mr_time since;
    const char *columns; /* With commas. */
    const char *states;  /* Only jobs that were in one of these since then; NULL for all. */
} mr_sacct_request;

/* Replaces `output` with what sacct prints, in which times are Unix times. */
int mr_run_sacct(const mr_sacct_request *request, const mr_run_options *limits, mr_buffer *output,
                 mr_error *err);
/* Whether that output has more than its header. */
bool mr_sacct_lists_jobs(mr_buffer *output);
/* Formats a time as the options of sacct and sacctmgr take it. */
mr_short_text mr_format_accounting_time(mr_time time);
