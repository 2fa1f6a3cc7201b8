#include "lua/compiler/symbolic/values.h"

#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/partial_eval.h"

enum { CASES_MAX = 128, CHOICES_DEEP_MAX = 2000, COMBINATIONS_MAX = 1024 };

/* Bailouts that one lookup can decide are combined, so that they cost a row one fetch. */
void mr_lc_bail_if(mr_lc_tracer *t, mr_lc_ref condition)
{
    mr_lc_graph *g = t->graph;
    condition = mr_lc_and(g, t->path, condition);
    if (condition == MR_LC_FALSE)
        return;
    for (size_t i = 0; i < t->bailout_count; i++) {
        if (g->nodes[t->bailouts[i]].scope == g->nodes[condition].scope) {
            t->bailouts[i] = mr_lc_or(g, t->bailouts[i], condition);
            return;
        }
    }
    t->bailouts = mr_lc_grow(t->unit, t->bailouts, t->bailout_count, sizeof *t->bailouts);
    t->bailouts[t->bailout_count++] = condition;
}

mr_lc_value *mr_lc_bail(mr_lc_tracer *t)
{
    mr_lc_bail_if(t, MR_LC_TRUE);
    return t->failure;
}

mr_lc_value *mr_lc_value_of(mr_lc_tracer *t, mr_lc_atom atom)
{
    mr_lc_value *value = MR_LC_NEW(t->unit, mr_lc_value, 1);
    mr_lc_add_case(t, value, MR_LC_TRUE, atom);
    return value;
}

mr_lc_value *mr_lc_const_value(mr_lc_tracer *t, mr_lc_const constant)
{
    return mr_lc_value_of(t, mr_lc_const_atom(constant));
}

mr_lc_value *mr_lc_pop_value(mr_lc_tracer *t)
{
    return mr_lc_const_value(t, mr_lc_pop_const(t->unit->lua));
}

mr_lc_value *mr_lc_integer(mr_lc_tracer *t, int64_t integer)
{
    return mr_lc_const_value(t, mr_lc_const_integer(integer));
}

mr_lc_value *mr_lc_string(mr_lc_tracer *t, const char *text)
{
    lua_pushstring(t->unit->lua, text);
    return mr_lc_pop_value(t);
}

mr_lc_value *mr_lc_boolean(mr_lc_tracer *t, mr_lc_ref condition)
{
    mr_lc_value *value = MR_LC_NEW(t->unit, mr_lc_value, 1);
    mr_lc_add_case(t, value, condition, mr_lc_const_atom(mr_lc_const_boolean(true)));
    mr_lc_add_case(t, value, mr_lc_not(t->graph, condition),
                   mr_lc_const_atom(mr_lc_const_boolean(false)));
    return value;
}

mr_lc_value *mr_lc_number(mr_lc_tracer *t, mr_lc_num number)
{
    return mr_lc_value_of(t, mr_lc_atom_of_num(t, mr_lc_exact(t, number)));
}

static bool are_same(mr_lc_atom a, mr_lc_atom b)
{
    if (a.kind != b.kind)
        return false;
    switch (a.kind) {
    case MR_LC_ATOM_CONST:
        return mr_lc_const_equal(a.constant, b.constant);
    case MR_LC_ATOM_NUMBER:
        return false;
    case MR_LC_ATOM_EXPR:
        return a.expr == b.expr;
    case MR_LC_ATOM_TABLE:
        return a.table == b.table;
    case MR_LC_ATOM_CLOSURE:
        return a.closure == b.closure;
    case MR_LC_ATOM_MATCHER:
        return a.matcher == b.matcher;
    case MR_LC_ATOM_TRAVERSAL:
        return a.traversal == b.traversal;
    default:
        return true;
    }
}

static bool fits_double(mr_lc_atom atom)
{
    if (atom.kind != MR_LC_ATOM_CONST)
        return atom.kind == MR_LC_ATOM_NUMBER;
    return atom.constant.type == LUA_TNUMBER &&
           (!atom.constant.is_integer || fabs((double)atom.constant.integer) < MR_EXACT_LIMIT);
}

