/* Runs Slurm's commands. No shell is involved, and nothing of the caller's reaches them that could
 * change what they print: no descriptor, blocked signal, or variable such as SQUEUE_USERS. */
#ifndef MR_SOURCES_SLURM_COMMAND_H
#define MR_SOURCES_SLURM_COMMAND_H

#include "util/buffer.h"

#define MR_RUNS_MAX       8
#define MR_RUN_OUTPUT_MAX ((size_t)2 << 30)

typedef struct {
    double timeout;    /* Seconds, for all that run together. */
    size_t output_max; /* Bytes, for each of a command's two streams. */
    int cancel_fd;     /* Ends the commands once it is readable. It is not read. May be -1. */
} mr_run_limits;

static inline mr_run_limits mr_run_limits_within(double timeout)
{
    return (mr_run_limits){.timeout = timeout, .output_max = MR_RUN_OUTPUT_MAX, .cancel_fd = -1};
}

/* Start from {.argv = ...}. */
typedef struct {
    const char *const *argv;        /* Ends with NULL. The program is looked for in PATH. */
    const char *const *environment; /* More NAME=value, ending with NULL. May be NULL. */
    const char *input;              /* Its standard input. May be NULL. */
    double lines_a_second;          /* How fast it is given that input; 0 for all at once. */

    mr_buffer output;
    mr_buffer errors;
    int status; /* The exit status, or 128 plus the signal that ended it. */
} mr_run;

/* Runs up to MR_RUNS_MAX commands at once, and gives 0 when all have ended, with whatever status.
 * If one cannot start, or a limit is met, all are killed and it gives -1. Clear them either way. */
int mr_run_all(mr_run *runs, size_t count, const mr_run_limits *limits, mr_error *err);
/* Turns a status other than 0 into an error that quotes the command's complaint. */
int mr_run_check(mr_run *run, mr_error *err);
void mr_run_clear(mr_run *run);

#endif
