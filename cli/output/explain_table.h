/* Prints the table of `moonrank explain`: one job's priority, or two side by side. */
#pragma once

#include "cli/output/terminal.h"
#include "explain/report.h"

void mr_print_job_report(mr_terminal *terminal, const mr_job_report *report);
