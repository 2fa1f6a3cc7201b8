#include "replay/tune/objective.h"

#include "formats/io/text.h"

#include <math.h>
#include <stdlib.h>

enum { TEXT_MAX = 512 };

/* Copies `text` to `left` as far as `separator`, and returns the rest of the copy, or NULL. */
static char *split(const char *text, const char *separator, char left[TEXT_MAX])
{
    char *rest = snprintf(left, TEXT_MAX, "%s", text) < TEXT_MAX ? strstr(left, separator) : NULL;
    if (!rest)
        return NULL;
    *rest = '\0';
    return rest + strlen(separator);
}

/* ---- Ranges --------------------------------------------------------------------------------- */

static int find_tunable(const char *name, const mr_tunables *tunables, mr_tunable *tunable,
                        mr_error *err)
{
    mr_suggestion suggestion = {.wrong = name};
    const char *completion = NULL;
    for (size_t i = 0; i < tunables->count; i++) {
        const char *known = tunables->items[i].name, *dot = strrchr(known, '.');
        if (strcmp(name, known) == 0) {
            *tunable = tunables->items[i];
            return 0;
        }
        if (!completion &&
            strcmp(dot ? dot + 1 : known, strrchr(name, '.') ? strrchr(name, '.') + 1 : name) == 0)
            completion = known;
        mr_suggest(&suggestion, known);
    }
    if (completion || suggestion.best)
        return mr_fail(err, MR_EINVAL, "there is no '%s' to vary: did you mean '%s'?",
                       mr_excerpt(name).text, suggestion.best ? suggestion.best : completion);
    return mr_fail(err, MR_EINVAL, "there is no '%s' to vary: leave out --vary for a list",
                   mr_excerpt(name).text);
}

int mr_parse_range(const char *text, const mr_tunables *tunables, mr_tune_range *range,
                   mr_error *err)
{
    char name[TEXT_MAX], low[TEXT_MAX];
    const char *ends = split(text, "=", name), *high = ends ? split(ends, "..", low) : NULL;
    /* 0...5 might end at 5 or at .5. */
    if (!high || *high == '.')
        return mr_fail(err, MR_EINVAL, "'%s' is not NAME=LOW..HIGH, as in age=0..10000",
                       mr_excerpt(text).text);
    if (find_tunable(name, tunables, &range->tunable, err) < 0)
        return -1;
    if (mr_parse_tunable(range->tunable.kind, low, &range->low, err) < 0 ||
        mr_parse_tunable(range->tunable.kind, high, &range->high, err) < 0)
        return mr_fail_at(err, "%s", name);
    if (!isfinite(range->high - range->low) || range->low >= range->high)
        return mr_fail(err, MR_EINVAL,
                       "%s: '%s' is no range: expected finite ends, the lower first", name,
                       mr_excerpt(ends).text);
    return 0;
}

/* Rounds to the third digit of `scale`. Going through a string removes binary rounding errors. */
static double round_number(double value, double scale)
{
    double unit = pow(10, floor(log10(scale)) - 2);
    char text[32];
    snprintf(text, sizeof text, "%.15g", round(value / unit) * unit);
    mr_parse_number(text, &value, NULL);
    return value == 0 ? 0 : value;
}

static double round_duration(double seconds, double scale)
{
    double unit = scale >= 86400 ? 3600 : scale >= 7200 ? 300 : scale >= 600 ? 60 : 1;
    return round(seconds / unit) * unit;
}

double mr_range_value(const mr_tune_range *range, double position)
{
    /* A range from 0 has no logarithm, so a wide one is spread over its top three decades. */
    const double decade = 10, thousand = 1000;
    double span = range->high - range->low, value = range->low + position * span;
    bool is_wide = range->low > 0 ? range->high >= decade * range->low
                                  : range->low == 0 && range->high >= thousand;
    if (is_wide && range->low > 0)
        value = range->low * pow(range->high / range->low, position);
    else if (is_wide)
        value = range->high * (pow(thousand, position) - 1) / (thousand - 1);
    double scale = is_wide && value > 0 ? value : span;
    if (range->tunable.kind == MR_TUNABLE_DURATION)
        value = round_duration(value, scale);
    else
        value = round_number(value, scale);
    return fmin(fmax(range->tunable.kind == MR_TUNABLE_WHOLE ? round(value) : value, range->low),
                range->high);
}