void mr_lc_add_case(mr_lc_tracer *t, mr_lc_value *value, mr_lc_ref guard, mr_lc_atom atom)
{
    if (guard == MR_LC_FALSE)
        return;
    for (size_t i = 0; i < value->count; i++) {
        mr_lc_case *old = &value->cases[i];
        if (!are_same(old->atom, atom) && !mr_lc_merge_exprs(t, guard, atom, &old->atom)) {
            if (!fits_double(old->atom) || !fits_double(atom))
                continue;
            mr_lc_num both =
                mr_lc_select_num(t, guard, mr_lc_num_of(t, atom), mr_lc_num_of(t, old->atom));
            old->atom = mr_lc_atom_of_num(t, both);
        }
        old->guard = mr_lc_or(t->graph, old->guard, guard);
        return;
    }
    if (value->count == CASES_MAX)
        mr_lc_reject(t->unit, "one variable can hold too many different strings or tables");
    value->cases = mr_lc_grow(t->unit, value->cases, value->count, sizeof *value->cases);
    value->cases[value->count++] = (mr_lc_case){guard, atom};
}

static void add_cases(mr_lc_tracer *t, mr_lc_value *to, mr_lc_ref guard, const mr_lc_value *from)
{
    for (size_t i = 0; i < from->count; i++)
        mr_lc_add_case(t, to, mr_lc_and(t->graph, guard, from->cases[i].guard),
                       from->cases[i].atom);
}

mr_lc_value *mr_lc_choose(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_value *yes, mr_lc_value *no)
{
    if (condition == MR_LC_TRUE || yes == no)
        return yes;
    if (condition == MR_LC_FALSE)
        return no;
    mr_lc_value *choice = MR_LC_NEW(t->unit, mr_lc_value, 1);
    *choice = (mr_lc_value){.condition = condition, .yes = yes, .no = no};
    return choice;
}

static mr_lc_value *list_cases(mr_lc_tracer *t, mr_lc_value *value, int depth)
{
    if (!value->yes)
        return value;
    if (depth > CHOICES_DEEP_MAX)
        mr_lc_reject_size(t->unit);
    if (!value->resolved) {
        mr_lc_value *listed = MR_LC_NEW(t->unit, mr_lc_value, 1);
        add_cases(t, listed, mr_lc_not(t->graph, value->condition),
                  list_cases(t, value->no, depth + 1));
        add_cases(t, listed, value->condition, list_cases(t, value->yes, depth + 1));
        value->resolved = listed;
    }
    return value->resolved;
}

static mr_lc_value *keep_possible(mr_lc_tracer *t, mr_lc_value *value)
{
    if (value->count == 0 || (value->count == 1 && value->cases[0].guard == MR_LC_TRUE))
        return value;
    mr_lc_value *possible = MR_LC_NEW(t->unit, mr_lc_value, 1);
    possible->cases = MR_LC_NEW(t->unit, mr_lc_case, value->count);
    for (size_t i = 0; i < value->count; i++) {
        if (!mr_lc_excludes(t->graph, t->path, value->cases[i].guard))
            possible->cases[possible->count++] = value->cases[i];
    }
    if (possible->count == 1)
        possible->cases[0].guard = MR_LC_TRUE;
    return possible;
}

mr_lc_value *mr_lc_resolve(mr_lc_tracer *t, mr_lc_value *value)
{
    while (value->yes) {
        if (mr_lc_implies(t->graph, t->path, value->condition))
            value = value->yes;
        else if (mr_lc_excludes(t->graph, t->path, value->condition))
            value = value->no;
        else
            break;
    }
    return keep_possible(t, list_cases(t, value, 0));
}

typedef struct {
    mr_lc_values values;
    mr_lc_atom_function *function;
    const void *data;
    mr_lc_atom atoms[MR_LC_ARGUMENTS_MAX];
    mr_lc_value *results;
    size_t count;
} combinations;

