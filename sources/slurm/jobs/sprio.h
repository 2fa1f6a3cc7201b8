/* sprio's listing, with pipes or in fixed columns. It alone shows a job's site factor, and whether
 * its priority is fixed. */
#ifndef MR_SOURCES_SLURM_JOBS_SPRIO_H
#define MR_SOURCES_SLURM_JOBS_SPRIO_H

#include "formats/io/input.h"

#include <moonrank/rules.h>

#define MR_SPRIO_FORMAT  "%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T"
#define MR_SPRIO_COMMAND "sprio -o '" MR_SPRIO_FORMAT "'"

typedef enum {
    MR_SPRIO_FACTORS,    /* Some factor shows. */
    MR_SPRIO_NO_FACTORS, /* None does: the priority is fixed, or all round to 0. */
    MR_SPRIO_GARBLED, /* Fixed, in several partitions. sprio then prints nonsense, priority too. */
} mr_sprio_kind;

/* Its texts last for one call. */
typedef struct {
    const char *id;
    const char *partition; /* "" if it is not listed. */
    int64_t priority;
    int64_t site;
    mr_sprio_kind kind;
    int64_t nice;
    int64_t points[MR_TRES]; /* Rounded. A column that is not listed gives 0. */
    const char *tres;        /* As in "cpu=12,mem=3". */
    double size;             /* The job size before its weight, if it is listed too; else -1. */
} mr_sprio_row;

/* Gives 0, or -1 with `err` set; the reader then puts "FILE:LINE: " before the error. */
typedef int (*mr_sprio_sink)(void *data, const mr_sprio_row *row, mr_error *err);

int mr_read_sprio(mr_input *input, mr_sprio_sink sink, void *data, mr_error *err);

#endif
