/* The partitions that jobs have named, and their entries in the rules. Each distinct list, such as
 * "gpu,batch", is parsed once. A partition's number here is its symbol in MR_TEXT_PARTITION. */
#pragma once

#include "engine/jobs/store.h"
#include "engine/multifactor/rules.h"

#define MR_JOB_PARTITIONS_MAX 256

typedef struct {
    uint32_t count;  /* 0 until the list is parsed. */
    uint32_t offset; /* Of its partitions in `members`, sorted by name. */
    uint32_t sorted; /* Its symbol in MR_TEXT_PARTITIONS. */
    uint32_t first;  /* Its partition of the highest tier, then first by name. */
} mr_partition_list;

typedef struct {
    mr_jobs *jobs;
    mr_partition_list *lists; /* By symbol in MR_TEXT_REQUESTED_PARTITIONS. */
    size_t list_capacity;
    uint32_t *members;
    size_t member_count;
    size_t member_capacity;

    uint32_t known; /* How many partitions these three arrays describe. */
    size_t capacity;
    uint32_t *index; /* In the rules. */
    uint32_t *tier;
    uint32_t *level;    /* How many configured partitions have a higher tier. */
    bool several_tiers; /* Among the known ones. */
} mr_partitions;

void mr_partitions_clear(mr_partitions *partitions);

int mr_partitions_add_list(mr_partitions *partitions, const mr_rules *rules, uint32_t requested,
                           mr_error *err);
/* Looks up every partition again, in new rules. */
void mr_partitions_bind(mr_partitions *partitions, const mr_rules *rules);

static inline bool mr_partitions_has_list(const mr_partitions *partitions, uint32_t requested)
{
    return requested < partitions->list_capacity && partitions->lists[requested].count;
}

static inline const char *mr_partitions_name(const mr_partitions *partitions, uint32_t partition)
{
    return mr_symbols_text(&partitions->jobs->texts[MR_TEXT_PARTITION].table, partition);
}

/* Returns the partition with that name, or MR_NONE if no job has named it. */
static inline uint32_t mr_partitions_find(const mr_partitions *partitions, const char *name)
{
    uint32_t partition = mr_symbols_find(&partitions->jobs->texts[MR_TEXT_PARTITION].table, name);
    return partition < partitions->known ? partition : MR_NONE;
}
