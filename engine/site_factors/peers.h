/* The counts behind job.peers. A job's peers are the jobs that agree in the chosen text fields. */
#pragma once

#include "engine/order/submit_order.h"
#include "engine/site_factors/scorer.h"

typedef struct {
    mr_peer_columns columns;
    const mr_text *fields;
    size_t field_count; /* 0: the factor has no peers, and nothing here may be called. */
    mr_symbols groups;  /* Numbers each distinct tuple of symbols. */
    size_t group_capacity;
    uint32_t *passed; /* By group: scratch counts for ranking. */
    bool ranks_stale; /* A job has become ready ahead of others. */
} mr_peers;

int mr_peers_grow(mr_peers *peers, uint32_t capacity, mr_error *err);
void mr_peers_clear(mr_peers *peers);

/* Finds the group of the job stored in `slot`, without counting it yet. */
int mr_peers_assign(mr_peers *peers, const mr_jobs *jobs, uint32_t slot, mr_error *err);
/* Drops the groups that no job is in, and renumbers the rest. -1 if there was no memory for it. */
int mr_peers_collect_garbage(mr_peers *peers, const mr_jobs *jobs);
/* Rewrites the groups' keys after one column's symbols were renumbered. Collect garbage first. */
void mr_peers_rekey(mr_peers *peers, const mr_jobs *jobs, uint32_t column);
/* Updates the counts for a job's change of state. State 0 stands for no job. */
void mr_peers_move(mr_peers *peers, const mr_submit_order *fifo, uint32_t slot, mr_state from,
                   mr_state to);
/* Compacts the submit order, and ranks every ready job among its peers. */
void mr_peers_rank(mr_peers *peers, mr_submit_order *fifo, const mr_sorter *sorter);
