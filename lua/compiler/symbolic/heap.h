/* The symbolic heap: the tables and captured variables that `score` creates, called local.
 *
 * All paths share one copy of each. A write holds only for the rows of its path, and every row
 * meets the writes in the order in which they were traced, so merging paths needs no work here. */
#pragma once

#include "lua/compiler/symbolic/values.h"

typedef struct mr_lc_cell {
    mr_lc_value *value;
    mr_lc_ref rows; /* The rows for which the variable exists. */
    struct mr_lc_cell *moved_to;
} mr_lc_cell;

typedef struct mr_lc_table mr_lc_table;

typedef struct {
    mr_lc_ref rows;
    mr_lc_atom key;
    mr_lc_value *value;
    mr_lc_value *old; /* The value replaced; NULL for a write before mr_lc_table_log was called. */
} mr_lc_write;

/* What decides the order of a table's keys. */
typedef struct {
    int array_size;
    int hash_size;
    mr_lc_write *writes;
    size_t count;
} mr_lc_write_log;

mr_lc_cell *mr_lc_new_cell(mr_lc_tracer *t, mr_lc_value *value);
mr_lc_value *mr_lc_read_cell(const mr_lc_cell *cell);
void mr_lc_write_cell(mr_lc_tracer *t, mr_lc_cell *cell, mr_lc_value *value);
/* Merges two cells that stand for the same variable on different paths. */
mr_lc_cell *mr_lc_join_cells(mr_lc_tracer *t, mr_lc_cell *a, mr_lc_cell *b);

/* The sizes are the hints that the table constructor passes to Lua. */
mr_lc_value *mr_lc_new_table(mr_lc_tracer *t, int array_size, int hash_size);
mr_lc_value *mr_lc_table_get(mr_lc_tracer *t, mr_lc_table *table, mr_lc_atom key);
void mr_lc_table_set(mr_lc_tracer *t, mr_lc_table *table, mr_lc_atom key, mr_lc_value *value);
/* Whether a key is an integer of so few values that a write can be traced for each. */
bool mr_lc_has_few_values(const mr_lc_tracer *t, mr_lc_num key);
/* Sets the items of a constructor's list, from index `after` + 1. */
void mr_lc_table_append(mr_lc_tracer *t, mr_lc_table *table, int after, mr_lc_values values);
/* Rows where the table has holes, and so no unique length, bail out. */
mr_lc_value *mr_lc_table_length(mr_lc_tracer *t, mr_lc_table *table);
/* Whether Lua would traverse it as 1, 2, 3... */
bool mr_lc_table_is_list(const mr_lc_table *table);
/* Whether it has the same keys, in the same places, for all rows. */
bool mr_lc_table_has_fixed_layout(const mr_lc_table *table);
/* Returns the table's log of writes. Later writes are appended to it. */
const mr_lc_write_log *mr_lc_table_log(mr_lc_tracer *t, mr_lc_table *table);
/* Pushes a real table whose keys Lua traverses in the same order. */
void mr_lc_table_push_keys(mr_lc_tracer *t, const mr_lc_table *table);
