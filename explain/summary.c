#include "explain/summary.h"

#include "explain/pending_reason.h"
#include "formats/values/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void mr_add_job_ahead(mr_jobs_ahead *rivals, const mr_explanation *why)
{
    rivals->highest_priority = MR_MAX(rivals->highest_priority, why->priority);
    if (why->job->fixed_priority || rivals->count == MR_JOBS_AHEAD_MAX)
        return;
    mr_terms terms;
    mr_list_terms(why, &terms);
    for (size_t i = 0; i < terms.count; i++)
        rivals->points[i][rivals->count] = terms.items[i].points;
    rivals->count++;
}

static int compare_numbers(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The median, so that one job with a huge boost does not speak for the rest. */
static double typical_points(const mr_jobs_ahead *rivals, size_t term)
{
    double sorted[MR_JOBS_AHEAD_MAX];
    memcpy(sorted, rivals->points[term], sizeof sorted);
    qsort(sorted, rivals->count, sizeof *sorted, compare_numbers);
    return sorted[rivals->count / 2];
}

static void put_weakest_term(mr_buffer *out, const mr_job_context *place)
{
    mr_terms terms;
    mr_list_terms(place->why, &terms);
    const mr_term *weakest = NULL;
    double widest_gap = 0;
    for (size_t i = 0; i < terms.count; i++) {
        double gap = rint(typical_points(&place->ahead, i)) - rint(terms.items[i].points);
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
                  weakest->name, weakest->points, rint(weakest->points) + widest_gap);
}

static void put_obstacle(mr_buffer *out, const mr_job_context *place)
{
    if (place->why->job->fixed_priority)
        mr_put_format(out, " Its priority is fixed at %" PRIu32 ", so its factors do not count.",
                      place->row.priority);
    else if (place->row.partition_rank == 1)
        mr_put(out, place->row.rank == 1 ? " No job is ahead of it."
                                         : " No job in its partition is ahead of it.");
    else if (place->ahead.highest_priority <= place->row.priority)
        mr_put(out, " The jobs ahead of it have the same priority, and ties go to the earlier "
                    "submit time, then the lower id.");
    else if (place->ahead.count == 0)
        mr_put(out, " The jobs ahead of it have fixed priorities.");
    else
        put_weakest_term(out, place);
}

static const char *ordinal_suffix(size_t number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return number % 10 < 4 && number % 100 / 10 != 1 ? suffixes[number % 10] : "th";
}

static void put_ordinal(mr_buffer *out, size_t rank, size_t count)
{
    mr_put_format(out, "%zu%s of %zu", rank, ordinal_suffix(rank), count);
}

static void put_not_ready(mr_buffer *out, const mr_explanation *why)
{
    const mr_job *job = why->job;
    if (job->state == MR_HELD)
        mr_put(out, ": it has priority 0 and no place in the queue until it is released.");
    else if (job->eligible > why->now && job->eligible != MR_NEVER)
        mr_put_format(out, ": it has no place in the queue before its begin time, %s.",
                      mr_format_time(job->eligible).text);
    else
        mr_put(out, ": it has no place in the queue while it waits for a dependency or a "
                    "begin time.");
}

void mr_put_position(mr_buffer *out, const mr_job_context *place)
{
    const mr_row *row = &place->row;
    if (row->state != MR_READY) {
        mr_put(out, mr_state_name(row->state));
        if (*row->partition)
            mr_put_format(out, " in partition %s", row->partition);
        return;
    }
    put_ordinal(out, row->rank, place->ready_rows);
    mr_put(out, " in the queue");
    if (*row->partition) {
        mr_put(out, " and ");
        put_ordinal(out, row->partition_rank, place->partition_ready_rows);
        mr_put_format(out, " in partition %s", row->partition);
    }
}

void mr_put_summary(mr_buffer *out, const mr_job_context *place)
{
    const mr_job *job = place->why->job;
    mr_put_format(out, "Job %s is ", place->row.id);
    mr_put_position(out, place);
    if (place->row.state != MR_READY) {
        put_not_ready(out, place->why);
        mr_put_pending_reason(out, job);
        return;
    }
    mr_put(out, ".");
    if (place->higher_tier_rows)
        mr_put_format(out, " Partitions of a higher tier fill the first %zu place%s.",
                      place->higher_tier_rows, place->higher_tier_rows == 1 ? "" : "s");
    put_obstacle(out, place);
    mr_put_pending_reason(out, job);
    mr_put_reservations(out, job, place->reserved_rows);
    mr_put_preemption(out, job);
    if (job->submit > place->why->now)
        mr_put(out, " Its submit time is in the future, so a clock is wrong somewhere.");
}
