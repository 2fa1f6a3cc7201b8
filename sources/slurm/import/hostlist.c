#include "sources/slurm/import/hostlist.h"

#include "formats/values/scan.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATORS ", \t"

typedef struct {
    int64_t first;
    int64_t last;
    size_t width;
    size_t widest;
} range;

/* Steps over 7 or 08-11. */
static bool scan_range(const char **text, range *numbers)
{
    numbers->widest = numbers->width = mr_scan_digits(text, &numbers->first);
    numbers->last = numbers->first;
    if (!mr_scan_char(text, '-'))
        return numbers->width > 0;
    size_t last_width = mr_scan_digits(text, &numbers->last);
    numbers->widest = MR_MAX(numbers->width, last_width);
    return numbers->width && last_width && numbers->first <= numbers->last;
}

/* Steps over what follows "[", and tells how many numbers it has and how long they can be. */
static bool scan_brackets(const char **text, double *count, size_t *widest)
{
    do {
        range numbers;
        if (!scan_range(text, &numbers))
            return false;
        *count += (double)(numbers.last - numbers.first + 1);
        *widest = MR_MAX(*widest, numbers.widest);
    } while (mr_scan_char(text, ','));
    return mr_scan_char(text, ']');
}

static bool ends_pattern(const char *text)
{
    return !*text || strchr(SEPARATORS, *text);
}

/* Steps over one name with its brackets. A double cannot overflow into a small count. */
static int count_pattern(const char **text, double *count, mr_error *err)
{
    const char *start = *text;
    size_t length = 0;
    for (*count = 1; !ends_pattern(*text);) {
        char next = *(*text)++;
        double numbers = next != '[';
        size_t widest = 1;
        if (next == ']' || (next == '[' && !scan_brackets(text, &numbers, &widest)))
            return mr_reject_value(err, start,
                                   "a host list: expected rising ranges, as in n[01-16,20]");
        *count *= numbers;
        if ((length += widest) > MR_HOST_NAME_MAX)
            return mr_fail(err, MR_ELIMIT, "the host name '%s' is longer than the limit, %d bytes",
                           mr_excerpt(start).text, MR_HOST_NAME_MAX);
    }
    return 0;
}

int mr_count_hosts(const char *list, size_t *count, mr_error *err)
{
    double total = 0;
    for (const char *text = list; *(text += strspn(text, SEPARATORS));) {
        double hosts;
        if (count_pattern(&text, &hosts, err) < 0)
            return -1;
        if ((total += hosts) > MR_HOSTS_MAX)
            return mr_fail(err, MR_ELIMIT, "'%s' names more hosts than the limit, %d",
                           mr_excerpt(list).text, MR_HOSTS_MAX);
    }
    *count = (size_t)total;
    return 0;
}

typedef struct {
    mr_host_sink *sink;
    void *data;
    char host[MR_HOST_NAME_MAX + 1];
    const char *end; /* The end of the pattern, once a host has been made from it. */
} expansion;

/* `length` bytes of the host are written, and `text` is the rest of a validated pattern. */
static int expand(expansion *state, size_t length, const char *text, mr_error *err)
{
    while (!ends_pattern(text) && *text != '[')
        state->host[length++] = *text++;
    if (!mr_scan_char(&text, '[')) {
        state->host[length] = '\0';
        state->end = text;
        return state->sink(state->data, state->host, err);
    }
    const char *rest = strchr(text, ']') + 1;
    for (range numbers; scan_range(&text, &numbers); mr_scan_char(&text, ',')) {
        for (int64_t number = numbers.first; number <= numbers.last; number++) {
            int digits = snprintf(state->host + length, sizeof state->host - length, "%0*" PRId64,
                                  (int)numbers.width, number);
            if (expand(state, length + (size_t)digits, rest, err) < 0)
                return -1;
        }
    }
    return 0;
}

int mr_each_host(const char *list, mr_host_sink *sink, void *data, mr_error *err)
{
    size_t count;
    if (mr_count_hosts(list, &count, err) < 0)
        return -1;
    expansion state = {.sink = sink, .data = data, .end = list};
    for (; *(list += strspn(list, SEPARATORS)); list = state.end) {
        if (expand(&state, 0, list, err) < 0)
            return -1;
    }
    return 0;
}
