#include "lua/compiler/trace/values.h"

#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/partial_eval.h"

enum { CASES_MAX = 128, CHOICES_DEEP_MAX = 2000, COMBINATIONS_MAX = 1024 };

/* Doubts that one lookup can answer are kept together, so that they cost a row one fetch. */
void mr_doubt(mr_tracer *t, mr_ref condition)
{
    mr_graph *g = t->graph;
    condition = mr_and(g, t->path, condition);
    if (condition == MR_FALSE)
        return;
    for (size_t i = 0; i < t->doubt_count; i++) {
        if (g->nodes[t->doubts[i]].scope == g->nodes[condition].scope) {
            t->doubts[i] = mr_or(g, t->doubts[i], condition);
            return;
        }
    }
    t->doubts = mr_extend(t->work, t->doubts, t->doubt_count, sizeof *t->doubts);
    t->doubts[t->doubt_count++] = condition;
}

mr_value *mr_give_up(mr_tracer *t)
{
    mr_doubt(t, MR_TRUE);
    return t->failure;
}

mr_value *mr_value_of(mr_tracer *t, mr_atom atom)
{
    mr_value *value = MR_NEW(t->work, mr_value, 1);
    mr_add_case(t, value, MR_TRUE, atom);
    return value;
}

mr_value *mr_known_value(mr_tracer *t, mr_known known)
{
    return mr_value_of(t, mr_known_atom(known));
}

mr_value *mr_integer_value(mr_tracer *t, int64_t integer)
{
    return mr_known_value(t, mr_known_integer(integer));
}

mr_value *mr_string_value(mr_tracer *t, const char *text)
{
    lua_pushstring(t->work->lua, text);
    return mr_known_value(t, mr_pop_known(t->work->lua));
}

mr_value *mr_boolean_value(mr_tracer *t, mr_ref condition)
{
    mr_value *value = MR_NEW(t->work, mr_value, 1);
    mr_add_case(t, value, condition, mr_known_atom(mr_known_boolean(true)));
    mr_add_case(t, value, mr_not(t->graph, condition), mr_known_atom(mr_known_boolean(false)));
    return value;
}

mr_value *mr_number_value(mr_tracer *t, mr_num number)
{
    return mr_value_of(t, mr_atom_of_num(t, mr_exact(t, number)));
}

static bool are_same(mr_atom a, mr_atom b)
{
    if (a.kind != b.kind)
        return false;
    switch (a.kind) {
    case MR_ATOM_KNOWN:
    case MR_ATOM_PAIRS:
        return mr_known_same(a.known, b.known);
    case MR_ATOM_NUMBER:
        return false;
    case MR_ATOM_TERM:
        return a.term == b.term;
    case MR_ATOM_TABLE:
        return a.table == b.table;
    case MR_ATOM_CLOSURE:
        return a.closure == b.closure;
    case MR_ATOM_MATCHER:
        return a.matcher == b.matcher;
    case MR_ATOM_TRAVERSAL:
        return a.traversal == b.traversal;
    default:
        return true;
    }
}

static bool fits_double(mr_atom atom)
{
    if (atom.kind != MR_ATOM_KNOWN)
        return atom.kind == MR_ATOM_NUMBER;
    return atom.known.type == LUA_TNUMBER &&
           (!atom.known.is_integer || fabs((double)atom.known.integer) < MR_EXACT_LIMIT);
}

void mr_add_case(mr_tracer *t, mr_value *value, mr_ref guard, mr_atom atom)
{
    if (guard == MR_FALSE)
        return;
    for (size_t i = 0; i < value->count; i++) {
        mr_case *old = &value->cases[i];
        if (!are_same(old->atom, atom) && !mr_merge_terms(t, guard, atom, &old->atom)) {
            if (!fits_double(old->atom) || !fits_double(atom))
                continue;
            mr_num both = mr_select_num(t, guard, mr_num_of(t, atom), mr_num_of(t, old->atom));
            old->atom = mr_atom_of_num(t, both);
        }
        old->guard = mr_or(t->graph, old->guard, guard);
        return;
    }
    if (value->count == CASES_MAX)
        mr_reject_value(t->work, "one variable can hold too many different strings or tables");
    value->cases = mr_extend(t->work, value->cases, value->count, sizeof *value->cases);
    value->cases[value->count++] = (mr_case){guard, atom};
}

static void add_cases(mr_tracer *t, mr_value *to, mr_ref guard, const mr_value *from)
{
    for (size_t i = 0; i < from->count; i++)
        mr_add_case(t, to, mr_and(t->graph, guard, from->cases[i].guard), from->cases[i].atom);
}

mr_value *mr_choose(mr_tracer *t, mr_ref condition, mr_value *yes, mr_value *no)
{
    if (condition == MR_TRUE || yes == no)
        return yes;
    if (condition == MR_FALSE)
        return no;
    mr_value *choice = MR_NEW(t->work, mr_value, 1);
    *choice = (mr_value){.condition = condition, .yes = yes, .no = no};
    return choice;
}

static mr_value *list_cases(mr_tracer *t, mr_value *value, int depth)
{
    if (!value->yes)
        return value;
    if (depth > CHOICES_DEEP_MAX)
        mr_refuse_size(t->work);
    if (!value->settled) {
        mr_value *listed = MR_NEW(t->work, mr_value, 1);
        add_cases(t, listed, mr_not(t->graph, value->condition),
                  list_cases(t, value->no, depth + 1));
        add_cases(t, listed, value->condition, list_cases(t, value->yes, depth + 1));
        value->settled = listed;
    }
    return value->settled;
}

