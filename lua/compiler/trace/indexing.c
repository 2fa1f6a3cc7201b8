#include "lua/compiler/trace/indexing.h"

#include "lua/compiler/trace/heap.h"
#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/operators.h"
#include "lua/compiler/trace/partial_eval.h"
#include "lua/unknown_fields.h"

#include <lauxlib.h>

/* Up to this many, comparing a number with each of a table's keys is faster than hashing it. */
enum { COMPARED_KEYS_MAX = 32 };

/* Those that one lookup may give, as in job[measure[job.partition]]. */
enum { FIELD_NAMES_MAX = 32 };

#define AMOUNT_MAX ((double)MR_AMOUNT_MAX)

static mr_range range_of_field(const mr_field *field)
{
    if (field->offset)
        return mr_between((double)field->least,
                          field->flags & MR_MAY_ENDLESS ? INFINITY : (double)field->most);
    switch (field->column) {
    case MR_NUMBER_TIME_LIMIT:
        return mr_between(0, INFINITY);
    case MR_NUMBER_WAIT:
    case MR_NUMBER_FAIRSHARE:
        return mr_between(0, 2 * AMOUNT_MAX);
    case MR_NUMBER_PEERS_RUNNING_CPUS:
    case MR_NUMBER_PEERS_RUNNING_GPUS:
        return mr_between(0, AMOUNT_MAX * MR_SLOTS_MAX);
    default:
        return mr_between(0, MR_SLOTS_MAX);
    }
}

static mr_value *read_field(mr_tracer *t, const mr_field *fields, const char *name)
{
    const mr_field *field = mr_find_field(fields, name, MR_IN_POLICIES);
    if (!field) {
        const char *what = fields == mr_fields ? "job" : "job.peers";
        mr_note_misspelling(t->work, mr_push_unknown_field(t->work->lua, what, name, fields, NULL));
        lua_pop(t->work->lua, 1);
        return mr_give_up(t);
    }
    if (field->type == MR_TYPE_TEXT)
        return mr_text_value(t, field->column);
    mr_ref column = mr_input(t->graph, MR_OP_COLUMN, field->column, range_of_field(field));
    bool is_integer = field->type == MR_TYPE_INTEGER;
    double bound = mr_magnitude(range_of_field(field));
    return mr_number_value(t, is_integer ? (mr_num){column, MR_TRUE, bound} : mr_float(column));
}

static mr_value *read_job(mr_tracer *t, const char *name)
{
    if (strcmp(name, "extra") == 0)
        return mr_value_of(t, (mr_atom){.kind = MR_ATOM_EXTRA});
    if (strcmp(name, "peers") == 0)
        return t->request->has_peers ? mr_value_of(t, (mr_atom){.kind = MR_ATOM_PEERS})
                                     : mr_give_up(t);
    return read_field(t, mr_fields, name);
}

static mr_value *read_extra(mr_tracer *t, const char *name)
{
    mr_error err;
    uint32_t column = *name ? mr_jobs_extra_column(t->request->jobs, name, &err) : MR_NONE;
    if (column == MR_NONE)
        mr_reject_value(t->work, "job.extra.%s can have no column", name);
    return mr_text_value(t, column);
}

static mr_value *read_ctx(mr_tracer *t, const char *name)
{
#define CTX_NAME(constant, member) #member,
    static const char *const names[] = {MR_CTX_FIELDS(CTX_NAME)};
    for (unsigned field = 0; field < MR_CTX_COUNT; field++) {
        if (strcmp(name, names[field]) != 0)
            continue;
        mr_ref input = mr_input(t->graph, MR_NODE_CTX, field, mr_ctx_range(field));
        return mr_number_value(t, (mr_num){input, MR_TRUE, mr_ctx_range(field).high});
    }
    mr_reject_value(t->work, "it reads ctx.%s, which is not one of the numbers in `ctx`", name);
}

static mr_value *read_record(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    (void)data;
    mr_atom_kind record = atoms[0].kind;
    mr_atom key = atoms[1];
    if (key.kind != MR_ATOM_KNOWN)
        mr_reject_value(t->work, "which field it reads of `job` or `ctx` depends on the job");
    if (key.known.type != LUA_TSTRING)
        return mr_give_up(t);
    size_t length;
    mr_push_known(t->work->lua, key.known);
    const char *name = lua_tolstring(t->work->lua, -1, &length);
    lua_pop(t->work->lua, 1);
    if (strlen(name) != length)
        return mr_give_up(t);
    return record == MR_ATOM_JOB     ? read_job(t, name)
           : record == MR_ATOM_EXTRA ? read_extra(t, name)
           : record == MR_ATOM_PEERS ? read_field(t, mr_peer_fields, name)
                                     : read_ctx(t, name);
}

static bool is_small(mr_tracer *t, mr_known table)
{
    lua_State *lua = t->work->lua;
    int top = lua_gettop(lua), count = 0;
    mr_push_known(lua, table);
    for (lua_pushnil(lua); count <= COMPARED_KEYS_MAX && lua_next(lua, -2); lua_pop(lua, 1))
        count++;
    lua_settop(lua, top);
    return count <= COMPARED_KEYS_MAX;
}

static mr_value *compare_with_each_key(mr_tracer *t, mr_place place, mr_atom number)
{
    mr_known contents = mr_fold_place(t, place), key;
    mr_value *value = t->nil;
    for (size_t i = 1; (key = mr_list_item(t, contents, i)).type != LUA_TNIL; i += 2) {
        mr_ref is_it = mr_atoms_equal(t, number, mr_known_atom(key));
        value = mr_choose(t, is_it, mr_known_value(t, mr_list_item(t, contents, i + 1)), value);
    }
    return value;
}

