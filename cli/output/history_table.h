/* Prints the history of a job for `explain --history`. */
#pragma once

#include "cli/output/terminal.h"
#include "explain/job_history.h"

/* Prints what has become of the job, and a table of its samples. */
void mr_print_history(mr_terminal *terminal, const mr_job_history *job);
/* Prints the same under the job's name. With `versus`, which may be NULL, it prints why one of the
 * two started first, and then the history of each. */
void mr_print_history_report(mr_terminal *terminal, const mr_job_history *job,
                             const mr_job_history *versus);
