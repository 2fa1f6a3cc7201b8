#include "cli/output/tune_report.h"

#include "cli/output/grid.h"
#include "explain/report.h"
#include "replay/results.h"

#include <inttypes.h>
#include <math.h>

static const char *const labels[MR_CONTENDER_COUNT] = {"first come", "base", "winner"};

/* ---- The verdict ---------------------------------------------------------------------------- */

static mr_short_text format_measure(mr_objective objective, double value)
{
    if (mr_objectives[objective].kind == MR_TUNABLE_DURATION)
        return mr_format_duration_human(llround(value));
    mr_short_text number;
    snprintf(number.text, sizeof number.text, "%.2f", value);
    return number;
}

static bool gains(const mr_tuning *tuning, const mr_tuned *tuned, mr_log_part part)
{
    return mr_goal_direction(tuning, tuned, part) < 0;
}

static bool carries_over(const mr_tuning *tuning, const mr_tuned *tuned)
{
    bool holds = gains(tuning, tuned, MR_UNSEEN);
    for (size_t i = 0; i < tuning->limit_count; i++)
        holds &= mr_keeps_limit(tuning, tuned, i, MR_FITTED) &&
                 mr_keeps_limit(tuning, tuned, i, MR_UNSEEN);
    return holds;
}

static void put_ratio(mr_buffer *words, double ratio)
{
    double percent = 100 * fabs(ratio - 1);
    if (ratio == 1 || isinf(ratio))
        mr_put(words, ratio == 1 ? "the same as" : "above");
    else
        mr_put_format(words, "%.*f%% %s", percent < 10, percent, ratio < 1 ? "below" : "above");
}

static void put_gain(mr_buffer *words, const mr_tuning *tuning, const mr_tuned *tuned)
{
    if (tuned->was_noise) {
        mr_put(
            words,
            "The best trial's gain is within the noise between runs, so the base stays as it is.");
        return;
    }
    if (tuned->is_base) {
        mr_put_format(words, "No trial did better than the base%s, so it stays as it is.",
                      tuning->limit_count ? " with room to spare under the limits" : "");
        return;
    }
    if (!gains(tuning, tuned, MR_FITTED))
        mr_put(words, "Keeping to the limits leaves no gain on the earlier jobs.");
    else
        mr_put_format(words, "The gain %s over.",
                      gains(tuning, tuned, MR_UNSEEN) ? "carries" : "does not carry");
    mr_put_format(words, " On the later jobs the winner's %s is ",
                  mr_objectives[tuning->goal].words);
    put_ratio(words, mr_goal_ratio(tuning, tuned, MR_BASE, MR_UNSEEN));
    mr_put(words, " the base's and ");
    put_ratio(words, mr_goal_ratio(tuning, tuned, MR_FIRST_COME, MR_UNSEEN));
    mr_put(words, " first come's; on the earlier ones it was ");
    put_ratio(words, mr_goal_ratio(tuning, tuned, MR_BASE, MR_FITTED));
    mr_put(words, " the base's.");
    if (tuning->cluster_log)
        mr_put_format(
            words, " Over %zu runs of each, the difference on the later jobs is %s the noise.",
            tuning->runs, mr_goal_direction(tuning, tuned, MR_UNSEEN) ? "beyond" : "within");
}

static void put_limit(mr_buffer *words, const mr_tuning *tuning, const mr_tuned *tuned,
                      size_t index)
{
    const mr_tune_limit *limit = &tuning->limits[index];
    mr_log_part part = mr_keeps_limit(tuning, tuned, index, MR_FITTED) ? MR_UNSEEN : MR_FITTED;
    const mr_measures *measures = tuned->measures[part];
    mr_put(words, part == MR_FITTED ? "No trial kept the limits. On the earlier jobs"
                  : mr_keeps_limit(tuning, tuned, index, part)
                      ? "The limit holds. On the later jobs"
                      : "The limit does not carry over. On the later jobs");
    mr_put_format(
        words, " the %s is %s, and may be %s", mr_objectives[limit->objective].words,
        format_measure(limit->objective, mr_objective_value(&measures[MR_WINNER], limit->objective))
            .text,
        format_measure(limit->objective, mr_limit_bound(limit, measures)).text);
    if (limit->is_relative) {
        mr_put(words, ": ");
        put_ratio(words, limit->amount);
        mr_put_format(words, " under %s",
                      limit->reference == MR_BASE ? "the base configuration" : "first come");
    }
    mr_put_char(words, '.');
}

