/* Writes results to standard output, and messages to standard error. Control characters are
 * escaped, so that job text cannot control the terminal. */
#pragma once

#include "util/buffer.h"

typedef struct {
    mr_buffer out;
    size_t width; /* SIZE_MAX unless the output is a terminal. */
    bool colour;
} mr_terminal;

typedef enum { MR_PLAIN, MR_STRONG, MR_FAINT, MR_GOOD, MR_CAUTION, MR_BAD } mr_style;

mr_terminal mr_terminal_open(void);
/* Flushes and frees. A reader that has left, as `head` does, is no failure. */
int mr_terminal_close(mr_terminal *terminal, mr_error *err);

/* Writes `text`, cut to `width` columns if it is wider. Gives the columns used. */
size_t mr_print_styled(mr_terminal *terminal, mr_style style, const char *text, size_t width);
/* Writes `text` and a newline, wrapped to the terminal. The cursor is `indent` columns in, and
 * further lines start there too. */
void mr_print_wrapped(mr_terminal *terminal, mr_style style, size_t indent, const char *text);
/* Like mr_print_wrapped from the left margin, for the text in `words`, which it empties. */
void mr_print_words(mr_terminal *terminal, mr_style style, mr_buffer *words);

/* Prints one line on standard error. */
void mr_say(const char *format, ...) MR_PRINTF(1, 2);
/* mr_say, with the signature of an mr_log. */
void mr_say_logged(void *unused, const char *message);

/* Rewrites one line of standard error if that is a terminal, at most ten times a second and not
 * for work that is over at once. One thread at a time. */
void mr_show_progress(const char *format, ...) MR_PRINTF(1, 2);
/* Erases the progress line. */
void mr_end_progress(void);
