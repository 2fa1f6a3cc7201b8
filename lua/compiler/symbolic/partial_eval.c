#include "lua/compiler/symbolic/partial_eval.h"

#include "lua/compiler/symbolic/persistent.h"

enum { NODES_DEEP_MAX = 2000 };

static mr_lc_value *expr_value(mr_lc_tracer *t, const mr_lc_expr_key *key)
{
    return mr_lc_value_of(
        t, (mr_lc_atom){MR_LC_ATOM_EXPR, .expr = mr_lc_add_expr(t->unit, t->exprs, key)});
}

mr_lc_value *mr_lc_text_value(mr_lc_tracer *t, uint32_t column)
{
    uint32_t types = MR_LC_STRING | (column >= MR_TEXT_EXTRA ? MR_LC_NIL : 0);
    return expr_value(t,
                      &(mr_lc_expr_key){.op = MR_LC_EXPR_TEXT, .detail = column, .types = types});
}

mr_lc_ref mr_lc_expr_property(mr_lc_tracer *t, uint32_t expr, mr_lc_property property)
{
    if (t->exprs->items[expr].has_too_many_keys)
        mr_lc_reject(t->unit, "it makes one string or key from too many of the job's fields");
    uint32_t key_set = t->exprs->items[expr].key_set;
    mr_lc_ref find = mr_lc_find(t->graph, key_set, t->exprs->key_sets[key_set].numbers);
    return mr_lc_property_of(t->graph, find, expr, property);
}

mr_lc_ref mr_lc_expr_has_type(mr_lc_tracer *t, uint32_t expr, int type)
{
    mr_lc_ref actual = mr_lc_expr_property(t, expr, MR_LC_PROPERTY_TYPE);
    return mr_lc_equals(t->graph, actual, type);
}

static uint32_t expr_of_node(mr_lc_tracer *t, mr_lc_ref ref, int depth)
{
    mr_lc_node *node = &t->graph->nodes[ref];
    if (node->as_expr)
        return node->as_expr - 1;
    if (depth > NODES_DEEP_MAX)
        mr_lc_reject_size(t->unit);
    mr_lc_expr_key key = {.types = MR_LC_NUMBER};
    if (node->key.op == MR_LC_NODE_LITERAL) {
        key.constant = mr_lc_const_float(node->key.constant);
    } else if (node->key.op == MR_LC_NODE_PROPERTY) {
        key.op = MR_LC_EXPR_PROPERTY;
        key.detail = node->key.property;
        key.arguments[key.count++] = (uint32_t)node->key.detail;
    } else {
        key.op = MR_LC_EXPR_OPERATION;
        key.detail = node->key.op;
        for (; key.count < MR_COUNT(node->key.operands); key.count++)
            key.arguments[key.count] = expr_of_node(t, node->key.operands[key.count], depth + 1);
    }
    node->as_expr = mr_lc_add_expr(t->unit, t->exprs, &key) + 1;
    return node->as_expr - 1;
}

/* A table or a function must stay a case, so that mr_lc_enumerate can trace where it came from. */
static bool is_text_from(const mr_lc_tracer *t, mr_lc_atom atom, const mr_lc_node *find)
{
    if (atom.kind != MR_LC_ATOM_EXPR)
        return false;
    const mr_lc_expr *expr = &t->exprs->items[atom.expr];
    return !(expr->key.types & MR_LC_TABLE) && !expr->has_too_many_keys &&
           expr->key_set == find->key.detail;
}

bool mr_lc_merge_exprs(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_atom yes, mr_lc_atom *no)
{
    const mr_lc_node *nodes = t->graph->nodes;
    uint32_t find = nodes[condition].scope;
    if (find >= MR_LC_SCOPE_ROW || !is_text_from(t, yes, &nodes[find]) ||
        !is_text_from(t, *no, &nodes[find]))
        return false;
    mr_lc_expr_key key = {.op = MR_LC_EXPR_CHOICE,
                          .types = mr_lc_atom_types(t, yes) | mr_lc_atom_types(t, *no),
                          .count = 3,
                          .arguments = {expr_of_node(t, condition, 0), yes.expr, no->expr}};
    no->expr = mr_lc_add_expr(t->unit, t->exprs, &key);
    return true;
}

