#include "lua/sandbox/pattern_cost.h"

#include "util/error.h"

#include <ctype.h>
#include <string.h>

#define NO_MATCH SIZE_MAX

typedef enum { SINGLE, FRONTIER, END, BALANCED, BACK_REFERENCE } item_kind;

/* One element of a pattern. Captures cost nothing and are left out. */
typedef struct {
    item_kind kind;
    char repeat;      /* One of * + - ? or NUL. */
    const char *from; /* A character, a class or a set. */
    const char *to;
} item;

/* What comes of matching the rest of the pattern from some place in the subject. */
typedef struct {
    double steps;
    size_t end;
} outcome;

static bool is_anchored(const mr_search *search)
{
    return search->kind != MR_SEARCH_GMATCH && search->pattern_length && *search->pattern == '^';
}

static bool is_repeat(char byte)
{
    return byte == '*' || byte == '+' || byte == '-' || byte == '?';
}

double mr_rough_match_cost(const mr_search *search)
{
    /* The ways to share n bytes among k repeats are C(n + k, k). Trying each start is one more. */
    double length = (double)(search->length - search->start);
    double repeats = !is_anchored(search);
    double ways = is_anchored(search) ? 1 : length + 1;
    for (size_t i = 0; i < search->pattern_length; i++) {
        char byte = search->pattern[i];
        bool scans = is_repeat(byte);
        if (byte == '%' && ++i < search->pattern_length)
            scans = search->pattern[i] == 'b' || isdigit((unsigned char)search->pattern[i]);
        if (scans && byte == '?') {
            ways *= 2;
        } else if (scans) {
            repeats++;
            ways *= (length + repeats) / repeats;
        }
    }
    return ways * (double)(search->pattern_length + 1);
}

/* ---- Reading the pattern -------------------------------------------------------------------- */

/* Past the character, class or set at `at`. Lua rejects a malformed one when it gets there. */
static const char *skip_class(const char *at, const char *end)
{
    if (*at != '[')
        return at + (*at == '%' && at + 1 < end ? 2 : 1);
    at += at + 1 < end && at[1] == '^' ? 2 : 1;
    for (const char *first = at; at < end && (*at != ']' || at == first); at++)
        at += *at == '%' && at + 1 < end;
    return at < end ? at + 1 : end;
}

static const char *read_item(const char *at, const char *end, item *out)
{
    char escaped = *at == '%' && at + 1 < end ? at[1] : (char)0;
    if (*at == '$' && at + 1 == end)
        *out = (item){.kind = END, .to = end};
    else if (escaped == 'b' && at + 3 < end)
        *out = (item){.kind = BALANCED, .from = at + 2, .to = at + 4};
    else if (escaped == 'f' && at + 2 < end)
        *out = (item){.kind = FRONTIER, .from = at + 2, .to = skip_class(at + 2, end)};
    else if (isdigit((unsigned char)escaped))
        *out = (item){.kind = BACK_REFERENCE, .to = at + 2};
    else
        *out = (item){.kind = SINGLE, .from = at, .to = skip_class(at, end)};
    if (out->kind != SINGLE || out->to == end || !is_repeat(*out->to))
        return out->to;
    out->repeat = *out->to;
    return out->to + 1;
}

static size_t read_items(const mr_search *search, item *items)
{
    const char *end = search->pattern + search->pattern_length;
    size_t count = 0;
    for (const char *at = search->pattern + is_anchored(search); at < end;)
        at = *at == '(' || *at == ')' ? at + 1 : read_item(at, end, &items[count++]);
    return count;
}

static bool in_class(unsigned char letter, unsigned char byte)
{
    static const char letters[] = "acdglpsuwx";
    static int (*const tests[])(int) = {isalpha, iscntrl, isdigit, isgraph, islower,
                                        ispunct, isspace, isupper, isalnum, isxdigit};
    const char *known = letter ? strchr(letters, tolower(letter)) : NULL;
    if (!known)
        return letter == byte;
    return !tests[known - letters](byte) == !islower(letter);
}

static bool in_set(const unsigned char *at, const unsigned char *end, unsigned char byte)
{
    bool negated = at < end && *at == '^';
    bool found = false;
    for (at += negated; at < end && !found; at++) {
        if (*at == '%') {
            found = in_class(*++at, byte);
        } else if (at + 2 < end && at[1] == '-') {
            found = at[0] <= byte && byte <= at[2];
            at += 2;
        } else {
            found = *at == byte;
        }
    }
    return found != negated;
}

