/* Prints a ranking as `sprio -o '%i|%r|%u|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T'` does, with the same
 * header, rounding, rows and order, so that diff can compare the two. */
#pragma once

#include "util/buffer.h"

#include <moonrank/engine.h>

/* Start from {.rules = rules}. */
typedef struct {
    const mr_rules *rules;
    mr_buffer text; /* For each row: its job's id, a NUL, its line, and a NUL. */
    struct mr_sprio_line *lines;
    size_t count;
    size_t capacity;
    mr_tres_part *tres;
    size_t tres_capacity;
} mr_sprio_report;

/* Rows may come in any order. Those that sprio leaves out are passed over. */
void mr_sprio_add_row(mr_sprio_report *report, const mr_explanation *why);
/* Writes the report, and frees it. */
void mr_sprio_finish(mr_sprio_report *report, mr_buffer *out);
