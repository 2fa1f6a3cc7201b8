/* The plugin's active policies, their engine, and the tasks that the worker thread runs on them.
 * Except for atomic members, only the thread that has claimed the worker may use an mr_policies. */
#pragma once

#include "sources/slurm/plugin/controller.h"
#include "sources/slurm/plugin/loaded_config.h"
#include "sources/slurm/plugin/policy_inputs.h"

#include <stdatomic.h>

typedef struct {
    const mr_controller *controller;
    const char *directory;
    mr_engine *engine;
    mr_loaded_config *active;
    mr_loaded_config *candidate; /* Loaded at start-up, but not yet tried on the whole queue. */
    mr_cluster cluster;          /* A copy, which can be read without the controller's locks. */
    bool has_cluster;
    bool cluster_is_complete; /* False if memory ran out while it was copied. */
    bool cluster_is_new;      /* The engine has not been updated from this copy yet. */
    uint64_t applied_hash;    /* Of the cluster that the engine's rules were made from. */

    mr_policy_inputs inputs;

    /* The arguments of the next task. */
    char *params;
    mr_time now;
    uint32_t slot;   /* The slot to score, or the slot at which a pass begins. */
    bool is_partial; /* The engine lacks some jobs. */
    size_t wanted_slots;

    atomic_bool are_loaded;
    _Atomic uint32_t reached; /* The slot that the pass will score next. */
    /* The latest points of each slot, or MR_UNDECIDED. Only the job hooks reallocate the array. */
    _Atomic int32_t *points;
    size_t capacity;
} mr_policies;

/* Reads the optional inputs that the controller has. Only the update hook may call it. */
void mr_policies_begin_update(mr_policies *policies);

/* The worker's tasks. `data` is an mr_policies, and failures go to the controller's log. */
void mr_policies_load(void *data);
void mr_policies_grow(void *data);
void mr_policies_pass(void *data);
void mr_policies_score_one(void *data);
void mr_policies_unload(void *data);

static inline int32_t mr_within_site_range(int64_t points)
{
    return (int32_t)MR_MIN(MR_MAX(points, -MR_SITE_MAX), MR_SITE_MAX);
}
