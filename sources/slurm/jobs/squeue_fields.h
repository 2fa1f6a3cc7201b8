/* Reads the output of `squeue --Format`, which is far cheaper than `squeue --json`.
 *
 * squeue quotes nothing, and a job's name may hold any byte. So each field of free text ends in a
 * delimiter that is drawn at random for each run, and that the reader learns from the header. */
#pragma once

#include "sources/slurm/jobs/squeue_json.h"
#include "util/buffer.h"

/* Stands for any time limit of more than 365 days, which squeue prints as INVALID. */
#define MR_UNPRINTABLE_LIMIT ((mr_time)365 * 86400 + 60)

/* Writes the value for squeue's --Format, with a new delimiter. `release` is as in 2205. */
int mr_put_squeue_format(mr_buffer *out, int release, mr_error *err);

/* Passes each job that has not ended to `sink`. `text` is what squeue printed for that format, with
 * times as Unix time. Tasks on separate lines that share a raw id are merged into one job. */
int mr_read_squeue_fields(const char *name, const char *text, mr_slurm_job_sink sink, void *data,
                          mr_error *err);
