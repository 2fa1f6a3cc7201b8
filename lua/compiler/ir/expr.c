#include "lua/compiler/ir/expr.h"

#include "util/array.h"

#include <lauxlib.h>
#include <stdlib.h>

enum { EXPRS_MAX = 20000, KEY_SETS_MAX = 256 };

void mr_lc_exprs_clear(mr_lc_exprs *exprs)
{
    free(exprs->items);
    free(exprs->key_sets);
    mr_symbols_clear(&exprs->seen);
    mr_symbols_clear(&exprs->seen_key_sets);
    *exprs = (mr_lc_exprs){0};
}

/* Inserts `key` into the sorted set. Returns false if the set is full. */
static bool add_key(uint32_t *keys, uint32_t *count, uint32_t most, uint32_t key)
{
    uint32_t at = 0;
    while (at < *count && keys[at] < key)
        at++;
    if (at < *count && keys[at] == key)
        return true;
    if (*count == most)
        return false;
    memmove(keys + at + 1, keys + at, (*count - at) * sizeof *keys);
    keys[at] = key;
    ++*count;
    return true;
}

static uint32_t add_key_set(mr_lc_unit *unit, mr_lc_exprs *exprs, const mr_lc_key_set *set)
{
    uint32_t index = mr_lc_intern(unit, &exprs->seen_key_sets, set, sizeof *set);
    if (index == KEY_SETS_MAX)
        mr_lc_reject_size(unit);
    if (index == exprs->key_set_count) {
        mr_lc_check_alloc(unit,
                          MR_RESERVE(exprs->key_sets, exprs->key_set_capacity, index + 1, NULL));
        exprs->key_sets[exprs->key_set_count++] = *set;
    }
    return index;
}

/* Collects the keys of an expression and its arguments. Returns false if there are too many. */
static bool gather_keys(mr_lc_key_set *set, const mr_lc_exprs *exprs, const mr_lc_expr_key *key)
{
    bool fit = true;
    if (key->op == MR_LC_EXPR_TEXT)
        set->texts[set->text_count++] = key->detail;
    if (key->op == MR_LC_EXPR_INTEGER || key->op == MR_LC_EXPR_FLOAT)
        set->numbers[set->number_count++] = key->detail;
    for (uint32_t i = 0; i < key->count; i++) {
        const mr_lc_expr *argument = &exprs->items[key->arguments[i]];
        const mr_lc_key_set *more = &exprs->key_sets[argument->key_set];
        fit &= !argument->has_too_many_keys;
        for (uint32_t k = 0; k < more->text_count; k++)
            fit &= add_key(set->texts, &set->text_count, MR_LC_TEXT_KEYS_MAX, more->texts[k]);
        for (uint32_t k = 0; k < more->number_count; k++)
            fit &= add_key(set->numbers, &set->number_count, MR_FIND_KEYS, more->numbers[k]);
    }
    return fit;
}

uint32_t mr_lc_add_expr(mr_lc_unit *unit, mr_lc_exprs *exprs, const mr_lc_expr_key *key)
{
    uint32_t index = mr_lc_intern(unit, &exprs->seen, key, sizeof *key);
    if (index < exprs->count)
        return index;
    if (index == EXPRS_MAX)
        mr_lc_reject_size(unit);
    if (index == 0)
        add_key_set(unit, exprs, &(mr_lc_key_set){0});
    mr_lc_key_set keys = {0};
    bool fit = gather_keys(&keys, exprs, key);
    mr_lc_expr expr = {*key, fit ? add_key_set(unit, exprs, &keys) : 0, !fit,
                       key->op == MR_LC_EXPR_UPVALUE || key->constant.type == LUA_TTABLE};
    for (uint32_t i = 0; i < key->count; i++)
        expr.reads_state |= exprs->items[key->arguments[i]].reads_state;
    mr_lc_check_alloc(unit, MR_RESERVE(exprs->items, exprs->capacity, index + 1, NULL));
    exprs->items[exprs->count++] = expr;
    return index;
}

bool mr_lc_is_too_long_for(lua_State *lua, mr_lc_expr_op op)
{
    return op >= MR_LC_EXPR_LESS && op <= MR_LC_EXPR_CONCAT && lua_type(lua, -1) == LUA_TSTRING &&
           lua_rawlen(lua, -1) > MR_LC_UNMETERED_STRING_MAX;
}

static bool order(lua_State *lua, int op)
{
    if (lua_type(lua, -1) != lua_type(lua, -2) || !lua_isstring(lua, -1))
        return false;
    lua_pushboolean(lua, lua_compare(lua, -2, -1, op));
    return true;
}

static bool measure(lua_State *lua)
{
    if (lua_type(lua, -1) != LUA_TSTRING && !lua_istable(lua, -1))
        return false;
    lua_pushinteger(lua, (lua_Integer)lua_rawlen(lua, -1));
    return true;
}

/* Replaces the values from `first` on with a list of them. */
static void pack(lua_State *lua, int first)
{
    int count = lua_gettop(lua) - first + 1;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_createtable(lua, count, 1);
    lua_insert(lua, first);
    for (int i = count; i > 0; i--)
        lua_rawseti(lua, first, i);
    lua_pushinteger(lua, count);
    lua_rawseti(lua, first, 0);
}

