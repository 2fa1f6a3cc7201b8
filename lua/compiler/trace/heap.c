#include "lua/compiler/trace/heap.h"

#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/operators.h"

enum { ENTRIES_MAX = 512, KEY_SPAN_MAX = 64 };

typedef struct {
    mr_ref rows; /* Those for which it overrides the entries before it. */
    mr_atom key;
    mr_value *value;
} entry;

/* While all keys are known, each has one entry. After that, every write adds one. */
struct mr_table {
    mr_ref rows;
    entry *entries;
    size_t count;
    mr_counter_history history;
    bool is_traversed;
    bool has_outgrown_array; /* In its constructor, which then resized it. */
    bool has_unknown_keys;
    bool has_unknown_layout; /* Its keys did not arrive in one order for all rows, or may have left.
                              */
};

mr_cell *mr_new_cell(mr_tracer *t, mr_value *value)
{
    mr_cell *cell = MR_NEW(t->work, mr_cell, 1);
    *cell = (mr_cell){.value = value, .rows = t->path};
    return cell;
}

static mr_cell *home_of(mr_cell *cell)
{
    while (cell->moved_to)
        cell = cell->moved_to;
    return cell;
}

mr_value *mr_read_cell(const mr_cell *cell)
{
    return cell->moved_to ? home_of(cell->moved_to)->value : cell->value;
}

static mr_value *overwritten(mr_tracer *t, mr_ref rows, mr_value *old, mr_value *value)
{
    return mr_implies(t->graph, rows, t->path) ? value : mr_choose(t, t->path, value, old);
}

void mr_write_cell(mr_tracer *t, mr_cell *cell, mr_value *value)
{
    t->write_count++;
    cell = home_of(cell);
    cell->value = overwritten(t, cell->rows, cell->value, value);
}

mr_cell *mr_join_cells(mr_tracer *t, mr_cell *a, mr_cell *b)
{
    a = home_of(a);
    b = home_of(b);
    if (a == b)
        return a;
    if (!mr_excludes(t->graph, a->rows, b->rows))
        mr_reject_value(t->work,
                        "its closures share a variable in a way that is too hard to follow");
    a->value = mr_choose(t, b->rows, b->value, a->value);
    a->rows = mr_or(t->graph, a->rows, b->rows);
    b->moved_to = a;
    return a;
}

mr_value *mr_new_table(mr_tracer *t, int array_size, int hash_size)
{
    mr_table *table = MR_NEW(t->work, mr_table, 1);
    *table =
        (mr_table){.rows = t->path, .history = {.array_size = array_size, .hash_size = hash_size}};
    return mr_value_of(t, (mr_atom){MR_ATOM_TABLE, .table = table});
}

/* Lua files 2.0 under 2. */
static mr_known as_key(mr_known key)
{
    lua_Integer integer;
    bool is_whole = key.type == LUA_TNUMBER && !key.is_integer && floor(key.real) == key.real;
    return is_whole && lua_numbertointeger(key.real, &integer) ? mr_known_integer(integer) : key;
}

static entry *find_known(const mr_table *table, mr_known key)
{
    key = as_key(key);
    size_t guess = key.is_integer && table->count ? ((size_t)key.integer - 1) % table->count : 0;
    for (size_t i = 0; i < table->count; i++) {
        entry *e = &table->entries[(guess + i) % table->count];
        if (mr_known_same(e->key.known, key))
            return e;
    }
    return NULL;
}

mr_value *mr_table_get(mr_tracer *t, mr_table *table, mr_atom key)
{
    if (key.kind == MR_ATOM_KNOWN && !table->has_unknown_keys) {
        const entry *e = find_known(table, key.known);
        return e ? e->value : t->nil;
    }
    mr_value *value = t->nil;
    for (size_t i = 0; i < table->count; i++) {
        const entry *e = &table->entries[i];
        value = mr_choose(t, mr_and(t->graph, e->rows, mr_atoms_equal(t, key, e->key)), e->value,
                          value);
    }
    return value;
}

static entry *add_entry(mr_tracer *t, mr_table *table, entry e)
{
    if (table->count == ENTRIES_MAX)
        mr_reject_value(t->work, "it builds a table of more than %d entries for each job",
                        ENTRIES_MAX);
    table->entries = mr_extend(t->work, table->entries, table->count, sizeof e);
    table->entries[table->count] = e;
    return &table->entries[table->count++];
}

static void remember(mr_tracer *t, mr_table *table, mr_atom key, mr_value *value)
{
    mr_counter_history *history = &table->history;
    mr_value *old = table->is_traversed ? mr_table_get(t, table, key) : NULL;
    history->writes = mr_extend(t->work, history->writes, history->count, sizeof(mr_write));
    history->writes[history->count++] = (mr_write){t->path, key, value, old};
}

static void set_known(mr_tracer *t, mr_table *table, mr_known key, mr_value *value)
{
    remember(t, table, mr_known_atom(as_key(key)), value);
    entry *e = find_known(table, key);
    if (!e) {
        e = add_entry(t, table, (entry){MR_TRUE, mr_known_atom(as_key(key)), t->nil});
        table->has_unknown_layout |= !mr_implies(t->graph, table->rows, t->path);
    }
    table->has_unknown_layout |= mr_has_type(t, value, LUA_TNIL) != MR_FALSE;
    e->value = overwritten(t, table->rows, e->value, value);
}

