/* Internal access to mr_rules: what the engine needs to compute the built-in factors. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/fairshare/shares.h"
#include "engine/site_factors/factor_list.h"

#include <moonrank/rules.h>

/* Checks that parents exist and form no cycle, and derives the maxima that normalise factors. The
 * rest of this file needs finalized rules. Calling it twice is harmless. */
int mr_rules_finalize(mr_rules *rules, mr_error *err);

mr_shares *mr_rules_shares(const mr_rules *rules);
mr_factors *mr_rules_factors(mr_rules *rules);

/* A row's entries in the rules are given by index. Index 0 is "not configured", which counts 0. */
#define MR_PARTITIONS_MAX 10000 /* The limit both in the rules and among the jobs. */

typedef struct {
    uint32_t association;
    uint32_t qos;
    uint32_t partition;       /* This row's. */
    uint32_t first_partition; /* The job's: of the highest tier, then first by name. */
} mr_rule_indices;

uint32_t mr_rules_partition_index(const mr_rules *rules, const char *name);
uint32_t mr_rules_qos_index(const mr_rules *rules, const char *name);
/* Both counts include index 0, where the partition is mr_partition_defaults(). */
uint32_t mr_rules_partition_count(const mr_rules *rules);
uint32_t mr_rules_qos_count(const mr_rules *rules);
const mr_partition *mr_rules_partition_at(const mr_rules *rules, uint32_t index);

/* Fills in the factors that time does not change, before their weights: MR_ASSOC, MR_JOB_SIZE,
 * MR_PARTITION and MR_QOS; and MR_TRES, whose weights are inside it. All are finite. */
void mr_fixed_factors(const mr_rules *rules, const mr_job *job, const mr_rule_indices *indices,
                      double values[MR_BUILTIN_COUNT]);
/* Returns the job size factor. The partition supplies the time limit if the job has none. */
double mr_job_size(const mr_settings *settings, const mr_job *job, const mr_partition *partition);

/* Returns true only if every job has the same rule indices, tiers, time limit and fixed factors
 * under both, apart from MR_ASSOC. Rules with a queue tree are never alike. */
bool mr_rules_place_jobs_alike(const mr_rules *a, const mr_rules *b);

/* Returns the usage that the job adds for each second that it runs in `indices->partition`. */
double mr_charge_rate(const mr_rules *rules, const mr_job *job, const mr_rule_indices *indices);
