#include "explain/starts/change.h"

#include "formats/io/text.h"
#include "util/comma_list.h"

#include <inttypes.h>

enum { AMOUNT_MAX = 100000000 };

typedef struct {
    const char *key;
    size_t offset;
    bool is_name;
    mr_limit_resource resource; /* Of an amount. */
    const char *slurm_key;      /* Of a name. */
    const char *phrase;         /* Comes before the value in a suggestion. */
} part;

#define AT(member) #member, offsetof(mr_trial_change, member)

static const part parts[] = {
    {AT(time_limit), false, MR_LIMIT_TIME, NULL, "With a limit of "},
    {AT(nodes), false, MR_LIMIT_NODES, NULL, "On "},
    {AT(cpus), false, MR_LIMIT_CPUS, NULL, "With "},
    {AT(gpus), false, MR_LIMIT_GPUS, NULL, "With "},
    {AT(memory), false, MR_LIMIT_MEMORY, NULL, "With "},
    {AT(partition), true, MR_LIMIT_JOBS, "Partition=", "In partition "},
    {AT(qos), true, MR_LIMIT_JOBS, "QOS=", "With QOS "},
    {AT(account), true, MR_LIMIT_JOBS, "Account=", "In account "},
    {AT(user), true, MR_LIMIT_JOBS, "UserID=", "For user "},
};

static const char *name_in(const mr_trial_change *change, const part *which)
{
    return (const char *)change + which->offset;
}

static int64_t amount_in(const mr_trial_change *change, const part *which)
{
    int64_t amount;
    memcpy(&amount, (const char *)change + which->offset, sizeof amount);
    return amount;
}

