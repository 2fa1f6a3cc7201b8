/* Values as sacct prints them. Each parser gives -1 for one that is empty or a word for none, such
 * as Unknown, None, UNLIMITED or Partition_Limit. */
#ifndef MR_FORMATS_JOB_FILE_SLURM_COLUMNS_H
#define MR_FORMATS_JOB_FILE_SLURM_COLUMNS_H

#include "engine/multifactor/tres.h"

/* No time or count of a log is larger, so sums of them cannot overflow. */
#define MR_LOG_VALUE_MAX INT64_C(100000000000)

typedef int (*mr_sacct_parser)(const char *text, int64_t *out, mr_error *err);

int mr_sacct_time(const char *text, int64_t *out, mr_error *err);
/* These two give seconds: from [D-]HH:MM:SS, and from a number of minutes. */
int mr_sacct_duration(const char *text, int64_t *out, mr_error *err);
int mr_sacct_minutes(const char *text, int64_t *out, mr_error *err);
/* 12, or 1.50K for 1536. */
int mr_sacct_count(const char *text, int64_t *out, mr_error *err);

/* MiB in all, from ReqMem, which before Slurm 21.08 ends in c or n: for each CPU or node. */
int mr_sacct_memory(const char *text, int64_t cpus, int64_t nodes, int64_t *out, mr_error *err);
/* How much of one kind a TRES list has. GPUs that are only listed by type are added up. */
int mr_sacct_resource(const char *list, mr_tres_kind kind, int64_t *out, mr_error *err);

#endif
