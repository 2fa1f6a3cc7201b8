/* How moonrank runs Slurm's commands, such as squeue and scontrol. */
#pragma once

#include "util/os/subprocess.h"

#define MR_RUN_OUTPUT_MAX ((size_t)2 << 30)

/* `cancel_fd` may be -1. */
static inline mr_run_options mr_slurm_run_options(double timeout, int cancel_fd)
{
    /* These variables filter or format what Slurm prints. */
    static const char *const unset[] = {
        "SQUEUE_",           "SPRIO_",      "SSHARE_",     "SCONTROL_",          "SACCTMGR_",
        "SLURM_JSON=",       "SLURM_YAML=", "SLURM_DEBUG", "SLURM_TIME_FORMAT=", "SLURM_CLUSTERS=",
        "SLURM_BITSTR_LEN=", NULL};
    return (mr_run_options){
        .timeout = timeout,
        .output_max = MR_RUN_OUTPUT_MAX,
        .cancel_fd = cancel_fd,
        .unset = unset,
        .if_missing = "install Slurm's commands, or add their directory to it",
        .if_slow = "check the controller, or raise slurm.timeout",
    };
}
