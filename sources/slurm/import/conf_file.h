/* Parses the syntax of slurm.conf: comments, lines continued with a backslash, Include, quotes, and
 * spaces around "=". The caller interprets the keys, and should ignore their letter case. */
#pragma once

#include "formats/io/input.h"

#include <moonrank/job.h>

typedef struct {
    /* Receives the Key=value pairs of one line, which last for the call. Returns 0, or -1 with
     * `err` set; the reader then puts "FILE:LINE: " before the error. */
    int (*line)(void *data, const mr_pair *pairs, size_t count, mr_error *err);
    void *data;
    /* The directory of slurm.conf, where included files are looked for. */
    const char *dir;
    mr_log log; /* Receives a warning for each included file that is missing. May be NULL. */
    void *log_data;
} mr_slurm_conf_reader;

int mr_read_slurm_conf(mr_input *input, const mr_slurm_conf_reader *reader, mr_error *err);
