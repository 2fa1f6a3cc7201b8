#include "explain/starts/cause.h"

#include "formats/io/text.h"
#include "formats/job_file/states.h"

#include <inttypes.h>

typedef struct {
    mr_buffer *out;
    const mr_start_forecast *forecast;
    const mr_sched_cluster *cluster;
    mr_time now;
    const mr_sched_job *given;
    const mr_job *job;
    const mr_slurm_notes *notes;
    const mr_job_start *waiting;
    const mr_cause *cause;
    bool is_for_owner;
    bool shows_names;
    bool hides_others;
} writer;

#define SAY(w, ...) mr_put_format((w)->out, __VA_ARGS__)

static const char *partition_of(const writer *w)
{
    return w->cause->partition == MR_NONE ? w->job->partitions
                                          : w->cluster->partitions[w->cause->partition].name;
}

static void put_job(const writer *w, uint32_t index)
{
    const mr_job *other = &w->forecast->input.jobs[index].job;
    bool is_yours = w->is_for_owner && strcmp(other->user, w->job->user) == 0;
    SAY(w, "%sjob %s", is_yours ? "your " : "", other->id);
}

/* Adds which of the cause's running jobs should end first, and when. */
static void put_first_end(const writer *w)
{
    const mr_expected_run *expected = w->forecast->expected;
    uint32_t first = MR_NONE;
    for (const uint32_t *job = w->cause->jobs; job < w->cause->jobs + w->cause->job_count; job++)
        first = first == MR_NONE || expected[*job].end < expected[first].end ? *job : first;
    if (first != MR_NONE && expected[first].end != MR_NEVER) {
        SAY(w, "; ");
        if (w->shows_names)
            put_job(w, first);
        else /* An id would show which jobs have one owner or account. */
            SAY(w, "one of those jobs");
        SAY(w, " should end about %s", mr_format_estimate(expected[first].end, w->now).text);
    }
    SAY(w, ".");
}

static void put_request(const writer *w)
{
    const mr_job *job = w->job;
    mr_put_amount(w->out, MR_LIMIT_CPUS, job->cpus);
    if (job->gpus) {
        const char *type = mr_or_empty(w->given->gpu_type);
        SAY(w, "%s%" PRId64 " %s%sGPU%s", job->memory ? ", " : " and ", job->gpus, type,
            *type ? " " : "", mr_plural(job->gpus));
    }
    if (job->memory) {
        SAY(w, " and ");
        mr_put_amount(w->out, MR_LIMIT_MEMORY, job->memory);
    }
    if (!w->given->may_spread || job->nodes > 1)
        SAY(w, " on %" PRId64 " %snode%s", job->nodes, w->given->is_exclusive ? "whole " : "",
            mr_plural(job->nodes));
}

static void put_limit_amount(const writer *w, int64_t amount)
{
    mr_put_limit_amount(w->out, w->cluster, w->cause->limit, amount);
}

/* ---- One function for each cause ------------------------------------------------------------ */

static void put_never(const writer *w)
{
    const mr_sched_limit *limit = w->cause->limit;
    if (w->cause->never == MR_NEVER_NO_PARTITION) {
        SAY(w, "It can never start, because the cluster has no partition '%s'.", partition_of(w));
        return;
    }
    SAY(w, "It can never start as it is: it asks for ");
    if (w->cause->never == MR_NEVER_NO_NODES) {
        put_request(w);
        if (w->shows_names && *mr_or_empty(w->given->constraints))
            SAY(w, " with the features %s", w->given->constraints);
        SAY(w, ", which partition %s could not give it even if it were empty.", partition_of(w));
        return;
    }
    put_limit_amount(w, w->cause->wanted);
    SAY(w, "%s, and ", limit->scope == MR_SCOPE_NODE ? " on each node" : "");
    mr_put_limit_owner(w->out, limit, w->shows_names);
    SAY(w, " allows at most ");
    put_limit_amount(w, limit->most);
    SAY(w, " (%s).", limit->name);
}

static void put_held(const writer *w)
{
    const char *reason = w->notes->reason;
    const mr_slurm_reason *known = mr_find_slurm_reason(reason);
    if (strcmp(reason, "JobHeldUser") == 0)
        SAY(w, "It is on hold until %s it with: scontrol release %s",
            w->is_for_owner ? "you release" : "its owner releases", w->notes->id);
    else if (known && known->wait == MR_WAIT_HOLD)
        SAY(w, "It is on hold because %s, and cannot start until it is released.", known->meaning);
    else
        SAY(w, "It is on hold, and cannot start until it is released.");
}

