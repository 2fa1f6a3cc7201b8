#include "lua/compiler/codegen/lookups.h"

#include "lua/sandbox/work.h"
#include "util/array.h"

#include <lauxlib.h>
#include <stdlib.h>

/* A lookup that grows past either limit is emptied. */
enum { CELLS_MAX = 1 << 23, TUPLES_MAX = 1 << 20 };

/* A lookup of more bytes than this is taken to miss the CPU's cache. */
enum { CACHED_BYTES = 2 << 20, TUPLE_BYTES = 48, ENTRY_WORK_SPAN = 16 };

/* A cache miss: one row that needs a new entry. */
typedef struct {
    mr_lc_lookups *all;
    mr_lc_lookup *lookup;
    uint32_t slot;
    double numbers[MR_FIND_KEYS];
} miss;

int mr_lc_indices_add(mr_lc_indices *numbers, uint32_t number)
{
    if (MR_RESERVE(numbers->items, numbers->capacity, numbers->count + 1, NULL) < 0)
        return -1;
    numbers->items[numbers->count++] = number;
    return 0;
}

void mr_lc_lookups_clear(mr_lc_lookups *lookups)
{
    for (size_t i = 0; i < lookups->count; i++) {
        mr_lc_lookup *lookup = &lookups->items[i];
        free(lookup->exprs.items);
        free(lookup->nodes.items);
        free(lookup->outputs.items);
        free(lookup->cells);
        free(lookup->by_symbol.items);
        free(lookup->symbols.items);
        mr_symbols_clear(&lookup->tuples);
    }
    free(lookups->items);
    free(lookups->nodes);
    free(lookups->node_values);
    free(lookups->expr_indices);
    mr_lc_exprs_clear(&lookups->exprs);
    *lookups = (mr_lc_lookups){.host = lookups->host, .pins = lookups->pins};
}

static void invalidate(mr_lc_lookup *lookup)
{
    while (lookup->symbols.count)
        lookup->by_symbol.items[lookup->symbols.items[--lookup->symbols.count]] = 0;
    if (lookup->tuples.count)
        mr_symbols_clear(&lookup->tuples);
    lookup->cell_count = 0;
}

void mr_lc_lookups_forget_state(mr_lc_lookups *lookups)
{
    for (size_t i = 0; i < lookups->count; i++) {
        if (lookups->items[i].reads_state)
            invalidate(&lookups->items[i]);
    }
}

static void push_text(lua_State *lua, const mr_jobs *jobs, uint32_t column, uint32_t slot)
{
    if (column >= MR_TEXT_EXTRA && jobs->texts[column].symbols[slot] == 0)
        lua_pushnil(lua);
    else if (column == MR_TEXT_ID && !mr_jobs_state(jobs, slot))
        lua_pushliteral(lua, "");
    else
        lua_pushstring(lua, mr_jobs_text(jobs, column, slot));
}

/* A row that is off the expression's path can have any number where an integer should be. */
static void push_number(lua_State *lua, double number, bool is_integer)
{
    if (is_integer)
        lua_pushinteger(lua, fabs(number) < MR_EXACT_LIMIT ? (lua_Integer)number : 0);
    else
        lua_pushnumber(lua, number);
}

static double key_number(const miss *m, mr_lc_ref node)
{
    size_t key = 0;
    while (m->lookup->keys.numbers[key] != node)
        key++;
    return m->numbers[key];
}

static double property_of(lua_State *lua, int index, mr_lc_property property)
{
    if (property == MR_LC_PROPERTY_TYPE)
        return lua_islightuserdata(lua, index) ? LUA_TNONE : lua_type(lua, index);
    if (property == MR_LC_PROPERTY_IS_TRUE)
        return mr_condition(lua_toboolean(lua, index));
    int is_number;
    double number = lua_tonumberx(lua, index, &is_number);
    if (property == MR_LC_PROPERTY_NUMBER)
        return is_number ? number : 0;
    bool is_integer = lua_isinteger(lua, index);
    if (is_number && lua_type(lua, index) == LUA_TSTRING) {
        lua_stringtonumber(lua, lua_tostring(lua, index));
        is_integer = lua_isinteger(lua, -1);
        lua_pop(lua, 1);
    }
    if (property == MR_LC_PROPERTY_IS_INTEGER)
        return mr_condition(is_integer);
    return mr_condition(is_number && (!is_integer || fabs(number) < MR_EXACT_LIMIT));
}

