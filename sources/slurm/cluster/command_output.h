/* Runs the Slurm commands that describe a cluster, and holds their output: a snapshot in memory. */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/command.h"

#define MR_SNAPSHOT_VERSION 1

/* The parts of a snapshot, in the order in which they are read. */
typedef enum {
    MR_OUTPUT_VERSION,
    MR_OUTPUT_CONFIG,
    MR_OUTPUT_CONF,
    MR_OUTPUT_NOW,
    MR_OUTPUT_TAKEN,
    MR_OUTPUT_PARTITIONS,
    MR_OUTPUT_NODES,
    MR_OUTPUT_QOS,
    MR_OUTPUT_ASSOCIATIONS,
    MR_OUTPUT_SHARES,
    MR_OUTPUT_SPRIO,
    MR_OUTPUT_SIZES,
    MR_OUTPUT_JOBS,
    /* Only the scheduler model reads these, and only model/fetch.h runs their commands. */
    MR_OUTPUT_RESERVATIONS,
    MR_OUTPUT_HISTORY,
    MR_OUTPUT_HISTORY_START,
    MR_OUTPUT_PAST_RESERVATIONS,
    MR_OUTPUT_OUTAGES,
    MR_OUTPUT_STATE_FILE, /* No command prints this one: see write_back/state_file.h. */
    MR_OUTPUT_COUNT,
} mr_slurm_output;

/* Start from a zeroed struct. Output that the cluster does not need stays empty. */
typedef struct {
    mr_buffer texts[MR_OUTPUT_COUNT];
    mr_time last_pass; /* When Slurm last calculated priorities; 0 if this user may not know. */
} mr_slurm_outputs;

/* Returns the output's file name in a snapshot directory. */
const char *mr_slurm_output_file(mr_slurm_output output);
/* Returns where the output comes from, in a word or two, for messages. */
const char *mr_slurm_output_origin(mr_slurm_output output);

/* Returns where this machine has the cluster's slurm.conf, if it has it at all. */
const char *mr_slurm_conf_path(const mr_cluster *cluster);

/* Runs the commands. MR_OUTPUT_NOW and MR_OUTPUT_TAKEN are the time at which the last one finished.
 * Clear `outputs` even after a failure. */
int mr_slurm_outputs_take(mr_slurm_outputs *outputs, const mr_run_options *limits, mr_log log,
                          void *log_data, mr_error *err);
void mr_slurm_outputs_set_time(mr_slurm_outputs *outputs, mr_slurm_output output, mr_time time);
void mr_slurm_outputs_clear(mr_slurm_outputs *outputs);
