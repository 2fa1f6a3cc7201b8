#include "explain/pending_reason.h"

#include "engine/jobs/fields.h"
#include "formats/io/text.h"
#include "formats/values/units.h"

const char *mr_pending_reason(const mr_job *job)
{
    const char *reason = mr_job_extra(job, MR_EXTRA_REASON);
    return *reason && strcmp(reason, "None") != 0 ? reason : NULL;
}

mr_time mr_begin_time(const mr_explanation *why)
{
    mr_time begin = why->job->eligible;
    const char *from_slurm = mr_job_extra(why->job, MR_EXTRA_BEGIN_TIME);
    if (begin == MR_NEVER && *from_slurm && mr_parse_time(from_slurm, &begin, NULL) < 0)
        return MR_NEVER;
    return why->job->state != MR_READY && begin > why->now ? begin : MR_NEVER;
}

void mr_put_pending_reason(mr_buffer *out, const mr_job *job)
{
    const char *reason = mr_pending_reason(job);
    if (!reason)
        return;
    mr_put_format(out, " Its pending reason is %s", mr_excerpt(reason).text);
    const mr_slurm_reason *known = mr_find_slurm_reason(reason);
    if (known)
        mr_put_format(out, ": %s", known->meaning);
    if (known && known->wait != MR_WAIT_TURN)
        mr_put(out, ", so a higher priority would not start it");
    mr_put(out, ".");
}

void mr_put_reservations(mr_buffer *out, const mr_job *job, size_t reserved_rows)
{
    if (*mr_or_empty(job->reservation))
        mr_put(out, " It has a reservation, and Slurm tries such jobs before all others.");
    else if (reserved_rows == 1)
        mr_put(out, " A job with a reservation waits in its partition, and Slurm tries it first, "
                    "whatever its priority.");
    else if (reserved_rows)
        mr_put_format(out,
                      " In its partition %zu jobs with a reservation wait, and Slurm tries them "
                      "first, whatever their priority.",
                      reserved_rows);
}

void mr_put_heterogeneous(mr_buffer *out, const mr_job *job)
{
    const char *leader = mr_job_extra(job, MR_EXTRA_HET_ID);
    if (*leader)
        mr_put_format(out,
                      " It is component %s+%s of a heterogeneous job, and starts only together "
                      "with the others.",
                      leader, mr_job_extra(job, MR_EXTRA_HET_OFFSET));
}

void mr_put_preemption(mr_buffer *out, const mr_job *job)
{
    const char *kind = mr_job_extra(job, MR_EXTRA_PREEMPT);
    if (!*kind)
        return;
    mr_put_format(out,
                  " Preemption%s is configured, so a job that may preempt can go first, whatever "
                  "its priority.",
                  strcmp(kind, "qos") == 0              ? " by QOS"
                  : strcmp(kind, "partition_prio") == 0 ? " by partition"
                                                        : "");
}
