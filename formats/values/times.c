/* Parses and formats the times of units.h. */
#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <string.h>
#include <time.h>

#define TIME_MAX 253402300799 /* The end of the year 9999. */
#define EXPECTED "a time: expected Unix time, or a date such as 2024-03-01T12:00:00"

enum { DAY = 86400 };

typedef struct {
    int64_t year;
    int64_t month;
    int64_t day;
} date;

static bool is_leap(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int64_t leap_years_before(int64_t year)
{
    return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

static bool days_since_1970(date d, int64_t *days)
{
    static const int64_t starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (d.year < 1000 || d.year > 9999 || d.month < 1 || d.month > 12 || d.day < 1)
        return false;
    int64_t start = starts[d.month - 1] + (d.month > 2 && is_leap(d.year));
    int64_t end = starts[d.month] + (d.month >= 2 && is_leap(d.year));
    *days = (d.year - 1970) * 365 + leap_years_before(d.year) - leap_years_before(1970) + start +
            d.day - 1;
    return d.day <= end - start;
}

static bool scan_month_name(const char **text, int64_t *month)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    mr_word word = mr_scan_word(text);
    size_t length = strlen(word.text);
    for (size_t i = 0; length >= 3 && i < MR_COUNT(names); i++) {
        if (strncmp(word.text, names[i], length) == 0) {
            *month = (int64_t)i + 1;
            return true;
        }
    }
    return false;
}

/* Czech and Slovak put a space after each point of a date. */
static bool scan_date_mark(const char **text, char mark)
{
    if (!mr_scan_char(text, mark))
        return false;
    if (mark == '.')
        mr_scan_char(text, ' ');
    return true;
}

/* Reads only dates whose order is unambiguous: 2024-03-01, 2024/3/1, 1.3.2024, 1 Mar 2024,
 * 01-Mar-2024 and March 1, 2024. */
static bool scan_date(const char **text, date *d)
{
    int64_t first;
    size_t digits = mr_scan_digits(text, &first);
    if (!digits) {
        if (!scan_month_name(text, &d->month) || !mr_scan_char(text, ' ') ||
            !mr_scan_digits(text, &d->day))
            return false;
        mr_scan_char(text, ',');
        return mr_scan_char(text, ' ') && mr_scan_digits(text, &d->year);
    }
    char mark = **text;
    if (!mark || !strchr("-/. ", mark))
        return false;
    scan_date_mark(text, mark);
    bool named = mr_is_letter(**text);
    if (!(named ? scan_month_name(text, &d->month) : mr_scan_digits(text, &d->month) > 0) ||
        !scan_date_mark(text, mark))
        return false;
    if (digits == 4) {
        d->year = first;
        return mr_scan_digits(text, &d->day);
    }
    d->day = first;
    return (named || mark == '.') && mr_scan_digits(text, &d->year);
}

static void skip_fraction(const char **text)
{
    if (**text == '.' && mr_is_digit((*text)[1]))
        *text += 1 + strspn(*text + 1, "0123456789");
}

/* Reads 12:00, 12:00:00.5 or 1:30 PM. */
static bool scan_time_of_day(const char **text, mr_time *seconds)
{
    int64_t hour;
    int64_t minute;
    int64_t second = 0;
    if (!mr_scan_digits(text, &hour) || !mr_scan_char(text, ':') ||
        mr_scan_digits(text, &minute) != 2)
        return false;
    if (mr_scan_char(text, ':')) {
        if (mr_scan_digits(text, &second) != 2)
            return false;
        skip_fraction(text);
    }
    const char *after_word = *text;
    mr_word half = mr_scan_word(&after_word);
    if (strcmp(half.text, "am") == 0 || strcmp(half.text, "pm") == 0) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + (half.text[0] == 'p' ? 12 : 0);
        *text = after_word;
    }
    if (hour > 23 || minute > 59 || second > 60)
        return false;
    *seconds = hour * 3600 + minute * 60 + second;
    return true;
}

