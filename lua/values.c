#include "lua/values.h"

#include "formats/io/table_reader.h"
#include "formats/io/text.h"
#include "formats/values/locale_numbers.h"
#include "formats/values/scan.h"
#include "formats/values/units.h"
#include "lua/sandbox/sandbox.h"

#include <math.h>
#include <stdlib.h>

enum { DESCRIPTION_MAX = 200, DESCRIPTION_DEPTH = 4 };

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

int mr_push_number(lua_State *lua, const char *text, mr_error *err)
{
    const char *digits = skip_sign(text);
    int64_t integer = 0;
    double number = 0;
    if (mr_same_word(digits, ".inf") || mr_same_word(digits, "inf") ||
        mr_same_word(text, "unlimited"))
        lua_pushnumber(lua, *text == '-' ? -HUGE_VAL : HUGE_VAL);
    else if (!digits[strspn(digits, "0123456789")] && mr_parse_integer(text, &integer, NULL) == 0)
        lua_pushinteger(lua, integer);
    else if (mr_parse_number(text, &number, err) == 0)
        lua_pushnumber(lua, number);
    else
        return -1;
    return 0;
}

void mr_push_seconds(lua_State *lua, mr_time seconds)
{
    if (seconds == MR_UNLIMITED)
        lua_pushnumber(lua, HUGE_VAL);
    else
        lua_pushinteger(lua, seconds);
}

/* Words stay words, even "inf", and so does a code such as 007. */
static void push_number_or_string(lua_State *lua, const char *text)
{
    const char *digits = skip_sign(text);
    bool is_code = digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9';
    if (is_code || !strspn(digits, ".0123456789") || mr_push_number(lua, text, NULL) < 0)
        lua_pushstring(lua, text);
}

static void push_scalar(lua_State *lua, const char *text, bool quoted)
{
    if (quoted)
        lua_pushstring(lua, text);
    else if (!*text || strcmp(text, "~") == 0 || mr_same_word(text, "null"))
        lua_pushnil(lua);
    else if (mr_same_word(text, "true") || mr_same_word(text, "false"))
        lua_pushboolean(lua, mr_same_word(text, "true"));
    else
        push_number_or_string(lua, text);
}

void mr_push_node(lua_State *lua, const mr_node *node)
{
    luaL_checkstack(lua, 4, "a parameter is nested too deeply");
    if (node->kind == MR_NODE_SCALAR) {
        push_scalar(lua, node->text, node->quoted);
        return;
    }
    lua_newtable(lua);
    for (size_t i = 0; i < node->count; i++) {
        const mr_node *item = &node->items[i];
        if (node->kind == MR_NODE_SEQUENCE)
            lua_pushinteger(lua, (lua_Integer)i + 1);
        else if (item->key_quoted)
            lua_pushstring(lua, item->key);
        else
            push_number_or_string(lua, item->key);
        mr_push_node(lua, item);
        lua_rawset(lua, -3);
    }
}

/* ---- CSV files ------------------------------------------------------------------------------ */

/* These three get the rows so far, the header's names and an mr_table_row. */
enum { ROWS = 1, NAMES, CELLS };

/* "Core Hours" gives core_hours. */
static const char *push_plain_name(lua_State *lua, const char *name)
{
    luaL_Buffer plain;
    luaL_buffinit(lua, &plain);
    for (; *name; name++)
        luaL_addchar(&plain, mr_plain_letter(*name));
    luaL_pushresult(&plain);
    return lua_tostring(lua, -1);
}

static bool has_column(const mr_table_row *header, size_t count, const char *name)
{
    while (count && strcmp(header->cells[count - 1], name) != 0)
        count--;
    return count > 0;
}

/* NAMES gets the name of column n at n, and its plain name at -n unless a column has that. */
static int store_header(lua_State *lua)
{
    const mr_table_row *header = lua_touserdata(lua, CELLS);
    for (size_t i = 0; i < header->count; i++, lua_settop(lua, CELLS)) {
        const char *name = header->cells[i];
        if (*name && has_column(header, i, name))
            luaL_error(lua, "two columns are called '%s'", mr_excerpt(name).text);
        lua_pushstring(lua, name);
        lua_rawseti(lua, NAMES, (lua_Integer)i + 1);
        if (!has_column(header, header->count, push_plain_name(lua, name)))
            lua_rawseti(lua, NAMES, -(lua_Integer)i - 1);
    }
    return 0;
}

