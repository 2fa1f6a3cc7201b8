/* A seeded queue of ordinary and awkward jobs, in columns, for a scorer to be called on. */
#pragma once

#include "engine/site_factors/cluster_state.h"
#include "engine/site_factors/scorer.h"

enum { ODD_JOBS_MAX = 300, ODD_GROUPS = 7 };

typedef struct {
    mr_jobs jobs;
    mr_view view;
    mr_peer_columns peers;
    mr_optional_columns optional;
    mr_cluster_state cluster_state;
    double optional_numbers[MR_OPTIONAL_NUMBER_COUNT][ODD_JOBS_MAX];
    uint32_t groups[ODD_JOBS_MAX]; /* Both associations and groups of peers. */
    double fairshare[ODD_GROUPS];
    double ranks[ODD_JOBS_MAX];
    double counts[4][ODD_GROUPS];
} odd_queue;

/* About one number in `rarity` is extreme; none if that is 0. */
odd_queue *odd_queue_new(uint32_t count, uint64_t seed, unsigned rarity);
void odd_queue_free(odd_queue *queue);

typedef struct {
    size_t rows;
    size_t decided;
    char difference[700]; /* Empty if there is none. */
} agreement;

/* Runs the scorer's update and, if it is then native, compares its kernel with its interpreter on
 * every job, at several scales. Returns whether it was native. */
bool compare_with_interpreter(const mr_scorer *scorer, odd_queue *queue, agreement *result);