/* Reads Z, UTC, GMT, +01, +0100 or +01:00, as seconds east of UTC. */
static bool read_zone(const char *text, mr_time *offset)
{
    *offset = 0;
    mr_scan_char(&text, ' ');
    if (mr_same_word(text, "z") || mr_same_word(text, "utc") || mr_same_word(text, "gmt"))
        return true;
    bool west = mr_scan_char(&text, '-');
    if (!west && !mr_scan_char(&text, '+'))
        return false;
    int64_t hours;
    int64_t minutes = 0;
    size_t digits = mr_scan_digits(&text, &hours);
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (digits != 2 || (mr_scan_char(&text, ':') && mr_scan_digits(&text, &minutes) != 2)) {
        return false;
    }
    if (*text || hours > 23 || minutes > 59)
        return false;
    *offset = (hours * 3600 + minutes * 60) * (west ? -1 : 1);
    return true;
}

static mr_time local_offset(mr_time time)
{
    time_t moment = (time_t)time;
    struct tm local;
    return localtime_r(&moment, &local) ? local.tm_gmtoff : 0;
}

/* Unlike mktime, this does not look at the zone file on every call, and of an hour that comes twice
 * it always takes the first. */
static mr_time from_wall_clock(mr_time wall)
{
    return wall - local_offset(wall - local_offset(wall - DAY));
}

static bool read_calendar_time(const char *text, mr_time *time)
{
    date d;
    int64_t days;
    mr_time seconds = 0;
    mr_time offset = 0;
    if (!scan_date(&text, &d) || !days_since_1970(d, &days))
        return false;
    if (*text) {
        mr_scan_char(&text, ',');
        if (!(mr_scan_char(&text, 'T') || mr_scan_char(&text, 't') || mr_scan_char(&text, ' ')) ||
            !scan_time_of_day(&text, &seconds) || (*text && !read_zone(text, &offset)))
            return false;
    }
    *time = *text ? days * DAY + seconds - offset : from_wall_clock(days * DAY + seconds);
    return true;
}

int mr_parse_time(const char *text, mr_time *out, mr_error *err)
{
    const char *rest = text;
    mr_time time;
    size_t digits = mr_scan_digits(&rest, &time);
    skip_fraction(&rest);
    if (digits && !*rest) {
        if (time > TIME_MAX)
            return mr_reject_value(err, text,
                                   "a time before the year 10000: expected seconds, not ms");
    } else if (!read_calendar_time(text, &time)) {
        if (digits && digits <= 2 && (*rest == '/' || *rest == '-' || *rest == '.'))
            return mr_reject_value(
                err, text,
                "a clear date: day, month and year could be in several orders; write "
                "it as in 2024-03-01T12:00:00");
        return mr_reject_value(err, text, EXPECTED);
    }
    *out = time;
    return 0;
}

int mr_parse_time_from(const char *text, mr_time base, mr_time *out, mr_error *err)
{
    if (*text != '+' && *text != '-')
        return mr_parse_time(text, out, err);
    mr_time shift;
    mr_time time;
    if (mr_parse_duration(text + 1, MR_BARE_REJECTED, &shift, err) < 0)
        return -1;
    if (__builtin_add_overflow(base, *text == '-' ? -shift : shift, &time) || time < 0 ||
        time > TIME_MAX)
        return mr_reject_value(err, text, "a shift that ends between the years 1970 and 9999");
    *out = time;
    return 0;
}

static mr_short_text format_time(mr_time time, bool utc)
{
    if (time == MR_NEVER)
        return (mr_short_text){"never"};
    mr_short_text result;
    time_t moment = (time_t)time;
    struct tm parts;
    if (!(utc ? gmtime_r : localtime_r)(&moment, &parts) ||
        !strftime(result.text, sizeof result.text, parts.tm_gmtoff ? "%FT%T%z" : "%FT%TZ", &parts))
        return mr_format_integer(time);
    return result;
}

mr_short_text mr_format_time(mr_time time)
{
    return format_time(time, false);
}

mr_short_text mr_format_time_utc(mr_time time)
{
    return format_time(time, true);
}
