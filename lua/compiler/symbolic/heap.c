#include "lua/compiler/symbolic/heap.h"

#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/operators.h"

enum { ENTRIES_MAX = 512, KEY_SPAN_MAX = 64 };

typedef struct {
    mr_lc_ref rows; /* The rows for which it overrides earlier entries. */
    mr_lc_atom key;
    mr_lc_value *value;
} entry;

/* While all keys are constants, each has one entry. After that, every write adds one. */
struct mr_lc_table {
    mr_lc_ref rows;
    entry *entries;
    size_t count;
    mr_lc_write_log write_log;
    bool is_traversed;
    bool has_outgrown_array; /* In its constructor, which then resized it. */
    bool has_symbolic_keys;
    bool
        has_variable_layout; /* Its keys did not arrive in one order for all rows, or may have left.
                              */
};

mr_lc_cell *mr_lc_new_cell(mr_lc_tracer *t, mr_lc_value *value)
{
    mr_lc_cell *cell = MR_LC_NEW(t->unit, mr_lc_cell, 1);
    *cell = (mr_lc_cell){.value = value, .rows = t->path};
    return cell;
}

static mr_lc_cell *find_root(mr_lc_cell *cell)
{
    while (cell->moved_to)
        cell = cell->moved_to;
    return cell;
}

mr_lc_value *mr_lc_read_cell(const mr_lc_cell *cell)
{
    return cell->moved_to ? find_root(cell->moved_to)->value : cell->value;
}

static mr_lc_value *overwritten(mr_lc_tracer *t, mr_lc_ref rows, mr_lc_value *old,
                                mr_lc_value *value)
{
    return mr_lc_implies(t->graph, rows, t->path) ? value : mr_lc_choose(t, t->path, value, old);
}

void mr_lc_write_cell(mr_lc_tracer *t, mr_lc_cell *cell, mr_lc_value *value)
{
    t->write_count++;
    cell = find_root(cell);
    cell->value = overwritten(t, cell->rows, cell->value, value);
}

mr_lc_cell *mr_lc_join_cells(mr_lc_tracer *t, mr_lc_cell *a, mr_lc_cell *b)
{
    a = find_root(a);
    b = find_root(b);
    if (a == b)
        return a;
    if (!mr_lc_excludes(t->graph, a->rows, b->rows))
        mr_lc_reject(t->unit, "its closures share a variable in a way that is too hard to follow");
    a->value = mr_lc_choose(t, b->rows, b->value, a->value);
    a->rows = mr_lc_or(t->graph, a->rows, b->rows);
    b->moved_to = a;
    return a;
}

mr_lc_value *mr_lc_new_table(mr_lc_tracer *t, int array_size, int hash_size)
{
    mr_lc_table *table = MR_LC_NEW(t->unit, mr_lc_table, 1);
    *table = (mr_lc_table){.rows = t->path,
                           .write_log = {.array_size = array_size, .hash_size = hash_size}};
    return mr_lc_value_of(t, (mr_lc_atom){MR_LC_ATOM_TABLE, .table = table});
}

static entry *find_const(const mr_lc_table *table, mr_lc_const key)
{
    key = mr_lc_as_key(key);
    size_t guess = key.is_integer && table->count ? ((size_t)key.integer - 1) % table->count : 0;
    for (size_t i = 0; i < table->count; i++) {
        entry *e = &table->entries[(guess + i) % table->count];
        if (mr_lc_const_equal(e->key.constant, key))
            return e;
    }
    return NULL;
}

mr_lc_value *mr_lc_table_get(mr_lc_tracer *t, mr_lc_table *table, mr_lc_atom key)
{
    if (key.kind == MR_LC_ATOM_CONST && !table->has_symbolic_keys) {
        const entry *e = find_const(table, key.constant);
        return e ? e->value : t->nil;
    }
    mr_lc_value *value = t->nil;
    for (size_t i = 0; i < table->count; i++) {
        const entry *e = &table->entries[i];
        value = mr_lc_choose(t, mr_lc_and(t->graph, e->rows, mr_lc_atoms_equal(t, key, e->key)),
                             e->value, value);
    }
    return value;
}

static entry *add_entry(mr_lc_tracer *t, mr_lc_table *table, entry e)
{
    if (table->count == ENTRIES_MAX)
        mr_lc_reject(t->unit, "it builds a table of more than %d entries for each job",
                     ENTRIES_MAX);
    table->entries = mr_lc_grow(t->unit, table->entries, table->count, sizeof e);
    table->entries[table->count] = e;
    return &table->entries[table->count++];
}

static void log_write(mr_lc_tracer *t, mr_lc_table *table, mr_lc_atom key, mr_lc_value *value)
{
    mr_lc_write_log *write_log = &table->write_log;
    mr_lc_value *old = table->is_traversed ? mr_lc_table_get(t, table, key) : NULL;
    write_log->writes =
        mr_lc_grow(t->unit, write_log->writes, write_log->count, sizeof(mr_lc_write));
    write_log->writes[write_log->count++] = (mr_lc_write){t->path, key, value, old};
}

static void set_const(mr_lc_tracer *t, mr_lc_table *table, mr_lc_const key, mr_lc_value *value)
{
    log_write(t, table, mr_lc_const_atom(mr_lc_as_key(key)), value);
    entry *e = find_const(table, key);
    if (!e) {
        e = add_entry(t, table, (entry){MR_LC_TRUE, mr_lc_const_atom(mr_lc_as_key(key)), t->nil});
        table->has_variable_layout |= !mr_lc_implies(t->graph, table->rows, t->path);
    }
    table->has_variable_layout |= mr_lc_has_type(t, value, LUA_TNIL) != MR_LC_FALSE;
    e->value = overwritten(t, table->rows, e->value, value);
}

