/* The columns of sacct and squeue that mean more than their names say: what their cells look like,
 * and how sacct spells their values. Columns that simply set a job field are in columns.h. */
#pragma once

#include "engine/multifactor/tres.h"
#include "formats/io/table_reader.h"

typedef enum {
    MR_COLUMN_JOB_ID,
    MR_COLUMN_STATE,
    MR_COLUMN_ELIGIBLE,
    MR_COLUMN_START,
    MR_COLUMN_END,
    MR_COLUMN_ELAPSED_RAW,
    MR_COLUMN_ELAPSED,
    MR_COLUMN_TIME_LIMIT,
    MR_COLUMN_TIME_LIMIT_RAW,
    MR_COLUMN_NCPUS,
    MR_COLUMN_NNODES,
    MR_COLUMN_ALLOC_CPUS, /* The columns from here to MR_COLUMN_REQ_TRES must stay together. */
    MR_COLUMN_ALLOC_NODES,
    MR_COLUMN_ALLOC_TRES,
    MR_COLUMN_REQ_TRES,
    MR_COLUMN_TRES_PER_JOB,
    MR_COLUMN_TRES_PER_NODE,
    MR_COLUMN_MIN_MEMORY,
    MR_COLUMN_CLUSTER,
    MR_COLUMN_UID,
    MR_COLUMN_GID,
    MR_SLURM_COLUMN_COUNT,
} mr_slurm_column;

/* Returns MR_SLURM_COLUMN_COUNT for any other name. Case and punctuation do not count. */
mr_slurm_column mr_find_slurm_column(const char *name);
const char *mr_slurm_column_name(mr_slurm_column column);
/* The shape of any column that Slurm prints under this name. */
mr_column_shape mr_slurm_column_shape(const char *name);

/* Whether `cell` is like 17, 17_3, 17_[1-9%2] or 17+1, or a step of one, such as 17.batch. */
bool mr_is_slurm_job_id(const char *cell);
/* Parses a cell of a column that holds times, durations or counts. */
int mr_parse_slurm_cell(mr_slurm_column column, const char *cell, int64_t *value, mr_error *err);
/* The amount of one kind in a TRES list, or -1. GPUs that are only listed by type are added up. */
int mr_parse_tres_amount(const char *list, mr_tres_kind kind, int64_t *amount, mr_error *err);
/* Counts the GPUs in a request as squeue prints it: gpu:2, gres:gpu:a100:2 or gres/gpu=2. */
int64_t mr_count_requested_gpus(const char *list);