/* Pushes a list of the results of the iterator at the top of the stack. */
static bool list_matches(const mr_compile_request *host)
{
    lua_State *lua = host->lua;
    int iterator = lua_gettop(lua), list = iterator + 1;
    lua_newtable(lua);
    for (int match = 1; match <= MR_LC_MATCHES_MAX + 1; match++) {
        lua_pushvalue(lua, iterator);
        if (host->call(host->host, 0, LUA_MULTRET) != LUA_OK)
            return false;
        if (lua_isnoneornil(lua, list + 1))
            break;
        pack(lua, list + 1);
        lua_rawseti(lua, list, match);
    }
    lua_settop(lua, list);
    return true;
}

static bool call(const mr_compile_request *host, mr_lc_expr_op op, int function)
{
    lua_State *lua = host->lua;
    for (int i = function + 1; i <= lua_gettop(lua); i++) {
        if (lua_isfunction(lua, i))
            return false;
    }
    int result_count = op == MR_LC_EXPR_CALL_ALL ? LUA_MULTRET : 1;
    if (host->call(host->host, lua_gettop(lua) - function, result_count) != LUA_OK) {
        if (op == MR_LC_EXPR_SAFE_CALL)
            lua_error(lua);
        return false;
    }
    if (op == MR_LC_EXPR_CALL_ALL)
        pack(lua, function);
    return op != MR_LC_EXPR_MATCHES || list_matches(host);
}

/* Makes a write to the table at the top of the stack, with the key at `index`. Once a key has been
 * cleared, the place of a new one depends on the garbage collector. */
static bool replay_write(lua_State *lua, int index, mr_lc_write_kind kind, bool *has_cleared)
{
    if (lua_isnil(lua, index) || lua_islightuserdata(lua, index) ||
        !lua_rawequal(lua, index, index))
        return false;
    lua_pushvalue(lua, index);
    bool is_new = lua_rawget(lua, -2) == LUA_TNIL;
    lua_pop(lua, 1);
    if (is_new && *has_cleared)
        return false;
    *has_cleared |= !is_new && kind == MR_LC_WRITE_CLEARS;
    lua_pushvalue(lua, index);
    mr_lc_push_const(lua,
                     kind == MR_LC_WRITE_STORES ? mr_lc_const_boolean(true) : (mr_lc_const){0});
    lua_rawset(lua, -3);
    return true;
}

/* The same writes to a table of the same size put its keys in the same places. */
static bool list_written_keys(lua_State *lua, int chain)
{
    int before_keys = lua_gettop(lua);
    for (lua_pushvalue(lua, chain); !lua_isnil(lua, -1); lua_remove(lua, -3)) {
        luaL_checkstack(lua, LUA_MINSTACK, NULL);
        lua_rawgeti(lua, -1, 2);
        lua_rawgeti(lua, -2, 1);
    }
    int first_key = lua_gettop(lua) - 1;
    lua_createtable(lua, (int)lua_tointeger(lua, chain + 1), (int)lua_tointeger(lua, chain + 2));
    bool has_cleared = false;
    for (int n = 0; first_key - n > before_keys; n++) {
        uint64_t kinds = (uint64_t)lua_tointeger(lua, chain + 3 + n / MR_LC_WRITES_PER_NUMBER);
        mr_lc_write_kind kind = kinds >> 2 * (n % MR_LC_WRITES_PER_NUMBER) & 3;
        if (kind != MR_LC_WRITE_SKIPPED && !replay_write(lua, first_key - n, kind, &has_cleared))
            return false;
    }
    lua_newtable(lua);
    lua_pushnil(lua);
    for (lua_Integer count = 1; lua_next(lua, -3); count++) {
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, -3, count);
    }
    return true;
}

/* Applies `op` to the arguments from `first` on, and leaves the result on top of the stack. */
static bool apply(const mr_compile_request *host, mr_lc_expr_op op, int first)
{
    lua_State *lua = host->lua;
    switch (op) {
    case MR_LC_EXPR_UPVALUE:
        return lua_getupvalue(lua, first, (int)lua_tointeger(lua, -1)) != NULL;
    case MR_LC_EXPR_INDEX:
        if (!lua_istable(lua, first))
            return false;
        lua_rawget(lua, first);
        return true;
    case MR_LC_EXPR_EQUAL:
        lua_pushboolean(lua, lua_rawequal(lua, -1, -2));
        return true;
    case MR_LC_EXPR_LESS:
        return order(lua, LUA_OPLT);
    case MR_LC_EXPR_LESS_EQUAL:
        return order(lua, LUA_OPLE);
    case MR_LC_EXPR_CONCAT:
        if (!lua_isstring(lua, -1) || !lua_isstring(lua, -2))
            return false;
        lua_concat(lua, 2);
        return true;
    case MR_LC_EXPR_LENGTH:
        return measure(lua);
    case MR_LC_EXPR_LINK:
        pack(lua, first);
        return true;
    case MR_LC_EXPR_KEYS:
        return list_written_keys(lua, first);
    default:
        return call(host, op, first);
    }
}

bool mr_lc_apply_expr(const mr_compile_request *host, mr_lc_expr_op op, int count)
{
    int first = lua_gettop(host->lua) - count + 1;
    if (!apply(host, op, first))
        return false;
    lua_copy(host->lua, -1, first);
    lua_settop(host->lua, first);
    return true;
}
