#include "lua/compiler/trace/partial_eval.h"

enum { NODES_DEEP_MAX = 2000 };

static mr_value *term_value(mr_tracer *t, const mr_term_key *key)
{
    return mr_value_of(t, (mr_atom){MR_ATOM_TERM, .term = mr_add_term(t->work, t->terms, key)});
}

mr_value *mr_text_value(mr_tracer *t, uint32_t column)
{
    uint32_t types =
        MR_TYPE_SET(LUA_TSTRING) | (column >= MR_TEXT_EXTRA ? MR_TYPE_SET(LUA_TNIL) : 0);
    return term_value(t, &(mr_term_key){.op = MR_TERM_TEXT, .detail = column, .types = types});
}

mr_ref mr_term_aspect(mr_tracer *t, uint32_t term, mr_aspect aspect)
{
    if (t->terms->items[term].has_too_many_keys)
        mr_reject_value(t->work, "it makes one string or key from too many of the job's fields");
    uint32_t key_set = t->terms->items[term].key_set;
    mr_ref find = mr_find(t->graph, key_set, t->terms->key_sets[key_set].numbers);
    return mr_aspect_of(t->graph, find, term, aspect);
}

mr_ref mr_term_has_type(mr_tracer *t, uint32_t term, int type)
{
    mr_ref actual = mr_term_aspect(t, term, MR_ASPECT_TYPE);
    return mr_binary(t->graph, MR_OP_EQUAL, actual, mr_constant(t->graph, type));
}

static uint32_t term_of_node(mr_tracer *t, mr_ref ref, int depth)
{
    mr_graph_node *node = &t->graph->nodes[ref];
    if (node->as_term)
        return node->as_term - 1;
    if (depth > NODES_DEEP_MAX)
        mr_refuse_size(t->work);
    mr_term_key key = {.types = MR_TYPE_SET(LUA_TNUMBER)};
    if (node->key.op == MR_NODE_CONSTANT) {
        key.known = mr_known_float(node->key.constant);
    } else if (node->key.op == MR_NODE_ASPECT) {
        key.op = MR_TERM_ASPECT;
        key.detail = node->key.aspect;
        key.arguments[key.count++] = (uint32_t)node->key.detail;
    } else {
        key.op = MR_TERM_OPERATION;
        key.detail = node->key.op;
        for (; key.count < MR_COUNT(node->key.operands); key.count++)
            key.arguments[key.count] = term_of_node(t, node->key.operands[key.count], depth + 1);
    }
    node->as_term = mr_add_term(t->work, t->terms, &key) + 1;
    return node->as_term - 1;
}

/* A table or a function must stay a case, so that mr_enumerate can trace where it came from. */
static bool is_text_from(const mr_tracer *t, mr_atom atom, const mr_graph_node *find)
{
    if (atom.kind != MR_ATOM_TERM)
        return false;
    const mr_term *term = &t->terms->items[atom.term];
    return !(term->key.types & MR_TYPE_SET(LUA_TTABLE)) && !term->has_too_many_keys &&
           term->key_set == find->key.detail;
}

bool mr_merge_terms(mr_tracer *t, mr_ref condition, mr_atom yes, mr_atom *no)
{
    const mr_graph_node *nodes = t->graph->nodes;
    uint32_t find = nodes[condition].scope;
    if (find >= MR_SCOPE_ROW || !is_text_from(t, yes, &nodes[find]) ||
        !is_text_from(t, *no, &nodes[find]))
        return false;
    mr_term_key key = {.op = MR_TERM_CHOICE,
                       .types = mr_atom_types(t, yes) | mr_atom_types(t, *no),
                       .count = 3,
                       .arguments = {term_of_node(t, condition, 0), yes.term, no->term}};
    no->term = mr_add_term(t->work, t->terms, &key);
    return true;
}

static bool is_of_terms(const mr_graph *g, mr_ref ref)
{
    return g->nodes[ref].scope < MR_SCOPE_ROW || mr_is_constant(g, ref);
}

static bool is_key(const mr_graph *g, mr_atom atom)
{
    return atom.kind == MR_ATOM_NUMBER &&
           !(is_of_terms(g, atom.number.value) && is_of_terms(g, atom.number.is_integer));
}

