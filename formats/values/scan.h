/* Locale-independent character tests and scanning steps, shared by the value parsers. */
#pragma once

#include "formats/io/text.h"

static inline bool mr_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Text that was pasted from a web page often has this in place of a space. */
#define MR_NO_BREAK_SPACE "\xC2\xA0"

static inline bool mr_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char mr_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Maps a character of a header to the name that policies use: Core Hours becomes core_hours. */
static inline char mr_plain_letter(char c)
{
    return c == ' ' ? '_' : mr_lower(c);
}

static inline bool mr_is_letter(char c)
{
    return mr_lower(c) >= 'a' && mr_lower(c) <= 'z';
}

/* Steps over `c` if it comes next. */
static inline bool mr_scan_char(const char **text, char c)
{
    if (**text != c)
        return false;
    ++*text;
    return true;
}

/* Steps over at most 18 digits, which cannot overflow. Returns how many there were. */
static inline size_t mr_scan_digits(const char **text, int64_t *value)
{
    const char *start = *text;
    size_t count = 0;
    int64_t sum = 0;
    for (; count < 18 && mr_is_digit(start[count]); count++)
        sum = sum * 10 + (start[count] - '0');
    *text = start + count;
    *value = sum;
    return count;
}

/* Steps over 12, 1.5 or .5. */
bool mr_scan_decimal(const char **text, double *value);

/* Steps over a space, if there is one, and a word, which it returns in lower case. */
typedef struct {
    char text[12];
} mr_word;
mr_word mr_scan_word(const char **text);

#define mr_reject_value(err, value, what)                                                          \
    mr_fail(err, MR_EINVAL, "'%s' is not %s", mr_excerpt(value).text, what)