/* ---- Tables --------------------------------------------------------------------------------- */

static void print_values(mr_terminal *terminal, const mr_tuning *tuning, const mr_tuned *tuned)
{
    mr_grid grid = {0};
    mr_column *name = mr_add_column(&grid, "VARIED", 16), *span = mr_add_column(&grid, "RANGE", 0);
    mr_column *base = mr_add_column(&grid, "BASE", 0), *winner = mr_add_column(&grid, "WINNER", 0);
    mr_column *note = mr_add_column(&grid, "", 24);
    note->spare = 2;
    note->omitted = true;
    for (size_t i = 0; i < tuning->range_count; i++) {
        const mr_tune_range *range = &tuning->ranges[i];
        mr_tunable_kind kind = range->tunable.kind;
        double value = tuned->values[i].value;
        bool at_end =
            !tuned->is_base && value != 0 && (value == range->low || value == range->high);
        char ends[2 * sizeof(mr_short_text) + 2];
        snprintf(ends, sizeof ends, "%s..%s", mr_format_tunable(kind, range->low).text,
                 mr_format_tunable(kind, range->high).text);
        mr_add_cell(name, MR_PLAIN, range->tunable.name);
        mr_add_cell(span, MR_FAINT, ends);
        mr_add_cell(base, MR_PLAIN, mr_format_tunable(kind, range->tunable.value).text);
        mr_add_cell(winner, MR_STRONG, mr_format_tunable(kind, value).text);
        mr_add_cell(note, MR_CAUTION, at_end ? "at the end of its range" : MR_BLANK_CELL);
        note->omitted &= !at_end;
    }
    mr_print_grid(&grid, terminal);
}

static void print_part(mr_terminal *terminal, const mr_tuned *tuned, mr_log_part part)
{
    const mr_measures *measures = tuned->measures[part];
    mr_buffer words = {0};
    mr_put_char(&terminal->out, '\n');
    mr_put_format(&words,
                  part == MR_FITTED ? "The earlier %zu jobs, which the search saw"
                                    : "The later %zu jobs, which it never saw",
                  measures->jobs);
    mr_print_words(terminal, MR_STRONG, &words);
    mr_grid grid = {0};
    mr_column *order = mr_add_column(&grid, "ORDER", 10);
    for (mr_contender row = 0; row < MR_CONTENDER_COUNT; row++)
        mr_add_cell(order, MR_PLAIN, labels[row]);
    for (mr_objective objective = 0; objective < MR_OBJECTIVE_COUNT; objective++) {
        mr_column *column = mr_add_column(&grid, mr_objectives[objective].title, 0);
        column->spare = objective == MR_OBJECTIVE_MEDIAN_WAIT || objective == MR_OBJECTIVE_P95_WAIT;
        for (mr_contender row = 0; row < MR_CONTENDER_COUNT; row++)
            mr_add_cell(
                column, row == MR_WINNER ? MR_STRONG : MR_PLAIN,
                format_measure(objective, mr_objective_value(&measures[row], objective)).text);
    }
    mr_print_grid(&grid, terminal);
}

