#include "lua/compiler/library/library.h"

#include "lua/compiler/symbolic/indexing.h"
#include "lua/compiler/symbolic/loops.h"
#include "lua/compiler/symbolic/matches.h"
#include "lua/compiler/symbolic/operators.h"
#include "lua/compiler/symbolic/partial_eval.h"
#include "lua/compiler/symbolic/traversals.h"

/* Its address is the registry key of a table that maps library functions to names, and back. */
static const char library_names = 0;

/* Registers the functions of the table at the top of the stack, which it leaves unchanged. */
static void register_table(lua_State *lua, int names, const char *prefix)
{
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            continue;
        const char *name = lua_tostring(lua, -2);
        if (lua_istable(lua, -1) && !*prefix && strcmp(name, "_G") != 0) {
            register_table(lua, names, name);
        } else if (lua_isfunction(lua, -1)) {
            lua_pushvalue(lua, -1);
            /* math.atan2, where there is one, is math.atan. */
            lua_pushfstring(lua, "%s%s%s", prefix, *prefix ? "." : "",
                            strcmp(name, "atan2") ? name : "atan");
            lua_pushvalue(lua, -1);
            lua_pushvalue(lua, -3);
            lua_rawset(lua, names);
            lua_rawset(lua, names);
        }
    }
}

void mr_compiler_register_library(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    lua_newtable(lua);
    lua_pushvalue(lua, index);
    register_table(lua, lua_gettop(lua) - 1, "");
    lua_pop(lua, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &library_names);
}

const char *mr_lc_library_name(mr_lc_tracer *t, mr_lc_const function)
{
    lua_State *lua = t->unit->lua;
    int top = lua_gettop(lua);
    const char *name = NULL;
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &library_names) == LUA_TTABLE) {
        mr_lc_push_const(lua, function);
        lua_rawget(lua, -2);
        name = lua_tostring(lua, -1);
    }
    lua_settop(lua, top);
    return mr_or_empty(name);
}

static mr_lc_const library_function(mr_lc_tracer *t, const char *name)
{
    lua_State *lua = t->unit->lua;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &library_names);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
    return mr_lc_pop_const(lua);
}

static mr_lc_value *eval_call(const mr_lc_library_call *c, mr_lc_expr_op op, uint32_t types)
{
    mr_lc_values arguments = c->call->arguments;
    mr_lc_values all = {MR_LC_NEW(c->t->unit, mr_lc_value *, arguments.count + 1),
                        arguments.count + 1};
    all.items[0] = mr_lc_const_value(c->t, c->function);
    for (size_t i = 0; i < arguments.count; i++)
        all.items[i + 1] = arguments.items[i];
    return mr_lc_map_cases(c->t, all, mr_lc_eval,
                           &(mr_lc_lua_op){op, all.count, types, op != MR_LC_EXPR_SAFE_CALL});
}

/* Handles a pure function with one result. `detail` is the set of the result's types. */
static void pure(const mr_lc_library_call *c)
{
    mr_lc_return_one(c, eval_call(c, MR_LC_EXPR_CALL, c->detail));
}

/* Lua need not make a string that is never read, unless making it could fail. */
static void make_string(const mr_lc_library_call *c, bool may_fail)
{
    mr_lc_return_one(c,
                     eval_call(c, may_fail ? MR_LC_EXPR_CALL : MR_LC_EXPR_SAFE_CALL, MR_LC_STRING));
}

static void to_string(const mr_lc_library_call *c)
{
    make_string(c, c->call->arguments.count == 0);
}

static void format(const mr_lc_library_call *c)
{
    make_string(c, mr_lc_may_format_fail(c));
}

static void raw_get(const mr_lc_library_call *c)
{
    mr_lc_value *table = mr_lc_argument(c, 0);
    if (c->call->arguments.count == 2 && mr_lc_has_type(c->t, table, LUA_TTABLE) == MR_LC_TRUE)
        mr_lc_return_one(c, mr_lc_index(c->t, table, mr_lc_argument(c, 1)));
    else
        pure(c);
}