static bool depends_only_on_exprs(const mr_lc_graph *g, mr_lc_ref ref)
{
    return g->nodes[ref].scope < MR_LC_SCOPE_ROW || mr_lc_is_literal(g, ref);
}

static bool is_key(const mr_lc_graph *g, mr_lc_atom atom)
{
    return atom.kind == MR_LC_ATOM_NUMBER && !(depends_only_on_exprs(g, atom.number.value) &&
                                               depends_only_on_exprs(g, atom.number.is_integer));
}

static uint32_t expr_of(mr_lc_tracer *t, mr_lc_atom atom)
{
    mr_lc_expr_key key = {.types = mr_lc_atom_types(t, atom)};
    if (atom.kind == MR_LC_ATOM_EXPR)
        return atom.expr;
    if (atom.kind == MR_LC_ATOM_CONST) {
        key.constant = atom.constant;
    } else if (is_key(t->graph, atom)) {
        key.op = atom.number.is_integer == MR_LC_TRUE ? MR_LC_EXPR_INTEGER : MR_LC_EXPR_FLOAT;
        key.detail = atom.number.value;
    } else if (atom.kind == MR_LC_ATOM_NUMBER) {
        key.op = MR_LC_EXPR_NUMBER;
        key.arguments[key.count++] = expr_of_node(t, atom.number.value, 0);
        key.arguments[key.count++] = expr_of_node(t, atom.number.is_integer, 0);
    } else {
        mr_lc_reject(t->unit, "it uses %s in a way that only the interpreter can follow",
                     atom.kind == MR_LC_ATOM_TABLE     ? "a table of its own"
                     : atom.kind >= MR_LC_ATOM_CLOSURE ? "a function of its own"
                                                       : "`job` or `ctx` as a whole");
    }
    return mr_lc_add_expr(t->unit, t->exprs, &key);
}

static mr_lc_value *defer(mr_lc_tracer *t, const mr_lc_atom *atoms, const mr_lc_lua_op *lua_op)
{
    mr_lc_expr_key key = {.op = lua_op->op, .types = lua_op->types};
    for (; key.count < lua_op->count; key.count++)
        key.arguments[key.count] = expr_of(t, atoms[key.count]);
    mr_lc_value *value = expr_value(t, &key);
    if (lua_op->may_fail)
        mr_lc_bail_if(t, mr_lc_expr_has_type(t, value->cases[0].atom.expr, LUA_TNONE));
    return value;
}

static mr_lc_value *fold(mr_lc_tracer *t, const mr_lc_atom *atoms, const mr_lc_lua_op *lua_op)
{
    lua_State *lua = t->unit->lua;
    int top = lua_gettop(lua);
    if (t->request->is_spent(t->request->host))
        mr_lc_reject(t->unit, "its constants take too long to work out");
    for (size_t i = 0; i < lua_op->count; i++) {
        if (atoms[i].constant.type == LUA_TTABLE && lua_op->op >= MR_LC_EXPR_CALL)
            mr_lc_fold_contents(t, atoms[i].constant);
        mr_lc_push_const(lua, atoms[i].constant);
        if (mr_lc_is_too_long_for(lua, lua_op->op))
            mr_lc_reject(t->unit, "it joins or compares a string of more than %d KiB",
                         MR_LC_UNMETERED_STRING_MAX >> 10);
    }
    if (mr_lc_apply_expr(t->request, lua_op->op, (int)lua_op->count))
        return mr_lc_pop_value(t);
    lua_settop(lua, top);
    return mr_lc_bail(t);
}

