/* Read-only access to an engine's jobs: their columns (jobs/store.h), and the moment of scoring. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/jobs/store.h"

/* Peers are the jobs that share some text fields. Every slot has a valid group. */
typedef struct {
    uint32_t *group; /* By slot. */
    double *rank;    /* By slot. */
    double *ready;   /* This and the rest are by group. */
    double *running;
    double *running_cpus;
    double *running_gpus;
} mr_peer_columns;

/* The numbers from MR_FIRST_OPTIONAL_NUMBER on, by slot. Those not asked for are NULL. */
typedef struct {
    double *numbers[MR_OPTIONAL_NUMBER_COUNT];
} mr_optional_columns;

/* Returns `job.bypassed` of the job in `slot`. */
typedef int64_t mr_bypass_counter(const void *host, const mr_jobs *jobs, uint32_t slot);

/* A view is valid for one call. Columns move as they grow, so keep no pointer into it. */
typedef struct {
    const mr_jobs *jobs;
    const uint32_t *association;  /* By slot; always a valid index into `fairshare`. */
    const double *fairshare;      /* By association. */
    const mr_peer_columns *peers; /* NULL unless the factor asked for them. */
    const mr_optional_columns *optional;
    struct mr_cluster_state *cluster_state; /* NULL unless some factor needs it. */
    mr_bypass_counter *times_bypassed;      /* Only a factor that needs the count may call it. */
    const void *bypass_host;
    mr_time now;
    int64_t cluster_nodes;
    int64_t cluster_cpus;
    int64_t ready;
    int64_t running_cpus;
} mr_view;

static inline double mr_wait(double accrues_from, double now)
{
    double wait = now - accrues_from;
    return wait > 0 ? wait : 0;
}

static inline double mr_view_number(const mr_view *view, mr_number number, uint32_t slot)
{
    const mr_peer_columns *peers = view->peers;
    switch (number) {
    case MR_NUMBER_WAIT:
        return mr_wait(view->jobs->numbers[MR_NUMBER_ACCRUES_FROM][slot], (double)view->now);
    case MR_NUMBER_FAIRSHARE:
        return view->fairshare[view->association[slot]];
    case MR_NUMBER_PEERS_RANK:
        return peers->rank[slot];
    case MR_NUMBER_PEERS_READY:
        return peers->ready[peers->group[slot]];
    case MR_NUMBER_PEERS_RUNNING:
        return peers->running[peers->group[slot]];
    case MR_NUMBER_PEERS_RUNNING_CPUS:
        return peers->running_cpus[peers->group[slot]];
    case MR_NUMBER_PEERS_RUNNING_GPUS:
        return peers->running_gpus[peers->group[slot]];
    default:
        return number < MR_STORED_NUMBER_COUNT
                   ? view->jobs->numbers[number][slot]
                   : view->optional->numbers[number - MR_FIRST_OPTIONAL_NUMBER][slot];
    }
}

/* Returns the first slot at or after `from` that holds a job in `state`, or MR_NONE. */
static inline uint32_t mr_view_next(const mr_view *view, mr_state state, uint32_t from)
{
    for (uint32_t slot = from; slot < view->jobs->end; slot++) {
        if (mr_jobs_state(view->jobs, slot) == state)
            return slot;
    }
    return MR_NONE;
}
