#include "formats/values/locale_numbers.h"

#include "formats/values/scan.h"

#include <string.h>

#define DIGITS "0123456789"
#define MINUS  "\xE2\x88\x92" /* U+2212, which Nordic locales have for the hyphen. */

/* The last three are a typographic apostrophe and two non-breaking spaces. */
static const char *const thousands_marks[] = {",",        ".",           "'", " ", "\xE2\x80\x99",
                                              "\xC2\xA0", "\xE2\x80\xAF"};

/* Steps over groups of three digits, each after `mark`, and appends the digits to `*out`. */
static size_t copy_groups(const char **text, const char *mark, char **out)
{
    size_t length = strlen(mark), groups = 0;
    for (; strncmp(*text, mark, length) == 0 && strspn(*text + length, DIGITS) == 3; groups++) {
        *out = mempcpy(*out, *text + length, 3);
        *text += length + 3;
    }
    return groups;
}

static bool is_unit(const char *text)
{
    mr_scan_word(&text);
    return !*text;
}

static int reject_ambiguous(const char *cell, const char *digits, mr_error *err)
{
    const char *mark = digits + strspn(digits, DIGITS);
    return mr_fail(err, MR_EINVAL,
                   "'%s' is not clear: its %s may mark thousands or decimals; write %.*s%.3s or "
                   "%.*s.%.3s0",
                   cell, *mark == ',' ? "comma" : "point", (int)(mark - cell), cell, mark + 1,
                   (int)(mark - cell), cell, mark + 1);
}

static int respell_marks(const char *cell, char separator, mr_short_text *plain, mr_error *err)
{
    const char *digits = cell + (*cell == '-' || *cell == '+');
    size_t leading = strspn(digits, DIGITS);
    const char *rest = digits + leading;
    if (!leading || !*rest || strlen(cell) >= sizeof plain->text)
        return 0;
    char *out = mempcpy(plain->text, cell, (size_t)(rest - cell));
    char mark = *rest;
    size_t groups = 0;
    for (size_t i = 0; i < MR_COUNT(thousands_marks) && !groups; i++)
        groups = leading <= 3 && *digits != '0' ? copy_groups(&rest, thousands_marks[i], &out) : 0;

    char point = *rest;
    bool has_decimals =
        (point == ',' || point == '.') && mr_is_digit(rest[1]) && !(groups && point == mark);
    if (has_decimals) {
        size_t decimals = strspn(++rest, DIGITS);
        *out++ = '.';
        out = mempcpy(out, rest, decimals);
        rest += decimals;
    }
    memcpy(out, rest, strlen(rest) + 1);
    if (!is_unit(rest))
        return 0;
    if (!groups)
        return has_decimals && point == ',' && separator != ',';
    if (has_decimals || (mark != ',' && mark != '.'))
        return 1;
    if (mark == '.' && separator != ';')
        return 0;
    if (groups > 1)
        return 1;
    return separator == ',' ? 0 : reject_ambiguous(cell, digits, err);
}

int mr_respell_number(const char *cell, char separator, mr_short_text *plain, mr_error *err)
{
    if (strncmp(cell, MINUS, strlen(MINUS)) != 0 || strlen(cell) >= sizeof plain->text)
        return respell_marks(cell, separator, plain, err);
    mr_short_text hyphened = {"-"};
    memcpy(hyphened.text + 1, cell + strlen(MINUS), strlen(cell) - strlen(MINUS));
    int status = respell_marks(hyphened.text, separator, plain, err);
    if (status == 0)
        *plain = hyphened;
    return status < 0 ? -1 : 1;
}
