#include "lua/compiler/library/library.h"

#include "lua/compiler/trace/indexing.h"
#include "lua/compiler/trace/loops.h"
#include "lua/compiler/trace/matches.h"
#include "lua/compiler/trace/operators.h"
#include "lua/compiler/trace/partial_eval.h"
#include "lua/compiler/trace/traversals.h"

#define NILS     MR_TYPE_SET(LUA_TNIL)
#define BOOLEANS MR_TYPE_SET(LUA_TBOOLEAN)
#define NUMBERS  MR_TYPE_SET(LUA_TNUMBER)
#define STRINGS  MR_TYPE_SET(LUA_TSTRING)
#define TABLES   MR_TYPE_SET(LUA_TTABLE)

/* Its address is the registry's key to a table from each library function to its name, and back. */
static const char library_names = 0;

/* Notes the functions of the table at the top of the stack. Returns with the stack as it was. */
static void learn_table(lua_State *lua, int names, const char *prefix)
{
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            continue;
        const char *name = lua_tostring(lua, -2);
        if (lua_istable(lua, -1) && !*prefix && strcmp(name, "_G") != 0) {
            learn_table(lua, names, name);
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

void mr_compiler_learn_library(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    lua_newtable(lua);
    lua_pushvalue(lua, index);
    learn_table(lua, lua_gettop(lua) - 1, "");
    lua_pop(lua, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &library_names);
}

const char *mr_library_name(mr_tracer *t, mr_known function)
{
    lua_State *lua = t->work->lua;
    int top = lua_gettop(lua);
    const char *name = NULL;
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &library_names) == LUA_TTABLE) {
        mr_push_known(lua, function);
        lua_rawget(lua, -2);
        name = lua_tostring(lua, -1);
    }
    lua_settop(lua, top);
    return mr_or_empty(name);
}

static mr_known library_function(mr_tracer *t, const char *name)
{
    lua_State *lua = t->work->lua;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &library_names);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
    return mr_pop_known(lua);
}

static mr_value *defer_call(const mr_library_call *c, mr_term_op op, uint32_t types)
{
    mr_values arguments = c->call->arguments;
    mr_values all = {MR_NEW(c->t->work, mr_value *, arguments.count + 1), arguments.count + 1};
    all.items[0] = mr_known_value(c->t, c->function);
    for (size_t i = 0; i < arguments.count; i++)
        all.items[i + 1] = arguments.items[i];
    return mr_for_each_case(c->t, all, mr_defer,
                            &(mr_deferral){op, all.count, types, op != MR_TERM_SURE_CALL});
}

/* A function that changes nothing and has one result, whose possible types are the detail. */
static void pure(const mr_library_call *c)
{
    mr_return_one(c, defer_call(c, MR_TERM_CALL, c->detail));
}

/* Lua need not make a string that is never read, unless making it could fail. */
static void make_text(const mr_library_call *c, bool may_fail)
{
    mr_return_one(c, defer_call(c, may_fail ? MR_TERM_CALL : MR_TERM_SURE_CALL, STRINGS));
}

static void to_text(const mr_library_call *c)
{
    make_text(c, c->call->arguments.count == 0);
}

static void format(const mr_library_call *c)
{
    make_text(c, mr_may_format_fail(c));
}

static void raw_get(const mr_library_call *c)
{
    mr_value *table = mr_argument(c, 0);
    if (c->call->arguments.count == 2 && mr_has_type(c->t, table, LUA_TTABLE) == MR_TRUE)
        mr_return_one(c, mr_index(c->t, table, mr_argument(c, 1)));
    else
        pure(c);
}

/* How many results the call is likely to have at most: find and match add one for each capture. */
static size_t likely_result_count(const mr_library_call *c)
{
    mr_known pattern;
    size_t count = 2;
    if (mr_is_known(c->t, mr_argument(c, 1), &pattern) && pattern.type == LUA_TSTRING) {
        for (const char *at = mr_known_text(c->t->work->lua, pattern); *at; at++)
            count += *at == '(';
    }
    return count;
}

static void pure_with_several_results(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    int wanted = c->call->wanted;
    if (wanted == 0 || wanted == 1) {
        pure(c);
        return;
    }
    mr_value *list = defer_call(c, MR_TERM_CALL_ALL, TABLES);
    mr_value *count = mr_list_value(t, list, 0, NUMBERS);
    mr_known known;
    size_t most = wanted != LUA_MULTRET           ? (size_t)wanted
                  : mr_is_known(t, count, &known) ? (size_t)known.integer
                                                  : likely_result_count(c);
    mr_values results = {MR_NEW(t->work, mr_value *, most), most};
    for (size_t i = 0; i < most; i++)
        results.items[i] =
            mr_list_value(t, list, (int64_t)i + 1, c->detail | NILS | NUMBERS | STRINGS);
    if (wanted != LUA_MULTRET) {
        mr_return(t, c->call, results);
        return;
    }
    mr_ref is_other = MR_TRUE;
    for (results.count = 0; results.count <= most; results.count++) {
        mr_ref is_it = mr_compare(t, LUA_OPEQ, count, mr_integer_value(t, (int64_t)results.count));
        mr_return_if(t, c->call, mr_and(t->graph, is_other, is_it), results);
        is_other = mr_and(t->graph, is_other, mr_not(t->graph, is_it));
    }
    mr_doubt(t, is_other);
}