static bool accepts(const item *element, char character)
{
    const unsigned char *from = (const unsigned char *)element->from;
    unsigned char byte = (unsigned char)character;
    if (*from == '[')
        return in_set(from + 1, (const unsigned char *)element->to - 1, byte);
    if (*from == '%' && element->to - element->from == 2)
        return in_class(from[1], byte);
    return *from == '.' || *from == byte;
}

/* ---- Counting ------------------------------------------------------------------------------- */

static const outcome failure = {0, NO_MATCH};

/* Tries one way and, if that fails, the other. */
static outcome either(outcome first, outcome second)
{
    return first.end != NO_MATCH ? first : (outcome){first.steps + second.steps, second.end};
}

/* In each of these, `rest` is by place for the items that follow, and `here` gets the same with
 * this item in front. */
static void prepend_single(const mr_search *search, const item *element, const outcome *rest,
                           outcome *here)
{
    outcome starred = failure; /* For this item with a * or -, from the next place. */
    for (size_t at = search->length + 1; at-- > search->start;) {
        bool fits = at < search->length && accepts(element, search->subject[at]);
        outcome more = fits ? starred : failure;
        outcome once = fits ? rest[at + 1] : failure;
        starred = element->repeat == '-' ? either(rest[at], more) : either(more, rest[at]);
        starred.steps++;
        if (element->repeat == '*' || element->repeat == '-') {
            here[at] = starred;
            continue;
        }
        here[at] = element->repeat == '+' ? more : element->repeat ? either(once, rest[at]) : once;
        here[at].steps++;
    }
}

static bool is_at_boundary(const mr_search *search, const item *element, size_t at)
{
    if (element->kind == END)
        return at == search->length;
    return !accepts(element, at ? search->subject[at - 1] : (char)0) &&
           accepts(element, at < search->length ? search->subject[at] : (char)0);
}

static void prepend_boundary(const mr_search *search, const item *element, const outcome *rest,
                             outcome *here)
{
    for (size_t at = search->start; at <= search->length; at++) {
        here[at] = is_at_boundary(search, element, at) ? rest[at] : failure;
        here[at].steps++;
    }
}

/* Assumes the worst: it scans to the end, goes on from the costliest place, and then fails. */
static void prepend_scan(const mr_search *search, const item *element, const outcome *rest,
                         outcome *here)
{
    double costliest = 0;
    for (size_t at = search->length + 1; at-- > search->start;) {
        costliest = MR_MAX(costliest, rest[at].steps);
        bool begins = element->kind == BACK_REFERENCE ||
                      (at < search->length && search->subject[at] == *element->from);
        here[at] =
            (outcome){1 + (begins ? (double)(search->length - at) + costliest : 0), NO_MATCH};
    }
}

static double sum_attempts(const mr_search *search, const outcome *whole)
{
    double steps = 0;
    size_t last_end = NO_MATCH;
    for (size_t at = search->start; at <= search->length;) {
        size_t end = whole[at].end;
        steps += whole[at].steps + 1;
        if (is_anchored(search) || (end != NO_MATCH && search->kind == MR_SEARCH_FIRST))
            break;
        if (end != NO_MATCH && end != last_end)
            at = last_end = end;
        else
            at++;
    }
    return steps;
}

size_t mr_match_scratch_size(const mr_search *search)
{
    return 2 * (search->length + 1) * sizeof(outcome) + search->pattern_length * sizeof(item);
}

double mr_match_cost(const mr_search *search, void *scratch)
{
    outcome *rest = scratch;
    outcome *here = rest + search->length + 1;
    item *items = (item *)(here + search->length + 1);
    for (size_t at = search->start; at <= search->length; at++)
        rest[at] = (outcome){0, at};
    for (size_t i = read_items(search, items); i-- > 0;) {
        if (items[i].kind == SINGLE)
            prepend_single(search, &items[i], rest, here);
        else if (items[i].kind == END || items[i].kind == FRONTIER)
            prepend_boundary(search, &items[i], rest, here);
        else
            prepend_scan(search, &items[i], rest, here);
        outcome *done = here;
        here = rest;
        rest = done;
    }
    return sum_attempts(search, rest);
}
