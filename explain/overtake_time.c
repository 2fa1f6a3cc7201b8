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
    return mr_compare_rows(&then[0], &then[1]).ahead == &then[0] ? STILL_BEHIND : OVERTAKEN;
}

/* The order holds at `before`, and has changed at `after`. */
static int bisect(mr_engine *engine, mr_comparison *comparison, mr_time before, mr_time after,
                  mr_error *err)
{
    while (after - before > 1) {
        mr_time middle = before + (after - before) / 2;
        outcome order = order_at(engine, comparison, middle, err);
        if (order == FAILED)
            return -1;
        *(order == OVERTAKEN ? &after : &before) = middle;
    }
    comparison->overtakes_at = after;
    return 0;
}

static int find_overtaking(mr_engine *engine, mr_comparison *comparison, double deadline,
                           mr_error *err)
{
    comparison->horizon = 0;
    comparison->overtakes_at = MR_NEVER;
    if (comparison->decider == MR_DECIDED_BY_STATE || comparison->decider == MR_DECIDED_BY_TIER)
        return 0;
    mr_time now = comparison->ahead->now;
    while (comparison->horizon < MR_OVERTAKE_HORIZON && mr_monotonic_seconds() < deadline) {
        mr_time seen = comparison->horizon;
        mr_time step = MR_MIN(MR_MAX(seen / STEPS_PER_DOUBLING, SHORTEST_STEP), LONGEST_STEP);
        mr_time next = MR_MIN(seen + step, MR_OVERTAKE_HORIZON);
        outcome order = order_at(engine, comparison, now + next, err);
        /* Past a failure the points mean nothing, and each try may cost a policy's whole budget. */
        if (order == FAILED || order == UNKNOWN)
            return order == FAILED ? -1 : 0;
        comparison->horizon = next;
        if (order == OVERTAKEN)
            return bisect(engine, comparison, now + seen, now + next, err);
    }
    return 0;
}

int mr_compare_with(mr_engine *engine, mr_job_report *report, const mr_job_context *other,
                    double deadline, mr_error *err)
{
    if (strcmp(other->row.id, report->contexts[0].row.id) == 0)
        return mr_fail(err, MR_EINVAL, "job '%s' cannot be compared with itself",
                       mr_excerpt(other->row.id).text);
    report->other = other;
    report->comparison = mr_compare_rows(report->contexts[0].why, other->why);
    return find_overtaking(engine, &report->comparison, deadline, err);
}
