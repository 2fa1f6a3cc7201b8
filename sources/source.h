/* A source is where jobs come from, and perhaps rules too: a job file, a Slurm snapshot or a live
 * cluster. Each kind of source fills in an mr_source_ops. sources/load.h makes an engine of one. */
#pragma once

#include "conf/config.h"
#include "engine/site_factors/cluster_state.h"
#include "formats/job_file/job_file.h"

typedef struct mr_source mr_source;

/* What earlier polls of a live source have read of its past jobs. */
typedef struct mr_past_jobs mr_history_cache;

/* Any of the functions may be NULL. */
typedef struct {
    /* A live source has no path, and may have changed whenever it is opened again. */
    bool is_live;
    /* Reads all but the jobs, and fills in the source's fields. */
    int (*open)(mr_source *source, mr_error *err);
    void (*close)(mr_source *source);
    /* Adds the source's own settings, partitions, QOS and associations to `rules`. */
    int (*rules)(const mr_source *source, mr_rules *rules, mr_error *err);
    /* Calls `sink` for each job that has not ended. Standard input can be read only once. */
    int (*jobs)(const mr_source *source, mr_job_sink sink, void *data, mr_error *err);
    /* Subtracts from each job's `manual` the points that moonrank wrote to the scheduler, if
     * `config` has site factors to take their place. `config` may be NULL. */
    int (*separate_manual)(const mr_source *source, const mr_config *config, mr_engine *jobs,
                           mr_time now, mr_error *err);
    /* Makes an engine that has the source's jobs follow the scheduler's own queue order. */
    int (*follow)(const mr_source *source, mr_engine *engine, mr_error *err);
    /* Returns as much as it knows of the optional inputs of policies, or NULL on failure.
     * `cache` may be NULL. */
    mr_cluster_state *(*cluster_state)(const mr_source *source, mr_needs needs,
                                       mr_history_cache *cache, mr_error *err);
} mr_source_ops;

/* Any file that mr_read_job_file reads, and the output of `squeue --json`. */
extern const mr_source_ops mr_job_file_source;
/* No jobs and no rules, for the job feed. The path only names it. */
extern const mr_source_ops mr_empty_source;

/* The strings are borrowed for the life of the source. */
typedef struct {
    const mr_source_ops *kind;
    const char *path;
    double timeout; /* Seconds that a live source may take to answer. */
    mr_time now;    /* When a job file is scored, or MR_UNSET for the present. */
    int cancel_fd;  /* Stops the opening of a live source once it is readable. May be -1. */
    mr_log log;     /* May be NULL, like `progress`. */
    void *log_data;
    void (*progress)(const mr_source *source, size_t jobs_read);
    mr_needs needs; /* These optional inputs are read when it is opened, rather than on demand. */
    mr_history_cache *history_cache; /* For reading those. May be NULL. */
} mr_source_spec;

struct mr_source {
    mr_source_spec spec;
    void *self; /* The state of its kind. */
    bool has_time;
    mr_time time;                    /* The moment that it shows. */
    unsigned sharers;                /* How many more times than once it must be closed. */
    bool has_private_jobs;           /* The scheduler hides each user's jobs from the others. */
    mr_cluster_state *cluster_state; /* For `spec.needs`, or NULL. */
};

/* Returns a spec with the time-out of `config`, which may be NULL. */
mr_source_spec mr_source_spec_for(const mr_source_ops *kind, const char *path,
                                  const mr_config *config);

/* Returns NULL on failure. Open a source again to see changes in its rules. */
mr_source *mr_source_open(const mr_source_spec *spec, mr_error *err);
/* Returns the source, which then must be closed once more. One thread must do both. */
mr_source *mr_source_share(mr_source *source);
/* Accepts NULL. Rules and engines that were made from the source outlive it. */
void mr_source_close(mr_source *source);

/* Prepares for closing the source on another thread. Returns NULL if that is not needed, because
 * this call has closed it and others still share it. Accepts NULL. */
mr_source *mr_source_detach(mr_source *source);

/* A short name, without the directory, for progress lines and the page. */
const char *mr_source_name(const mr_source *source);
/* Returns the moment that the source shows, or `otherwise` if it has none, like a job file. */
mr_time mr_source_time(const mr_source *source, mr_time otherwise);
