/* What keeps a job waiting, as data for others to put into words. */
#pragma once

#include "sched/job.h"

/* From the most lasting obstacle to the least. A job in several partitions has the least. */
typedef enum {
    MR_CAUSE_NONE, /* It is not waiting. */
    MR_CAUSE_NEVER,
    MR_CAUSE_HELD,
    MR_CAUSE_DEPENDENCY,
    MR_CAUSE_BEGIN_TIME,
    MR_CAUSE_ARRAY_THROTTLE,
    MR_CAUSE_LIMIT,
    MR_CAUSE_NODES_DOWN,
    MR_CAUSE_RESERVATION,
    MR_CAUSE_PRIORITY,
    MR_CAUSE_RESOURCES,
} mr_cause_code;

/* Returns the code as output spells it, as in "array_throttle". */
const char *mr_cause_name(mr_cause_code code);

typedef enum {
    MR_NEVER_NO_PARTITION, /* The cluster has none of its partitions. */
    MR_NEVER_NO_NODES,     /* The partition's nodes could not hold it even if they were empty. */
    MR_NEVER_OVER_LIMIT,   /* It is over `limit` all by itself. */
} mr_never_reason;

#define MR_CAUSE_JOBS_MAX 4

typedef struct {
    mr_cause_code code;
    mr_never_reason never; /* For MR_CAUSE_NEVER. */
    uint32_t partition;    /* The one that the cause is about, or MR_NONE. */

    /* For MR_CAUSE_LIMIT and MR_NEVER_OVER_LIMIT. The amounts are in the limit's unit. */
    const mr_sched_limit *limit;
    int64_t in_use; /* For a throttle, the tasks that are running. */
    int64_t wanted;

    /* The reservation or outage in the way. It is NULL if the whole partition is down, or if the
     * job's own reservation is over. */
    const mr_sched_reservation *reservation;
    bool fits_on_other_nodes; /* It could run outside the reservation, once jobs there end. */
    mr_time until;            /* For MR_CAUSE_BEGIN_TIME. */
    bool is_unsatisfiable;    /* The dependency can no longer be met. */

    /* The first few jobs concerned: those that it depends on, the waiting ones ahead of it, or the
     * running ones that fill its limit, throttle or nodes, by the end of their time limits. */
    uint32_t jobs[MR_CAUSE_JOBS_MAX];
    size_t job_count;
} mr_cause;
