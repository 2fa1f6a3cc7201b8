/* The tables and captured variables that a score makes for itself.
 *
 * All paths share one copy of each. A write holds only for the rows of its path, and every row
 * meets the writes in the order in which they were traced, so joining paths needs no work here.
 */
#ifndef MR_LUA_COMPILER_TRACE_HEAP_H
#define MR_LUA_COMPILER_TRACE_HEAP_H

#include "lua/compiler/trace/values.h"

typedef struct mr_cell {
    mr_value *value;
    mr_ref rows; /* Those for which it exists. */
    struct mr_cell *moved_to;
} mr_cell;

typedef struct mr_table mr_table;

typedef struct {
    mr_ref rows;
    mr_atom key;
    mr_value *value;
    mr_value *old; /* What it replaced, once the table's history has been asked for; or NULL. */
} mr_write;

/* What decides the order of a table's keys. */
typedef struct {
    int array_size;
    int hash_size;
    mr_write *writes;
    size_t count;
} mr_counter_history;

mr_cell *mr_new_cell(mr_tracer *t, mr_value *value);
mr_value *mr_read_cell(const mr_cell *cell);
void mr_write_cell(mr_tracer *t, mr_cell *cell, mr_value *value);
/* Makes one of two cells that stand for the same variable on different paths. */
mr_cell *mr_join_cells(mr_tracer *t, mr_cell *a, mr_cell *b);

/* The sizes are those that the constructor gives Lua. */
mr_value *mr_new_table(mr_tracer *t, int array_size, int hash_size);
mr_value *mr_table_get(mr_tracer *t, mr_table *table, mr_atom key);
void mr_table_set(mr_tracer *t, mr_table *table, mr_atom key, mr_value *value);
/* Sets the items of a constructor's list, from index `after` + 1. */
void mr_table_append(mr_tracer *t, mr_table *table, int after, mr_values values);
/* Rows where it has holes, and so no one length, are left undecided. */
mr_value *mr_table_length(mr_tracer *t, mr_table *table);
/* Whether Lua would traverse it as 1, 2, 3... */
bool mr_table_is_list(const mr_table *table);
/* Whether it has the same keys, in the same places, for all rows. */
bool mr_table_has_known_layout(const mr_table *table);
/* It goes on growing with later writes. */
const mr_counter_history *mr_table_history(mr_tracer *t, mr_table *table);
/* Pushes a real table whose keys Lua traverses in the same order. */
void mr_table_push_keys(mr_tracer *t, const mr_table *table);

#endif
