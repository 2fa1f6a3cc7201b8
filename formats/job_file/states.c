#include "formats/job_file/states.h"

#include "formats/values/scan.h"

#include <fnmatch.h>

static const struct {
    const char *name;
    const char *code;
    mr_state state;
} states[] = {
    {"ready", "queued", MR_READY},
    {"pending", "pd", MR_READY},
    {"running", "r", MR_RUNNING},
    {"blocked", "", MR_BLOCKED},
    {"held", "", MR_HELD},
    {"completed", "cd", MR_FINISHED},
    {"requeued", "rq", MR_READY},
    {"requeue_fed", "rf", MR_READY},
    {"expediting", "", MR_READY},
    {"requeue_hold", "rh", MR_HELD},
    {"resv_del_hold", "rd", MR_HELD},
    {"special_exit", "se", MR_HELD},
    {"configuring", "cf", MR_RUNNING},
    {"resizing", "rs", MR_RUNNING},
    {"signaling", "si", MR_RUNNING},
    {"stopped", "st", MR_RUNNING},
    {"suspended", "s", MR_RUNNING},
    {"boot_fail", "bf", MR_FINISHED},
    {"cancelled", "ca", MR_FINISHED},
    {"completing", "cg", MR_FINISHED},
    {"deadline", "dl", MR_FINISHED},
    {"failed", "f", MR_FINISHED},
    {"finished", "", MR_FINISHED},
    {"node_fail", "nf", MR_FINISHED},
    {"out_of_memory", "oom", MR_FINISHED},
    {"preempted", "pr", MR_FINISHED},
    {"revoked", "rv", MR_FINISHED},
    {"stage_out", "so", MR_FINISHED},
    {"timeout", "to", MR_FINISHED},
};

/* Holds and events come first, and have no wildcards, so mr_state_for_reason reads only those. */
static const mr_slurm_reason reasons[] = {
    {"Dependency", MR_WAIT_EVENT, "it waits for another job"},
    {"DependencyNeverSatisfied", MR_WAIT_EVENT,
     "it depends on something that can no longer happen"},
    {"BeginTime", MR_WAIT_EVENT, "its begin time has not come"},
    {"JobHeldUser", MR_WAIT_HOLD, "its owner holds it"},
    {"JobHeldAdmin", MR_WAIT_HOLD, "an administrator holds it"},
    {"JobHoldMaxRequeue", MR_WAIT_HOLD, "it was requeued too often"},
    {"launch failed requeued held", MR_WAIT_HOLD, "it failed to launch"},
    {"launch failure limit exceeded requeued held", MR_WAIT_HOLD, "it failed to launch too often"},
    {"user env retrieval failed requeued held", MR_WAIT_HOLD, "its environment could not be read"},
    {"job requeued in held state", MR_WAIT_HOLD, "it was requeued with a hold"},
    {"Priority", MR_WAIT_TURN, "other jobs go first"},
    {"Resources", MR_WAIT_TURN, "it waits for enough nodes to become free"},
    {"JobArrayTaskLimit", MR_WAIT_LIMIT, "its array has reached its limit on running tasks"},
    {"Licenses", MR_WAIT_LIMIT, "it waits for a licence"},
    {"Reservation", MR_WAIT_LIMIT, "its reservation is not available yet"},
    {"ReservationDeleted", MR_WAIT_LIMIT, "its reservation is gone"},
    {"ReqNodeNotAvail*", MR_WAIT_LIMIT, "a node that it needs is down, drained or reserved"},
    {"Nodes required for job are DOWN*", MR_WAIT_LIMIT,
     "the nodes that it needs are not available"},
    {"NodeDown", MR_WAIT_LIMIT, "a node that it needs is down"},
    {"BadConstraints", MR_WAIT_LIMIT, "no nodes meet its constraints"},
    {"PartitionDown", MR_WAIT_LIMIT, "its partition is down"},
    {"PartitionInactive", MR_WAIT_LIMIT, "its partition is inactive"},
    {"Partition*Limit", MR_WAIT_LIMIT, "it does not fit a limit of its partition"},
    {"PartitionConfig", MR_WAIT_LIMIT, "it asks for what its partition does not offer"},
    {"MaxMemPerLimit", MR_WAIT_LIMIT, "it asks for more memory than the limit"},
    {"InvalidAccount", MR_WAIT_LIMIT, "its account is not valid"},
    {"InvalidQOS", MR_WAIT_LIMIT, "its QOS is not valid"},
    {"AccountNotAllowed", MR_WAIT_LIMIT, "its account may not use the partition"},
    {"QOSNotAllowed", MR_WAIT_LIMIT, "its QOS may not be used there"},
    {"QOSUsageThreshold", MR_WAIT_LIMIT, "its account is over the usage threshold of its QOS"},
    {"QOSGrp*", MR_WAIT_LIMIT, "the jobs of its QOS together have reached a limit"},
    {"QOSMin*", MR_WAIT_LIMIT, "it asks for less than the lower limit of its QOS"},
    {"QOSMax*PerUser*", MR_WAIT_LIMIT, "its user has reached a limit of its QOS"},
    {"*Max*PerAccount*", MR_WAIT_LIMIT, "its account has reached a limit of its QOS"},
    {"QOS*", MR_WAIT_LIMIT, "it would exceed a limit of its QOS"},
    {"AssocGrp*", MR_WAIT_LIMIT, "the jobs of its user or account together have reached a limit"},
    {"Assoc*", MR_WAIT_LIMIT, "it would exceed a limit of its user or account"},
    {"AccountingPolicy", MR_WAIT_LIMIT, "it would exceed a limit in the accounting database"},
};

/* Returns what follows `word` at the start of `text`, in any case, or NULL. */
static const char *after_word(const char *text, const char *word)
{
    for (; *word; text++, word++) {
        if (*word == ' ' && strncmp(text, MR_NO_BREAK_SPACE, 2) == 0)
            text++;
        else if (mr_lower(*text) != mr_lower(*word))
            return NULL;
    }
    return text;
}

int mr_parse_state(const char *text, mr_state *out, mr_error *err)
{
    for (size_t i = 0; *text && i < MR_COUNT(states); i++) {
        const char *rest = after_word(text, states[i].name);
        /* sacct writes "CANCELLED by 1000", or "CANCELLED+" where that does not fit. */
        if ((rest && (!*rest || *rest == '+' || after_word(rest, " by "))) ||
            mr_same_word(text, states[i].code)) {
            *out = states[i].state;
            return 0;
        }
    }
    return mr_reject_value(err, text,
                           "a state: expected ready, blocked, held, running or one of Slurm's");
}

mr_state mr_state_for_reason(const char *reason)
{
    mr_scan_char(&reason, '(');
    for (const mr_slurm_reason *known = reasons; *reason && known->wait <= MR_WAIT_EVENT; known++) {
        const char *rest = after_word(reason, known->pattern);
        if (rest && (!*rest || *rest == ')'))
            return known->wait == MR_WAIT_HOLD ? MR_HELD : MR_BLOCKED;
    }
    return MR_READY;
}

const mr_slurm_reason *mr_find_slurm_reason(const char *reason)
{
    for (size_t i = 0; i < MR_COUNT(reasons); i++) {
        if (fnmatch(reasons[i].pattern, reason, 0) == 0)
            return &reasons[i];
    }
    return NULL;
}
