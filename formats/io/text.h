/* Helpers for untrusted strings: UTF-8 decoding, safe display, comparison and spelling
 * suggestions. */
#pragma once

#include "util/buffer.h"

#define MR_REPLACEMENT "\xEF\xBF\xBD" /* U+FFFD. */

/* Decodes one character and steps over it. A byte that is not UTF-8 yields U+FFFD. */
uint32_t mr_utf8_next(const char **text);
/* Whether a character would move the cursor, command a terminal or reorder the text around it. */
bool mr_is_control(uint32_t character);

/* Writes `text` with U+FFFD for each byte that is not UTF-8, and for each control character,
 * newline and tab included. */
void mr_put_printable(mr_buffer *out, const char *text);
/* Like mr_put_printable, but cuts the text with an ellipsis if it is wider than `width` columns.
 * Returns the columns used. */
size_t mr_put_fitted(mr_buffer *out, const char *text, size_t width);
/* Returns the terminal columns that mr_put_printable would use. */
size_t mr_display_width(const char *text);

/* The printable start of a value, short enough for a message: mr_excerpt(value).text. */
typedef struct {
    char text[72];
} mr_excerpt_text;
mr_excerpt_text mr_excerpt(const char *text);

/* Compares without regard to ASCII case, whatever the locale. */
bool mr_same_word(const char *a, const char *b);
/* Returns the same character for all cases of a letter. */
uint32_t mr_fold_case(uint32_t character);
/* These two ignore case in every alphabet of UTF-8, whatever the locale. */
bool mr_equals_any_case(const char *a, const char *b);
bool mr_contains_any_case(const char *text, const char *part);
/* Compares column names, ignoring ASCII case, spaces and punctuation. */
bool mr_same_name(const char *a, const char *b);
/* Cuts blanks from both ends, in place. */
char *mr_trim(char *text);

/* "Did you mean": start from {.wrong = name}, offer each known name, then read `best`, which is
 * NULL if none is close. */
typedef struct {
    const char *wrong;
    const char *best;
    size_t distance;
} mr_suggestion;
void mr_suggest(mr_suggestion *suggestion, const char *name);
/* Returns the one of `names` that mr_suggest would choose, or NULL. */
const char *mr_nearest_name(const char *wrong, const char *const *names, size_t count);

/* Formats one line for `log`, which may be NULL. */
void mr_note(mr_log log, void *data, const char *format, ...) MR_PRINTF(3, 4);
