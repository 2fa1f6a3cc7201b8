#include "formats/job_file/states.h"

#include "formats/values/scan.h"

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

static const struct {
    const char *name;
    mr_state state;
} reasons[] = {
    {"Dependency", MR_BLOCKED}, {"DependencyNeverSatisfied", MR_BLOCKED},
    {"BeginTime", MR_BLOCKED},  {"JobHeldUser", MR_HELD},
    {"JobHeldAdmin", MR_HELD},  {"JobHoldMaxRequeue", MR_HELD},
};

/* What follows `word` at the start of `text`, in any case; or NULL. */
static const char *after_word(const char *text, const char *word)
{
    for (; *word; text++, word++) {
        if (mr_lower(*text) != mr_lower(*word))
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
    for (size_t i = 0; i < MR_COUNT(reasons); i++) {
        const char *rest = after_word(reason, reasons[i].name);
        if (rest && (!*rest || *rest == ')'))
            return reasons[i].state;
    }
    return MR_READY;
}
