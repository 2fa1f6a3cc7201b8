/* The policies in force, their engine, and the tasks that the worker runs on them. All of it
 * belongs to whoever has the worker, but for the atomic members. */
#ifndef MR_SOURCES_SLURM_PLUGIN_POLICIES_H
#define MR_SOURCES_SLURM_PLUGIN_POLICIES_H

#include "sources/slurm/plugin/controller.h"
#include "sources/slurm/plugin/loaded_config.h"

#include <stdatomic.h>

typedef struct {
    const mr_controller *controller;
    const char *directory;
    mr_engine *engine;
    mr_loaded_config *active;
    mr_loaded_config *candidate; /* Loaded at start-up, and waiting for a queue to be tried on. */
    mr_cluster cluster;          /* A copy, which can be read without the controller's locks. */
    bool has_cluster;
    bool cluster_is_complete; /* False if memory ran out while it was copied. */
    bool cluster_is_new;      /* The engine has not been updated from this copy yet. */
    uint64_t applied_hash;    /* Of the cluster that the engine's rules were made from. */

    /* What the next task is to work on. */
    char *params;
    mr_time now;
    uint32_t slot;   /* The one to score, or that with which to begin a pass. */
    bool is_partial; /* The engine lacks some jobs. */

    atomic_bool are_loaded;
    _Atomic uint32_t reached; /* The slot that the pass will score next. */
    /* By slot: the latest points, or MR_UNDECIDED. Only job hooks move the array. */
    _Atomic int32_t *points;
    size_t capacity;
} mr_policies;

/* Each takes an mr_policies. Failures go to the host's log. */
void mr_policies_load(void *data);
void mr_policies_pass(void *data);
void mr_policies_score_one(void *data);
void mr_policies_unload(void *data);

static inline int32_t mr_within_site_range(int64_t points)
{
    return (int32_t)MR_MIN(MR_MAX(points, -MR_SITE_MAX), MR_SITE_MAX);
}

#endif
