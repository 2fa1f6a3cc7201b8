#include "lua/compiler/terms.h"

#include <lauxlib.h>
#include <stdlib.h>

enum { TERMS_MAX = 20000, KEY_SETS_MAX = 256 };

void mr_terms_clear(mr_terms *terms)
{
    free(terms->items);
    free(terms->key_sets);
    mr_symbols_clear(&terms->seen);
    mr_symbols_clear(&terms->seen_key_sets);
    *terms = (mr_terms){0};
}

static void add_key(mr_work *work, uint32_t *keys, uint32_t *count, uint32_t most, uint32_t key)
{
    uint32_t at = 0;
    while (at < *count && keys[at] < key)
        at++;
    if (at < *count && keys[at] == key)
        return;
    if (*count == most)
        mr_refuse(work, "it makes one string or key from too many of the job's fields");
    memmove(keys + at + 1, keys + at, (*count - at) * sizeof *keys);
    keys[at] = key;
    ++*count;
}

static uint32_t add_key_set(mr_work *work, mr_terms *terms, const mr_key_set *set)
{
    uint32_t index = mr_intern(work, &terms->seen_key_sets, set, sizeof *set);
    if (index == KEY_SETS_MAX)
        mr_refuse_size(work);
    if (index == terms->key_set_count) {
        mr_need(work, MR_RESERVE(terms->key_sets, terms->key_set_capacity, index + 1, NULL));
        terms->key_sets[terms->key_set_count++] = *set;
    }
    return index;
}

static mr_key_set keys_of(mr_work *work, const mr_terms *terms, const mr_term_key *key)
{
    mr_key_set set = {0};
    if (key->op == MR_TERM_TEXT)
        set.texts[set.text_count++] = key->detail;
    if (key->op == MR_TERM_INTEGER || key->op == MR_TERM_FLOAT)
        set.numbers[set.number_count++] = key->detail;
    for (uint32_t i = 0; i < key->count; i++) {
        const mr_key_set *more = &terms->key_sets[terms->items[key->arguments[i]].key_set];
        for (uint32_t k = 0; k < more->text_count; k++)
            add_key(work, set.texts, &set.text_count, MR_TEXT_KEYS_MAX, more->texts[k]);
        for (uint32_t k = 0; k < more->number_count; k++)
            add_key(work, set.numbers, &set.number_count, MR_FIND_KEYS, more->numbers[k]);
    }
    return set;
}

uint32_t mr_add_term(mr_work *work, mr_terms *terms, const mr_term_key *key)
{
    uint32_t index = mr_intern(work, &terms->seen, key, sizeof *key);
    if (index < terms->count)
        return index;
    if (index == TERMS_MAX)
        mr_refuse_size(work);
    if (index == 0)
        add_key_set(work, terms, &(mr_key_set){0});
    mr_key_set keys = keys_of(work, terms, key);
    mr_term term = {*key, add_key_set(work, terms, &keys),
                    key->op == MR_TERM_UPVALUE || key->known.type == LUA_TTABLE};
    for (uint32_t i = 0; i < key->count; i++)
        term.reads_state |= terms->items[key->arguments[i]].reads_state;
    mr_need(work, MR_RESERVE(terms->items, terms->capacity, index + 1, NULL));
    terms->items[terms->count++] = term;
    return index;
}

bool mr_is_too_long_for(lua_State *lua, mr_term_op op)
{
    return op >= MR_TERM_LESS && op <= MR_TERM_CONCAT && lua_type(lua, -1) == LUA_TSTRING &&
           lua_rawlen(lua, -1) > MR_UNMETERED_STRING_MAX;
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

/* Pushes a list of what the iterator at the top of the stack gives. */
static bool list_matches(const mr_compile_request *host)
{
    lua_State *lua = host->lua;
    int iterator = lua_gettop(lua), list = iterator + 1;
    lua_newtable(lua);
    for (int match = 1; match <= MR_MATCHES_MAX + 1; match++) {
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

static bool call(const mr_compile_request *host, mr_term_op op, int function)
{
    lua_State *lua = host->lua;
    for (int i = function + 1; i <= lua_gettop(lua); i++) {
        if (lua_isfunction(lua, i))
            return false;
    }
    int result_count = op == MR_TERM_CALL_ALL ? LUA_MULTRET : 1;
    if (host->call(host->host, lua_gettop(lua) - function, result_count) != LUA_OK)
        return false;
    if (op == MR_TERM_CALL_ALL)
        pack(lua, function);
    return op != MR_TERM_MATCHES || list_matches(host);
}

/* Leaves the result at the top of the stack. */
static bool apply(const mr_compile_request *host, mr_term_op op, int first)
{
    lua_State *lua = host->lua;
    switch (op) {
    case MR_TERM_UPVALUE:
        return lua_getupvalue(lua, first, (int)lua_tointeger(lua, -1)) != NULL;
    case MR_TERM_INDEX:
        if (!lua_istable(lua, first))
            return false;
        lua_rawget(lua, first);
        return true;
    case MR_TERM_EQUAL:
        lua_pushboolean(lua, lua_rawequal(lua, -1, -2));
        return true;
    case MR_TERM_LESS:
        return order(lua, LUA_OPLT);
    case MR_TERM_LESS_EQUAL:
        return order(lua, LUA_OPLE);
    case MR_TERM_CONCAT:
        if (!lua_isstring(lua, -1) || !lua_isstring(lua, -2))
            return false;
        lua_concat(lua, 2);
        return true;
    case MR_TERM_LENGTH:
        return measure(lua);
    default:
        return call(host, op, first);
    }
}

bool mr_apply_term(const mr_compile_request *host, mr_term_op op, int count)
{
    int first = lua_gettop(host->lua) - count + 1;
    if (!apply(host, op, first))
        return false;
    lua_copy(host->lua, -1, first);
    lua_settop(host->lua, first);
    return true;
}