static uint32_t term_of(mr_tracer *t, mr_atom atom)
{
    mr_term_key key = {.types = mr_atom_types(t, atom)};
    if (atom.kind == MR_ATOM_TERM)
        return atom.term;
    if (atom.kind == MR_ATOM_KNOWN) {
        key.known = atom.known;
    } else if (is_key(t->graph, atom)) {
        key.op = atom.number.is_integer == MR_TRUE ? MR_TERM_INTEGER : MR_TERM_FLOAT;
        key.detail = atom.number.value;
    } else if (atom.kind == MR_ATOM_NUMBER) {
        key.op = MR_TERM_NUMBER;
        key.arguments[key.count++] = term_of_node(t, atom.number.value, 0);
        key.arguments[key.count++] = term_of_node(t, atom.number.is_integer, 0);
    } else {
        mr_reject_value(t->work, "it uses %s in a way that only the interpreter can follow",
                        atom.kind == MR_ATOM_TABLE     ? "a table of its own"
                        : atom.kind >= MR_ATOM_CLOSURE ? "a function of its own"
                                                       : "`job` or `ctx` as a whole");
    }
    return mr_add_term(t->work, t->terms, &key);
}

static mr_value *put_off(mr_tracer *t, const mr_atom *atoms, const mr_deferral *deferral)
{
    mr_term_key key = {.op = deferral->op, .types = deferral->types};
    for (; key.count < deferral->count; key.count++)
        key.arguments[key.count] = term_of(t, atoms[key.count]);
    mr_value *value = term_value(t, &key);
    if (deferral->may_fail)
        mr_doubt(t, mr_term_has_type(t, value->cases[0].atom.term, LUA_TNONE));
    return value;
}

static mr_value *do_now(mr_tracer *t, const mr_atom *atoms, const mr_deferral *deferral)
{
    lua_State *lua = t->work->lua;
    int top = lua_gettop(lua);
    if (t->request->is_spent(t->request->host))
        mr_reject_value(t->work, "its constants take too long to work out");
    for (size_t i = 0; i < deferral->count; i++) {
        if (atoms[i].known.type == LUA_TTABLE && deferral->op >= MR_TERM_CALL)
            mr_fold_place(t, (mr_place){.kind = MR_PLACE_CONTENTS, .owner = atoms[i].known});
        mr_push_known(lua, atoms[i].known);
        if (mr_is_too_long_for(lua, deferral->op))
            mr_reject_value(t->work, "it joins or compares a string of more than %d KiB",
                            MR_UNMETERED_STRING_MAX >> 10);
    }
    if (mr_apply_term(t->request, deferral->op, (int)deferral->count))
        return mr_known_value(t, mr_pop_known(lua));
    lua_settop(lua, top);
    return mr_give_up(t);
}

/* Lua writes 2 and 2.0 differently, so a term must know which one its key is. */
static mr_value *defer_by_subtype(mr_tracer *t, const mr_atom *atoms, size_t mixed,
                                  const mr_deferral *deferral)
{
    mr_atom copies[MR_TERM_ARGUMENTS_MAX];
    memcpy(copies, atoms, deferral->count * sizeof *atoms);
    mr_ref path = t->path, is_integer = atoms[mixed].number.is_integer;
    copies[mixed].number.is_integer = MR_TRUE;
    t->path = mr_and(t->graph, path, is_integer);
    mr_value *integer = mr_defer(t, copies, deferral);
    copies[mixed].number.is_integer = MR_FALSE;
    t->path = mr_and(t->graph, path, mr_not(t->graph, is_integer));
    mr_value *real = mr_defer(t, copies, deferral);
    t->path = path;
    return mr_choose(t, is_integer, integer, real);
}

mr_value *mr_defer(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    const mr_deferral *deferral = data;
    bool are_known = true;
    for (size_t i = 0; i < deferral->count; i++) {
        bool is_known = atoms[i].kind == MR_ATOM_KNOWN;
        if (is_key(t->graph, atoms[i]) && atoms[i].number.is_integer > MR_TRUE)
            return defer_by_subtype(t, atoms, i, deferral);
        if (is_known && atoms[i].known.type == LUA_TFUNCTION && i > 0 &&
            deferral->op >= MR_TERM_CALL)
            mr_reject_value(t->work, "it gives a function to a library function");
        are_known &= is_known;
    }
    return are_known ? do_now(t, atoms, deferral) : put_off(t, atoms, deferral);
}

mr_known mr_fold_place(mr_tracer *t, mr_place place)
{
    return mr_read_and_watch(t->work, t->watches, place);
}

bool mr_should_put_off(mr_tracer *t, mr_place place)
{
    bool should = t->heeds_restless && mr_is_restless(t->work->lua, place);
    t->has_put_off |= should;
    return should;
}

mr_value *mr_read_place(mr_tracer *t, mr_place place)
{
    if (!mr_should_put_off(t, place))
        return mr_known_value(t, mr_fold_place(t, place));
    const mr_atom atoms[] = {mr_known_atom(place.owner), mr_known_atom(place.key)};
    mr_term_op op = place.kind == MR_PLACE_UPVALUE ? MR_TERM_UPVALUE : MR_TERM_INDEX;
    return put_off(t, atoms, &(mr_deferral){op, 2, MR_ANY_TYPE, true});
}