/* How many results the call is likely to have at most: find and match add one for each capture. */
static size_t likely_result_count(const mr_lc_library_call *c)
{
    mr_lc_const pattern;
    size_t count = 2;
    if (mr_lc_is_const(c->t, mr_lc_argument(c, 1), &pattern) && pattern.type == LUA_TSTRING) {
        for (const char *at = mr_lc_const_string(c->t->unit->lua, pattern); *at; at++)
            count += *at == '(';
    }
    return count;
}

static void pure_with_several_results(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    int wanted = c->call->wanted;
    if (wanted == 0 || wanted == 1) {
        pure(c);
        return;
    }
    mr_lc_value *list = eval_call(c, MR_LC_EXPR_CALL_ALL, MR_LC_TABLE);
    mr_lc_value *count = mr_lc_list_value(t, list, 0, MR_LC_NUMBER);
    mr_lc_const constant;
    size_t most = wanted != LUA_MULTRET                 ? (size_t)wanted
                  : mr_lc_is_const(t, count, &constant) ? (size_t)constant.integer
                                                        : likely_result_count(c);
    mr_lc_values results = {MR_LC_NEW(t->unit, mr_lc_value *, most), most};
    for (size_t i = 0; i < most; i++)
        results.items[i] = mr_lc_list_value(t, list, (int64_t)i + 1,
                                            c->detail | MR_LC_NIL | MR_LC_NUMBER | MR_LC_STRING);
    if (wanted != LUA_MULTRET) {
        mr_lc_return(t, c->call, results);
        return;
    }
    mr_lc_ref is_other = MR_LC_TRUE;
    for (results.count = 0; results.count <= most; results.count++) {
        mr_lc_ref matches =
            mr_lc_compare(t, LUA_OPEQ, count, mr_lc_integer(t, (int64_t)results.count));
        mr_lc_return_if(t, c->call, mr_lc_and(t->graph, is_other, matches), results);
        is_other = mr_lc_and_not(t->graph, is_other, matches);
    }
    mr_lc_bail_if(t, is_other);
}

static void iterate_table(const mr_lc_library_call *c)
{
    mr_lc_begin_generic_for(c->t, c->call, (mr_lc_atom){.kind = c->detail}, mr_lc_argument(c, 0));
}

static void next_key(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    mr_lc_value *table = mr_lc_resolve(t, mr_lc_argument(c, 0));
    if (c->call->arguments.count != 1 || table->count != 1 ||
        table->cases[0].atom.kind != MR_LC_ATOM_TABLE) {
        pure_with_several_results(c);
        return;
    }
    mr_lc_atom iterator = {.kind = MR_LC_ATOM_PAIRS};
    table = mr_lc_begin_traversal(t, table);
    mr_lc_value *key = mr_lc_iterate(t, iterator, table, 1, 0);
    mr_lc_value *value = mr_lc_iterate(t, iterator, table, 1, 1);
    mr_lc_ref is_empty = mr_lc_has_type(t, key, LUA_TNIL);
    mr_lc_return_if(t, c->call, is_empty, MR_LC_VALUES(t->nil));
    mr_lc_return_if(t, c->call, mr_lc_not(t->graph, is_empty), MR_LC_VALUES(key, value));
}

static void iterate_matches(const mr_lc_library_call *c)
{
    mr_lc_value *matches = eval_call(c, MR_LC_EXPR_MATCHES, MR_LC_TABLE);
    if (c->call->begins_loop)
        mr_lc_begin_generic_for(c->t, c->call, (mr_lc_atom){.kind = MR_LC_ATOM_MATCHES}, matches);
    else
        mr_lc_return_one(c, mr_lc_new_matcher(c->t, matches));
}

/* Returns the local function that gsub calls for each match, if that is all the call is for, as in
 * the usual `split`; else NULL. A leading ^ is excluded, since gmatch has no anchor. */
static const mr_lc_prototype *visitor_of(const mr_lc_library_call *c)
{
    mr_lc_const pattern;
    if (c->call->wanted != 0 || c->call->arguments.count != 3 ||
        !mr_lc_is_const(c->t, mr_lc_argument(c, 1), &pattern) || pattern.type != LUA_TSTRING ||
        *mr_lc_const_string(c->t->unit->lua, pattern) == '^')
        return NULL;
    const mr_lc_value *function = mr_lc_resolve(c->t, mr_lc_argument(c, 2));
    if (function->count != 1 || function->cases[0].atom.kind != MR_LC_ATOM_CLOSURE)
        return NULL;
    const mr_lc_prototype *prototype = function->cases[0].atom.closure->prototype;
    return prototype->code[0].op == OP_VARARGPREP ? NULL : prototype;
}