/* Lua writes 2 and 2.0 differently, so an expression must know which one its key is. */
static mr_lc_value *eval_by_subtype(mr_lc_tracer *t, const mr_lc_atom *atoms, size_t mixed,
                                    const mr_lc_lua_op *lua_op)
{
    mr_lc_atom copies[MR_LC_ARGUMENTS_MAX];
    memcpy(copies, atoms, lua_op->count * sizeof *atoms);
    mr_lc_ref path = t->path, is_integer = atoms[mixed].number.is_integer;
    copies[mixed].number.is_integer = MR_LC_TRUE;
    t->path = mr_lc_and(t->graph, path, is_integer);
    mr_lc_value *integer = mr_lc_eval(t, copies, lua_op);
    copies[mixed].number.is_integer = MR_LC_FALSE;
    t->path = mr_lc_and_not(t->graph, path, is_integer);
    mr_lc_value *real = mr_lc_eval(t, copies, lua_op);
    t->path = path;
    return mr_lc_choose(t, is_integer, integer, real);
}

mr_lc_value *mr_lc_eval(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    const mr_lc_lua_op *lua_op = data;
    bool are_const = true;
    for (size_t i = 0; i < lua_op->count; i++) {
        bool is_const = atoms[i].kind == MR_LC_ATOM_CONST;
        if (is_key(t->graph, atoms[i]) && atoms[i].number.is_integer > MR_LC_TRUE)
            return eval_by_subtype(t, atoms, i, lua_op);
        if (is_const && atoms[i].constant.type == LUA_TFUNCTION && i > 0 &&
            lua_op->op >= MR_LC_EXPR_CALL)
            mr_lc_reject(t->unit, "it gives a function to a library function");
        are_const &= is_const;
    }
    return are_const ? fold(t, atoms, lua_op) : defer(t, atoms, lua_op);
}

mr_lc_const mr_lc_fold_location(mr_lc_tracer *t, mr_lc_location location)
{
    return mr_lc_read_dependency(t->unit, t->dependencies, mr_lc_note_read(t, location));
}

mr_lc_const mr_lc_fold_contents(mr_lc_tracer *t, mr_lc_const table)
{
    return mr_lc_fold_location(t, (mr_lc_location){MR_LC_LOCATION_CONTENTS, .owner = table});
}

bool mr_lc_should_defer(mr_lc_tracer *t, mr_lc_location location)
{
    bool should = t->defers_volatile && mr_lc_is_volatile(t->unit->lua, location);
    t->has_deferred |= should;
    return should;
}

mr_lc_value *mr_lc_read_location(mr_lc_tracer *t, mr_lc_location location)
{
    if (!mr_lc_should_defer(t, location))
        return mr_lc_const_value(t, mr_lc_fold_location(t, location));
    mr_lc_note_read(t, location);
    const mr_lc_atom atoms[] = {mr_lc_const_atom(location.owner), mr_lc_const_atom(location.key)};
    mr_lc_expr_op op =
        location.kind == MR_LC_LOCATION_UPVALUE ? MR_LC_EXPR_UPVALUE : MR_LC_EXPR_INDEX;
    return defer(t, atoms, &(mr_lc_lua_op){op, 2, MR_LC_ANY_TYPE, true});
}

mr_lc_const mr_lc_list_item(mr_lc_tracer *t, mr_lc_const list, size_t index)
{
    lua_State *lua = t->unit->lua;
    mr_lc_push_const(lua, list);
    lua_rawgeti(lua, -1, (lua_Integer)index);
    lua_remove(lua, -2);
    return mr_lc_pop_const(lua);
}

mr_lc_value *mr_lc_list_value(mr_lc_tracer *t, mr_lc_value *list, int64_t index, uint32_t types)
{
    mr_lc_lua_op lua_op = {MR_LC_EXPR_INDEX, 2, types, false};
    return mr_lc_map_cases(t, MR_LC_VALUES(list, mr_lc_integer(t, index)), mr_lc_eval, &lua_op);
}

typedef struct {
    mr_lc_const *items;
    size_t count;
    uint32_t types;
    size_t most; /* `count` stops at one more. */
} candidates;

