/* Reads a job file: a table, JSON Lines, a JSON array or {"jobs": [...]}, told apart by content. */
#pragma once

#include "formats/io/json_reader.h"

#include <moonrank/job.h>

#define MR_FILE_EXTRAS_MAX 256 /* Columns that are not fields of a job. */

/* `job` lasts for the call. Returns 0, or -1 with `err` set; the reader then puts "FILE:LINE: "
 * before the error. */
typedef int (*mr_job_sink)(void *data, const mr_job *job, mr_error *err);

typedef enum {
    MR_RECORD_FAILED = -1,
    MR_RECORD_DECLINED, /* Not in the converter's schema: it is read as one of ours. */
    MR_RECORD_TAKEN,    /* Its job has gone to the sink. */
    MR_RECORD_FINISHED, /* Its job has ended, and is skipped. */
} mr_record_outcome;

/* Turns a JSON record in a scheduler's own schema into a job for `sink`. */
typedef mr_record_outcome (*mr_job_converter)(const mr_json *record, mr_job_sink sink, void *data,
                                              mr_error *err);

typedef struct {
    mr_job_sink sink;
    void *data;
    mr_job_converter convert; /* Such as mr_squeue_convert. May be NULL. */
    mr_log log;               /* For notes on extra columns and skipped jobs. May be NULL. */
    void *log_data;
    mr_time now; /* A job of sacct's that was eligible by this time is no longer blocked. */
} mr_job_reader;

/* Every job that reaches the sink has passed mr_check_job. "-" is standard input. */
int mr_read_job_file(const char *path, const mr_job_reader *reader, mr_error *err);
int mr_read_jobs(mr_input *input, const mr_job_reader *reader, mr_error *err);
