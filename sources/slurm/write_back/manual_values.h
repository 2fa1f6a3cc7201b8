/* Separates `manual`, the part of Slurm's site factor that an administrator set, from the points
 * that moonrank wrote. Without this, applying policies to such a cluster would count them twice. */
#pragma once

#include "sources/slurm/source.h"
#include "sources/slurm/write_back/state_file.h"

/* The result of mr_separate_manual. Start from a zeroed struct. */
typedef struct {
    mr_state_file state_file; /* Of the with-values kind. */
    mr_symbols shown; /* The ids of the jobs whose site factor sprio showed, and is in effect. */
    size_t changed;   /* Jobs that had moonrank's points and now have another `manual`. */
    size_t unchanged; /* Jobs that still have moonrank's points. */
    /* All changed to the same value, as after one command by an administrator. */
    bool changed_alike;
} mr_manual_values;

/* Reduces the `manual` of each job in `engine` from Slurm's whole site factor to the part set by
 * hand, according to `state`. `listed` has the ids that sprio listed. */
int mr_separate_manual(mr_manual_values *values, mr_engine *engine, const mr_symbols *listed,
                       const mr_state_file *state, mr_time now, mr_error *err);
/* Carries over the entries of recently departed jobs; the writer calls it after mr_separate_manual.
 * squeue may show a job as ended while it is requeued, and it then returns with its old site
 * factor. */
int mr_keep_departed(mr_manual_values *values, const mr_state_file *state, mr_error *err);
void mr_manual_values_clear(mr_manual_values *values);

/* Does what mr_separate_manual does for read-only mode, with whatever state file can be found. If
 * `config` has no site factors, it subtracts nothing, and warns if moonrank sets site factors. */
int mr_separate_manual_read_only(const mr_source *source, const mr_config *config,
                                 mr_engine *engine, mr_time now, mr_error *err);

#define MR_DEFAULT_STATE_DIRECTORY "/var/lib/moonrank"

bool mr_has_state_file(const char *dir);
/* Returns the directory of a live cluster's state file: of the configured and the usual ones, the
 * first that has the file or else the first that could. The string lasts as long as the
 * arguments. */
const char *mr_state_file_dir(const mr_cluster *cluster, const mr_config *config);

typedef struct {
    uint32_t id;
    uint32_t array_id; /* 0 if none. */
} mr_slurm_ids;

mr_slurm_ids mr_slurm_ids_of(const mr_job *job);