mr_known mr_list_item(mr_tracer *t, mr_known list, size_t index)
{
    lua_State *lua = t->work->lua;
    mr_push_known(lua, list);
    lua_rawgeti(lua, -1, (lua_Integer)index);
    lua_remove(lua, -2);
    return mr_pop_known(lua);
}

mr_value *mr_list_value(mr_tracer *t, mr_value *list, int64_t index, uint32_t types)
{
    mr_deferral deferral = {MR_TERM_INDEX, 2, types, false};
    return mr_for_each_case(t, MR_VALUES(list, mr_integer_value(t, index)), mr_defer, &deferral);
}

typedef struct {
    mr_known *items;
    size_t count;
    uint32_t types;
    size_t most; /* `count` stops at one more. */
} candidates;

static void add_candidate(mr_tracer *t, candidates *list, mr_known known)
{
    if (!(list->types & MR_TYPE_SET(known.type)) || list->count > list->most)
        return;
    for (size_t i = 0; i < list->count; i++) {
        if (mr_known_same(list->items[i], known))
            return;
    }
    list->items = mr_extend(t->work, list->items, list->count, sizeof known);
    list->items[list->count++] = known;
}

static void add_fields(mr_tracer *t, candidates *list, mr_known table, const mr_term_key *key)
{
    if (key->op == MR_TERM_KNOWN) {
        add_candidate(t, list, mr_fold_place(t, (mr_place){MR_PLACE_FIELD, table, key->known}));
        return;
    }
    mr_known contents = mr_fold_place(t, (mr_place){.kind = MR_PLACE_CONTENTS, .owner = table});
    for (size_t i = 2; list->count <= list->most; i += 2) {
        mr_known field = mr_list_item(t, contents, i);
        if (field.type == LUA_TNIL)
            break;
        add_candidate(t, list, field);
    }
}

static candidates candidates_of(mr_tracer *t, uint32_t term, uint32_t types, size_t most)
{
    candidates list = {.types = types, .most = most};
    const mr_term *terms = t->terms->items;
    const mr_term_key *key = &terms[term].key;
    if (key->op == MR_TERM_KNOWN) {
        add_candidate(t, &list, key->known);
    } else if (key->op == MR_TERM_UPVALUE) {
        mr_place place = {MR_PLACE_UPVALUE, terms[key->arguments[0]].key.known,
                          terms[key->arguments[1]].key.known};
        add_candidate(t, &list, mr_fold_place(t, place));
    } else if (key->op == MR_TERM_INDEX) {
        candidates owners = candidates_of(t, key->arguments[0], MR_TYPE_SET(LUA_TTABLE), most);
        if (owners.count > most)
            return owners;
        for (size_t i = 0; i < owners.count; i++) {
            if (owners.items[i].type == LUA_TTABLE)
                add_fields(t, &list, owners.items[i], &terms[key->arguments[1]].key);
        }
    }
    return list;
}

static mr_value *enumerate_atom(mr_tracer *t, const mr_atom *atom, const void *wanted)
{
    candidates list = *(const candidates *)wanted;
    if (atom->kind == MR_ATOM_TERM)
        list = candidates_of(t, atom->term, list.types, list.most);
    if (list.count == 0 || list.count > list.most)
        return mr_value_of(t, *atom);
    mr_value *value = MR_NEW(t->work, mr_value, 1);
    mr_ref is_other = MR_TRUE;
    for (size_t i = 0; i < list.count; i++) {
        const mr_atom pair[] = {*atom, mr_known_atom(list.items[i])};
        mr_deferral equal = {MR_TERM_EQUAL, 2, MR_TYPE_SET(LUA_TBOOLEAN), false};
        mr_ref is_it = mr_is_true(t, put_off(t, pair, &equal));
        mr_add_case(t, value, mr_and(t->graph, is_other, is_it), pair[1]);
        is_other = mr_and(t->graph, is_other, mr_not(t->graph, is_it));
    }
    mr_doubt(t, is_other);
    return value;
}

mr_value *mr_enumerate(mr_tracer *t, mr_value *value, size_t most)
{
    candidates wanted = {.types = MR_TYPE_SET(LUA_TTABLE) | MR_TYPE_SET(LUA_TFUNCTION),
                         .most = most};
    return mr_for_each_case(t, MR_VALUES(value), enumerate_atom, &wanted);
}

mr_value *mr_enumerate_strings(mr_tracer *t, mr_atom atom, size_t most)
{
    return enumerate_atom(t, &atom, &(candidates){.types = MR_TYPE_SET(LUA_TSTRING), .most = most});
}
