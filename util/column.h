/* Allocates columns: the large arrays, with one cell for each job slot, in which the engine keeps
 * its jobs. */
#pragma once

#include "util/error.h"

/* Grows the column whose address is `column` (at first NULL) to `cells`. The new cells hold
 * anything, and cost no memory until they are written. On failure: -1, and nothing changed. */
int mr_column_grow(void *column, size_t cells, size_t cell_size, mr_error *err);
#define MR_GROW(column, cells, err) mr_column_grow(&(column), cells, sizeof *(column), err)

/* The same, but the new cells are zero. */
int mr_column_grow_zeroed(void *column, size_t cells, size_t cell_size, mr_error *err);
#define MR_GROW_ZEROED(column, cells, err)                                                         \
    mr_column_grow_zeroed(&(column), cells, sizeof *(column), err)

/* Accepts NULL. */
void mr_column_free(void *cells);