static mr_value *read_table(mr_tracer *t, const mr_atom *atoms)
{
    mr_known table = atoms[0].known;
    if (atoms[1].kind == MR_ATOM_KNOWN)
        return mr_read_place(t, (mr_place){MR_PLACE_FIELD, table, atoms[1].known});
    mr_place contents = {.kind = MR_PLACE_CONTENTS, .owner = table};
    if (atoms[1].kind == MR_ATOM_NUMBER && is_small(t, table) && !mr_should_put_off(t, contents))
        return compare_with_each_key(t, contents, atoms[1]);
    return mr_defer(t, atoms, &(mr_deferral){MR_TERM_INDEX, 2, MR_ANY_TYPE, false});
}

static mr_value *string_library(mr_tracer *t)
{
    lua_State *lua = t->work->lua;
    lua_pushliteral(lua, "");
    if (luaL_getmetafield(lua, -1, "__index") == LUA_TNIL)
        lua_pushnil(lua);
    lua_remove(lua, -2);
    return mr_known_value(t, mr_pop_known(lua));
}

static mr_value *index_atoms(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    (void)data;
    mr_atom owner = atoms[0];
    uint32_t types = mr_atom_types(t, owner);
    if (owner.kind >= MR_ATOM_JOB && owner.kind <= MR_ATOM_CTX) {
        mr_value *name = mr_enumerate_strings(t, atoms[1], FIELD_NAMES_MAX);
        return mr_for_each_case(t, MR_VALUES(mr_value_of(t, owner), name), read_record, NULL);
    }
    if (owner.kind == MR_ATOM_TABLE)
        return mr_table_get(t, owner.table, atoms[1]);
    if (types == MR_TYPE_SET(LUA_TUSERDATA))
        mr_reject_value(t->work, "it reads a `job` or `ctx` that a hook kept");
    if (types == MR_TYPE_SET(LUA_TSTRING))
        return mr_index(t, string_library(t), mr_value_of(t, atoms[1]));
    if (!(types & MR_TYPE_SET(LUA_TTABLE)))
        return mr_give_up(t);
    if (owner.kind == MR_ATOM_KNOWN)
        return read_table(t, atoms);
    return mr_defer(t, atoms, &(mr_deferral){MR_TERM_INDEX, 2, MR_ANY_TYPE, true});
}

mr_value *mr_index(mr_tracer *t, mr_value *owner, mr_value *key)
{
    return mr_for_each_case(t, MR_VALUES(owner, key), index_atoms, NULL);
}

/* A term whose method has the name of a string function is taken to be a string. */
static mr_value *method_of_atom(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    if (atoms[0].kind == MR_ATOM_TERM) {
        mr_value *method = mr_index(t, string_library(t), mr_value_of(t, atoms[1]));
        if (mr_has_type(t, method, LUA_TNIL) == MR_FALSE) {
            mr_doubt(t, mr_not(t->graph, mr_atom_has_type(t, atoms[0], LUA_TSTRING)));
            return method;
        }
    }
    return index_atoms(t, atoms, data);
}

mr_value *mr_method(mr_tracer *t, mr_value *owner, mr_value *key)
{
    return mr_for_each_case(t, MR_VALUES(owner, key), method_of_atom, NULL);
}

static mr_value *assign_atoms(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    mr_value *const *value = data;
    if (atoms[0].kind == MR_ATOM_TABLE) {
        mr_table_set(t, atoms[0].table, atoms[1], *value);
        return t->nil;
    }
    if (!(mr_atom_types(t, atoms[0]) & MR_TYPE_SET(LUA_TTABLE)))
        return mr_give_up(t);
    if (atoms[1].kind == MR_ATOM_KNOWN && atoms[1].known.type == LUA_TSTRING)
        mr_reject_value(t->work,
                        "it sets '%s', which outlives the call; make it local, or set it in update",
                        mr_known_text(t->work->lua, atoms[1].known));
    mr_reject_value(t->work,
                    "it changes a table that outlives the call; do that in init or update");
}

void mr_assign(mr_tracer *t, mr_value *owner, mr_value *key, mr_value *value)
{
    mr_for_each_case(t, MR_VALUES(owner, key), assign_atoms, &value);
}

static mr_value *length_of_atom(mr_tracer *t, const mr_atom *atom, const void *data)
{
    (void)data;
    if (atom->kind == MR_ATOM_TABLE)
        return mr_table_length(t, atom->table);
    if (atom->kind == MR_ATOM_KNOWN && atom->known.type == LUA_TTABLE)
        return mr_known_value(
            t, mr_fold_place(t, (mr_place){.kind = MR_PLACE_LENGTH, .owner = atom->known}));
    if (!(mr_atom_types(t, *atom) & (MR_TYPE_SET(LUA_TSTRING) | MR_TYPE_SET(LUA_TTABLE))))
        return mr_give_up(t);
    return mr_defer(t, atom, &(mr_deferral){MR_TERM_LENGTH, 1, MR_TYPE_SET(LUA_TNUMBER), true});
}

mr_value *mr_length(mr_tracer *t, mr_value *owner)
{
    return mr_for_each_case(t, MR_VALUES(mr_enumerate(t, owner, MR_FEW_TABLES)), length_of_atom,
                            NULL);
}