static void iterate_table(const mr_library_call *c)
{
    mr_begin_iterating(c->t, c->call, (mr_atom){c->detail, .known = c->function},
                       mr_argument(c, 0));
}

static void next_key(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    mr_value *table = mr_settle(t, mr_argument(c, 0));
    if (c->call->arguments.count != 1 || table->count != 1 ||
        table->cases[0].atom.kind != MR_ATOM_TABLE) {
        pure_with_several_results(c);
        return;
    }
    mr_atom iterator = {MR_ATOM_PAIRS, .known = c->function};
    table = mr_begin_traversal(t, table);
    mr_value *key = mr_iterate(t, iterator, table, 1, 0);
    mr_value *value = mr_iterate(t, iterator, table, 1, 1);
    mr_ref is_empty = mr_has_type(t, key, LUA_TNIL);
    mr_return_if(t, c->call, is_empty, MR_VALUES(t->nil));
    mr_return_if(t, c->call, mr_not(t->graph, is_empty), MR_VALUES(key, value));
}

static void iterate_matches(const mr_library_call *c)
{
    mr_value *matches = defer_call(c, MR_TERM_MATCHES, TABLES);
    if (c->call->begins_loop)
        mr_begin_iterating(c->t, c->call, (mr_atom){.kind = MR_ATOM_MATCHES}, matches);
    else
        mr_return_one(c, mr_new_matcher(c->t, matches));
}

/* If gsub is called only to run a function of the score's own on each match, as in the usual
 * `split`, gives that function. To gmatch, a leading ^ is no anchor. */
static const mr_prototype *visitor_of(const mr_library_call *c)
{
    mr_known pattern;
    if (c->call->wanted != 0 || c->call->arguments.count != 3 ||
        !mr_is_known(c->t, mr_argument(c, 1), &pattern) || pattern.type != LUA_TSTRING ||
        *mr_known_text(c->t->work->lua, pattern) == '^')
        return NULL;
    const mr_value *function = mr_settle(c->t, mr_argument(c, 2));
    if (function->count != 1 || function->cases[0].atom.kind != MR_ATOM_CLOSURE)
        return NULL;
    const mr_prototype *prototype = function->cases[0].atom.closure->prototype;
    return prototype->code[0].op == OP_VARARGPREP ? NULL : prototype;
}

static void substitute(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    const mr_prototype *visitor = visitor_of(c);
    if (!visitor) {
        pure_with_several_results(c);
        return;
    }
    mr_value *text = mr_argument(c, 0), *pattern = mr_argument(c, 1);
    /* The sandbox may refuse gsub a text that it allows gmatch. */
    mr_call trial = {.arguments = MR_VALUES(text, pattern, mr_string_value(t, "%0"))};
    defer_call(&(mr_library_call){t, &trial, c->function, 0}, MR_TERM_CALL, STRINGS);
    mr_call listing = {.arguments = MR_VALUES(text, pattern)};
    mr_library_call gmatch = {t, &listing, library_function(t, "string.gmatch"), 0};
    mr_visit_matches(t, defer_call(&gmatch, MR_TERM_MATCHES, TABLES), mr_argument(c, 2),
                     visitor->parameter_count);
    mr_return(t, c->call, (mr_values){0});
}

static void raise_error(const mr_library_call *c)
{
    mr_give_up(c->t);
}

/* The interpreter prints for the jobs that come here. */
static void print(const mr_library_call *c)
{
    c->t->print_file = c->t->work->file;
    c->t->print_line = c->t->work->line;
    mr_give_up(c->t);
}

static void assert_true(const mr_library_call *c)
{
    mr_doubt(c->t, mr_not(c->t->graph, mr_is_true(c->t, mr_argument(c, 0))));
    mr_return(c->t, c->call, c->call->arguments);
}