static void put_dependency(const writer *w)
{
    if (w->cause->is_unsatisfiable || !w->cause->job_count) {
        SAY(w, "It depends on a job that did not end in the way it required, so it will never "
               "start. It must be cancelled, or its dependency removed.");
        return;
    }
    const mr_expected_run *expected = w->forecast->expected;
    const mr_dependency *dependency = w->given->dependencies;
    uint32_t last = w->cause->jobs[0], count = 0;
    bool is_for_start = dependency->kind == MR_AFTER_START;
    for (; dependency < w->given->dependencies + w->given->dependency_count; dependency++) {
        for (uint32_t i = dependency->first; i < dependency->first + dependency->count;
             i++, count++)
            last =
                (expected[i].end > expected[last].end) != w->given->needs_one_dependency ? i : last;
    }
    SAY(w, "It depends on ");
    if (count > 1)
        SAY(w, "%s%" PRIu32 " jobs, the %s of which is ",
            w->given->needs_one_dependency ? "one of " : "", count,
            w->given->needs_one_dependency ? "first" : "last");
    put_job(w, last);
    mr_time time = is_for_start ? expected[last].start : expected[last].end;
    if (time == MR_NEVER)
        SAY(w, ", which has no start in sight.");
    else if (time <= w->now)
        SAY(w, ", and on a delay after that job's start.");
    else
        SAY(w, ", which should %s about %s.", is_for_start ? "start" : "end",
            mr_format_estimate(time, w->now).text);
}

static void put_begin_time(const writer *w)
{
    SAY(w,
        w->job->restarts ? "Slurm lets it start again from %s."
                         : "It asked not to start before %s.",
        mr_format_moment(w->cause->until, w->now).text);
}

static void put_throttle(const writer *w)
{
    SAY(w,
        "Its array is running %" PRId64 " task%s, the most that it allows at once (%%%" PRIu32 ")",
        w->cause->in_use, mr_plural(w->cause->in_use), w->given->throttle);
    put_first_end(w);
}

static void put_unknown_limit(const writer *w)
{
    const mr_slurm_reason *known = mr_find_slurm_reason(w->notes->reason);
    SAY(w, "Slurm keeps it waiting because %s (%s). moonrank cannot see when that will change.",
        known ? known->meaning : "of a limit", mr_excerpt(w->notes->reason).text);
}

static void put_limit_users(const writer *w, const mr_sched_limit *limit)
{
    if (limit->scope == MR_SCOPE_USER || *limit->owner_user) {
        if (w->is_for_owner)
            SAY(w, "You are");
        else
            SAY(w, "%s%s is", w->shows_names ? "User " : "Its owner",
                w->shows_names ? w->job->user : "");
    } else if (limit->owner == MR_OWNER_QOS && limit->scope != MR_SCOPE_ACCOUNT) {
        SAY(w, "All users of QOS %s together are", limit->owner_name);
    } else if (w->shows_names) {
        SAY(w, "The users of account %s together are",
            limit->owner == MR_OWNER_QOS ? w->job->account : limit->owner_name);
    } else {
        SAY(w, "The users of its account together are");
    }
}

static void put_limit(const writer *w)
{
    const mr_sched_limit *limit = w->cause->limit;
    if (!limit) {
        put_unknown_limit(w);
        return;
    }
    bool is_full = w->cause->in_use == limit->most;
    put_limit_users(w, limit);
    SAY(w, limit->resource == MR_LIMIT_JOBS ? " running " : " using ");
    put_limit_amount(w, w->cause->in_use);
    SAY(w, is_full ? ", the most that " : ", and ");
    mr_put_limit_owner(w->out, limit, w->shows_names);
    SAY(w, " allows");
    if (!is_full) {
        SAY(w, " ");
        put_limit_amount(w, limit->most);
        if (w->waiting->wanted_ahead) {
            SAY(w, ". Jobs ahead of it under the same limit come to another ");
            put_limit_amount(w, w->waiting->wanted_ahead);
        }
        SAY(w, ", which leaves too little for this job's ");
        put_limit_amount(w, w->cause->wanted);
    }
    put_first_end(w);
}

static void put_nodes_down(const writer *w)
{
    if (!w->cause->reservation) {
        SAY(w, "Partition %s is down, and starts no jobs until an administrator brings it up.",
            partition_of(w));
        return;
    }
    SAY(w, "Too many nodes of partition %s are down or drained to give it ", partition_of(w));
    put_request(w);
    SAY(w, ". It must wait until they are back.");
}

/* A reservation's name often says whose it is. */
static void put_reservation_name(const writer *w, const mr_sched_reservation *reservation)
{
    if (reservation->is_maintenance)
        SAY(w, "the maintenance");
    if (!w->hides_others)
        SAY(w, reservation->is_maintenance ? " (reservation %s)" : "reservation %s",
            reservation->name);
    else if (!reservation->is_maintenance)
        SAY(w, "a reservation");
}

