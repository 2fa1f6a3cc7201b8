/* Reads sprio's output, with pipes or in fixed columns. Only sprio shows a job's site factor, and
 * whether its priority is fixed. */
#pragma once

#include "formats/io/input.h"

#include <moonrank/rules.h>

#define MR_SPRIO_FORMAT  "%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T"
#define MR_SPRIO_COMMAND "sprio -o '" MR_SPRIO_FORMAT "'"

typedef enum {
    MR_SPRIO_FACTORS,    /* At least one factor is not 0. */
    MR_SPRIO_NO_FACTORS, /* The priority is fixed, or every factor rounds to 0. */
    MR_SPRIO_GARBLED, /* A fixed priority in several partitions, for which sprio prints garbage. */
} mr_sprio_kind;

/* One row. Its strings are valid only during the call of the sink. */
typedef struct {
    const char *id;
    const char *partition; /* "" if it is not listed. */
    int64_t priority;
    int64_t site;
    mr_sprio_kind kind;
    int64_t nice;
    int64_t points[MR_TRES]; /* Rounded. A missing column reads as 0. */
    const char *tres;        /* As in "cpu=12,mem=3". */
    double size;             /* The job size before its weight, if it is listed too; else -1. */
} mr_sprio_row;

/* Returns 0, or -1 with `err` set; the reader then puts "FILE:LINE: " before the error. */
typedef int (*mr_sprio_sink)(void *data, const mr_sprio_row *row, mr_error *err);

int mr_read_sprio(mr_input *input, mr_sprio_sink sink, void *data, mr_error *err);
