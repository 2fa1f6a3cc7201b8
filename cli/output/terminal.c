#include "cli/output/terminal.h"

#include "explain/report.h"
#include "formats/io/text.h"
#include "util/os/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PROGRESS_SECONDS 0.1

enum { USUAL_WIDTH = 80, WIDEST_PROSE = 100 };

static const char *const escapes[] = {
    [MR_PLAIN] = "",        [MR_STRONG] = "\033[1m",   [MR_FAINT] = "\033[2m",
    [MR_GOOD] = "\033[32m", [MR_CAUTION] = "\033[33m", [MR_BAD] = "\033[31m"};

mr_terminal mr_terminal_open(void)
{
    /* A closed pipe then fails a write, and the exit status stays one of ours. */
    signal(SIGPIPE, SIG_IGN);
    mr_terminal terminal = {.out = {.file = stdout}, .width = SIZE_MAX};
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return terminal;
    terminal.width = size.ws_col ? size.ws_col : USUAL_WIDTH;
    terminal.colour =
        !*mr_or_empty(getenv("NO_COLOR")) && strcmp(mr_or_empty(getenv("TERM")), "dumb") != 0;
    return terminal;
}

int mr_terminal_close(mr_terminal *terminal, mr_error *err)
{
    bool failed = mr_buffer_flush(&terminal->out, err) < 0 && terminal->out.failure != EPIPE;
    mr_buffer_clear(&terminal->out);
    return failed ? -1 : 0;
}

size_t mr_print_styled(mr_terminal *terminal, mr_style style, const char *text, size_t width)
{
    bool styled = terminal->colour && style != MR_PLAIN;
    if (styled)
        mr_put(&terminal->out, escapes[style]);
    size_t used = mr_put_fitted(&terminal->out, text, width);
    if (styled)
        mr_put(&terminal->out, "\033[0m");
    return used;
}

/* Ends `text` after as many words as fit, one at least, and gives the rest, or NULL. */
static char *break_line(char *text, size_t width)
{
    if (mr_display_width(text) <= width)
        return NULL;
    char *last = NULL;
    for (char *space = strchr(text, ' '); space; space = strchr(space + 1, ' ')) {
        *space = '\0';
        bool fits = mr_display_width(text) <= width;
        *space = ' ';
        if (fits || !last)
            last = space;
        if (!fits)
            break;
    }
    if (!last)
        return NULL;
    *last = '\0';
    return last + 1;
}

void mr_print_wrapped(mr_terminal *terminal, mr_style style, size_t indent, const char *text)
{
    size_t width = terminal->width == SIZE_MAX ? SIZE_MAX : MR_MIN(terminal->width, WIDEST_PROSE);
    mr_buffer copy = {0};
    mr_put(&copy, text);
    mr_put_char(&copy, '\0');
    for (char *line = copy.failure ? NULL : copy.bytes, *rest; line; line = rest) {
        rest = break_line(line, width > indent ? width - indent : 1);
        mr_print_styled(terminal, style, line, SIZE_MAX);
        mr_put_char(&terminal->out, '\n');
        mr_put_repeated(&terminal->out, ' ', rest ? indent : 0);
    }
    mr_buffer_finish_scratch(&terminal->out, &copy);
}

void mr_print_words(mr_terminal *terminal, mr_style style, mr_buffer *words)
{
    mr_print_wrapped(terminal, style, 0, mr_buffer_text(words));
    mr_buffer_finish_scratch(&terminal->out, words);
}

/* The progress line is global, like standard error itself. */
static struct {
    double due;
    atomic_bool is_shown; /* Any thread may say something. */
} progress;

void mr_show_progress(const char *format, ...)
{
    double now = mr_monotonic_seconds();
    bool is_first = progress.due == 0;
    struct winsize size;
    if (now < progress.due)
        return;
    progress.due = now + PROGRESS_SECONDS;
    if (is_first || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0)
        return;

    char text[256];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    mr_buffer line = {0};
    mr_put_fitted(&line, text, size.ws_col > 1 ? size.ws_col - 1U : sizeof text);
    fprintf(stderr, "\r%s\033[K", mr_buffer_text(&line));
    mr_buffer_clear(&line);
    progress.is_shown = true;
}

static void wipe_progress(void)
{
    if (atomic_exchange(&progress.is_shown, false))
        fputs("\r\033[K", stderr);
}

void mr_end_progress(void)
{
    wipe_progress();
    progress.due = 0;
}

void mr_say_logged(void *unused, const char *message)
{
    (void)unused;
    wipe_progress();
    mr_buffer line = {0};
    mr_put_printable(&line, message);
    fprintf(stderr, "moonrank: %s\n", line.failure ? "out of memory" : mr_buffer_text(&line));
    mr_buffer_clear(&line);
}

void mr_say(const char *format, ...)
{
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    mr_say_logged(NULL, message);
}
