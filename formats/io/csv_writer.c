#include "formats/io/csv_writer.h"

#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <math.h>
#include <string.h>

static void begin_cell(mr_csv_writer *csv)
{
    if (csv->follows_cell)
        mr_put_char(csv->out, ',');
    csv->follows_cell = true;
}

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " \t\n");
    return *text == '=' || *text == '+' || *text == '-' || *text == '@';
}

static void put_quoted(mr_buffer *out, const char *text)
{
    mr_put(out, looks_like_formula(text) ? "\"'" : "\"");
    while (*text) {
        const char *start = text;
        uint32_t character = mr_utf8_next(&text);
        if (character == '"')
            mr_put(out, "\"\"");
        else if (character == 0xFFFD ||
                 (mr_is_control(character) && character != '\t' && character != '\n'))
            mr_put(out, MR_REPLACEMENT);
        else
            mr_put_bytes(out, start, (size_t)(text - start));
    }
    mr_put_char(out, '"');
}

/* Most strings are one word of these characters, which needs no quoting. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while ((text[length] >= 'A' && text[length] <= 'z') || mr_is_digit(text[length]) ||
           (length && text[length] == '-'))
        length++;
    return length;
}

void mr_csv_text(mr_csv_writer *csv, const char *text)
{
    text = mr_or_empty(text);
    begin_cell(csv);
    size_t word = word_length(text);
    if (!text[word]) {
        mr_put_bytes(csv->out, text, word);
        return;
    }
    /* Some spreadsheets split at semicolons, and some readers trim blanks. */
    if (looks_like_formula(text) || strpbrk(text, "\",; \t\n"))
        put_quoted(csv->out, text);
    else
        mr_put_printable(csv->out, text);
}

void mr_csv_strings(mr_csv_writer *csv, const char *const *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mr_csv_text(csv, strings[i]);
}

void mr_csv_integer(mr_csv_writer *csv, int64_t value)
{
    begin_cell(csv);
    mr_put_integer(csv->out, value);
}

void mr_csv_number(mr_csv_writer *csv, double value)
{
    begin_cell(csv);
    if (isfinite(value))
        mr_put_number(csv->out, value);
}

void mr_csv_end_row(mr_csv_writer *csv)
{
    mr_put_char(csv->out, '\n');
    csv->follows_cell = false;
}