static void substitute(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    const mr_lc_prototype *visitor = visitor_of(c);
    if (!visitor) {
        pure_with_several_results(c);
        return;
    }
    mr_lc_value *text = mr_lc_argument(c, 0), *pattern = mr_lc_argument(c, 1);
    /* The sandbox may reject for gsub a string that it allows for gmatch. */
    mr_lc_call trial = {.arguments = MR_LC_VALUES(text, pattern, mr_lc_string(t, "%0"))};
    eval_call(&(mr_lc_library_call){t, &trial, c->function, 0}, MR_LC_EXPR_CALL, MR_LC_STRING);
    mr_lc_call listing = {.arguments = MR_LC_VALUES(text, pattern)};
    mr_lc_library_call gmatch = {t, &listing, library_function(t, "string.gmatch"), 0};
    mr_lc_visit_matches(t, eval_call(&gmatch, MR_LC_EXPR_MATCHES, MR_LC_TABLE),
                        mr_lc_argument(c, 2), visitor->parameter_count);
    mr_lc_return(t, c->call, (mr_lc_values){0});
}

static void raise_error(const mr_lc_library_call *c)
{
    mr_lc_bail(c->t);
}

/* The interpreter prints for the jobs that come here. They are traced further only to see whether
 * they set something that other jobs read. */
static void print(const mr_lc_library_call *c)
{
    c->t->print_file = c->t->unit->file;
    c->t->print_line = c->t->unit->line;
    mr_lc_bail(c->t);
    c->t->printed = mr_lc_or(c->t->graph, c->t->printed, c->t->path);
    if (c->t->follows_print)
        mr_lc_return(c->t, c->call, (mr_lc_values){0});
}

static void assert_true(const mr_lc_library_call *c)
{
    mr_lc_require(c->t, mr_lc_is_true(c->t, mr_lc_argument(c, 0)));
    mr_lc_return(c->t, c->call, c->call->arguments);
}

static void select_arguments(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    int64_t count = (int64_t)c->call->arguments.count - 1;
    mr_lc_value *which = mr_lc_argument(c, 0);
    mr_lc_ref is_count = mr_lc_compare(t, LUA_OPEQ, which, mr_lc_string(t, "#"));
    mr_lc_return_if(t, c->call, is_count, MR_LC_VALUES(mr_lc_integer(t, count)));
    mr_lc_ref is_other = mr_lc_not(t->graph, is_count);
    for (int64_t n = -count; n <= count + 1 && is_other != MR_LC_FALSE; n++) {
        mr_lc_ref matches =
            n ? mr_lc_compare(t, LUA_OPEQ, which, mr_lc_integer(t, n)) : MR_LC_FALSE;
        int64_t first = n < 0 ? count + n + 1 : n;
        mr_lc_values rest = {c->call->arguments.items + first, (size_t)(count + 1 - first)};
        mr_lc_return_if(t, c->call, mr_lc_and(t->graph, is_other, matches), rest);
        is_other = mr_lc_and_not(t->graph, is_other, matches);
    }
    mr_lc_bail_if(t, is_other);
}

static mr_lc_value *type_of_atom(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    (void)data;
    uint32_t types = mr_lc_atom_types(t, atoms[1]);
    bool is_certain = (types & (types - 1)) == 0;
    if (is_certain && types != MR_LC_TYPE(LUA_TUSERDATA))
        return mr_lc_string(t, lua_typename(t->unit->lua, __builtin_ctz(types)));
    return mr_lc_eval(t, atoms, &(mr_lc_lua_op){MR_LC_EXPR_CALL, 2, MR_LC_STRING, true});
}

static mr_lc_value *number_of_atom(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    (void)data;
    if (atoms[1].kind == MR_LC_ATOM_NUMBER)
        return mr_lc_value_of(t, atoms[1]);
    return mr_lc_eval(t, atoms,
                      &(mr_lc_lua_op){MR_LC_EXPR_CALL, 2, MR_LC_NUMBER | MR_LC_NIL, true});
}