static void push_cell(lua_State *lua, const char *cell, char separator)
{
    mr_short_text plain;
    mr_error err;
    int respelt = mr_respell_number(cell, separator, &plain, &err);
    if (respelt < 0)
        luaL_error(lua, "%s", err.text);
    if (!respelt || mr_push_number(lua, plain.text, NULL) < 0)
        push_number_or_string(lua, cell);
}

/* Pops a value into the row below it, under each name of the column. */
static void store_cell(lua_State *lua, size_t column)
{
    int value = lua_gettop(lua);
    for (lua_Integer sign = 1; sign >= -1; sign -= 2) {
        if (lua_rawgeti(lua, NAMES, sign * ((lua_Integer)column + 1)) != LUA_TNIL) {
            lua_pushvalue(lua, value);
            lua_rawset(lua, value - 1);
        }
    }
    lua_settop(lua, value - 1);
}

/* A sheet may have a margin: columns with neither a name nor a value. */
static size_t first_column(lua_State *lua, const mr_table_row *row)
{
    size_t first = 0;
    for (; first + 1 < row->count && !*row->cells[first]; first++) {
        lua_rawgeti(lua, NAMES, (lua_Integer)first + 1);
        bool is_named = lua_rawlen(lua, -1) > 0;
        lua_pop(lua, 1);
        if (is_named)
            break;
    }
    return first;
}

/* These would silently match no job. */
static void check_key(lua_State *lua, const char *key)
{
    enum { NO_BREAK_SPACE = 0xA0, NOT_UTF8 = 0xFFFD };
    if (!*key)
        luaL_error(lua, "the first cell is empty: expected the name that the row is found by");
    for (const char *rest = key; *rest;) {
        uint32_t character = mr_utf8_next(&rest);
        if (character == NO_BREAK_SPACE || character == NOT_UTF8)
            luaL_error(lua, "'%s' %s", mr_excerpt(key).text,
                       character == NOT_UTF8 ? "is not UTF-8: save the file as \"CSV UTF-8\""
                                             : "holds a no-break space: remove it");
    }
}

static int store_row(lua_State *lua)
{
    const mr_table_row *row = lua_touserdata(lua, CELLS);
    size_t first = first_column(lua, row);
    const char *key = row->cells[first];
    check_key(lua, key);
    if (lua_getfield(lua, ROWS, key) != LUA_TNIL)
        luaL_error(lua, "'%s' has a row already: expected one row each, with its name first",
                   mr_excerpt(key).text);
    lua_createtable(lua, 0, (int)row->count);
    lua_pushstring(lua, key);
    store_cell(lua, first);
    for (size_t i = first + 1; i < row->count; i++) {
        if (*row->cells[i]) {
            push_cell(lua, row->cells[i], row->separator);
            store_cell(lua, i);
        }
    }
    lua_setfield(lua, ROWS, key);
    return 0;
}