void mr_print_tuned(mr_terminal *terminal, const mr_tuning *tuning, const mr_tuned *tuned,
                    const char *saved_as)
{
    print_values(terminal, tuning, tuned);
    print_part(terminal, tuned, MR_FITTED);
    print_part(terminal, tuned, MR_UNSEEN);
    mr_put_char(&terminal->out, '\n');

    mr_buffer words = {0};
    put_gain(&words, tuning, tuned);
    mr_print_words(terminal, gains(tuning, tuned, MR_UNSEEN) ? MR_GOOD : MR_CAUTION, &words);
    for (size_t i = 0; i < tuning->limit_count; i++) {
        bool holds = mr_keeps_limit(tuning, tuned, i, MR_FITTED) &&
                     mr_keeps_limit(tuning, tuned, i, MR_UNSEEN);
        put_limit(&words, tuning, tuned, i);
        mr_print_words(terminal, holds ? MR_GOOD : MR_BAD, &words);
    }
    mr_put_format(&words, "%zu trial%s from seed %" PRIu64 "%s; %s%s", tuning->search.trials,
                  tuning->search.trials == 1 ? "" : "s", tuning->search.seed,
                  tuning->log->is_generated ? ", on a generated log" : "",
                  saved_as ? "the winner is in " : "-o FILE saves the winner",
                  mr_or_empty(saved_as));
    mr_print_words(terminal, MR_FAINT, &words);
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void json_values(mr_json_writer *json, const mr_tuning *tuning, const mr_tuned *tuned)
{
    mr_json_begin_array(json, "varied");
    for (size_t i = 0; i < tuning->range_count; i++) {
        const mr_tune_range *range = &tuning->ranges[i];
        mr_json_begin_object(json, NULL);
        mr_json_string(json, "name", range->tunable.name);
        mr_json_number(json, "low", range->low);
        mr_json_number(json, "high", range->high);
        mr_json_number(json, "base", range->tunable.value);
        mr_json_number(json, "winner", tuned->values[i].value);
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
}

static void json_part(mr_json_writer *json, const mr_tuning *tuning, const mr_tuned *tuned,
                      mr_log_part part)
{
    static const char *const names[MR_LOG_PART_COUNT] = {"fitted", "unseen", "whole"};
    const mr_measures *measures = tuned->measures[part];
    mr_json_begin_object(json, names[part]);
    mr_json_integer(json, "jobs", (int64_t)measures->jobs);
    for (mr_contender contender = 0; contender < MR_CONTENDER_COUNT; contender++) {
        mr_json_begin_object(json, mr_contender_name(contender));
        for (mr_objective objective = 0; objective < MR_OBJECTIVE_COUNT; objective++)
            mr_json_number(json, mr_metric_names[mr_objectives[objective].metric],
                           mr_objective_value(&measures[contender], objective));
        mr_json_number(json, "utilization", measures[contender].utilization);
        if (measures[contender].runs)
            mr_json_ranges(json, &measures[contender]);
        mr_json_end_object(json);
    }
    mr_json_begin_array(json, "limits");
    for (size_t i = 0; i < tuning->limit_count; i++) {
        const mr_tune_limit *limit = &tuning->limits[i];
        mr_json_begin_object(json, NULL);
        mr_json_string(json, "measure", mr_metric_names[mr_objectives[limit->objective].metric]);
        mr_json_string(json, "reference",
                       limit->is_relative ? mr_contender_name(limit->reference) : NULL);
        mr_json_number(json, "bound", mr_limit_bound(limit, measures));
        mr_json_boolean(json, "kept", mr_keeps_limit(tuning, tuned, i, part));
        mr_json_end_object(json);
    }
    mr_json_end_array(json);
    mr_json_end_object(json);
}

void mr_json_tuned(mr_buffer *out, const mr_tuning *tuning, const mr_tuned *tuned,
                   const char *saved_as)
{
    mr_json_writer json = {.out = out, .line_depth = 2};
    mr_buffer words = {0};
    put_gain(&words, tuning, tuned);
    for (size_t i = 0; i < tuning->limit_count; i++) {
        mr_put_char(&words, ' ');
        put_limit(&words, tuning, tuned, i);
    }
    mr_json_begin_object(&json, NULL);
    mr_json_string(&json, "goal", mr_metric_names[mr_objectives[tuning->goal].metric]);
    mr_json_integer(&json, "seed", (int64_t)tuning->search.seed);
    mr_json_integer(&json, "trials", (int64_t)tuning->search.trials);
    mr_json_integer(&json, "failed_trials", (int64_t)tuned->failed_trials);
    mr_json_boolean(&json, "generated", tuning->log->is_generated);
    mr_json_boolean(&json, "changed", !tuned->is_base);
    mr_json_boolean(&json, "carries_over", carries_over(tuning, tuned));
    mr_json_string(&json, "summary", mr_buffer_text(&words));
    mr_json_string(&json, "output", saved_as);
    json_values(&json, tuning, tuned);
    for (mr_log_part part = 0; part < MR_LOG_PART_COUNT; part++)
        json_part(&json, tuning, tuned, part);
    mr_json_end_object(&json);
    mr_buffer_finish_scratch(out, &words);
}
