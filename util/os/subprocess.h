/* Runs other programs and collects their output, within a time limit. No shell is involved, and
 * they inherit no descriptor or blocked signal. */
#pragma once

#include "util/buffer.h"

/* A list of strings that ends with NULL, for a command's arguments or environment. */
#define MR_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define MR_RUNS_MAX   8
#define MR_UNFINISHED (-1) /* The status of a command that did not start, or had to be killed. */

typedef struct {
    double timeout; /* Seconds, for all that run together. */
    /* Seconds for which all may be silent once their input has been sent; 0 for no limit. */
    double idle_timeout;
    size_t output_max; /* Bytes, for each of a command's two streams. */
    int cancel_fd;     /* Ends the commands once it is readable. It is not read. May be -1. */
    const char *const *unset; /* Prefixes of the variables to withhold, ending with NULL. */
    const char *if_missing;   /* The advice for a command that is not in PATH. */
    const char *if_slow;      /* The advice for one that times out. */
} mr_run_options;

/* Start from {.argv = ...}. */
typedef struct {
    const char *const *argv;        /* Ends with NULL. The program is looked for in PATH. */
    const char *const *environment; /* More NAME=value, ending with NULL. May be NULL. */
    const char *input;              /* Its standard input. May be NULL. */
    double lines_a_second;          /* How fast that input is sent; 0 for all at once. */

    mr_buffer output;
    mr_buffer errors;
    int status; /* The exit status, 128 plus the signal that ended it, or MR_UNFINISHED. */
} mr_run;

/* Runs up to MR_RUNS_MAX commands at once, and returns 0 when all have ended, with whatever status.
 * If one cannot start, or a limit is met, all are killed and it returns -1. Clear the runs either
 * way. */
int mr_run_all(mr_run *runs, size_t count, const mr_run_options *options, mr_error *err);
/* Turns a status other than 0 into an error that quotes the command's last line of errors. */
int mr_run_check(mr_run *run, mr_error *err);
void mr_run_clear(mr_run *run);