static void select_arguments(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    int64_t count = (int64_t)c->call->arguments.count - 1;
    mr_value *which = mr_argument(c, 0);
    mr_ref is_count = mr_compare(t, LUA_OPEQ, which, mr_string_value(t, "#"));
    mr_return_if(t, c->call, is_count, MR_VALUES(mr_integer_value(t, count)));
    mr_ref is_other = mr_not(t->graph, is_count);
    for (int64_t n = -count; n <= count + 1 && is_other != MR_FALSE; n++) {
        mr_ref is_it = n ? mr_compare(t, LUA_OPEQ, which, mr_integer_value(t, n)) : MR_FALSE;
        int64_t first = n < 0 ? count + n + 1 : n;
        mr_values rest = {c->call->arguments.items + first, (size_t)(count + 1 - first)};
        mr_return_if(t, c->call, mr_and(t->graph, is_other, is_it), rest);
        is_other = mr_and(t->graph, is_other, mr_not(t->graph, is_it));
    }
    mr_doubt(t, is_other);
}

static mr_value *type_of_atom(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    (void)data;
    uint32_t types = mr_atom_types(t, atoms[1]);
    bool is_certain = (types & (types - 1)) == 0;
    if (is_certain && types != MR_TYPE_SET(LUA_TUSERDATA))
        return mr_string_value(t, lua_typename(t->work->lua, __builtin_ctz(types)));
    return mr_defer(t, atoms, &(mr_deferral){MR_TERM_CALL, 2, STRINGS, true});
}

static mr_value *number_of_atom(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    (void)data;
    if (atoms[1].kind == MR_ATOM_NUMBER)
        return mr_value_of(t, atoms[1]);
    return mr_defer(t, atoms, &(mr_deferral){MR_TERM_CALL, 2, NUMBERS | NILS, true});
}

/* `type` or, if the detail is set, `tonumber`. */
static void convert(const mr_library_call *c)
{
    mr_values values = MR_VALUES(mr_known_value(c->t, c->function), mr_argument(c, 0));
    if (c->call->arguments.count == 1)
        mr_return_one(
            c, mr_for_each_case(c->t, values, c->detail ? number_of_atom : type_of_atom, NULL));
    else
        mr_return_one(c, defer_call(c, MR_TERM_CALL, NUMBERS | STRINGS | NILS));
}

static const mr_library_function other_functions[] = {
    {"assert", assert_true, 0},
    {"error", raise_error, 0},
    {"ipairs", iterate_table, MR_ATOM_IPAIRS},
    {"next", next_key, MR_ANY_TYPE},
    {"pairs", iterate_table, MR_ATOM_PAIRS},
    {"print", print, 0},
    {"rawequal", pure, BOOLEANS},
    {"rawget", raw_get, MR_ANY_TYPE},
    {"rawlen", pure, NUMBERS},
    {"select", select_arguments, 0},
    {"tonumber", convert, true},
    {"tostring", to_text, 0},
    {"type", convert, false},
    {"math.cosh", pure, NUMBERS},
    {"math.frexp", pure_with_several_results, NUMBERS},
    {"math.ldexp", pure, NUMBERS},
    {"math.sinh", pure, NUMBERS},
    {"math.ult", pure, BOOLEANS},
    {"string.byte", pure_with_several_results, NUMBERS | NILS},
    {"string.char", pure, STRINGS},
    {"string.find", pure_with_several_results, NUMBERS | NILS},
    {"string.format", format, 0},
    {"string.gmatch", iterate_matches, 0},
    {"string.gsub", substitute, STRINGS},
    {"string.len", pure, NUMBERS},
    {"string.lower", pure, STRINGS},
    {"string.match", pure_with_several_results, STRINGS | NUMBERS | NILS},
    {"string.rep", pure, STRINGS},
    {"string.reverse", pure, STRINGS},
    {"string.sub", pure, STRINGS},
    {"string.upper", pure, STRINGS},
    {"utf8.char", pure, STRINGS},
    {"utf8.codepoint", pure_with_several_results, NUMBERS | NILS},
    {"utf8.len", pure_with_several_results, NUMBERS | NILS},
    {"utf8.offset", pure, NUMBERS | NILS},
    {0},
};

static const mr_library_function *find_function(const mr_library_function *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name ? list : NULL;
}

static bool are_arguments_known(mr_tracer *t, const mr_call *call)
{
    mr_known known;
    for (size_t i = 0; i < call->arguments.count; i++) {
        if (!mr_is_known(t, call->arguments.items[i], &known))
            return false;
    }
    return call->arguments.count < MR_TERM_ARGUMENTS_MAX;
}

void mr_trace_library_call(mr_tracer *t, mr_known function, mr_call *call)
{
    const char *name = mr_library_name(t, function);
    const mr_library_function *row = find_function(mr_math_functions, name);
    if (row && are_arguments_known(t, call)) {
        pure_with_several_results(&(mr_library_call){t, call, function, NUMBERS});
        return;
    }
    row = row ? row : find_function(mr_table_functions, name);
    row = row ? row : find_function(other_functions, name);
    if (!row)
        mr_reject_value(t->work, "it calls %s, which only the interpreter can",
                        *name ? name : "an iterator");
    row->trace(&(mr_library_call){t, call, function, row->detail});
}
