/* Selects rows of the queue by user, account, partition, QOS, state or leaf queue, for the commands
 * and for HTTP. explain/indexed_filter.h applies the same filter faster to an indexed queue. */
#pragma once

#include "util/comma_list.h"

#include <moonrank/job.h>

/* Each is a comma-separated list of names, or NULL for all. */
typedef struct {
    const char *users;
    const char *accounts;
    const char *partitions;
    const char *qos;
    const char *states;
    const char *queues;
} mr_filter;

static inline bool mr_list_admits(const char *list, const char *name)
{
    return !list || mr_position_in_list(list, mr_or_empty(name)) != SIZE_MAX;
}

/* Whether the filter selects the row that `job` has in `partition`. */
static inline bool mr_filter_admits(const mr_filter *filter, const mr_job *job,
                                    const char *partition)
{
    return mr_list_admits(filter->partitions, partition) &&
           mr_list_admits(filter->users, job->user) &&
           mr_list_admits(filter->accounts, job->account) &&
           mr_list_admits(filter->qos, job->qos) && mr_list_admits(filter->queues, job->queue) &&
           mr_list_admits(filter->states, mr_state_name(job->state));
}
