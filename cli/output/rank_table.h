/* Prints the table of `moonrank rank`. */
#pragma once

#include "cli/output/grid.h"
#include "explain/report.h"

typedef struct {
    mr_grid grid;
    mr_terminal *terminal;
    const mr_pass_report *pass;
    const mr_settings *settings;
    mr_column *factors; /* One column for each term, then one for those that do not fit. */
    size_t term_count;
    double magnitudes[MR_TERMS_MAX]; /* Each term's points over all rows, taken as positive. */
    double *points;                  /* By row, then term. Kept only for a terminal. */
    size_t points_capacity;
    size_t rows;
    uint32_t first_tier;
    bool any_fixed;
    bool failed[MR_TERMS_MAX];
} mr_rank_table;

void mr_begin_rank_table(mr_rank_table *table, mr_terminal *terminal, const mr_pass_report *pass,
                         const mr_settings *settings);
void mr_add_rank_row(mr_rank_table *table, const mr_row *row, const mr_explanation *why);
/* Prints and frees the table. `total` is the number of rows that matched the filter. */
void mr_end_rank_table(mr_rank_table *table, size_t total);
