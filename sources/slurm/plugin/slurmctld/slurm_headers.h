/* Slurm's own headers, with the differences between its releases from 22.05 to 26.05. Only the
 * files in this directory know Slurm's structures, and only they are built against its source. */
#pragma once

#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/common/assoc_mgr.h>
#include <src/common/job_resources.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/slurmctld.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#include <src/common/job_state_reason.h>
#define REASON_TEXT job_state_reason_string
#else
#define REASON_TEXT job_reason_string
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/gres.h>
#define NODE_COUNT active_node_record_count
#else
#include <src/common/gres.h>
#define NODE_COUNT node_record_count
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define FINI_RESULT void
#define FINI_SUCCESS
#else
#define FINI_RESULT  int
#define FINI_SUCCESS SLURM_SUCCESS
#endif

#include "sources/slurm/plugin/controller.h"

static inline mr_phase mr_slurmctld_phase(const job_record_t *job)
{
    if (!job->details || IS_JOB_REVOKED(job))
        return MR_PHASE_ENDED;
    if (IS_JOB_PENDING(job))
        return MR_PHASE_PENDING;
    return IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) ? MR_PHASE_RUNNING : MR_PHASE_ENDED;
}

/* Slurm stores a nice value and a site factor with an offset, to keep them unsigned. */
static inline int64_t mr_slurmctld_without_offset(uint32_t value)
{
    return MR_MIN(MR_MAX((int64_t)value - NICE_OFFSET, -MR_SITE_MAX), MR_SITE_MAX);
}

static inline mr_time mr_slurmctld_seconds(uint32_t minutes)
{
    return minutes == INFINITE ? MR_UNLIMITED
           : minutes == NO_VAL ? MR_UNSET
                               : minutes * (mr_time)60;
}
