/* What the scheduler itself says of a waiting job, beside its priority. It arrives as two extras:
 * `reason`, as in "QOSMaxJobsPerUserLimit", and `preempt`, as in "qos". */
#ifndef MR_EXPLAIN_PENDING_REASON_H
#define MR_EXPLAIN_PENDING_REASON_H

#include "formats/job_file/states.h"
#include "util/buffer.h"

#include <moonrank/job.h>

/* NULL if the scheduler gives none. */
const char *mr_pending_reason(const mr_job *job);

/* Each of these writes a sentence with a blank before it, or nothing. */
void mr_put_pending_reason(mr_buffer *out, const mr_job *job);
/* `reserved_rows` are the ready rows in the job's partition that have a reservation. */
void mr_put_reservations(mr_buffer *out, const mr_job *job, size_t reserved_rows);
void mr_put_preemption(mr_buffer *out, const mr_job *job);

#endif
