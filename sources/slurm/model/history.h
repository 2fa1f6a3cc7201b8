/* Reads the output of sacct into jobs for the scheduler model. Unlike a job log for the pool of
 * CPUs, it keeps jobs that never started or have not ended, and joins the runs of a requeued job.
 */
#pragma once

#include "sources/slurm/accounting/cluster_filter.h"
#include "sources/slurm/model/model.h"
#include "sources/slurm/model/workload.h"

/* The columns that `slurm capture --history` asks for. Free text comes last. */
#define MR_HISTORY_FORMAT                                                                          \
    "JobID,JobIDRaw,Cluster,User,Group,Account,QOS,Partition,State,Submit,Eligible,Start,End,"     \
    "Elapsed,Timelimit,ReqCPUS,NCPUS,ReqNodes,NNodes,ReqTRES,AllocTRES,NodeList,Reservation,"      \
    "Flags,Priority,"                                                                              \
    "Constraints,JobName"

typedef struct {
    const mr_slurm_model *model;
    const char *cluster_name; /* Rows of any other cluster are counted and left out. */
    const char *columns;      /* With commas, for output without a header; else NULL. */
    mr_log log;
    void *log_data;
    mr_time since;        /* Runs that ended before this are left out. */
    bool is_for_policies; /* The columns that their totals come from are then required. */
} mr_history_options;

typedef struct {
    mr_workload workload;
    size_t repeated_rows;
    mr_cluster_filter clusters;
    size_t on_unknown_nodes; /* Jobs that ran on a node that the cluster lacks. */
    bool has_submit_lines;
} mr_slurm_history;

/* Reads into a zeroed history, whose workload needs clearing even after a failure. */
int mr_read_slurm_history(mr_input *input, const mr_history_options *options,
                          mr_slurm_history *history, mr_error *err);