static void push_node_value(lua_State *lua, const int *indices, const mr_lc_expr_key *expr)
{
    double operands[3] = {0};
    for (uint32_t i = 0; i < expr->count && i < MR_COUNT(operands); i++)
        operands[i] = lua_tonumber(lua, indices[expr->arguments[i]]);
    if (expr->op == MR_LC_EXPR_PROPERTY)
        lua_pushnumber(lua, property_of(lua, indices[expr->arguments[0]], expr->detail));
    else if (expr->op == MR_LC_EXPR_OPERATION)
        lua_pushnumber(lua, mr_op_apply(expr->detail, operands[0], operands[1], operands[2]));
    else
        push_number(lua, operands[0], mr_holds(operands[1]));
}

static void push_choice(lua_State *lua, const int *indices, const mr_lc_expr_key *expr)
{
    bool holds = mr_holds(lua_tonumber(lua, indices[expr->arguments[0]]));
    lua_pushvalue(lua, indices[expr->arguments[holds ? 1 : 2]]);
}

/* Whether the expression would read the argument at the top of the stack, which is a table that the
 * kernel's jobs have changed only symbolically. The tracer has dealt with a constant table. */
static bool reads_scratch_table(lua_State *lua, const miss *m, const mr_lc_expr_key *expr,
                                uint32_t argument)
{
    if (expr->op == MR_LC_EXPR_INDEX)
        return argument == 0 &&
               m->all->exprs.items[expr->arguments[0]].key.op != MR_LC_EXPR_CONST &&
               mr_lc_top_is_scratch_table(lua);
    bool reads_contents = expr->op == MR_LC_EXPR_LENGTH || expr->op == MR_LC_EXPR_CALL ||
                          expr->op == MR_LC_EXPR_CALL_ALL;
    return reads_contents && mr_lc_top_is_scratch_table(lua);
}

/* A failed expression is a light userdata on the stack, which no policy can make. A list of keys
 * accepts one, since a job's path may skip the write with that key. */
static void push_result(lua_State *lua, const miss *m, const mr_lc_expr_key *expr)
{
    int top = lua_gettop(lua);
    bool is_possible = true;
    for (uint32_t i = 0; i < expr->count; i++) {
        lua_pushvalue(lua, m->all->expr_indices[expr->arguments[i]]);
        if (mr_lc_is_too_long_for(lua, expr->op))
            lua_error(lua);
        is_possible &= expr->op == MR_LC_EXPR_LINK || !lua_islightuserdata(lua, -1);
        is_possible &= !reads_scratch_table(lua, m, expr, i);
    }
    if (!is_possible || !mr_lc_apply_expr(&m->all->host, expr->op, (int)expr->count)) {
        lua_settop(lua, top);
        lua_pushlightuserdata(lua, NULL);
    }
}

static void push_expr(lua_State *lua, const miss *m, const mr_lc_expr_key *expr)
{
    if (expr->op == MR_LC_EXPR_CONST)
        mr_lc_push_const(lua, expr->constant);
    else if (expr->op == MR_LC_EXPR_TEXT)
        push_text(lua, m->all->jobs, expr->detail, m->slot);
    else if (expr->op == MR_LC_EXPR_INTEGER || expr->op == MR_LC_EXPR_FLOAT)
        push_number(lua, key_number(m, expr->detail), expr->op == MR_LC_EXPR_INTEGER);
    else if (expr->op == MR_LC_EXPR_CHOICE)
        push_choice(lua, m->all->expr_indices, expr);
    else if (expr->op < MR_LC_EXPR_UPVALUE)
        push_node_value(lua, m->all->expr_indices, expr);
    else
        push_result(lua, m, expr);
}

