#include "explain/summary.h"

#include "explain/pending_reason.h"
#include "formats/values/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void mr_add_job_ahead(mr_jobs_ahead *ahead, const mr_explanation *why)
{
    ahead->highest_priority = MR_MAX(ahead->highest_priority, why->priority);
    if (why->job->fixed_priority || ahead->count == MR_JOBS_AHEAD_MAX)
        return;
    mr_terms terms;
    mr_list_terms(why, &terms);
    for (size_t i = 0; i < terms.count; i++)
        ahead->points[i][ahead->count] = terms.items[i].points;
    ahead->count++;
}

static int compare_numbers(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The median, so that one job with a huge boost does not speak for the rest. */
static double typical_points(const mr_jobs_ahead *ahead, size_t term)
{
    double sorted[MR_JOBS_AHEAD_MAX];
    memcpy(sorted, ahead->points[term], sizeof sorted);
    qsort(sorted, ahead->count, sizeof *sorted, compare_numbers);
    return sorted[ahead->count / 2];
}

static void put_weakest_term(mr_buffer *out, const mr_job_context *context)
{
    mr_terms terms;
    mr_list_terms(context->why, &terms);
    const mr_term *weakest = NULL;
    double widest_gap = 0;
    for (size_t i = 0; i < terms.count; i++) {
        double gap = rint(typical_points(&context->ahead, i)) - rint(terms.items[i].points);
        if (!terms.items[i].shadow && gap > widest_gap) {
            weakest = &terms.items[i];
            widest_gap = gap;
        }
    }
    if (!weakest) {
        mr_put(out, " No single factor sets it apart from most of the jobs ahead of it.");
        return;
    }
    mr_put_format(out,
                  " What holds it back most is %s: it gets %.0f points, where a typical job ahead "
                  "of it gets %.0f.",
                  weakest->name, weakest->whole, rint(weakest->points) + widest_gap);
}

/* Without a forecast, only the pending reason can show that something else holds a job back. */
static bool is_priority_the_obstacle(const mr_job_context *context)
{
    if (context->cause)
        return context->cause == MR_CAUSE_PRIORITY;
    const mr_slurm_reason *reason =
        mr_find_slurm_reason(mr_or_empty(mr_pending_reason(context->why->job)));
    return !reason || reason->wait == MR_WAIT_TURN;
}

static void put_obstacle(mr_buffer *out, const mr_job_context *context)
{
    if (context->trails_by_queue)
        mr_put(out,
               " Most jobs ahead of it are there because of their queues' offsets and fences.");
    else if (context->why->job->fixed_priority)
        mr_put_format(out, " Its priority is fixed at %" PRIu32 ", so its factors do not count.",
                      context->row.priority);
    else if (context->row.partition_rank == 1)
        mr_put(out, context->row.rank == 1 ? " No job is ahead of it."
                                           : " No job in its partition is ahead of it.");
    else if (!context->ahead.highest_priority || !is_priority_the_obstacle(context))
        return; /* Something other than priorities keeps it waiting. */
    else if (context->ahead.highest_priority <= context->row.priority)
        mr_put_format(out,
                      " %s ahead of it have the same priority, and ties go to the earlier submit "
                      "time, then the lower id.",
                      context->tree ? "Many jobs" : "The jobs");
    else if (context->ahead.count == 0)
        mr_put(out, " The jobs ahead of it have fixed priorities.");
    else
        put_weakest_term(out, context);
}

const char *mr_ordinal_suffix(size_t number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return number % 10 < 4 && number % 100 / 10 != 1 ? suffixes[number % 10] : "th";
}

static void put_ordinal(mr_buffer *out, size_t rank, size_t count)
{
    mr_put_format(out, "%zu%s of %zu", rank, mr_ordinal_suffix(rank), count);
}

static void put_rule_effects(mr_buffer *out, const mr_rule_effects *effects)
{
    static const struct {
        const char *others; /* Said of the jobs that the rule puts ahead. */
        const char *own;    /* Said of this job, if the rule puts it ahead of others. */
    } words[] = {
        [MR_RULE_EXPEDITED] = {"Expedited jobs", "It is expedited"},
        [MR_RULE_PREEMPTION] = {"Jobs that may preempt it", "It may preempt others"},
        [MR_RULE_RESERVATION] = {"Jobs with a reservation", "It has a reservation"},
        [MR_RULE_TIER] = {"Partitions of a higher tier", NULL},
    };
    for (mr_order_rule rule = 0; rule < MR_RULE_NONE; rule++) {
        size_t ahead = effects->ahead[rule], behind = effects->behind[rule];
        if (ahead)
            mr_put_format(out, " %s take %zu place%s ahead of it, whatever the priorities.",
                          words[rule].others, ahead, ahead == 1 ? "" : "s");
        if (behind && words[rule].own)
            mr_put_format(out, " %s, which puts it ahead of %zu, whatever the priorities.",
                          words[rule].own, behind);
    }
    if (effects->is_contradicted)
        mr_put(out, " Preemption and the other rules disagree about its place, so Slurm's own "
                    "order may differ.");
}

static void put_slurms_numbers(mr_buffer *out, const mr_job_context *context)
{
    const mr_explanation *why = context->why;
    if (!mr_differs_from_slurm(&context->row, why))
        return;
    mr_put_format(out, " Slurm schedules by its own numbers: there it has priority %" PRIu32,
                  why->scheduler_priority);
    if (why->scheduler_priority != context->row.priority)
        mr_put_format(out, ", not %" PRIu32 ",", context->row.priority);
    mr_put_format(out, " and is %" PRIu32 "%s in the queue.", why->scheduler_rank,
                  mr_ordinal_suffix(why->scheduler_rank));
}

static void put_not_ready(mr_buffer *out, const mr_explanation *why)
{
    const mr_job *job = why->job;
    if (job->state == MR_HELD)
        mr_put(out, ": it has priority 0 and no place in the queue until it is released.");
    else if (mr_begin_time(why) != MR_NEVER)
        mr_put_format(out, ": it has no place in the queue before its begin time, %s.",
                      mr_format_time(mr_begin_time(why)).text);
    else
        mr_put(out, ": it has no place in the queue while it waits for a dependency or a "
                    "begin time.");
}

void mr_put_position(mr_buffer *out, const mr_job_context *context)
{
    const mr_row *row = &context->row;
    if (row->state != MR_READY) {
        mr_put(out, mr_state_name(row->state));
        if (*row->partition)
            mr_put_format(out, " in partition %s", row->partition);
        return;
    }
    put_ordinal(out, row->rank, context->ready_rows);
    mr_put(out, " in the queue");
    if (*row->partition) {
        mr_put(out, " and ");
        put_ordinal(out, row->partition_rank, context->partition_ready_rows);
        mr_put_format(out, " in partition %s", row->partition);
    }
}

void mr_put_summary(mr_buffer *out, const mr_job_context *context)
{
    const mr_job *job = context->why->job;
    mr_put_format(out, "Job %s is ", context->row.id);
    mr_put_position(out, context);
    if (context->row.state != MR_READY) {
        put_not_ready(out, context->why);
        mr_put_pending_reason(out, job);
        mr_put_heterogeneous(out, job);
        return;
    }
    mr_put(out, ".");
    put_slurms_numbers(out, context);
    if (context->slurm)
        put_rule_effects(out, &context->rules);
    else if (context->higher_tier_rows)
        mr_put_format(out, " Partitions of a higher tier fill the first %zu place%s.",
                      context->higher_tier_rows, context->higher_tier_rows == 1 ? "" : "s");
    if (context->tree && mr_visible_queue(context))
        mr_put_queue_path(out, context->tree, context->queue);
    put_obstacle(out, context);
    mr_put_pending_reason(out, job);
    mr_put_heterogeneous(out, job);
    if (!context->slurm) {
        mr_put_reservations(out, job, context->reserved_rows);
        mr_put_preemption(out, job);
    }
    if (job->submit > context->why->now)
        mr_put(out, " Its submit time is in the future, so a clock is wrong somewhere.");
}
