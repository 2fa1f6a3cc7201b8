/* Parses and formats the durations of units.h. */
#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DURATION_MAX 1e15
#define EXPECTED     "a duration: expected one such as 90s, 10m, 1h30m, 7d, 1:30:00 or unlimited"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

static const struct {
    mr_time seconds;
    const char *names[5];
} units[] = {
    {(mr_time)7 * DAY, {"w", "week", "weeks"}},
    {DAY, {"d", "day", "days"}},
    {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {1, {"s", "sec", "secs", "second", "seconds"}},
};

static mr_time unit_seconds(const char *name)
{
    for (size_t i = 0; i < MR_COUNT(units); i++) {
        for (size_t j = 0; j < MR_COUNT(units[i].names) && units[i].names[j]; j++) {
            if (*name == *units[i].names[j] && strcmp(name, units[i].names[j]) == 0)
                return units[i].seconds;
        }
    }
    return 0;
}

/* Reads a duration such as 1h30m. Each unit must be smaller than the one before. */
static bool read_with_units(const char *text, double *seconds)
{
    mr_time previous = MR_UNLIMITED;
    *seconds = 0;
    do {
        double amount;
        if (!mr_scan_decimal(&text, &amount))
            return false;
        if (*text == 'M' && !mr_is_letter(text[1])) /* M could mean months. */
            return false;
        mr_time unit = unit_seconds(mr_scan_word(&text).text);
        if (!unit || unit >= previous)
            return false;
        *seconds += amount * (double)unit;
        previous = unit;
    } while (mr_scan_char(&text, ' ') || *text);
    return true;
}

/* Slurm's forms. After a count of days the first part is hours; without one, the last is seconds.
 */
static bool read_clock(const char *text, double *seconds)
{
    int64_t days;
    const char *after_days = text;
    bool has_days = mr_scan_digits(&after_days, &days) && mr_scan_char(&after_days, '-');
    if (has_days)
        text = after_days;
    double sum = 0;
    size_t parts = 0;
    do {
        int64_t part;
        if (!mr_scan_digits(&text, &part))
            return false;
        sum = sum * 60 + (double)part;
    } while (++parts < 3 && mr_scan_char(&text, ':'));
    for (; has_days && parts < 3; parts++)
        sum *= 60;
    *seconds = has_days ? sum + (double)days * DAY : sum;
    return !*text;
}

static int read_bare(const char *text, double amount, mr_bare bare, double *seconds, mr_error *err)
{
    int64_t whole;
    if (bare == MR_BARE_REJECTED && amount != 0) {
        mr_excerpt_text value = mr_excerpt(text);
        return mr_fail(err, MR_EINVAL,
                       "'%s' is not a duration: expected a unit, as in %ss for seconds or %sm for "
                       "minutes",
                       value.text, value.text, value.text);
    }
    if (strchr(text, '.') && mr_parse_integer(text, &whole, err) < 0)
        return -1;
    *seconds = bare == MR_BARE_MINUTES ? amount * MINUTE : amount;
    return 0;
}

int mr_parse_duration(const char *text, mr_bare bare, mr_time *out, mr_error *err)
{
    const char *rest = text;
    double seconds;
    if (!mr_scan_decimal(&rest, &seconds)) {
        if (!mr_same_word(text, "unlimited") && !mr_same_word(text, "infinite"))
            return mr_reject_value(err, text, EXPECTED);
        *out = MR_UNLIMITED;
        return 0;
    }
    if (!*rest) {
        if (read_bare(text, seconds, bare, &seconds, err) < 0)
            return -1;
    } else if (!(*rest == ':' || *rest == '-' ? read_clock : read_with_units)(text, &seconds)) {
        return mr_reject_value(err, text, EXPECTED);
    }
    if (seconds > DURATION_MAX)
        return mr_reject_value(err, text, "a duration that can be counted: write unlimited");
    mr_time whole = (mr_time)(seconds + 0.5);
    if (fabs(seconds - (double)whole) > 1e-6)
        return mr_reject_value(err, text, "a whole number of seconds");
    *out = whole;
    return 0;
}

/* Shows the `span` largest units from the first that fits, less those that count 0. */
static mr_short_text format_duration(mr_time seconds, size_t span, const char *gap)
{
    if (seconds == MR_UNLIMITED)
        return (mr_short_text){"unlimited"};
    if (seconds == 0)
        return (mr_short_text){"0s"};
    mr_short_text result = {"-"};
    size_t length = seconds < 0;
    uint64_t rest = seconds < 0 ? -(uint64_t)seconds : (uint64_t)seconds;
    size_t passed = 0;
    for (size_t i = 1; i < MR_COUNT(units) && passed < span; i++) { /* Weeks are shown as days. */
        uint64_t count = rest / (uint64_t)units[i].seconds;
        rest %= (uint64_t)units[i].seconds;
        if (count)
            length +=
                (size_t)snprintf(result.text + length, sizeof result.text - length,
                                 "%s%" PRIu64 "%s", passed ? gap : "", count, units[i].names[0]);
        passed += count || passed;
    }
    return result;
}

mr_short_text mr_format_duration(mr_time seconds)
{
    return format_duration(seconds, MR_COUNT(units), "");
}

mr_short_text mr_format_duration_human(mr_time seconds)
{
    return format_duration(seconds, 2, " ");
}