static int compute_entry(lua_State *lua)
{
    const miss *m = mr_lc_protected_data(lua);
    const mr_lc_lookups *all = m->all;
    const mr_lc_indices *exprs = &m->lookup->exprs, *nodes = &m->lookup->nodes;
    luaL_checkstack(lua, (int)exprs->count + MR_LC_ARGUMENTS_MAX + LUA_MINSTACK, NULL);
    for (size_t i = 0; i < exprs->count; i++) {
        push_expr(lua, m, &all->exprs.items[exprs->items[i]].key);
        all->expr_indices[exprs->items[i]] = lua_gettop(lua);
    }
    double *values = all->node_values;
    for (size_t i = 0; i < nodes->count; i++) {
        const mr_lc_node_key *node = &all->nodes[nodes->items[i]].key;
        const mr_lc_ref *operands = node->operands;
        *all->host.work += mr_op_extra_work(node->op, values[operands[0]], values[operands[1]]);
        values[nodes->items[i]] =
            node->op == MR_LC_NODE_PROPERTY
                ? property_of(lua, all->expr_indices[node->detail], node->property)
                : mr_op_apply(node->op, values[operands[0]], values[operands[1]],
                              values[operands[2]]);
    }
    return 0;
}

/* Returns the work of computing an entry, apart from its calls of Lua's library. */
static uint64_t least_entry_work(const mr_lc_lookup *lookup)
{
    return MR_WORK_ENTRY + MR_WORK_EXPR * lookup->exprs.count +
           MR_WORK_NODE * (lookup->nodes.count + lookup->outputs.count);
}

static bool compute_counted(miss *m)
{
    mr_lc_lookup *lookup = m->lookup;
    uint64_t *counter = m->all->host.work, before = *counter;
    *counter += least_entry_work(lookup);
    bool is_computed = mr_lc_protect(m->all->host.lua, m->all->pins, compute_entry, m);
    double span = lookup->entry_work > 0 ? ENTRY_WORK_SPAN : 1;
    lookup->entry_work += ((double)(*counter - before) - lookup->entry_work) / span;
    return is_computed;
}

/* Returns where the new entry begins, or 0 if it costs too much memory or time. */
static uint32_t add_entry(miss *m)
{
    mr_lc_lookup *lookup = m->lookup;
    size_t width = lookup->outputs.count, entry = MR_MAX(lookup->cell_count, width);
    if (m->all->host.is_spent(m->all->host.host) ||
        MR_RESERVE(lookup->cells, lookup->cell_capacity, entry + width, NULL) < 0 ||
        !compute_counted(m))
        return 0;
    for (size_t i = 0; i < width; i++)
        lookup->cells[entry + i] = m->all->node_values[lookup->outputs.items[i]];
    lookup->cell_count = entry + width;
    return (uint32_t)entry;
}

static bool find_by_symbol(miss *m, const mr_batch *rows, uint32_t *entries)
{
    mr_lc_indices *by_symbol = &m->lookup->by_symbol;
    const mr_text_column *column = &m->all->jobs->texts[m->lookup->keys.texts[0]];
    size_t symbol_count = mr_symbols_end(&column->table);
    if (symbol_count > by_symbol->capacity &&
        MR_RESERVE(by_symbol->items, by_symbol->capacity, symbol_count, NULL) < 0)
        return false;
    const mr_batch tile = *rows;
    const uint32_t *symbols = column->symbols;
    uint32_t *cached = by_symbol->items;
    for (uint32_t row = 0; row < tile.count; row++) {
        uint32_t slot = mr_batch_slot(&tile, row), symbol = symbols[slot], entry = cached[symbol];
        if (__builtin_expect(!entry, false)) {
            m->slot = slot;
            entry = add_entry(m);
            if (!entry || mr_lc_indices_add(&m->lookup->symbols, symbol) < 0)
                return false;
            cached[symbol] = entry;
        }
        entries[row] = entry;
    }
    return true;
}

static uint32_t find_tuple(miss *m)
{
    mr_lc_lookup *lookup = m->lookup;
    uint32_t tuple[MR_LC_TEXT_KEYS_MAX + 2 * MR_FIND_KEYS];
    size_t count = lookup->keys.text_count,
           numbers_size = lookup->keys.number_count * sizeof(double);
    for (size_t i = 0; i < count; i++)
        tuple[i] = m->all->jobs->texts[lookup->keys.texts[i]].symbols[m->slot];
    memcpy(tuple + count, m->numbers, sizeof m->numbers);
    uint32_t number =
        mr_symbols_add_bytes(&lookup->tuples, tuple, count * sizeof *tuple + numbers_size);
    if (number == MR_NONE)
        return 0;
    size_t entry = number * lookup->outputs.count;
    return entry < lookup->cell_count ? (uint32_t)entry : add_entry(m);
}

