#include "engine/jobs/fields.h"

#include "engine/multifactor/tres.h"

#include <inttypes.h>

enum { ID_MAX = 1024 };

#define NUMBER_ROW(constant, member, unit, flags, least, most, help)                               \
    {#member,                                                                                      \
     ((flags)&MR_MAY_ENDLESS) ? MR_TYPE_FLOAT : MR_TYPE_INTEGER,                                   \
     MR_NUMBER_##constant,                                                                         \
     MR_UNIT_##unit,                                                                               \
     flags,                                                                                        \
     offsetof(mr_job, member),                                                                     \
     least,                                                                                        \
     most,                                                                                         \
     help},
#define TEXT_FIELD(constant, member, unit, flags, help)                                            \
    {#member, MR_TYPE_TEXT, MR_TEXT_##constant, unit, flags, offsetof(mr_job, member), 0, 0, help},
#define TEXT_ROW(constant, member, flags, help)                                                    \
    TEXT_FIELD(constant, member, MR_UNIT_PLAIN, flags, help)
#define DERIVED(name, type, column, unit, flags, help)                                             \
    {name, MR_TYPE_##type, column, MR_UNIT_##unit, MR_IN_POLICIES | (flags), 0, 0, 0, help},

#define ASSERT_PUBLIC(constant, member, unit, flags, ...)                                          \
    _Static_assert(!((flags)&MR_PRIVATE), "a number cannot be hidden: the points reveal it");
MR_GIVEN_NUMBERS(ASSERT_PUBLIC)

/* clang-format off */
const mr_field mr_fields[] = {
    TEXT_FIELD(ID, id, MR_UNIT_PLAIN, MR_SHARED, "Any string that no other job has.")
    TEXT_FIELD(STATE, state, MR_UNIT_STATE, MR_SHARED, "`ready`, `blocked`, `held` or `running`.")
    DERIVED("wait", INTEGER, MR_NUMBER_WAIT, DURATION, 0,
            "Time since it began to accrue, or 0. `max_age` does not cap it.")
    DERIVED("time_limit", FLOAT, MR_NUMBER_TIME_LIMIT, DURATION, MR_OWNER_SETS,
            "Its partition's maximum if unset; `math.huge` if unlimited.")
    DERIVED("fairshare", FLOAT, MR_NUMBER_FAIRSHARE, PLAIN, 0,
            "Its owner's fair-share factor, from 0 to 1.")
    MR_GIVEN_NUMBERS(NUMBER_ROW)
    MR_GIVEN_TEXTS(TEXT_ROW)
    DERIVED("partitions", TEXT, MR_TEXT_PARTITIONS, PLAIN, MR_OWNER_SETS,
            "All its partitions, sorted, with commas.")
    DERIVED("partition", TEXT, MR_TEXT_PARTITION, PLAIN, MR_OWNER_SETS,
            "Its partition; of several, the highest tier, then the first by name.")
    DERIVED(MR_EXTRA_GPU_TYPE, TEXT, MR_TEXT_EXTRA, PLAIN, MR_OWNER_SETS,
            "The type of GPU that it asks for; empty for any, or for several.")
    DERIVED("partition_idle_nodes", INTEGER, MR_NUMBER_IDLE_NODES, PLAIN, 0,
            "Nodes of its partition that are up and run no job.")
    DERIVED("partition_idle_cpus", INTEGER, MR_NUMBER_IDLE_CPUS, PLAIN, 0,
            "Free CPUs on its partition's nodes that are up.")
    DERIVED("partition_idle_gpus", INTEGER, MR_NUMBER_IDLE_GPUS, PLAIN, 0,
            "Free GPUs, of any type, on its partition's nodes that are up.")
    DERIVED("until_maintenance", FLOAT, MR_NUMBER_UNTIL_MAINTENANCE, DURATION, 0,
            "Time until maintenance in its partition; 0 during it; `math.huge` if none.")
    DERIVED("user_finished_jobs", INTEGER, MR_NUMBER_USER_JOBS, PLAIN, 0,
            "Jobs of its owner that ran, and ended within the window.")
    DERIVED("user_limit_used", FLOAT, MR_NUMBER_USER_LIMIT_USED, PLAIN, 0,
            "Those jobs' run time over their time limits, from 0 to 1; 0 if none.")
    DERIVED("user_cpu_hours", FLOAT, MR_NUMBER_USER_CPU_HOURS, PLAIN, 0,
            "The CPU hours of those jobs.")
    DERIVED("user_gpu_hours", FLOAT, MR_NUMBER_USER_GPU_HOURS, PLAIN, 0,
            "The GPU hours of those jobs.")
    DERIVED("account_finished_jobs", INTEGER, MR_NUMBER_ACCOUNT_JOBS, PLAIN, 0,
            "Jobs of its account that ran, and ended within the window.")
    DERIVED("account_limit_used", FLOAT, MR_NUMBER_ACCOUNT_LIMIT_USED, PLAIN, 0,
            "Those jobs' run time over their time limits, from 0 to 1; 0 if none.")
    DERIVED("account_cpu_hours", FLOAT, MR_NUMBER_ACCOUNT_CPU_HOURS, PLAIN, 0,
            "The CPU hours of those jobs.")
    DERIVED("account_gpu_hours", FLOAT, MR_NUMBER_ACCOUNT_GPU_HOURS, PLAIN, 0,
            "The GPU hours of those jobs.")
    DERIVED("bypassed", INTEGER, MR_NUMBER_BYPASSED, PLAIN, 0,
            "How many jobs ranked below it in its partition have started while it was ready.")
    {0},
};

const mr_field mr_peer_fields[] = {
    DERIVED("rank", INTEGER, MR_NUMBER_PEERS_RANK, PLAIN, 0,
            "Its rank among the ready ones by submit time, then id; 0 if not ready.")
    DERIVED("ready", INTEGER, MR_NUMBER_PEERS_READY, PLAIN, 0, "How many are ready.")
    DERIVED("running", INTEGER, MR_NUMBER_PEERS_RUNNING, PLAIN, 0, "How many are running.")
    DERIVED("running_cpus", INTEGER, MR_NUMBER_PEERS_RUNNING_CPUS, PLAIN, 0,
            "The CPUs of those running.")
    DERIVED("running_gpus", INTEGER, MR_NUMBER_PEERS_RUNNING_GPUS, PLAIN, 0,
            "The GPUs of those running.")
    {0},
};
/* clang-format on */

const mr_field *mr_find_field(const mr_field *fields, const char *name, unsigned flags)
{
    for (const mr_field *field = fields; field->name; field++) {
        if ((field->flags & flags) == flags && strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

const char *mr_state_name(mr_state state)
{
    static const char *const names[] = {"", "ready", "blocked", "held", "running"};
    return (size_t)state < MR_COUNT(names) ? names[state] : "";
}

static inline bool allowed(int64_t value, unsigned flags, int64_t least, int64_t most)
{
    return (value >= least && value <= most) || (value == MR_UNSET && (flags & MR_MAY_UNSET)) ||
           (value == MR_NEVER && (flags & MR_MAY_ENDLESS));
}

static int out_of_range(const char *name, int64_t value, int64_t least, int64_t most, mr_error *err)
{
    return mr_fail(err, MR_EINVAL, "%s is %" PRId64 ": expected %" PRId64 " to %" PRId64, name,
                   value, least, most);
}

static int check_numbers(const mr_job *job, mr_error *err)
{
#define CHECK(constant, member, unit, flags, least, most, help)                                    \
    if (!allowed(job->member, flags, least, most))                                                 \
        return out_of_range(#member, job->member, least, most, err);
    MR_GIVEN_NUMBERS(CHECK)
#undef CHECK
    return 0;
}

int mr_check_job(const mr_job *job, mr_error *err)
{
    if (!job->id || !*job->id)
        return mr_fail(err, MR_EINVAL, "the job has no id");
    if (strlen(job->id) > ID_MAX)
        return mr_fail(err, MR_ELIMIT, "the id is longer than the limit of %d bytes", ID_MAX);
    if (job->state < MR_READY || job->state > MR_RUNNING)
        return mr_fail(err, MR_EINVAL, "state is %d: expected an mr_state", (int)job->state);
    if (job->tres && mr_tres_check(job->tres, err) < 0)
        return mr_fail_at(err, "tres");
    return check_numbers(job, err);
}

const char *mr_job_extra(const mr_job *job, const char *name)
{
    for (size_t i = 0; i < job->extra_count; i++) {
        if (strcmp(job->extra[i].name, name) == 0)
            return mr_or_empty(job->extra[i].value);
    }
    return "";
}

/* Two jobs mostly list their extras in the same order, so position `guess` is tried first. */
static const char *extra_of(const mr_job *job, size_t guess, const char *name)
{
    if (guess < job->extra_count && strcmp(job->extra[guess].name, name) == 0)
        return job->extra[guess].value;
    return mr_job_extra(job, name);
}

static bool has_extras_of(const mr_job *job, const mr_job *other)
{
    for (size_t i = 0; i < other->extra_count; i++) {
        const mr_pair *pair = &other->extra[i];
        if (!mr_same_text(extra_of(job, i, pair->name), pair->value))
            return false;
    }
    return true;
}

bool mr_same_job(const mr_job *a, const mr_job *b)
{
    bool same = a->state == b->state && strcmp(a->id, b->id) == 0;
#define SAME_NUMBER(constant, member, ...) same &= a->member == b->member;
#define SAME_TEXT(constant, member, ...)   same &= mr_same_text(a->member, b->member);
    MR_GIVEN_NUMBERS(SAME_NUMBER)
    MR_GIVEN_TEXTS(SAME_TEXT)
#undef SAME_NUMBER
#undef SAME_TEXT
    return same && has_extras_of(a, b) && has_extras_of(b, a);
}
