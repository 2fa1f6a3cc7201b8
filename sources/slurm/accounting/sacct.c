#include "sources/slurm/accounting/sacct.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

mr_short_text mr_format_accounting_time(mr_time time)
{
    mr_short_text formatted;
    struct tm local;
    strftime(formatted.text, sizeof formatted.text, "%Y-%m-%dT%H:%M:%S",
             localtime_r(&(time_t){time}, &local));
    return formatted;
}

bool mr_sacct_lists_jobs(mr_buffer *output)
{
    const char *newline = strchr(mr_buffer_text(output), '\n');
    return newline && newline[1];
}

/* If slurmdbd goes away during the query, sacct can report that and still exit with 0. Other
 * errors, such as those about slurm.conf, do not keep it from answering. */
static int check_answer(mr_run *run, mr_error *err)
{
    if (mr_run_check(run, err) < 0)
        return -1;
    const char *failure = strstr(mr_buffer_text(&run->errors), "DBD_");
    if (!failure || mr_sacct_lists_jobs(&run->output))
        return 0;
    return mr_fail(err, MR_EIO, "sacct got no answer from slurmdbd: %.*s",
                   (int)MR_MIN(strcspn(failure, "\n"), 160), failure);
}

int mr_run_sacct(const mr_sacct_request *request, const mr_run_options *limits, mr_buffer *output,
                 mr_error *err)
{
    char conf[PATH_MAX + sizeof "SLURM_CONF="];
    snprintf(conf, sizeof conf, "SLURM_CONF=%s", mr_or_empty(request->conf_file));
    mr_short_text start = mr_format_accounting_time(request->since);
    mr_run run = {.argv = MR_WORDS(request->program ? request->program : "sacct", "--local",
                                   "--allusers", "--allocations", "--duplicates", "--parsable2",
                                   "--starttime", start.text, "--endtime", "now", "--format",
                                   request->columns, request->states ? "--state" : NULL,
                                   request->states),
                  .environment = MR_WORDS("SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0",
                                          *mr_or_empty(request->conf_file) ? conf : NULL)};
    int result = mr_run_all(&run, 1, limits, err) < 0 ? -1 : check_answer(&run, err);
    if (result == 0) {
        mr_buffer_clear(output);
        *output = run.output;
        run.output = (mr_buffer){0};
    }
    mr_run_clear(&run);
    return result;
}
