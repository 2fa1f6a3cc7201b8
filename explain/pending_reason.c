#include "explain/pending_reason.h"

#include "engine/jobs/fields.h"
#include "formats/io/text.h"

#include <fnmatch.h>

/* The first pattern that fits stands. */
static const struct {
    const char *pattern;
    const char *meaning;
    bool outranks_priority;
} reasons[] = {
    {"Priority", "other jobs go first", false},
    {"Resources", "it waits for enough nodes to become free", false},
    {"Dependency", "it waits for another job", true},
    {"DependencyNeverSatisfied", "it depends on something that can no longer happen", true},
    {"BeginTime", "its begin time has not come", true},
    {"JobHeldUser", "its owner holds it", true},
    {"JobHeldAdmin", "an administrator holds it", true},
    {"JobHoldMaxRequeue", "it was requeued too often", true},
    {"JobArrayTaskLimit", "its array has reached its limit on running tasks", true},
    {"Licenses", "it waits for a licence", true},
    {"Reservation", "its reservation is not available yet", true},
    {"ReservationDeleted", "its reservation is gone", true},
    {"ReqNodeNotAvail*", "a node that it needs is down, drained or reserved", true},
    {"Nodes required for job are DOWN*", "the nodes that it needs are not available", true},
    {"NodeDown", "a node that it needs is down", true},
    {"BadConstraints", "no nodes meet its constraints", true},
    {"PartitionDown", "its partition is down", true},
    {"PartitionInactive", "its partition is inactive", true},
    {"Partition*Limit", "it does not fit a limit of its partition", true},
    {"PartitionConfig", "it asks for what its partition does not offer", true},
    {"MaxMemPerLimit", "it asks for more memory than the limit", true},
    {"InvalidAccount", "its account is not valid", true},
    {"InvalidQOS", "its QOS is not valid", true},
    {"AccountNotAllowed", "its account may not use the partition", true},
    {"QOSNotAllowed", "its QOS may not be used there", true},
    {"QOSUsageThreshold", "its account is over the usage threshold of its QOS", true},
    {"QOSGrp*", "the jobs of its QOS together have reached a limit", true},
    {"QOSMin*", "it asks for less than the lower limit of its QOS", true},
    {"QOSMax*PerUser*", "its user has reached a limit of its QOS", true},
    {"*Max*PerAccount*", "its account has reached a limit of its QOS", true},
    {"QOS*", "it would exceed a limit of its QOS", true},
    {"AssocGrp*", "the jobs of its user or account together have reached a limit", true},
    {"Assoc*", "it would exceed a limit of its user or account", true},
    {"AccountingPolicy", "it would exceed a limit in the accounting database", true},
};

const char *mr_pending_reason(const mr_job *job)
{
    const char *reason = mr_job_extra(job, MR_EXTRA_REASON);
    return *reason && strcmp(reason, "None") != 0 ? reason : NULL;
}

void mr_put_pending_reason(mr_buffer *out, const mr_job *job)
{
    const char *reason = mr_pending_reason(job);
    if (!reason)
        return;
    mr_put_format(out, " Slurm's reason is %s", mr_excerpt(reason).text);
    for (size_t i = 0; i < MR_COUNT(reasons); i++) {
        if (fnmatch(reasons[i].pattern, reason, 0) != 0)
            continue;
        mr_put_format(out, ": %s", reasons[i].meaning);
        if (reasons[i].outranks_priority)
            mr_put(out, ", so a higher priority would not start it");
        break;
    }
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