static void add_candidate(mr_lc_tracer *t, candidates *list, mr_lc_const constant)
{
    if (!(list->types & MR_LC_TYPE(constant.type)) || list->count > list->most)
        return;
    for (size_t i = 0; i < list->count; i++) {
        if (mr_lc_const_equal(list->items[i], constant))
            return;
    }
    list->items = mr_lc_grow(t->unit, list->items, list->count, sizeof constant);
    list->items[list->count++] = constant;
}

static void add_fields(mr_lc_tracer *t, candidates *list, mr_lc_const table,
                       const mr_lc_expr_key *key)
{
    if (key->op == MR_LC_EXPR_CONST) {
        add_candidate(
            t, list,
            mr_lc_fold_location(t, (mr_lc_location){MR_LC_LOCATION_FIELD, table, key->constant}));
        return;
    }
    mr_lc_const contents = mr_lc_fold_contents(t, table);
    for (size_t i = 2; list->count <= list->most; i += 2) {
        mr_lc_const field = mr_lc_list_item(t, contents, i);
        if (field.type == LUA_TNIL)
            break;
        add_candidate(t, list, field);
    }
}

static candidates candidates_of(mr_lc_tracer *t, uint32_t expr, uint32_t types, size_t most)
{
    candidates list = {.types = types, .most = most};
    const mr_lc_expr *exprs = t->exprs->items;
    const mr_lc_expr_key *key = &exprs[expr].key;
    if (key->op == MR_LC_EXPR_CONST) {
        add_candidate(t, &list, key->constant);
    } else if (key->op == MR_LC_EXPR_UPVALUE) {
        mr_lc_location location = {MR_LC_LOCATION_UPVALUE, exprs[key->arguments[0]].key.constant,
                                   exprs[key->arguments[1]].key.constant};
        add_candidate(t, &list, mr_lc_fold_location(t, location));
    } else if (key->op == MR_LC_EXPR_INDEX) {
        candidates owners = candidates_of(t, key->arguments[0], MR_LC_TABLE, most);
        if (owners.count > most)
            return owners;
        for (size_t i = 0; i < owners.count; i++) {
            if (owners.items[i].type == LUA_TTABLE)
                add_fields(t, &list, owners.items[i], &exprs[key->arguments[1]].key);
        }
    }
    return list;
}

static mr_lc_value *enumerate_atom(mr_lc_tracer *t, const mr_lc_atom *atom, const void *wanted)
{
    candidates list = *(const candidates *)wanted;
    if (atom->kind == MR_LC_ATOM_EXPR)
        list = candidates_of(t, atom->expr, list.types, list.most);
    if (list.count == 0 || list.count > list.most)
        return mr_lc_value_of(t, *atom);
    mr_lc_value *value = MR_LC_NEW(t->unit, mr_lc_value, 1);
    mr_lc_ref is_other = MR_LC_TRUE;
    for (size_t i = 0; i < list.count; i++) {
        const mr_lc_atom pair[] = {*atom, mr_lc_const_atom(list.items[i])};
        mr_lc_lua_op equal = {MR_LC_EXPR_EQUAL, 2, MR_LC_BOOLEAN, false};
        mr_lc_ref matches = mr_lc_is_true(t, defer(t, pair, &equal));
        mr_lc_add_case(t, value, mr_lc_and(t->graph, is_other, matches), pair[1]);
        is_other = mr_lc_and_not(t->graph, is_other, matches);
    }
    mr_lc_bail_if(t, is_other);
    return value;
}

mr_lc_value *mr_lc_enumerate(mr_lc_tracer *t, mr_lc_value *value, size_t most)
{
    candidates wanted = {.types = MR_LC_TABLE | MR_LC_TYPE(LUA_TFUNCTION), .most = most};
    return mr_lc_map_cases(t, MR_LC_VALUES(value), enumerate_atom, &wanted);
}

mr_lc_value *mr_lc_enumerate_strings(mr_lc_tracer *t, mr_lc_atom atom, size_t most)
{
    return enumerate_atom(t, &atom, &(candidates){.types = MR_LC_STRING, .most = most});
}