/* Treats a write at an integer of few possible values, as in t[#t + 1], as one write for each. */
static bool set_by_cases(mr_tracer *t, mr_table *table, mr_num key, mr_value *value)
{
    mr_graph *g = t->graph;
    mr_range range = mr_range_at(g, key.value);
    if (key.is_integer != MR_TRUE || !(mr_magnitude(range) <= KEY_SPAN_MAX))
        return false;
    mr_ref path = t->path;
    for (int index = (int)range.low; index <= (int)range.high; index++) {
        t->path = mr_and(g, path, mr_binary(g, MR_OP_EQUAL, key.value, mr_constant(g, index)));
        if (t->path != MR_FALSE)
            set_known(t, table, mr_known_integer(index), value);
    }
    t->path = path;
    return true;
}

void mr_table_set(mr_tracer *t, mr_table *table, mr_atom key, mr_value *value)
{
    t->write_count++;
    mr_doubt(t, mr_atom_has_type(t, key, LUA_TNIL));
    mr_doubt(t, mr_not(t->graph, mr_atoms_equal(t, key, key)));
    if (!table->has_unknown_keys && key.kind == MR_ATOM_KNOWN) {
        if (key.known.type != LUA_TNIL &&
            (key.known.type != LUA_TNUMBER || key.known.is_integer || !isnan(key.known.real)))
            set_known(t, table, key.known, value);
        return;
    }
    if (!table->has_unknown_keys && key.kind == MR_ATOM_NUMBER &&
        set_by_cases(t, table, key.number, value))
        return;
    remember(t, table, key, value);
    table->has_unknown_keys = table->has_unknown_layout = true;
    add_entry(t, table, (entry){t->path, key, value});
}

void mr_table_append(mr_tracer *t, mr_table *table, int after, mr_values values)
{
    for (size_t i = 0; i < values.count; i++)
        mr_table_set(t, table, mr_known_atom(mr_known_integer(after + (int64_t)i + 1)),
                     values.items[i]);
    table->has_outgrown_array |= after + (int)values.count > table->history.array_size;
}

/* The highest index that has been written to, on any path. */
static int64_t last_index(mr_tracer *t, const mr_table *table)
{
    int64_t last = 0;
    for (size_t i = 0; i < table->count; i++) {
        mr_atom key = table->entries[i].key;
        if (key.kind == MR_ATOM_KNOWN && as_key(key.known).is_integer)
            last = MR_MAX(last, as_key(key.known).integer);
        else if (key.kind != MR_ATOM_KNOWN && mr_atom_types(t, key) & MR_TYPE_SET(LUA_TNUMBER))
            last = INT64_MAX;
    }
    return last;
}

mr_value *mr_table_length(mr_tracer *t, mr_table *table)
{
    mr_graph *g = t->graph;
    int64_t last = last_index(t, table);
    if (last > ENTRIES_MAX)
        mr_reject_value(t->work, "it takes the length of a table that may not be a list");
    mr_value *length = mr_integer_value(t, 0);
    mr_ref all_present = MR_TRUE;
    for (int64_t index = 1; index <= last; index++) {
        mr_value *item = mr_table_get(t, table, mr_known_atom(mr_known_integer(index)));
        mr_ref present = mr_not(g, mr_has_type(t, item, LUA_TNIL));
        mr_doubt(t, mr_and(g, present, mr_not(g, all_present)));
        all_present = mr_and(g, all_present, present);
        length = mr_choose(t, all_present, mr_integer_value(t, index), length);
    }
    return length;
}

bool mr_table_is_list(const mr_table *table)
{
    if (table->has_unknown_keys || table->history.hash_size)
        return false;
    for (size_t i = 0; i < table->count; i++) {
        if (!mr_known_same(table->entries[i].key.known, mr_known_integer((int64_t)i + 1)))
            return false;
    }
    return true;
}

bool mr_table_has_known_layout(const mr_table *table)
{
    return !table->has_unknown_layout && !table->has_outgrown_array;
}

const mr_counter_history *mr_table_history(mr_tracer *t, mr_table *table)
{
    if (table->has_outgrown_array)
        mr_reject_value(
            t->work, "it calls pairs on a table that has both named fields and a call's results");
    table->is_traversed = true;
    return &table->history;
}

/* The same keys, put in the same order into a table of the same size, fall in the same places. */
void mr_table_push_keys(mr_tracer *t, const mr_table *table)
{
    lua_State *lua = t->work->lua;
    if (!mr_table_has_known_layout(table))
        mr_reject_value(t->work, "it changes the keys of a table while it loops over them");
    lua_createtable(lua, table->history.array_size, table->history.hash_size);
    for (size_t i = 0; i < table->count; i++) {
        mr_push_known(lua, table->entries[i].key.known);
        lua_pushboolean(lua, true);
        lua_rawset(lua, -3);
    }
}