bool mr_lc_has_few_values(const mr_lc_tracer *t, mr_lc_num key)
{
    return key.is_integer == MR_LC_TRUE &&
           mr_lc_magnitude(mr_lc_range_at(t->graph, key.value)) <= KEY_SPAN_MAX;
}

/* Treats a write at an integer of few possible values, as in t[#t + 1], as one write for each. */
static bool set_by_cases(mr_lc_tracer *t, mr_lc_table *table, mr_lc_num key, mr_lc_value *value)
{
    mr_lc_graph *g = t->graph;
    mr_lc_range range = mr_lc_range_at(g, key.value);
    if (!mr_lc_has_few_values(t, key))
        return false;
    mr_lc_ref path = t->path;
    for (int index = (int)range.low; index <= (int)range.high; index++) {
        t->path = mr_lc_and(g, path, mr_lc_equals(g, key.value, index));
        if (t->path != MR_LC_FALSE)
            set_const(t, table, mr_lc_const_integer(index), value);
    }
    t->path = path;
    return true;
}

void mr_lc_table_set(mr_lc_tracer *t, mr_lc_table *table, mr_lc_atom key, mr_lc_value *value)
{
    t->write_count++;
    mr_lc_bail_if(t, mr_lc_atom_has_type(t, key, LUA_TNIL));
    mr_lc_require(t, mr_lc_atoms_equal(t, key, key));
    if (!table->has_symbolic_keys && key.kind == MR_LC_ATOM_CONST) {
        if (mr_lc_can_be_key(key.constant))
            set_const(t, table, key.constant, value);
        return;
    }
    if (!table->has_symbolic_keys && key.kind == MR_LC_ATOM_NUMBER &&
        set_by_cases(t, table, key.number, value))
        return;
    log_write(t, table, key, value);
    table->has_symbolic_keys = table->has_variable_layout = true;
    add_entry(t, table, (entry){t->path, key, value});
}

void mr_lc_table_append(mr_lc_tracer *t, mr_lc_table *table, int after, mr_lc_values values)
{
    for (size_t i = 0; i < values.count; i++)
        mr_lc_table_set(t, table, mr_lc_const_atom(mr_lc_const_integer(after + (int64_t)i + 1)),
                        values.items[i]);
    table->has_outgrown_array |= after + (int)values.count > table->write_log.array_size;
}

/* The highest index that has been written to, on any path. */
static int64_t last_index(mr_lc_tracer *t, const mr_lc_table *table)
{
    int64_t last = 0;
    for (size_t i = 0; i < table->count; i++) {
        mr_lc_atom key = table->entries[i].key;
        if (key.kind == MR_LC_ATOM_CONST && mr_lc_as_key(key.constant).is_integer)
            last = MR_MAX(last, mr_lc_as_key(key.constant).integer);
        else if (key.kind != MR_LC_ATOM_CONST && mr_lc_atom_types(t, key) & MR_LC_NUMBER)
            last = INT64_MAX;
    }
    return last;
}

mr_lc_value *mr_lc_table_length(mr_lc_tracer *t, mr_lc_table *table)
{
    mr_lc_graph *g = t->graph;
    int64_t last = last_index(t, table);
    if (last > ENTRIES_MAX)
        mr_lc_reject(t->unit, "it takes the length of a table that may not be a list");
    mr_lc_value *length = mr_lc_integer(t, 0);
    mr_lc_ref all_present = MR_LC_TRUE;
    for (int64_t index = 1; index <= last; index++) {
        mr_lc_value *item = mr_lc_table_get(t, table, mr_lc_const_atom(mr_lc_const_integer(index)));
        mr_lc_ref present = mr_lc_not(g, mr_lc_has_type(t, item, LUA_TNIL));
        mr_lc_bail_if(t, mr_lc_and_not(g, present, all_present));
        all_present = mr_lc_and(g, all_present, present);
        length = mr_lc_choose(t, all_present, mr_lc_integer(t, index), length);
    }
    return length;
}

bool mr_lc_table_is_list(const mr_lc_table *table)
{
    if (table->has_symbolic_keys || table->write_log.hash_size)
        return false;
    for (size_t i = 0; i < table->count; i++) {
        if (!mr_lc_const_equal(table->entries[i].key.constant, mr_lc_const_integer((int64_t)i + 1)))
            return false;
    }
    return true;
}

bool mr_lc_table_has_fixed_layout(const mr_lc_table *table)
{
    return !table->has_variable_layout && !table->has_outgrown_array;
}

const mr_lc_write_log *mr_lc_table_log(mr_lc_tracer *t, mr_lc_table *table)
{
    if (table->has_outgrown_array)
        mr_lc_reject(t->unit,
                     "it calls pairs on a table that has both named fields and a call's results");
    table->is_traversed = true;
    return &table->write_log;
}

/* The same keys, put in the same order into a table of the same size, fall in the same places. */
void mr_lc_table_push_keys(mr_lc_tracer *t, const mr_lc_table *table)
{
    lua_State *lua = t->unit->lua;
    if (!mr_lc_table_has_fixed_layout(table))
        mr_lc_reject(t->unit, "it changes the keys of a table while it loops over them");
    lua_createtable(lua, table->write_log.array_size, table->write_log.hash_size);
    for (size_t i = 0; i < table->count; i++) {
        mr_lc_push_const(lua, table->entries[i].key.constant);
        lua_pushboolean(lua, true);
        lua_rawset(lua, -3);
    }
}
