/* The metrics that take a scan of the queue: each partition's jobs, their waits, and what the ready
 * ones ask for. */
#pragma once

#include "engine/queue_snapshot.h"
#include "util/buffer.h"

/* O(jobs). */
int mr_put_queue_metrics(mr_buffer *out, const mr_queue_snapshot *queue, mr_error *err);
