/* Takes moonrank's own points out of Slurm's site factor again, so that only `manual` is left.
 * Whoever adds policies to a cluster where moonrank writes must do this first, or count twice. */
#ifndef MR_SOURCES_SLURM_WRITE_BACK_MANUAL_H
#define MR_SOURCES_SLURM_WRITE_BACK_MANUAL_H

#include "sources/slurm/source.h"
#include "sources/slurm/write_back/state_file.h"

/* Start from a zeroed one. */
typedef struct {
    mr_state_file state_file; /* With values. */
    mr_symbols shown;         /* The ids of the jobs whose number Slurm showed, and which counts. */
    size_t changed;           /* Jobs that had our points and now have another number. */
    size_t unchanged;         /* Those that still have them. */
    bool changed_alike;       /* All to one number, as an administrator's one command does. */
} mr_manual_values;

/* Splits every job of `engine`, as Slurm gave it, by `state_file`. `listed` has the ids that sprio
 * listed. */
int mr_separate_manual(mr_manual_values *values, mr_engine *engine, const mr_symbols *listed,
                       const mr_state_file *state_file, mr_time now, mr_error *err);
/* For the writer, after that: keeps the entries of the jobs that left last. squeue may show a job
 * as ended while it is requeued, and it then comes back with the number that it had. */
int mr_keep_departed(mr_manual_values *values, const mr_state_file *state_file, mr_error *err);
void mr_manual_values_clear(mr_manual_values *values);

/* The same in read-only mode, by whatever state file can be found. */
int mr_separate_manual_read_only(const mr_source *source, const mr_config *config,
                                 mr_engine *engine, mr_time now, mr_error *err);

/* The folder of a live cluster's book: of the configured one and the usual ones, the first that has
 * a book or, failing that, the first that could have one. It lasts as long as the arguments. */
const char *mr_state_file_dir(const mr_cluster *cluster, const mr_config *config);

typedef struct {
    uint32_t id;
    uint32_t array_id; /* 0 if none. */
} mr_slurm_ids;

mr_slurm_ids mr_slurm_ids_of(const mr_job *job);

#endif
