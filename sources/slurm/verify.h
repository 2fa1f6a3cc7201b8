/* Compares each row of sprio with the priority that moonrank computes from Slurm's own settings,
 * for `moonrank slurm verify`. */
#pragma once

#include "sources/slurm/cluster/snapshot.h"

typedef struct {
    const char *name;
    int64_t slurm;
    int64_t ours;
} mr_disagreement;

/* A row that differs. It is valid only during the call of the sink. */
typedef struct {
    const char *id;
    const char *partition;
    mr_disagreement priority;
    mr_disagreement factors[MR_BUILTIN_COUNT + 2]; /* None if only the sums differ. */
    size_t factor_count;
} mr_difference;

/* Each of sprio's rows is counted once. */
typedef struct {
    size_t same;
    size_t rounded; /* Equal to within the rounding of sshare's output. */
    size_t different;
    size_t skipped; /* The job changed between two commands, or sprio misprints it. */
} mr_verdict;

typedef void (*mr_difference_sink)(void *data, const mr_difference *difference);

int mr_verify(mr_slurm_snapshot *snapshot, mr_difference_sink sink, void *data, mr_verdict *verdict,
              mr_error *err);