/* An error must not jump out of the reader, which holds memory and a file. */
static int store(lua_State *lua, lua_CFunction step, const mr_table_row *row, mr_error *err)
{
    lua_pushcfunction(lua, step);
    lua_pushvalue(lua, -3);
    lua_pushvalue(lua, -3);
    lua_pushlightuserdata(lua, (void *)row);
    if (lua_pcall(lua, 3, 0, 0) == LUA_OK)
        return 0;
    mr_set_error(err, MR_EINVAL, "%s", lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return -1;
}

static int take_header(void *lua, const mr_table_row *row, mr_error *err)
{
    return store(lua, store_header, row, err);
}

static int take_row(void *lua, const mr_table_row *row, mr_error *err)
{
    return store(lua, store_row, row, err);
}

static int read_table(const mr_sandbox *sandbox, const char *path, const mr_table_reader *reader,
                      mr_error *err)
{
    if (!sandbox->files)
        return mr_read_table_file(path, reader, err);
    char *text = mr_read_file_with(sandbox->files, path, sandbox->limits.memory, err);
    mr_input *input = text ? mr_input_from_memory(path, text, strlen(text), err) : NULL;
    free(text);
    int result = input ? mr_read_table(input, reader, err) : -1;
    mr_input_close(input);
    return result;
}

int mr_push_csv(lua_State *lua, const char *path, mr_error *err)
{
    luaL_checkstack(lua, 6, NULL);
    lua_newtable(lua);
    lua_newtable(lua);
    mr_table_reader reader = {.header = take_header, .row = take_row, .data = lua};
    int result = read_table(mr_sandbox_of(lua), path, &reader, err);
    lua_pop(lua, result < 0 ? 2 : 1);
    return result;
}

/* ---- Describing ----------------------------------------------------------------------------- */

static bool precedes(lua_State *lua, int a, int b)
{
    if (lua_type(lua, a) != lua_type(lua, b))
        return lua_isnil(lua, a) || (lua_type(lua, a) == LUA_TNUMBER && !lua_isnil(lua, b));
    return lua_compare(lua, a, b, LUA_OPLT);
}

bool mr_next_in_order(lua_State *lua, int table)
{
    int last = lua_gettop(lua);
    int best = last + 1;
    lua_pushnil(lua);
    for (lua_pushnil(lua); lua_next(lua, table);) {
        lua_pop(lua, 1);
        if (lua_isstring(lua, -1) && precedes(lua, last, -1) &&
            (lua_isnil(lua, best) || precedes(lua, -1, best)))
            lua_copy(lua, -1, best);
    }
    lua_remove(lua, last);
    if (lua_isnil(lua, -1)) {
        lua_pop(lua, 1);
        return false;
    }
    lua_pushvalue(lua, -1);
    lua_rawget(lua, table);
    return true;
}

typedef struct {
    char text[DESCRIPTION_MAX];
    size_t length;
    bool is_cut;
} description;

static void append(description *out, const char *text)
{
    size_t length = strlen(text);
    out->is_cut |= length >= sizeof out->text - out->length;
    if (out->is_cut)
        return;
    memcpy(out->text + out->length, text, length + 1);
    out->length += length;
}

static void describe(lua_State *lua, int index, int depth, description *out)
{
    int top = lua_gettop(lua);
    luaL_checkstack(lua, 8, NULL);
    if (lua_type(lua, index) == LUA_TNUMBER && !lua_isinteger(lua, index)) {
        append(out, mr_format_number(lua_tonumber(lua, index)).text);
    } else if (lua_isstring(lua, index) || lua_isboolean(lua, index)) {
        append(out, mr_excerpt(luaL_tolstring(lua, index, NULL)).text);
    } else if (!lua_istable(lua, index) || depth == DESCRIPTION_DEPTH) {
        append(out, luaL_typename(lua, index));
    } else {
        bool is_list = lua_rawlen(lua, index) > 0;
        append(out, is_list ? "[" : "{");
        lua_pushnil(lua);
        for (lua_Integer n = 1; !out->is_cut && mr_next_in_order(lua, index); n++) {
            append(out, n > 1 ? ", " : "");
            if (!is_list || !lua_isinteger(lua, -2) || lua_tointeger(lua, -2) != n) {
                describe(lua, top + 1, depth, out);
                append(out, ": ");
            }
            describe(lua, top + 2, depth + 1, out);
            lua_pop(lua, 1);
        }
        append(out, is_list ? "]" : "}");
    }
    lua_settop(lua, top);
}

const char *mr_push_description(lua_State *lua, int index)
{
    description out = {0};
    describe(lua, lua_absindex(lua, index), 0, &out);
    return lua_pushfstring(lua, "%s%s", out.text, out.is_cut ? "..." : "");
}

void *mr_lua_anchor(lua_State *lua)
{
    void *bytes = lua_isuserdata(lua, -1) ? lua_touserdata(lua, -1) : (void *)lua_tostring(lua, -1);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    return bytes;
}
