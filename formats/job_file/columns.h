/* Maps the columns of a job file to job fields, and builds a job from their cells. The keys of a
 * JSON record count as columns. */
#pragma once

#include "engine/jobs/fields.h"
#include "formats/job_file/job_file.h"
#include "formats/values/units.h"

/* Another name for a field. If a table has several for one field, the first in the array counts. */
typedef struct {
    const char *field;
    const char *name;
    bool in_minutes;
} mr_job_alias;
extern const mr_job_alias mr_job_aliases[]; /* Ends with a NULL field. */

typedef struct {
    const char *name;          /* As the file has it. */
    const char *plain_name;    /* A second name for an extra, or NULL. */
    const mr_field *field;     /* NULL: it goes to job.extra. */
    const mr_job_alias *alias; /* NULL: it has the field's own name. */
    bool is_declared_extra;    /* It was given inside the JSON object `extra`. */
    bool is_reason;            /* An extra that also says why a pending job waits. */
} mr_job_column;

/* Looks up a column, ignoring case, spaces and punctuation. Borrows `name`. */
mr_job_column mr_job_column_named(const char *name);
/* Returns the field of that name which policies read but no file can set, or NULL. */
const mr_field *mr_derived_field_named(const char *name);

/* Whether a column sets that member of mr_job. */
#define MR_COLUMN_SETS(column, member)                                                             \
    ((column)->field && (column)->field->offset == offsetof(mr_job, member))

/* Whether a cell has one of the words that Slurm and spreadsheets use for a missing number. */
bool mr_is_missing_word(const char *cell);
/* Parses a count as Slurm prints it: 12, or 1.50K for 1536. */
int mr_parse_count(const char *text, int64_t *count, mr_error *err);

/* A job under construction. It borrows the names and strings that it is given. */
typedef struct {
    mr_job job;   /* Its state may be MR_FINISHED. */
    bool pending; /* The state was a scheduler's PENDING, which `reason` may refine. */
    const char *reason;
    char bare_reason[256]; /* Without the brackets that squeue puts around it. */
    char memory_per;       /* 'c' or 'n', if the memory was for each CPU or node. */
    mr_pair extra[MR_FILE_EXTRAS_MAX];
    /* The members below are kept from one job to the next. */
    const mr_field *day_field; /* Of the last time that could be a spreadsheet's day number. */
    mr_time day_number;
    bool has_own_clock; /* A submit time is too small for a real one, and is no day number. */
} mr_job_builder;

void mr_job_builder_begin(mr_job_builder *builder);
/* Sets a column's field or extra from a cell. An empty cell leaves it unset. */
int mr_job_builder_set(mr_job_builder *builder, const mr_job_column *column, const char *text,
                       mr_error *err);
/* Multiplies memory that was given for each CPU or node. mr_job_builder_finish does this too. */
void mr_job_builder_total_memory(mr_job_builder *builder);
/* Computes what depends on several cells, and validates the job. */
int mr_job_builder_finish(mr_job_builder *builder, mr_error *err);
/* Call this after a table's last job. It fails if a spreadsheet seems to have turned the times into
 * day numbers. */
int mr_job_builder_reject_days(const mr_job_builder *builder, mr_error *err);