static bool is_given(const mr_trial_change *change, const part *which)
{
    return which->is_name ? *name_in(change, which) != '\0' : amount_in(change, which) != MR_UNSET;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static int parse_amount(const char *text, mr_limit_resource resource, int64_t *amount,
                        mr_error *err)
{
    if (resource == MR_LIMIT_TIME) {
        if (mr_parse_duration(text, MR_BARE_MINUTES, amount, err) < 0)
            return -1;
        return *amount ? 0 : mr_fail(err, MR_EINVAL, "it is 0: expected a time such as 2h");
    }
    if (resource != MR_LIMIT_MEMORY)
        return mr_parse_integer_in(text, resource != MR_LIMIT_GPUS, AMOUNT_MAX, amount, err);
    if (mr_parse_memory(text, amount, err) < 0)
        return -1;
    return *amount / 1024 > AMOUNT_MAX ? mr_fail(err, MR_EINVAL, "it is more than any cluster has")
                                       : 0;
}

static int parse_part(char *text, mr_trial_change *change, mr_error *err)
{
    char *value = strchr(text, '=');
    if (!value || !value[1])
        return mr_fail(err, MR_EINVAL, "'%s' is not a change: expected one such as time_limit=2h",
                       mr_excerpt(text).text);
    *value++ = '\0';
    const part *which = parts;
    while (which < parts + MR_COUNT(parts) && strcmp(which->key, text) != 0)
        which++;
    if (which == parts + MR_COUNT(parts))
        return mr_fail(err, MR_EINVAL,
                       "'%s' cannot be changed: use time_limit, partition, qos, account, nodes, "
                       "cpus, gpus or memory, and user for a new job",
                       mr_excerpt(text).text);
    if (is_given(change, which))
        return mr_fail(err, MR_EINVAL, "%s is given twice", which->key);
    int64_t amount;
    if (which->is_name)
        memcpy((char *)change + which->offset, value, strlen(value) + 1);
    else if (parse_amount(value, which->resource, &amount, err) < 0)
        return mr_fail_at(err, "%s", which->key);
    else
        memcpy((char *)change + which->offset, &amount, sizeof amount);
    return 0;
}

int mr_parse_job_change(const char *text, mr_trial_change *change, mr_error *err)
{
    size_t count = 0;
    *change = mr_no_job_change();
    MR_FOR_EACH_ITEM (item, text) {
        char copy[MR_TRIAL_NAME_MAX];
        if (item.length >= sizeof copy)
            return mr_fail(err, MR_EINVAL, "'%s' is too long", mr_excerpt(item.start).text);
        snprintf(copy, sizeof copy, "%.*s", (int)item.length, item.start);
        if (parse_part(copy, change, err) < 0)
            return -1;
        count++;
    }
    return count ? 0 : mr_fail(err, MR_EINVAL, "expected a change such as time_limit=2h");
}

/* ---- Writing -------------------------------------------------------------------------------- */

void mr_put_job_change(mr_buffer *out, const mr_trial_change *change)
{
    const char *separator = "";
    for (const part *which = parts; which < parts + MR_COUNT(parts); which++) {
        if (!is_given(change, which))
            continue;
        mr_put_format(out, "%s%s=", separator, which->key);
        separator = ",";
        if (which->is_name)
            mr_put(out, name_in(change, which));
        else if (which->resource == MR_LIMIT_TIME)
            mr_put(out, mr_format_duration(amount_in(change, which)).text);
        else
            mr_put_integer(out, amount_in(change, which));
    }
}

/* A name is quoted unless it is sure to mean nothing to a shell. */
static void put_shell_word(mr_buffer *out, const char *word)
{
    bool is_plain = !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789_.-")];
    mr_put(out, is_plain ? "" : "'");
    for (; *word; word++) {
        if (*word == '\'')
            mr_put(out, "'\\''");
        else
            mr_put_char(out, *word);
    }
    mr_put(out, is_plain ? "" : "'");
}

/* Slurm works out a job's CPUs from its tasks, so those must change too. */
static void put_cpus(mr_buffer *out, const mr_slurm_notes *notes, int64_t cpus)
{
    int64_t each = MR_MIN(MR_MAX(notes->cpus_per_task, 1), cpus);
    if (each < notes->cpus_per_task)
        mr_put_format(out, " CPUsPerTask=%" PRId64 " MinCPUsNode=%" PRId64, each, each);
    mr_put_format(out, " NumTasks=%" PRId64 " NumCPUs=%" PRId64, cpus / each, cpus / each * each);
}

static void put_gpus(mr_buffer *out, const mr_slurm_notes *notes, const mr_sched_job *changed)
{
    mr_put(out, notes->has_gpus_per_job ? " TresPerJob=gres:gpu:" : " Gres=gpu:");
    if (*mr_or_empty(changed->gpu_type)) {
        put_shell_word(out, changed->gpu_type);
        mr_put_char(out, ':');
    }
    mr_put_integer(out, changed->job.gpus / (notes->has_gpus_per_job ? 1 : changed->job.nodes));
}

void mr_put_change_command(mr_buffer *out, const mr_start_forecast *forecast,
                           const mr_job_start *job, const mr_trial_change *change)
{
    const mr_slurm_notes *notes = &forecast->input.notes[job->job];
    const mr_job *before = mr_job_of(forecast, job);
    mr_sched_job changed = forecast->input.jobs[job->job];
    const mr_job *after = &changed.job;
    mr_apply_job_change(change, &changed);
    mr_put_format(out, "scontrol update JobId=%s", job->id);
    if (change->time_limit != MR_UNSET)
        mr_put_format(out, " TimeLimit=%" PRId64, after->time_limit / 60);
    if (change->nodes != MR_UNSET)
        mr_put_format(out, " NumNodes=%" PRId64 "-%" PRId64, after->nodes, after->nodes);
    if (after->cpus != before->cpus)
        put_cpus(out, notes, after->cpus);
    if (change->gpus != MR_UNSET || (notes->has_gpus_per_job && after->gpus != before->gpus))
        put_gpus(out, notes, &changed);
    if (change->memory != MR_UNSET)
        mr_put_format(out, " MinMemoryNode=%" PRId64, after->memory / after->nodes);
    for (const part *which = parts; which < parts + MR_COUNT(parts); which++) {
        if (!which->is_name || !is_given(change, which))
            continue;
        mr_put_format(out, " %s", which->slurm_key);
        put_shell_word(out, name_in(change, which));
    }
}

void mr_put_suggestion(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job,
                       const mr_tested_change *suggestion)
{
    const mr_trial_change *change = &suggestion->change;
    const part *which = parts;
    while (!is_given(change, which))
        which++;
    mr_put(out, which->phrase);
    if (which->is_name)
        mr_put(out, name_in(change, which));
    else
        mr_put_amount(out, which->resource, amount_in(change, which));
    mr_put(out, " it would start");
    const mr_sched_reservation *reservation = job->cause.reservation;
    if (reservation && suggestion->start.expected < reservation->start)
        mr_put_format(out, " before the %s,",
                      reservation->is_maintenance ? "maintenance" : "reservation");
    mr_put_format(out, " about %s.",
                  mr_format_estimate(suggestion->start.expected, forecast->input.now).text);
}
