/* Writes the rows of the history file for one job. The recorder decides when. */
#pragma once

#include "explain/job_history.h"
#include "serve/history/file.h"

#include <moonrank/engine.h>

/* Returns the key under which the file knows this job, even if it has been requeued since, or 0. */
int64_t mr_history_find_job(mr_history_file *file, const mr_job *job);
/* Saves the job's fields under `key`, or under a new key if that is 0. Returns the key. */
int64_t mr_history_put_job(mr_history_file *file, int64_t key, const mr_job *job,
                           mr_time time_limit);
/* Returns a hash of the fields that mr_history_put_job saves. */
uint32_t mr_history_job_digest(const mr_job *job, mr_time time_limit);

/* Adds sample `number` of a job, counted from 1, or replaces it. If the job then has too many, the
 * one that says least is deleted. */
void mr_history_put_sample(mr_history_file *file, int64_t key, int64_t number,
                           const mr_history_sample *sample);
/* Saves a start, and the outcome of the job's first forecast if this is its first start. */
void mr_history_put_start(mr_history_file *file, int64_t key, const mr_history_start *start);
void mr_history_put_departure(mr_history_file *file, int64_t key, mr_time now);

/* Deletes some of the jobs that left before `time`, in a transaction of its own. Returns whether
 * there may be more. */
bool mr_history_forget(mr_history_file *file, mr_time time);
