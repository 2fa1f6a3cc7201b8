/* Compares a source's jobs with the published ones, on the reader's thread. Only polls change the
 * daemon's jobs, so every publication during a poll has the same jobs in the same slots. */
#pragma once

#include "engine/jobs/job_changes.h"
#include "sources/source.h"
#include "web/snapshot/publisher.h"

/* Reads the source's jobs, and keeps only those that are new or changed. `changes` is zeroed, and
 * needs clearing even after a failure. */
int mr_read_changed_jobs(const mr_source *source, mr_publisher *publisher, mr_job_changes *changes,
                         mr_error *err);
/* Compares `changes->jobs`, which has all of the source's jobs. */
int mr_compare_all_jobs(const mr_source *source, mr_publisher *publisher, mr_job_changes *changes,
                        mr_error *err);