static mr_value *keep_possible(mr_tracer *t, mr_value *value)
{
    if (value->count == 0 || (value->count == 1 && value->cases[0].guard == MR_TRUE))
        return value;
    mr_value *possible = MR_NEW(t->work, mr_value, 1);
    possible->cases = MR_NEW(t->work, mr_case, value->count);
    for (size_t i = 0; i < value->count; i++) {
        if (!mr_excludes(t->graph, t->path, value->cases[i].guard))
            possible->cases[possible->count++] = value->cases[i];
    }
    if (possible->count == 1)
        possible->cases[0].guard = MR_TRUE;
    return possible;
}

mr_value *mr_settle(mr_tracer *t, mr_value *value)
{
    while (value->yes) {
        if (mr_implies(t->graph, t->path, value->condition))
            value = value->yes;
        else if (mr_excludes(t->graph, t->path, value->condition))
            value = value->no;
        else
            break;
    }
    return keep_possible(t, list_cases(t, value, 0));
}

typedef struct {
    mr_values values;
    mr_atom_function *function;
    const void *data;
    mr_atom atoms[MR_TERM_ARGUMENTS_MAX];
    mr_value *results;
    size_t count;
} combinations;

static void combine(mr_tracer *t, combinations *c, size_t index, mr_ref guard)
{
    if (index == c->values.count) {
        if (++c->count > COMBINATIONS_MAX)
            mr_refuse_size(t->work);
        add_cases(t, c->results, guard, mr_settle(t, c->function(t, c->atoms, c->data)));
        return;
    }
    const mr_value *value = mr_settle(t, c->values.items[index]);
    mr_ref path = t->path;
    for (size_t i = 0; i < value->count; i++) {
        t->path = mr_and(t->graph, path, value->cases[i].guard);
        c->atoms[index] = value->cases[i].atom;
        combine(t, c, index + 1, mr_and(t->graph, guard, value->cases[i].guard));
    }
    t->path = path;
}

mr_value *mr_for_each_case(mr_tracer *t, mr_values values, mr_atom_function *function,
                           const void *data)
{
    if (values.count > MR_TERM_ARGUMENTS_MAX)
        mr_reject_value(t->work, "it gives a library function too many arguments");
    combinations c = {values, function, data, .results = MR_NEW(t->work, mr_value, 1)};
    combine(t, &c, 0, MR_TRUE);
    return keep_possible(t, c.results);
}

bool mr_is_known(mr_tracer *t, mr_value *value, mr_known *known)
{
    value = mr_settle(t, value);
    if (value->count != 1 || value->cases[0].atom.kind != MR_ATOM_KNOWN)
        return false;
    *known = value->cases[0].atom.known;
    return true;
}

uint32_t mr_atom_types(const mr_tracer *t, mr_atom atom)
{
    switch (atom.kind) {
    case MR_ATOM_KNOWN:
        return MR_TYPE_SET(atom.known.type);
    case MR_ATOM_NUMBER:
        return MR_TYPE_SET(LUA_TNUMBER);
    case MR_ATOM_TERM:
        return t->terms->items[atom.term].key.types;
    case MR_ATOM_TABLE:
        return MR_TYPE_SET(LUA_TTABLE);
    default:
        return MR_TYPE_SET(atom.kind >= MR_ATOM_CLOSURE ? LUA_TFUNCTION : LUA_TUSERDATA);
    }
}

mr_ref mr_atom_has_type(mr_tracer *t, mr_atom atom, int type)
{
    uint32_t types = mr_atom_types(t, atom);
    if (types == MR_TYPE_SET(type))
        return MR_TRUE;
    return types & MR_TYPE_SET(type) ? mr_term_has_type(t, atom.term, type) : MR_FALSE;
}

/* In place of a type: anything but nil and false. */
enum { TRUE_VALUE = LUA_NUMTYPES };

static mr_ref test_atom(mr_tracer *t, mr_atom atom, int type)
{
    if (type != TRUE_VALUE)
        return mr_atom_has_type(t, atom, type);
    if (!(mr_atom_types(t, atom) & (MR_TYPE_SET(LUA_TNIL) | MR_TYPE_SET(LUA_TBOOLEAN))))
        return MR_TRUE;
    if (atom.kind == MR_ATOM_TERM)
        return mr_term_aspect(t, atom.term, MR_ASPECT_IS_TRUE);
    return atom.known.integer ? MR_TRUE : MR_FALSE;
}

static mr_ref test_value(mr_tracer *t, mr_value *value, int type)
{
    value = mr_settle(t, value);
    mr_ref passes = MR_FALSE;
    bool all_pass = true;
    for (size_t i = 0; i < value->count; i++) {
        mr_ref test = test_atom(t, value->cases[i].atom, type);
        all_pass &= test == MR_TRUE;
        passes = mr_or(t->graph, passes, mr_and(t->graph, value->cases[i].guard, test));
    }
    return all_pass ? MR_TRUE : passes;
}

mr_ref mr_is_true(mr_tracer *t, mr_value *value)
{
    return test_value(t, value, TRUE_VALUE);
}

mr_ref mr_has_type(mr_tracer *t, mr_value *value, int type)
{
    return test_value(t, value, type);
}
