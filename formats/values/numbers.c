/* Parses and formats the integers, numbers, booleans and memory sizes of units.h. */
#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_MAX 0x1p53 /* Doubles hold every integer below this. */

/* The program around the library may have set a locale with a decimal comma. Naming the C locale
 * allocates nothing. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

static bool read_number(const char *text, double *value)
{
    if (text[strspn(text, "0123456789+-.eE")]) /* strtod would take blanks, hex, inf and nan. */
        return false;
    char *end;
    locale_t previous = enter_c_locale();
    *value = strtod(text, &end);
    leave_c_locale(previous);
    return end > text && !*end && isfinite(*value);
}

int mr_parse_number(const char *text, double *out, mr_error *err)
{
    double value;
    if (!read_number(text, &value))
        return mr_reject_value(err, text, "a number: expected one such as 12, -0.5 or 1e6");
    *out = value;
    return 0;
}

/* Parses an integer that is not just a few digits, such as +4, 4.0 or 1e6. */
static int parse_unusual_integer(const char *text, int64_t *out, mr_error *err)
{
    const char *digits = text + (*text == '-' || *text == '+');
    const char *rest = digits + strspn(digits, "0123456789");
    if (rest > digits && !*rest) {
        errno = 0;
        long long value = strtoll(text, NULL, 10);
        if (errno)
            return mr_reject_value(err, text, "a whole number that fits 64 bits");
        *out = value;
        return 0;
    }
    double value;
    if (!read_number(text, &value) || value != trunc(value) || fabs(value) >= EXACT_MAX)
        return mr_reject_value(err, text, "a whole number: expected digits, without separators");
    if (value != 0 && rest - digits <= 3 && strcmp(rest, ".000") == 0)
        return mr_reject_value(err, text,
                               "clear: its point may mark thousands; write digits alone");
    *out = (int64_t)value;
    return 0;
}

int mr_parse_integer(const char *text, int64_t *out, mr_error *err)
{
    const char *rest = text;
    bool negative = mr_scan_char(&rest, '-');
    int64_t value;
    if (!mr_scan_digits(&rest, &value) || *rest)
        return parse_unusual_integer(text, out, err);
    *out = negative ? -value : value;
    return 0;
}

int mr_parse_integer_in(const char *text, int64_t least, int64_t most, int64_t *out, mr_error *err)
{
    int64_t value;
    if (mr_parse_integer(text, &value, err) < 0)
        return -1;
    if (value < least || value > most)
        return mr_fail(err, MR_EINVAL, "'%s' is not in range: expected %" PRId64 " to %" PRId64,
                       mr_excerpt(text).text, least, most);
    *out = value;
    return 0;
}

int mr_parse_boolean(const char *text, bool *out, mr_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < MR_COUNT(words); i++) {
        if (mr_same_word(text, words[i])) {
            *out = i % 2;
            return 0;
        }
    }
    return mr_reject_value(err, text, "a boolean: expected true or false");
}

/* Returns the MiB in a unit such as g, gb, gi or gib, or 0 for an unknown unit. */
static double memory_unit(const char *unit)
{
    static const char prefixes[] = "kmgtp";
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (!prefix)
        return 0;
    unit++;
    mr_scan_char(&unit, 'i');
    mr_scan_char(&unit, 'b');
    return *unit ? 0 : ldexp(1, 10 * ((int)(prefix - prefixes) - 1));
}

int mr_parse_memory(const char *text, int64_t *out, mr_error *err)
{
    const char *rest = text;
    int64_t mib;
    if (mr_scan_digits(&rest, &mib) && !*rest) {
        *out = mib;
        return 0;
    }
    rest = text;
    double amount;
    if (mr_scan_decimal(&rest, &amount)) {
        if (!*rest && amount == trunc(amount))
            return mr_parse_integer(text, out, err);
        double unit = memory_unit(mr_scan_word(&rest).text);
        if (unit > 0 && !*rest && amount * unit < EXACT_MAX) {
            *out = (int64_t)ceil(amount * unit);
            return 0;
        }
    }
    return mr_reject_value(err, text,
                           "an amount of memory: expected whole MiB, or a unit as in 4G");
}

static char *write_integer(char *text, int64_t value)
{
    char digits[20];
    size_t count = 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[count++] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        *text++ = '-';
    while (count)
        *text++ = digits[--count];
    return text;
}

mr_short_text mr_format_integer(int64_t value)
{
    mr_short_text result = {{0}};
    write_integer(result.text, value);
    return result;
}

static mr_short_text format_by_trial(double value)
{
    mr_short_text result;
    locale_t previous = enter_c_locale();
    for (int digits = isnormal(value) ? 15 : 1; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        if (strtod(result.text, NULL) == value)
            break;
    }
    leave_c_locale(previous);
    return result;
}

/* Writes the decimals of `size` until they tell it from its neighbours. It is at least 2^-7 and not
 * whole, so 64 bits hold ten times its fraction, counted in halves of its last place. */
static void write_decimals(char *text, double size)
{
    int exponent;
    uint64_t halves = (uint64_t)(frexp(size, &exponent) * 0x1p54);
    int shift = 54 - exponent;
    uint64_t one = UINT64_C(1) << shift;
    uint64_t rest = halves & (one - 1);
    for (uint64_t margin = 10;; margin *= 10) {
        uint64_t digit = rest * 10 >> shift;
        rest = rest * 10 & (one - 1);
        if (rest < margin || one - rest < margin) {
            *text = (char)('0' + digit + (2 * rest + digit % 2 > one));
            return;
        }
        *text++ = (char)('0' + digit);
    }
}

mr_short_text mr_format_number(double value)
{
    double size = fabs(value);
    if (isnan(value))
        return (mr_short_text){"nan"};
    if (size >= 1e15 || (size > 0 && size < 0x1p-7))
        return format_by_trial(value);
    mr_short_text result = {{0}};
    char *text = result.text;
    if (value < 0)
        *text++ = '-';
    int64_t whole = (int64_t)size;
    text = write_integer(text, whole);
    if ((double)whole != size) {
        *text++ = '.';
        write_decimals(text, size);
    }
    return result;
}

void mr_put_number(mr_buffer *out, double value)
{
    if (value >= INT32_MIN && value <= INT32_MAX && value == (int32_t)value)
        mr_put_integer(out, (int32_t)value);
    else
        mr_put(out, mr_format_number(value).text);
}
