/* Writes CSV that is always valid UTF-8:  mr_csv_writer csv = {.out = &out}; */
#pragma once

#include "util/buffer.h"

typedef struct {
    mr_buffer *out;
    bool follows_cell;
} mr_csv_writer;

/* Text that a spreadsheet would run as a formula gets an apostrophe in front, and control
 * characters other than tab and newline become U+FFFD. NULL is an empty cell. */
void mr_csv_text(mr_csv_writer *csv, const char *text);
void mr_csv_strings(mr_csv_writer *csv, const char *const *strings, size_t count);
void mr_csv_integer(mr_csv_writer *csv, int64_t value);
void mr_csv_number(mr_csv_writer *csv, double value); /* Not finite: an empty cell. */
void mr_csv_end_row(mr_csv_writer *csv);
