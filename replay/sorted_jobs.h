/* An array of jobs sorted by a key, such as a time or a size. A zeroed list is empty. */
#pragma once

#include "replay/log/log.h"

typedef struct {
    int64_t key;
    const mr_logged_job *job;
} mr_sorted_job;

/* The least key is at the end of `entries`, where it is cheapest to take. Of equal keys, the one
 * added first counts as less. */
typedef struct {
    mr_sorted_job *entries;
    size_t count;
    size_t capacity;
} mr_sorted_jobs;

void mr_sorted_jobs_clear(mr_sorted_jobs *list);
int mr_sorted_jobs_add(mr_sorted_jobs *list, int64_t key, const mr_logged_job *job, mr_error *err);
/* Removes a job, which must be in the list under that key. */
void mr_sorted_jobs_remove(mr_sorted_jobs *list, int64_t key, const mr_logged_job *job);

/* Returns the entry that has `rank` lesser ones; `rank` must be below the count. */
static inline mr_sorted_job mr_sorted_jobs_at(const mr_sorted_jobs *list, size_t rank)
{
    return list->entries[list->count - 1 - rank];
}

/* Returns INT64_MAX if the list is empty. */
static inline int64_t mr_sorted_jobs_least_key(const mr_sorted_jobs *list)
{
    return list->count ? mr_sorted_jobs_at(list, 0).key : INT64_MAX;
}
