/* Splits lines whose cells are aligned with spaces, as squeue and sacct print them by default. */
#include "formats/io/tokenizer.h"

#include <string.h>

static void add_cell(mr_tokenizer *rows, const char *cell)
{
    if (rows->row.count < MR_COLUMNS_MAX)
        rows->cells[rows->row.count] = cell;
    rows->row.count++;
}

/* squeue's reason is one cell, however many words are in its brackets. */
static void split_words(mr_tokenizer *rows, char *line)
{
    for (char *word = line; *(word += strspn(word, " "));) {
        add_cell(rows, word);
        word = strchrnul(*word == '(' ? strchrnul(word, ')') : word, ' ');
        if (*word)
            *word++ = '\0';
    }
}

static bool fits_ruler(const mr_buffer *ruler, const char *line, size_t length)
{
    for (size_t i = 0; i < ruler->length && i < length; i++) {
        if (ruler->bytes[i] == ' ' && line[i] != ' ')
            return false;
    }
    return ruler->length > 0;
}

static void split_by_ruler(mr_tokenizer *rows, char *line, size_t length)
{
    const char *ruler = mr_buffer_text(&rows->ruler);
    for (size_t start = 0; ruler[start] && rows->row.count <= MR_COLUMNS_MAX;) {
        size_t end = start + strspn(ruler + start, "-");
        size_t next = end + strspn(ruler + end, " ");
        if (ruler[next] && end < length)
            line[end] = '\0';
        add_cell(rows, start < length ? mr_trim(line + start) : "");
        start = next;
    }
}

int mr_tokenize_aligned(mr_tokenizer *rows, char *line, size_t length, mr_error *err)
{
    rows->row.count = 0;
    if (strncmp(line, "--", 2) == 0 && !line[strspn(line, "- ")]) {
        rows->ruler.length = 0;
        mr_put(&rows->ruler, line);
        return mr_buffer_flush(&rows->ruler, err);
    }
    if (line[strspn(line, " ")] && fits_ruler(&rows->ruler, line, length))
        split_by_ruler(rows, line, length);
    else
        split_words(rows, line);
    return 0;
}
