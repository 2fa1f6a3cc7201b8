/* Explains what keeps a job waiting besides its priority: Slurm's pending reason, reservations and
 * preemption. The reason and the kind of preemption come from the extras `reason` and `preempt`. */
#pragma once

#include "formats/job_file/states.h"
#include "util/buffer.h"

#include <moonrank/engine.h>

/* Returns the job's pending reason, or NULL if it has none. */
const char *mr_pending_reason(const mr_job *job);

/* Each of these writes a sentence with a space before it, or nothing. */
void mr_put_pending_reason(mr_buffer *out, const mr_job *job);
/* `reserved_rows` counts the ready rows in the job's partition that have a reservation. */
void mr_put_reservations(mr_buffer *out, const mr_job *job, size_t reserved_rows);
void mr_put_heterogeneous(mr_buffer *out, const mr_job *job);
void mr_put_preemption(mr_buffer *out, const mr_job *job);

/* Returns the time before which a blocked or held job may not start, or MR_NEVER if none is known.
 */
mr_time mr_begin_time(const mr_explanation *why);
