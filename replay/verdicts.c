#include "replay/verdicts.h"

#include <math.h>

/* Two runs of the same jobs through a real Slurm can be this far apart in their mean waits. */
#define SLURM_NOISE        0.3
#define NOTICEABLE_SECONDS 60

mr_short_text mr_format_metric(mr_metric metric, double value)
{
    mr_short_text text;
    if (metric < MR_SLOWDOWN)
        return mr_format_duration_human(llround(value));
    if (metric >= MR_UTILIZATION && metric <= MR_MEMORY_UTILIZATION)
        snprintf(text.text, sizeof text.text, "%.1f%%", 100 * value);
    else
        snprintf(text.text, sizeof text.text, "%.*f", metric == MR_SLOWDOWN ? 2 : 0, value);
    return text;
}

static void put_range(mr_buffer *out, const mr_measures *measures)
{
    mr_put_format(out, "%s to %s", mr_format_metric(MR_MEAN_WAIT, measures->low[MR_MEAN_WAIT]).text,
                  mr_format_metric(MR_MEAN_WAIT, measures->high[MR_MEAN_WAIT]).text);
}

void mr_put_fidelity(mr_buffer *out, const mr_replay_results *all)
{
    if (!all->has_recorded) {
        mr_put(out, "The log has no start times, so the model cannot be checked against it.");
        return;
    }
    const mr_measures *recorded = &all->results[0].overall, *current = &all->results[1].overall;
    mr_schedule_difference difference =
        mr_compare_schedules(&all->schedules[1], &all->schedules[0]);
    mr_put_format(out, "Under the current settings the model gives a mean wait of %s",
                  mr_format_metric(MR_MEAN_WAIT, current->mean_wait).text);
    if (current->runs > 1) {
        mr_put(out, " (");
        put_range(out, current);
        mr_put_format(out, " in %zu runs)", current->runs);
    }
    mr_put_format(out, ", and the log recorded %s.",
                  mr_format_metric(MR_MEAN_WAIT, recorded->mean_wait).text);
    if (isfinite(difference.start_error))
        mr_put_format(out, " A job's start is off by %.0f%% of that on average.",
                      100 * difference.start_error);
    double gap = fabs(current->mean_wait - recorded->mean_wait);
    if (gap > SLURM_NOISE * recorded->mean_wait && gap > NOTICEABLE_SECONDS)
        mr_put(out,
               " That is a poor match: the settings may have changed since, or the model lacks "
               "something that matters here.");
}

void mr_put_certainty(mr_buffer *out, const mr_replay_results *all, size_t schedule)
{
    const mr_measures *before = &all->results[all->has_recorded].overall;
    const mr_measures *after = &all->results[schedule].overall;
    int way = mr_sure_direction(before, after, MR_MEAN_WAIT);
    if (after->runs < MR_RUNS_TO_BE_SURE) {
        mr_put_format(out, "It takes %d runs to tell a difference from noise.", MR_RUNS_TO_BE_SURE);
        return;
    }
    if (way)
        mr_put_format(out, "The mean wait is %s than under the current settings in all %zu runs: ",
                      way < 0 ? "shorter" : "longer", after->runs);
    else
        mr_put(out, "The difference in mean wait from the current settings is within the noise: ");
    put_range(out, after);
    mr_put(out, ", against ");
    put_range(out, before);
    mr_put_char(out, '.');
    if (after->jobs != before->jobs)
        mr_put_format(out,
                      " But %zu jobs start, against %zu, so the means are not of the same jobs.",
                      after->jobs, before->jobs);
}
