/* One job's priority, or two side by side, for people. */
#ifndef MR_CLI_EXPLAIN_TABLE_H
#define MR_CLI_EXPLAIN_TABLE_H

#include "cli/terminal.h"
#include "formats/report.h"

void mr_print_job_report(mr_terminal *terminal, const mr_job_report *report);

#endif
