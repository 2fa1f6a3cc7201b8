/* Prints the table of `moonrank explain`: one job's priority, or two side by side. */
#ifndef MR_CLI_TABLES_EXPLAIN_TABLE_H
#define MR_CLI_TABLES_EXPLAIN_TABLE_H

#include "cli/output/terminal.h"
#include "explain/report.h"

void mr_print_job_report(mr_terminal *terminal, const mr_job_report *report);

#endif