/* ---- Goals and limits ----------------------------------------------------------------------- */

const mr_objective_info mr_objectives[MR_OBJECTIVE_COUNT] = {
    {MR_SLOWDOWN, "mean bounded slowdown", "SLOWDOWN", MR_TUNABLE_NUMBER},
    {MR_MEAN_WAIT, "mean wait", "MEAN WAIT", MR_TUNABLE_DURATION},
    {MR_MEDIAN_WAIT, "median wait", "MEDIAN", MR_TUNABLE_DURATION},
    {MR_P95_WAIT, "95th percentile of the waits", "95TH", MR_TUNABLE_DURATION},
    {MR_MAX_WAIT, "longest wait", "LONGEST", MR_TUNABLE_DURATION},
};

int mr_parse_objective(const char *text, mr_objective *objective, mr_error *err)
{
    for (*objective = 0; *objective < MR_OBJECTIVE_COUNT; ++*objective) {
        if (strcmp(text, mr_metric_names[mr_objectives[*objective].metric]) == 0)
            return 0;
    }
    return mr_fail(err, MR_EINVAL,
                   "unknown measure '%s': use mean_bounded_slowdown, mean_wait, median_wait, "
                   "p95_wait or max_wait",
                   mr_excerpt(text).text);
}

double mr_objective_value(const mr_measures *measures, mr_objective objective)
{
    return mr_metric_value(measures, mr_objectives[objective].metric);
}

const char *mr_contender_name(mr_contender contender)
{
    static const char *const names[] = {"first_come", "base", "winner"};
    return names[contender];
}

/* Reads what follows "base" or "first_come": nothing, or a percentage such as "+10%". */
static bool read_percentage(char *text, double *factor)
{
    size_t length = strlen(text);
    double percent = 0;
    if (length) {
        if (!strchr("+-", *text) || text[length - 1] != '%')
            return false;
        text[length - 1] = '\0';
        if (mr_parse_number(text, &percent, NULL) < 0)
            return false;
    }
    *factor = 1 + percent / 100;
    return *factor > 0;
}

static bool read_bound(char *text, mr_tune_limit *limit)
{
    for (mr_contender reference = 0; reference < MR_WINNER; reference++) {
        size_t length = strlen(mr_contender_name(reference));
        if (strncmp(text, mr_contender_name(reference), length) == 0) {
            limit->is_relative = true;
            limit->reference = reference;
            return read_percentage(text + length, &limit->amount);
        }
    }
    return mr_parse_tunable(mr_objectives[limit->objective].kind, text, &limit->amount, NULL) ==
               0 &&
           isfinite(limit->amount) && limit->amount >= 0;
}

int mr_parse_limit(const char *text, mr_tune_limit *limit, mr_error *err)
{
    char name[TEXT_MAX], *bound = split(text, "=", name);
    *limit = (mr_tune_limit){0};
    if (bound && mr_parse_objective(name, &limit->objective, err) < 0)
        return -1;
    if (!bound || !read_bound(bound, limit))
        return mr_fail(err, MR_EINVAL,
                       "'%s' is not a limit: expected one like max_wait=base, max_wait=first_come, "
                       "mean_wait=base+10%% or p95_wait=12h, or none",
                       mr_excerpt(text).text);
    return 0;
}

double mr_limit_bound(const mr_tune_limit *limit, const mr_measures *measures)
{
    return limit->amount * (limit->is_relative
                                ? mr_objective_value(&measures[limit->reference], limit->objective)
                                : 1);
}
