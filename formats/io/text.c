#include "formats/io/text.h"

#include "formats/values/scan.h"

#include <locale.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define ELLIPSIS "\xE2\x80\xA6"

enum { REPLACEMENT = 0xFFFD, SUGGESTED_MAX = 64 };

uint32_t mr_utf8_next(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return REPLACEMENT;
    unsigned following = 1U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t character = bytes[0] & (0x3FU >> following);
    for (unsigned i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    if (character < least[following] || character > 0x10FFFF || character >> 11 == 0xD800 >> 11)
        return REPLACEMENT;
    *text += following;
    return character;
}

bool mr_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) || /* Line breaks, direction overrides. */
           (character >= 0x2066 && character <= 0x2069);   /* Direction isolates. */
}

/* wcwidth needs a UTF-8 locale, whichever the program has. Loading one is slow, so it is kept. */
static locale_t utf8_locale(void)
{
    static _Atomic(locale_t) kept;
    locale_t none = (locale_t)0;
    if (!kept) {
        locale_t loaded = newlocale(LC_CTYPE_MASK, "C.UTF-8", none);
        if (loaded && !atomic_compare_exchange_strong(&kept, &none, loaded))
            freelocale(loaded);
    }
    return kept;
}

static size_t columns_of(uint32_t character)
{
    if (character < 0x80 || mr_is_control(character))
        return 1;
    locale_t previous = uselocale(utf8_locale());
    int columns = wcwidth((wchar_t)character);
    uselocale(previous);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Going by way of upper case also unites letters with two lower forms, such as the Greek sigma. */
uint32_t mr_fold_case(uint32_t character)
{
    if (character < 0x80)
        return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
    locale_t locale = utf8_locale();
    return locale ? towlower_l(towupper_l(character, locale), locale) : character;
}

/* Steps over `prefix`. Returns false if the text does not begin with it. */
static bool skip_any_case(const char **text, const char *prefix)
{
    while (*prefix) {
        if (!**text || mr_fold_case(mr_utf8_next(text)) != mr_fold_case(mr_utf8_next(&prefix)))
            return false;
    }
    return true;
}

bool mr_equals_any_case(const char *a, const char *b)
{
    return skip_any_case(&a, b) && !*a;
}

bool mr_contains_any_case(const char *text, const char *part)
{
    for (; !skip_any_case(&(const char *){text}, part); mr_utf8_next(&text)) {
        if (!*text)
            return false;
    }
    return true;
}

static void put_repaired(mr_buffer *out, const char *text, const char *end)
{
    const char *clean = text;
    while (text < end) {
        const char *start = text;
        uint32_t character = mr_utf8_next(&text);
        if (character == REPLACEMENT || mr_is_control(character)) {
            mr_put_bytes(out, clean, (size_t)(start - clean));
            mr_put(out, MR_REPLACEMENT);
            clean = text;
        }
    }
    mr_put_bytes(out, clean, (size_t)(text - clean));
}

void mr_put_printable(mr_buffer *out, const char *text)
{
    put_repaired(out, text, text + strlen(text));
}

/* Returns the end of the longest prefix of `text` that fits in `width` columns. */
static const char *fit(const char *text, size_t width, size_t *used)
{
    *used = 0;
    for (const char *next = text; *text; text = next) {
        size_t columns = columns_of(mr_utf8_next(&next));
        if (columns > width - *used)
            break;
        *used += columns;
    }
    return text;
}

size_t mr_display_width(const char *text)
{
    size_t used;
    fit(text, SIZE_MAX, &used);
    return used;
}

size_t mr_put_fitted(mr_buffer *out, const char *text, size_t width)
{
    size_t used;
    const char *end = fit(text, width, &used);
    if (!*end || width == 0) {
        put_repaired(out, text, end);
        return used;
    }
    put_repaired(out, text, fit(text, width - 1, &used));
    mr_put(out, ELLIPSIS);
    return used + 1;
}

mr_excerpt_text mr_excerpt(const char *text)
{
    mr_excerpt_text result = {{0}};
    char *end = result.text;
    while (*text && end + 4 + sizeof ELLIPSIS <= result.text + sizeof result.text) {
        const char *start = text;
        uint32_t character = mr_utf8_next(&text);
        if (character == REPLACEMENT || mr_is_control(character))
            end = stpcpy(end, MR_REPLACEMENT);
        else
            end = mempcpy(end, start, (size_t)(text - start));
    }
    if (*text)
        memcpy(end, ELLIPSIS, sizeof ELLIPSIS);
    return result;
}

bool mr_same_word(const char *a, const char *b)
{
    for (; *a && mr_lower(*a) == mr_lower(*b); a++)
        b++;
    return *a == *b;
}

static const char *skip_punctuation(const char *text)
{
    while (*text && strchr(" \t\n_-.#()", *text))
        text++;
    return text;
}

bool mr_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (!*a || mr_lower(*a) != mr_lower(*b))
            return *a == *b;
    }
}

char *mr_trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

/* Counts insertions, deletions, changes and swaps of neighbours, without regard to case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[SUGGESTED_MAX + 1][SUGGESTED_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i && j) {
                best = cost[i - 1][j - 1] + (mr_lower(a[i - 1]) != mr_lower(b[j - 1]));
                best = MR_MIN(best, MR_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MR_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void mr_suggest(mr_suggestion *suggestion, const char *name)
{
    const char *wrong = suggestion->wrong;
    size_t wrong_length = strlen(wrong);
    size_t length = strlen(name);
    if (wrong_length > SUGGESTED_MAX || length > SUGGESTED_MAX)
        return;
    size_t distance = edit_distance(wrong, wrong_length, name, length);
    size_t shorter = MR_MIN(wrong_length, length);
    bool close = distance <= MR_MAX(wrong_length, length) / 3 ||
                 (shorter >= 3 && strncmp(wrong, name, shorter) == 0);
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *mr_nearest_name(const char *wrong, const char *const *names, size_t count)
{
    mr_suggestion suggestion = {.wrong = wrong};
    for (size_t i = 0; i < count; i++)
        mr_suggest(&suggestion, names[i]);
    return suggestion.best;
}

void mr_note(mr_log log, void *data, const char *format, ...)
{
    if (!log)
        return;
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    log(data, message);
}
