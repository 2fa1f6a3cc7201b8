#include "explain/overtake_time.h"

#include "formats/io/text.h"
#include "util/os/clock.h"

enum { SHORTEST_STEP = 60, LONGEST_STEP = 3600, STEPS_PER_DOUBLING = 16 };

typedef enum { FAILED = -1, STILL_BEHIND, OVERTAKEN, UNKNOWN } outcome;

static size_t count_failures(const mr_explanation *why)
{
    size_t count = 0;
    for (size_t i = 0; i < why->site_part_count; i++)
        count += why->site_parts[i]->error != NULL;
    return count;
}

static outcome order_at(mr_engine *engine, const mr_comparison *comparison, mr_time when,
                        mr_error *err)
{
    mr_explanation then[2] = {*comparison->ahead, *comparison->behind};
    for (size_t i = 0; i < MR_COUNT(then); i++) {
        const mr_explanation *forecast =
            mr_forecast(engine, then[i].job->id, then[i].partition, when, err);
        if (!forecast)
            return FAILED;
        if (count_failures(forecast))
            return UNKNOWN;
        then[i].priority = forecast->priority;
    }
    if (comparison->decider == MR_DECIDED_BY_QUEUE) {
        int64_t lead = mr_shown_priority(&comparison->sides[0], then[0].priority) -
                       mr_shown_priority(&comparison->sides[1], then[1].priority);
        bool has_fence = comparison->sides[0].fence_length || comparison->sides[1].fence_length;
        if (lead || has_fence) /* A tie across a fence depends on other jobs too. */
            return lead >= 0 ? STILL_BEHIND : OVERTAKEN;
        then[1].priority = then[0].priority;
    }
    return mr_compare_rows(&then[0], &then[1]).ahead == &then[0] ? STILL_BEHIND : OVERTAKEN;
}

/* The order is not yet `sought` at `before`, and is at `*after`, which moves to the first second at
 * which it is. */
static int bisect(mr_engine *engine, const mr_comparison *comparison, outcome sought,
                  mr_time before, mr_time *after, mr_error *err)
{
    while (*after - before > 1) {
        mr_time middle = before + (*after - before) / 2;
        outcome order = order_at(engine, comparison, middle, err);
        if (order == FAILED)
            return -1;
        *(order == sought ? after : &before) = middle;
    }
    return 0;
}

/* Looks beyond the comparison's horizon, and extends it, until the order is `sought`. Sets `*found`
 * only if that happens. */
static int find_order(mr_engine *engine, mr_comparison *comparison, outcome sought, mr_time *found,
                      double deadline, mr_error *err)
{
    mr_time now = comparison->ahead->now, from = comparison->horizon;
    while (comparison->horizon < MR_OVERTAKE_HORIZON && mr_monotonic_seconds() < deadline) {
        mr_time seen = comparison->horizon;
        mr_time step =
            MR_MIN(MR_MAX((seen - from) / STEPS_PER_DOUBLING, SHORTEST_STEP), LONGEST_STEP);
        mr_time next = MR_MIN(seen + step, MR_OVERTAKE_HORIZON);
        outcome order = order_at(engine, comparison, now + next, err);
        /* Past a failure the points mean nothing, and each try may cost a policy's whole budget. */
        if (order == FAILED || order == UNKNOWN)
            return order == FAILED ? -1 : 0;
        comparison->horizon = next;
        if (order == sought) {
            *found = now + next;
            return bisect(engine, comparison, sought, now + seen, found, err);
        }
    }
    return 0;
}

static int find_overtaking(mr_engine *engine, mr_comparison *comparison, double deadline,
                           mr_error *err)
{
    if (!mr_priorities_matter(comparison))
        return 0;
    if (find_order(engine, comparison, OVERTAKEN, &comparison->overtakes_at, deadline, err) < 0)
        return -1;
    if (comparison->overtakes_at == MR_NEVER)
        return 0;
    return find_order(engine, comparison, STILL_BEHIND, &comparison->regains_at, deadline, err);
}

int mr_compare_with(mr_engine *engine, mr_job_report *report, const mr_job_context *other,
                    double deadline, mr_error *err)
{
    if (strcmp(other->row.id, report->contexts[0].row.id) == 0)
        return mr_fail(err, MR_EINVAL, "job '%s' cannot be compared with itself",
                       mr_excerpt(other->row.id).text);
    report->other = other;
    report->comparison = mr_compare_contexts(report->compared, other);
    return find_overtaking(engine, &report->comparison, deadline, err);
}