static void put_reservation(const writer *w)
{
    const mr_sched_reservation *reservation = w->cause->reservation;
    if (!reservation) {
        SAY(w, "The reservation that it asks for is over, or has too few nodes for it.");
        return;
    }
    mr_short_text start = mr_format_moment(reservation->start, w->now);
    if (strcmp(reservation->name, mr_or_empty(w->job->reservation)) == 0) {
        SAY(w, "It waits for its reservation%s%s, which begins at %s.", w->shows_names ? " " : "",
            w->shows_names ? reservation->name : "", start.text);
        return;
    }
    if (reservation->start <= w->now)
        SAY(w, "The %s are set aside for ",
            w->cause->fits_on_other_nodes ? "free nodes that it could use" : "nodes that it needs");
    else if (mr_planned_limit(w->job) < MR_SCHED_YEAR)
        SAY(w, "With its time limit of %s it would run into ",
            mr_format_length(w->job->time_limit).text);
    else
        SAY(w, "With no time limit it would run into ");
    put_reservation_name(w, reservation);
    if (reservation->start > w->now)
        SAY(w, " from %s", start.text);
    if (reservation->end != MR_NEVER)
        SAY(w, " until %s", mr_format_moment(reservation->end, w->now).text);
    SAY(w, ".");
    if (w->cause->fits_on_other_nodes)
        SAY(w,
            " That is only some of the nodes of partition %s, so it can also start once running "
            "jobs free the others.",
            partition_of(w));
}

static void put_priority(const writer *w)
{
    size_t count = MR_MAX(w->cause->job_count, w->waiting->jobs_ahead);
    if (count > 1)
        SAY(w, "%s%zu jobs are ahead of it in the queue for the nodes of partition %s, led by ",
            count > w->waiting->jobs_ahead && count == MR_CAUSE_JOBS_MAX ? "At least " : "", count,
            partition_of(w));
    else
        SAY(w,
            "One job is ahead of it in the queue for the nodes of partition %s: ", partition_of(w));
    put_job(w, w->cause->jobs[0]);
    mr_time start = w->forecast->expected[w->cause->jobs[0]].start;
    if (start != MR_NEVER)
        SAY(w, ", which should start about %s", mr_format_estimate(start, w->now).text);
    SAY(w, ".");
    if (w->waiting->start.late < start)
        SAY(w, " It should still start first, in a gap that it fits into.");
}

static void put_resources(const writer *w)
{
    if (!w->cause->job_count) {
        SAY(w, "Nothing is in its way in partition %s: it waits for Slurm's next scheduling pass.",
            partition_of(w));
        return;
    }
    SAY(w, "It is next in partition %s, and waits for running jobs to free ", partition_of(w));
    put_request(w);
    put_first_end(w);
}

void mr_put_cause(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job,
                  const mr_audience *audience)
{
    static void (*const writers[])(const writer *) = {[MR_CAUSE_NONE] = put_resources,
                                                      [MR_CAUSE_NEVER] = put_never,
                                                      [MR_CAUSE_HELD] = put_held,
                                                      [MR_CAUSE_DEPENDENCY] = put_dependency,
                                                      [MR_CAUSE_BEGIN_TIME] = put_begin_time,
                                                      [MR_CAUSE_ARRAY_THROTTLE] = put_throttle,
                                                      [MR_CAUSE_LIMIT] = put_limit,
                                                      [MR_CAUSE_NODES_DOWN] = put_nodes_down,
                                                      [MR_CAUSE_RESERVATION] = put_reservation,
                                                      [MR_CAUSE_PRIORITY] = put_priority,
                                                      [MR_CAUSE_RESOURCES] = put_resources};
    const mr_sched_job *given = &forecast->input.jobs[job->job];
    writer w = {.out = out,
                .forecast = forecast,
                .cluster = forecast->input.cluster,
                .now = forecast->input.now,
                .given = given,
                .job = &given->job,
                .notes = &forecast->input.notes[job->job],
                .waiting = job,
                .cause = &job->cause,
                .is_for_owner = mr_addresses_owner(audience, given->job.user),
                .shows_names = mr_shows_names_of(audience, given->job.user),
                .hides_others = audience->hides_names};
    if (w.notes->was_preempted)
        mr_put(out,
               "It was preempted to make way for a more urgent job, and is back in the queue. ");
    else if (given->job.restarts)
        mr_put(out, "It has run before, and was put back in the queue. ");
    writers[job->cause.code](&w);
}
