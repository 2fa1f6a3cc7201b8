/* The cluster as it would be once the first so many running jobs have reached their time limits. A
 * backfill cycle asks about the same few moments for job after job, so each is worked out once and
 * kept until a job starts or ends. A zeroed table is ready to use. */
#pragma once

#include "sched/state.h"

/* The nodes that a running job holds in one word of a set. */
typedef struct {
    uint64_t mask;
    uint32_t word;
    uint32_t position; /* Of the job, in s->running. */
} mr_held_word;

typedef struct {
    bool is_valid;
    uint64_t running_changes;
    mr_arena arena;       /* Holds the next two. */
    mr_occupancy **after; /* By the number of jobs released; NULL until it is asked for. */
    uint32_t *first_held; /* By position in s->running: an index in `held`. */
    mr_held_word *held;   /* In the order of s->running. */
    size_t held_capacity;
    uint32_t *index_of_node; /* As in mr_occupancy, */
    uint32_t *shared_nodes;  /* and its inverse. */
    uint32_t shared_count;
} mr_releases;

void mr_releases_clear(mr_releases *releases);
/* Brings the table up to date, which the calls below need. Returns false after a failure. */
bool mr_releases_refresh(mr_sched *s, mr_releases *releases);

/* Returns the position of the first running job from `from` on that holds one of the nodes, or else
 * the number of running jobs. */
size_t mr_next_holder(const mr_sched *s, const mr_releases *releases, mr_node_set nodes,
                      size_t from);
/* Returns the position of the last such job before `before`, of which there must be one. */
size_t mr_previous_holder(const mr_releases *releases, mr_node_set nodes, size_t before);
/* Returns the occupancy without the first `count` running jobs, or NULL after a failure. It lasts
 * until the next refresh, and must not be changed but for its offers. */
mr_occupancy *mr_occupancy_after(mr_sched *s, mr_releases *releases, size_t count);