static bool find_each(miss *m, const mr_batch *rows, const double *const *keys, bool is_shared,
                      uint32_t *entries)
{
    for (uint32_t row = 0; row < rows->count; row++) {
        m->slot = mr_batch_slot(rows, row);
        for (size_t i = 0; i < m->lookup->keys.number_count; i++)
            m->numbers[i] = keys[i][row];
        entries[row] = is_shared ? find_tuple(m) : add_entry(m);
        if (!entries[row])
            return false;
    }
    return true;
}

/* Returns whether rows can share entries, which they cannot if the job's id is a key. */
static bool drop_stale_entries(mr_lc_lookup *lookup, const mr_jobs *jobs)
{
    bool is_shared = true;
    bool is_stale = lookup->cell_count > CELLS_MAX || lookup->tuples.count > TUPLES_MAX;
    for (size_t i = 0; i < lookup->keys.text_count; i++) {
        uint32_t epoch = jobs->texts[lookup->keys.texts[i]].epoch;
        is_shared &= lookup->keys.texts[i] != MR_TEXT_ID;
        is_stale |= lookup->epochs[i] != epoch;
        lookup->epochs[i] = epoch;
    }
    if (is_stale || !is_shared)
        invalidate(lookup);
    return is_shared;
}

/* Returns the work of finding one row's entry, if it is there. */
static uint64_t finding_work(const mr_lc_lookup *lookup)
{
    size_t bytes = lookup->cell_count * sizeof(double) + (size_t)lookup->tuples.count * TUPLE_BYTES;
    uint64_t misses = bytes <= CACHED_BYTES ? 0 : lookup->tuples.count ? 3 : 1;
    return (lookup->tuples.count ? MR_WORK_TUPLE : MR_WORK_SYMBOL) + misses * MR_WORK_CACHE_MISS;
}

/* Returns the most entries that the jobs can need, or infinity if that is not known. */
static double most_entries(const mr_lc_key_set *keys, const mr_jobs *jobs)
{
    double count = keys->number_count ? INFINITY : 1;
    for (size_t i = 0; i < keys->text_count; i++)
        count *= keys->texts[i] == MR_TEXT_ID
                     ? (double)INFINITY
                     : (double)mr_symbols_end(&jobs->texts[keys->texts[i]].table);
    return count;
}

void mr_lc_lookups_estimate(const mr_lc_lookups *lookups, const mr_jobs *jobs,
                            mr_compiled_costs *costs)
{
    for (size_t i = 0; i < lookups->count; i++) {
        const mr_lc_lookup *lookup = &lookups->items[i];
        double entry = MR_MAX(lookup->entry_work, (double)least_entry_work(lookup));
        double entries = most_entries(&lookup->keys, jobs);
        costs->row += (double)finding_work(lookup);
        costs->misses += entry;
        costs->all_entries += entry * entries;
    }
}

bool mr_lc_lookups_find(void *data, uint32_t lookup, const mr_batch *rows,
                        const double *const *keys, mr_found *found)
{
    mr_lc_lookups *all = data;
    miss m = {.all = all, .lookup = &all->items[lookup]};
    const mr_lc_key_set *set = &m.lookup->keys;
    bool is_shared = drop_stale_entries(m.lookup, all->jobs), is_found;
    if (set->text_count + set->number_count == 0) {
        found->entries[0] = (uint32_t)m.lookup->outputs.count;
        is_found = m.lookup->cell_count || add_entry(&m);
    } else if (set->text_count == 1 && set->number_count == 0 && is_shared) {
        is_found = find_by_symbol(&m, rows, found->entries);
    } else {
        is_found = find_each(&m, rows, keys, is_shared, found->entries);
    }
    *all->host.work += finding_work(m.lookup) * (rows ? rows->count : 1);
    if (!is_found)
        invalidate(m.lookup);
    found->cells = m.lookup->cells;
    return is_found;
}
