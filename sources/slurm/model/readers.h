/* The readers behind model.h, one for each file of a snapshot, and what they share. */
#pragma once

#include "sources/slurm/model/model.h"

typedef struct {
    mr_slurm_model *model;
    mr_sched_cluster *cluster; /* The model's. */
    const mr_cluster *slurm;
    mr_time now;
    mr_preempt_terms preemption; /* The cluster's, for partitions and QOS that have none. */
    bool takes_least_loaded;     /* CR_LLN. */
} mr_model_reader;

/* They are called in this order. Their errors name the input and the line. */
typedef int mr_model_file_reader(mr_model_reader *reader, mr_input *input, mr_error *err);
mr_model_file_reader mr_read_model_settings;
mr_model_file_reader mr_read_model_partitions;
mr_model_file_reader mr_read_model_nodes;
mr_model_file_reader mr_read_model_qos;
mr_model_file_reader mr_read_model_associations;
mr_model_file_reader mr_read_model_reservations;
mr_model_file_reader mr_read_model_past_reservations;
mr_model_file_reader mr_read_model_outages;

/* Notes something that the model lacks, if the site uses it. */
int mr_note_omission(mr_slurm_model *model, bool is_used, const char *what, mr_error *err);
/* Sets `terms` from a PreemptMode, GraceTime and PreemptExemptTime, any of which may be empty. */
int mr_read_preempt_terms(mr_model_reader *reader, const char *mode, const char *grace,
                          const char *exempt, mr_preempt_terms *terms, mr_error *err);
/* Reads a node's Gres, as in "gpu:a100:4(S:0-1),nvme:1". */
int mr_read_node_gres(mr_slurm_model *model, const char *gres, mr_sched_node *node, mr_error *err);
