#include "formats/values/units.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REJECTED (-777)

static int seconds(const char *text, int64_t *out, mr_error *err)
{
    return mr_parse_duration(text, MR_BARE_SECONDS, out, err);
}

static int minutes(const char *text, int64_t *out, mr_error *err)
{
    return mr_parse_duration(text, MR_BARE_MINUTES, out, err);
}

static int duration(const char *text, int64_t *out, mr_error *err)
{
    return mr_parse_duration(text, MR_BARE_REJECTED, out, err);
}

static int shift(const char *text, int64_t *out, mr_error *err)
{
    return mr_parse_time_from(text, 100000, out, err);
}

static const struct {
    int (*parse)(const char *, int64_t *, mr_error *);
    int64_t want;
    const char *texts[16];
} cases[] = {
    {mr_parse_integer, 10, {"10", "+10", "010", "10.0", "1e1"}},
    {mr_parse_integer, INT64_MIN, {"-9223372036854775808"}},
    {mr_parse_integer,
     REJECTED,
     {"", "-", "1.5", "0x10", "12abc", "1_000", "1,000", "1.000", " 1", "nan",
      "9223372036854775808", "1e30"}},
    {duration,
     5400,
     {"5400s", "90m", "1h30m", "1h 30m", "1.5h", "90 min", "1:30:00", "90:00", "0-1:30",
      "0-01:30:00"}},
    {duration, 604800, {"7d", "1w", "7-0", "7 Days"}},
    {duration, 0, {"0", "0s"}},
    {duration, MR_UNLIMITED, {"unlimited", "INFINITE"}},
    {duration,
     REJECTED,
     {"", "10", "-1s", "1h30", "30m1h", "1M", "5ms", "0.5s", "1:2:3:4", "1-", "1:", "1h ",
      "999999999999999999d"}},
    {seconds, 90, {"90", "90.0", "1:30"}},
    {minutes, 5400, {"90", "90m"}},
    {mr_parse_time,
     1709294400,
     {"1709294400", "1709294400.75", "2024-03-01T12:00:00Z", "2024-03-01 13:00",
      "2024-03-01T07:00:00.5-05:00", "2024-03-01 17:30 +0530", "2024/3/1 13:00", "01.03.2024 13:00",
      "1 Mar 2024 1:00 PM", "March 1, 2024 12:00 UTC"}},
    {mr_parse_time, 1709294400, {"1. 3. 2024 13:00", "1. Mar. 2024 13:00", "Mar 1 2024 13:00"}},
    {mr_parse_time, 1729989000, {"2024-10-27T02:30"}}, /* The first of two. */
    {mr_parse_time,
     REJECTED,
     {"", "-5", "1709294400000", "1.7E+09", "01/03/2024", "2023-02-29", "2024-13-01",
      "2024-03-01T24:00", "2024-03-01T12:00 CET", "1.3.24"}},
    {shift, 121600, {"+6h", "121600"}},
    {shift, 13600, {"-1d"}},
    {shift, REJECTED, {"+6", "+unlimited", "-2d"}},
    {mr_parse_memory, 1536, {"1536", "1536M", "1.5G", "1.5 GiB", "1.5gb", "1572863K"}},
    {mr_parse_memory, REJECTED, {"", "G", "1.5", "-1", "4X", "4Gx", "1,5G", "99999999999P"}},
};

static void use_central_european_time(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
}

START_TEST(string_is_parsed_exactly_or_rejected)
{
    use_central_european_time();
    for (const char *const *text = cases[_i].texts; *text; text++) {
        int64_t got = REJECTED;
        mr_error err = {0};
        int status = cases[_i].parse(*text, &got, &err);
        ck_assert_msg(got == cases[_i].want, "'%s' gave %lld %s", *text, (long long)got, err.text);
        ck_assert_int_eq(status, got == REJECTED ? -1 : 0);
        ck_assert_int_eq(err.code, got == REJECTED ? MR_EINVAL : MR_OK);
    }
}
END_TEST

START_TEST(numbers_and_booleans_are_strict)
{
    double number = 0;
    bool flag = false;
    ck_assert(mr_parse_number("-2.5e2", &number, NULL) == 0 && number == -250);
    ck_assert(mr_parse_boolean("Yes", &flag, NULL) == 0 && flag);
    ck_assert(mr_parse_boolean("off", &flag, NULL) == 0 && !flag);
    static const char *const bad[] = {"", "1,5", "nan", "inf", "1e999", "0x1p2", "flase"};
    for (size_t i = 0; i < MR_COUNT(bad); i++) {
        ck_assert_int_eq(mr_parse_number(bad[i], &number, NULL), -1);
        ck_assert_int_eq(mr_parse_boolean(bad[i], &flag, NULL), -1);
    }
}
END_TEST

START_TEST(times_and_durations_read_back)
{
    use_central_european_time();
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        mr_time value = random_below(&seed, UINT32_MAX);
        mr_time got = -1;
        mr_short_text local = mr_format_time(value);
        ck_assert(mr_parse_time(mr_format_time_utc(value).text, &got, NULL) == 0 && got == value);
        ck_assert(duration(mr_format_duration(value).text, &got, NULL) == 0 && got == value);
        ck_assert_int_eq(mr_parse_time(local.text, &got, NULL), 0);
        ck_assert(strcmp(mr_format_time(got).text, local.text) == 0);
    }
    ck_assert(strcmp(mr_format_duration_human(2 * 86400 + 4 * 3600 + 59).text, "2d 4h") == 0);
}
END_TEST

START_TEST(numbers_have_the_fewest_digits)
{
    uint64_t seed = 2;
    for (int i = 0; i < 30000; i++) {
        double value = i % 2 ? ldexp((double)(random_next(&seed) >> 11), i % 90 - 95)
                             : random_below(&seed, 1000000) / -100.0 - 1;
        char want[40];
        for (int digits = 15; digits <= 17; digits++) {
            snprintf(want, sizeof want, "%.*g", digits, value);
            if (strtod(want, NULL) == value)
                break;
        }
        mr_short_text got = mr_format_number(value);
        if (strcmp(got.text, want) != 0)
            ck_abort_msg("%s is not %s", got.text, want);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, string_is_parsed_exactly_or_rejected, cases);
    tcase_add_test(tests, numbers_and_booleans_are_strict);
    tcase_add_test(tests, times_and_durations_read_back);
    tcase_add_test(tests, numbers_have_the_fewest_digits);
}