static void combine(mr_lc_tracer *t, combinations *c, size_t index, mr_lc_ref guard)
{
    if (index == c->values.count) {
        if (++c->count > COMBINATIONS_MAX)
            mr_lc_reject_size(t->unit);
        add_cases(t, c->results, guard, mr_lc_resolve(t, c->function(t, c->atoms, c->data)));
        return;
    }
    const mr_lc_value *value = mr_lc_resolve(t, c->values.items[index]);
    mr_lc_ref path = t->path;
    for (size_t i = 0; i < value->count; i++) {
        t->path = mr_lc_and(t->graph, path, value->cases[i].guard);
        c->atoms[index] = value->cases[i].atom;
        combine(t, c, index + 1, mr_lc_and(t->graph, guard, value->cases[i].guard));
    }
    t->path = path;
}

mr_lc_value *mr_lc_map_cases(mr_lc_tracer *t, mr_lc_values values, mr_lc_atom_function *function,
                             const void *data)
{
    if (values.count > MR_LC_ARGUMENTS_MAX)
        mr_lc_reject(t->unit, "it gives a library function too many arguments");
    combinations c = {values, function, data, .results = MR_LC_NEW(t->unit, mr_lc_value, 1)};
    combine(t, &c, 0, MR_LC_TRUE);
    return keep_possible(t, c.results);
}

bool mr_lc_is_const(mr_lc_tracer *t, mr_lc_value *value, mr_lc_const *constant)
{
    value = mr_lc_resolve(t, value);
    if (value->count != 1 || value->cases[0].atom.kind != MR_LC_ATOM_CONST)
        return false;
    *constant = value->cases[0].atom.constant;
    return true;
}

uint32_t mr_lc_atom_types(const mr_lc_tracer *t, mr_lc_atom atom)
{
    switch (atom.kind) {
    case MR_LC_ATOM_CONST:
        return MR_LC_TYPE(atom.constant.type);
    case MR_LC_ATOM_NUMBER:
        return MR_LC_NUMBER;
    case MR_LC_ATOM_EXPR:
        return t->exprs->items[atom.expr].key.types;
    case MR_LC_ATOM_TABLE:
        return MR_LC_TABLE;
    default:
        return MR_LC_TYPE(atom.kind >= MR_LC_ATOM_CLOSURE ? LUA_TFUNCTION : LUA_TUSERDATA);
    }
}

mr_lc_ref mr_lc_atom_has_type(mr_lc_tracer *t, mr_lc_atom atom, int type)
{
    uint32_t types = mr_lc_atom_types(t, atom);
    if (types == MR_LC_TYPE(type))
        return MR_LC_TRUE;
    return types & MR_LC_TYPE(type) ? mr_lc_expr_has_type(t, atom.expr, type) : MR_LC_FALSE;
}

/* In place of a type: anything but nil and false. */
enum { TRUE_VALUE = LUA_NUMTYPES };

static mr_lc_ref test_atom(mr_lc_tracer *t, mr_lc_atom atom, int type)
{
    if (type != TRUE_VALUE)
        return mr_lc_atom_has_type(t, atom, type);
    if (!(mr_lc_atom_types(t, atom) & (MR_LC_NIL | MR_LC_BOOLEAN)))
        return MR_LC_TRUE;
    if (atom.kind == MR_LC_ATOM_EXPR)
        return mr_lc_expr_property(t, atom.expr, MR_LC_PROPERTY_IS_TRUE);
    return atom.constant.integer ? MR_LC_TRUE : MR_LC_FALSE;
}

static mr_lc_ref test_value(mr_lc_tracer *t, mr_lc_value *value, int type)
{
    value = mr_lc_resolve(t, value);
    mr_lc_ref passes = MR_LC_FALSE;
    bool all_pass = true;
    for (size_t i = 0; i < value->count; i++) {
        mr_lc_ref test = test_atom(t, value->cases[i].atom, type);
        all_pass &= test == MR_LC_TRUE;
        passes = mr_lc_or(t->graph, passes, mr_lc_and(t->graph, value->cases[i].guard, test));
    }
    return all_pass ? MR_LC_TRUE : passes;
}

mr_lc_ref mr_lc_is_true(mr_lc_tracer *t, mr_lc_value *value)
{
    return test_value(t, value, TRUE_VALUE);
}

mr_lc_ref mr_lc_has_type(mr_lc_tracer *t, mr_lc_value *value, int type)
{
    return test_value(t, value, type);
}
