/* A text table that fits the terminal's width. Start from a zeroed one, add columns, then their
 * cells. While it is too wide it drops, in this order: idle columns, the ends of long text cells,
 * optional columns, long titles, and the wider gap between columns. It never truncates a number. */
#pragma once

#include "cli/output/terminal.h"
#include "explain/priority_terms.h"

#define MR_GRID_COLUMNS_MAX (MR_TERMS_MAX + 16)
#define MR_BLANK_CELL       " "

typedef struct {
    char title[64];
    const char *short_title; /* NULL: the title, cut if need be. */
    size_t shortest;         /* The width that its texts may be cut to. 0: it holds numbers. */
    unsigned spare;          /* Higher ones are dropped first; 1 only after titles; 0 never. */
    bool idle;               /* It has no information, like a column of zeros. */
    bool omitted;            /* Left out at any width. */

    mr_buffer cells; /* For each: its style in one byte, its text, and a NUL. */
    size_t count;
    size_t widest;
    size_t width; /* As last fitted; 0 if it was dropped. */
} mr_column;

typedef struct {
    mr_column columns[MR_GRID_COLUMNS_MAX];
    size_t count;
    size_t gap;
    bool short_titles;
} mr_grid;

/* `shortest` is as in mr_column. */
mr_column *mr_add_column(mr_grid *grid, const char *title, size_t shortest);
/* An empty text, or NULL, shows as a dash. */
void mr_add_cell(mr_column *column, mr_style style, const char *text);
/* Rounded to a whole number as sprio rounds, after `mark`. Zeros are faint. */
void mr_add_points(mr_column *column, mr_style style, const char *mark, double points);
void mr_clear_column(mr_column *column);

/* Chooses the columns and their widths. False if even the narrowest choice is too wide. */
bool mr_fit_grid(mr_grid *grid, size_t width);
/* Fits, prints and frees the grid. Every column that is not omitted has as many cells. */
void mr_print_grid(mr_grid *grid, mr_terminal *terminal);
