/* Slurm as a source of jobs and rules: a saved snapshot, or the live cluster. */
#pragma once

#include "sources/slurm/cluster/snapshot.h"
#include "sources/source.h"

extern const mr_source_ops mr_slurm_snapshot_source;
extern const mr_source_ops mr_slurm_live_source;

/* `source` is of one of those two kinds. */
static inline mr_slurm_snapshot *mr_slurm_snapshot_of(const mr_source *source)
{
    return source->self;
}
