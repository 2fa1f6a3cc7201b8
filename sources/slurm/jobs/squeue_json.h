/* Reads the job records of `squeue --json` and slurmrestd, from Slurm 21.08 on. */
#pragma once

#include "formats/job_file/job_file.h"
#include "sources/slurm/jobs/job.h"

/* Passes the job of one record to `sink`, unless the job has ended. */
int mr_read_squeue_record(const mr_json *record, mr_slurm_job_sink sink, void *data, mr_error *err);
/* Passes each job in the file that has not ended to `sink`. */
int mr_read_squeue_json(const char *path, mr_slurm_job_sink sink, void *data, mr_error *err);

/* Calls mr_slurm_job_convert and mr_check_job, and names the job in any error. */
int mr_squeue_job_convert(mr_slurm_job *slurm, mr_slurm_job_strings *strings, mr_error *err);
/* The mr_job_converter with which mr_read_job_file reads these records. */
mr_record_outcome mr_squeue_convert(const mr_json *record, mr_job_sink sink, void *data,
                                    mr_error *err);
