/* The two layouts in which Slurm's commands print records: Key=value, and a table with pipes.
 * A reader names the fields that it wants, and its sink gets their texts in that order. */
#pragma once

#include "formats/io/input.h"

#define MR_SLURM_FIELDS_MAX 24

/* It and its texts last for one call. */
typedef struct {
    const char *const *names;
    const char *texts[MR_SLURM_FIELDS_MAX]; /* "" for a field that is absent or "(null)". */
    size_t line;
} mr_slurm_record;

typedef struct {
    const char *command; /* That prints such records, for messages. */
    /* In any case. "Share/Shares" is one field with two spellings. */
    const char *const *names;
    size_t count;
    size_t required; /* The first so many must be there. */
    /* Returns 0, or -1 with `err` set; the reader then puts "FILE:LINE: " before the error. */
    int (*sink)(void *data, const mr_slurm_record *record, mr_error *err);
    void *data;
    /* The names, with commas, of the fields that may hold any text; or NULL. In Key=value, all from
     * the first of them on is free text. */
    const char *free_text;
} mr_slurm_reader;

/* A record begins with its first field, at the start of a line. It may go on over indented lines
 * and, if the reader has `free_text`, over any others. */
int mr_read_slurm_pairs(mr_input *input, const mr_slurm_reader *reader, mr_error *err);
int mr_read_slurm_table(mr_input *input, const mr_slurm_reader *reader, mr_error *err);

/* These read one field, and name it in their error. One without text leaves `out` alone. */
int mr_slurm_integer(const mr_slurm_record *record, size_t field, int64_t max, int64_t *out,
                     mr_error *err);
int mr_slurm_uint32(const mr_slurm_record *record, size_t field, uint32_t *out, mr_error *err);
int mr_slurm_number(const mr_slurm_record *record, size_t field, double *out, mr_error *err);