/* `type` or, if the detail is set, `tonumber`. */
static void convert(const mr_lc_library_call *c)
{
    mr_lc_values values = MR_LC_VALUES(mr_lc_const_value(c->t, c->function), mr_lc_argument(c, 0));
    if (c->call->arguments.count == 1)
        mr_lc_return_one(
            c, mr_lc_map_cases(c->t, values, c->detail ? number_of_atom : type_of_atom, NULL));
    else
        mr_lc_return_one(c, eval_call(c, MR_LC_EXPR_CALL, MR_LC_NUMBER | MR_LC_STRING | MR_LC_NIL));
}

static const mr_lc_library_function other_functions[] = {
    {"assert", assert_true, 0},
    {"error", raise_error, 0},
    {"ipairs", iterate_table, MR_LC_ATOM_IPAIRS},
    {"next", next_key, MR_LC_ANY_TYPE},
    {"pairs", iterate_table, MR_LC_ATOM_PAIRS},
    {"print", print, 0},
    {"rawequal", pure, MR_LC_BOOLEAN},
    {"rawget", raw_get, MR_LC_ANY_TYPE},
    {"rawlen", pure, MR_LC_NUMBER},
    {"select", select_arguments, 0},
    {"tonumber", convert, true},
    {"tostring", to_string, 0},
    {"type", convert, false},
    {"math.cosh", pure, MR_LC_NUMBER},
    {"math.frexp", pure_with_several_results, MR_LC_NUMBER},
    {"math.ldexp", pure, MR_LC_NUMBER},
    {"math.sinh", pure, MR_LC_NUMBER},
    {"math.ult", pure, MR_LC_BOOLEAN},
    {"string.byte", pure_with_several_results, MR_LC_NUMBER | MR_LC_NIL},
    {"string.char", pure, MR_LC_STRING},
    {"string.find", pure_with_several_results, MR_LC_NUMBER | MR_LC_NIL},
    {"string.format", format, 0},
    {"string.gmatch", iterate_matches, 0},
    {"string.gsub", substitute, MR_LC_STRING},
    {"string.len", pure, MR_LC_NUMBER},
    {"string.lower", pure, MR_LC_STRING},
    {"string.match", pure_with_several_results, MR_LC_STRING | MR_LC_NUMBER | MR_LC_NIL},
    {"string.rep", pure, MR_LC_STRING},
    {"string.reverse", pure, MR_LC_STRING},
    {"string.sub", pure, MR_LC_STRING},
    {"string.upper", pure, MR_LC_STRING},
    {"utf8.char", pure, MR_LC_STRING},
    {"utf8.codepoint", pure_with_several_results, MR_LC_NUMBER | MR_LC_NIL},
    {"utf8.len", pure_with_several_results, MR_LC_NUMBER | MR_LC_NIL},
    {"utf8.offset", pure, MR_LC_NUMBER | MR_LC_NIL},
    {0},
};

static const mr_lc_library_function *find_function(const mr_lc_library_function *list,
                                                   const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name ? list : NULL;
}

static bool are_arguments_const(mr_lc_tracer *t, const mr_lc_call *call)
{
    mr_lc_const constant;
    for (size_t i = 0; i < call->arguments.count; i++) {
        if (!mr_lc_is_const(t, call->arguments.items[i], &constant))
            return false;
    }
    return call->arguments.count < MR_LC_ARGUMENTS_MAX;
}

void mr_lc_trace_library_call(mr_lc_tracer *t, mr_lc_const function, mr_lc_call *call)
{
    const char *name = mr_lc_library_name(t, function);
    const mr_lc_library_function *row = find_function(mr_lc_math_functions, name);
    if (row && are_arguments_const(t, call)) {
        pure_with_several_results(&(mr_lc_library_call){t, call, function, MR_LC_NUMBER});
        return;
    }
    row = row ? row : find_function(mr_lc_table_functions, name);
    row = row ? row : find_function(other_functions, name);
    if (!row)
        mr_lc_reject(t->unit, "it calls %s, which only the interpreter can",
                     *name ? name : "an iterator");
    row->trace(&(mr_lc_library_call){t, call, function, row->detail});
}
