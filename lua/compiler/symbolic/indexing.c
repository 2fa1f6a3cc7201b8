#include "lua/compiler/symbolic/indexing.h"

#include "lua/compiler/symbolic/heap.h"
#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/operators.h"
#include "lua/compiler/symbolic/partial_eval.h"
#include "lua/compiler/symbolic/persistent.h"
#include "lua/unknown_fields.h"

#include <lauxlib.h>

/* Up to this many, comparing a number with each of a table's keys is faster than hashing it. */
enum { COMPARED_KEYS_MAX = 32 };

/* The most field names that one expression may yield, as in job[measure[job.partition]]. */
enum { FIELD_NAMES_MAX = 32 };

#define AMOUNT_MAX ((double)MR_AMOUNT_MAX)

static mr_lc_range range_of_field(const mr_field *field)
{
    if (field->offset)
        return mr_lc_between((double)field->least,
                             field->flags & MR_MAY_ENDLESS ? INFINITY : (double)field->most);
    switch (field->column) {
    case MR_NUMBER_TIME_LIMIT:
    case MR_NUMBER_UNTIL_MAINTENANCE:
        return mr_lc_between(0, INFINITY);
    case MR_NUMBER_WAIT:
    case MR_NUMBER_FAIRSHARE:
        return mr_lc_between(0, 2 * AMOUNT_MAX);
    case MR_NUMBER_PEERS_RUNNING_CPUS:
    case MR_NUMBER_PEERS_RUNNING_GPUS:
        return mr_lc_between(0, AMOUNT_MAX * MR_SLOTS_MAX);
    case MR_NUMBER_USER_LIMIT_USED:
    case MR_NUMBER_USER_CPU_HOURS:
    case MR_NUMBER_USER_GPU_HOURS:
    case MR_NUMBER_ACCOUNT_LIMIT_USED:
    case MR_NUMBER_ACCOUNT_CPU_HOURS:
    case MR_NUMBER_ACCOUNT_GPU_HOURS:
        return mr_lc_between(0, AMOUNT_MAX * AMOUNT_MAX * AMOUNT_MAX);
    default:
        return mr_lc_between(0, field->column < MR_NUMBER_PEERS_RANK ? AMOUNT_MAX : MR_SLOTS_MAX);
    }
}

static mr_lc_value *read_extra(mr_lc_tracer *t, const char *name)
{
    mr_error err;
    uint32_t column = *name ? mr_jobs_extra_column(t->request->jobs, name, &err) : MR_NONE;
    if (column == MR_NONE)
        mr_lc_reject(t->unit, "job.extra.%s can have no column", name);
    return mr_lc_text_value(t, column);
}

/* A field that is stored as an extra is empty where the extra is nil. */
static mr_lc_value *read_extra_as_field(mr_lc_tracer *t, const char *name)
{
    mr_lc_value *extra = read_extra(t, name);
    lua_pushliteral(t->unit->lua, "");
    mr_lc_value *empty = mr_lc_pop_value(t);
    return mr_lc_choose(t, mr_lc_is_true(t, extra), extra, empty);
}

static mr_lc_value *read_field(mr_lc_tracer *t, const mr_field *fields, const char *name)
{
    const mr_field *field = mr_find_field(fields, name, MR_IN_POLICIES);
    if (!field) {
        const char *what = fields == mr_fields ? "job" : "job.peers";
        mr_lc_note_misspelling(t->unit,
                               mr_push_unknown_field(t->unit->lua, what, name, fields, NULL));
        lua_pop(t->unit->lua, 1);
        return mr_lc_bail(t);
    }
    if (!mr_may_read_field(t->request->needs, field)) {
        mr_lc_note_misspelling(
            t->unit, mr_push_undeclared_need(t->unit->lua, "job", name, mr_need_of_field(field)));
        lua_pop(t->unit->lua, 1);
        return mr_lc_bail(t);
    }
    if (field->type == MR_TYPE_TEXT)
        return field->column == MR_TEXT_EXTRA ? read_extra_as_field(t, name)
                                              : mr_lc_text_value(t, field->column);
    mr_lc_ref column = mr_lc_input(t->graph, MR_OP_COLUMN, field->column, range_of_field(field));
    bool is_integer = field->type == MR_TYPE_INTEGER;
    double bound = mr_lc_magnitude(range_of_field(field));
    return mr_lc_number(t,
                        is_integer ? (mr_lc_num){column, MR_LC_TRUE, bound} : mr_lc_float(column));
}

static mr_lc_value *read_job(mr_lc_tracer *t, const char *name)
{
    if (strcmp(name, "extra") == 0)
        return mr_lc_value_of(t, (mr_lc_atom){.kind = MR_LC_ATOM_EXTRA});
    if (strcmp(name, "peers") == 0)
        return t->request->has_peers ? mr_lc_value_of(t, (mr_lc_atom){.kind = MR_LC_ATOM_PEERS})
                                     : mr_lc_bail(t);
    return read_field(t, mr_fields, name);
}

static mr_lc_value *read_ctx(mr_lc_tracer *t, const char *name)
{
    for (unsigned field = 0; field < mr_ctx_count(t->request->needs); field++) {
        if (strcmp(name, mr_ctx_names[field]) != 0)
            continue;
        mr_lc_ref input = mr_lc_input(t->graph, MR_LC_NODE_CTX, field, mr_lc_ctx_range(field));
        return mr_lc_number(t, (mr_lc_num){input, MR_LC_TRUE, mr_lc_ctx_range(field).high});
    }
    mr_lc_reject(t->unit, "it reads ctx.%s, which is not one of the numbers in `ctx`", name);
}

static mr_lc_value *read_record(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    (void)data;
    mr_lc_atom_kind record = atoms[0].kind;
    mr_lc_atom key = atoms[1];
    if (key.kind != MR_LC_ATOM_CONST)
        mr_lc_reject(t->unit, "which field it reads of `job` or `ctx` depends on the job");
    if (key.constant.type != LUA_TSTRING)
        return mr_lc_bail(t);
    size_t length;
    mr_lc_push_const(t->unit->lua, key.constant);
    const char *name = lua_tolstring(t->unit->lua, -1, &length);
    lua_pop(t->unit->lua, 1);
    if (strlen(name) != length)
        return mr_lc_bail(t);
    return record == MR_LC_ATOM_JOB     ? read_job(t, name)
           : record == MR_LC_ATOM_EXTRA ? read_extra(t, name)
           : record == MR_LC_ATOM_PEERS ? read_field(t, mr_peer_fields, name)
                                        : read_ctx(t, name);
}

static bool is_small(mr_lc_tracer *t, mr_lc_const table)
{
    lua_State *lua = t->unit->lua;
    int top = lua_gettop(lua), count = 0;
    mr_lc_push_const(lua, table);
    for (lua_pushnil(lua); count <= COMPARED_KEYS_MAX && lua_next(lua, -2); lua_pop(lua, 1))
        count++;
    lua_settop(lua, top);
    return count <= COMPARED_KEYS_MAX;
}

static mr_lc_value *compare_with_each_key(mr_lc_tracer *t, mr_lc_location location,
                                          mr_lc_atom number)
{
    mr_lc_const contents = mr_lc_fold_location(t, location), key;
    mr_lc_value *value = t->nil;
    for (size_t i = 1; (key = mr_lc_list_item(t, contents, i)).type != LUA_TNIL; i += 2) {
        mr_lc_ref matches = mr_lc_atoms_equal(t, number, mr_lc_const_atom(key));
        value = mr_lc_choose(t, matches, mr_lc_const_value(t, mr_lc_list_item(t, contents, i + 1)),
                             value);
    }
    return value;
}

static mr_lc_value *read_table(mr_lc_tracer *t, const mr_lc_atom *atoms)
{
    mr_lc_const table = atoms[0].constant;
    if (atoms[1].kind == MR_LC_ATOM_CONST)
        return mr_lc_read_persistent(
            t, (mr_lc_location){MR_LC_LOCATION_FIELD, table, atoms[1].constant});
    mr_lc_location contents = {.kind = MR_LC_LOCATION_CONTENTS, .owner = table};
    if (atoms[1].kind == MR_LC_ATOM_NUMBER && is_small(t, table) &&
        !mr_lc_has_scratch_fields(t, table) && !mr_lc_should_defer(t, contents))
        return compare_with_each_key(t, contents, atoms[1]);
    mr_lc_value *stored =
        mr_lc_eval(t, atoms, &(mr_lc_lua_op){MR_LC_EXPR_INDEX, 2, MR_LC_ANY_TYPE, false});
    return mr_lc_overlay_scratch_fields(t, table, atoms[1], stored);
}

static mr_lc_value *string_library(mr_lc_tracer *t)
{
    lua_State *lua = t->unit->lua;
    lua_pushliteral(lua, "");
    if (luaL_getmetafield(lua, -1, "__index") == LUA_TNIL)
        lua_pushnil(lua);
    lua_remove(lua, -2);
    return mr_lc_pop_value(t);
}

static mr_lc_value *index_atoms(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    (void)data;
    mr_lc_atom owner = atoms[0];
    uint32_t types = mr_lc_atom_types(t, owner);
    if (owner.kind >= MR_LC_ATOM_JOB && owner.kind <= MR_LC_ATOM_CTX) {
        mr_lc_value *name = mr_lc_enumerate_strings(t, atoms[1], FIELD_NAMES_MAX);
        return mr_lc_map_cases(t, MR_LC_VALUES(mr_lc_value_of(t, owner), name), read_record, NULL);
    }
    if (owner.kind == MR_LC_ATOM_TABLE)
        return mr_lc_table_get(t, owner.table, atoms[1]);
    if (types == MR_LC_TYPE(LUA_TUSERDATA))
        mr_lc_reject(t->unit, "it reads a `job` or `ctx` that a hook kept");
    if (types == MR_LC_STRING)
        return mr_lc_index(t, string_library(t), mr_lc_value_of(t, atoms[1]));
    if (!(types & MR_LC_TABLE))
        return mr_lc_bail(t);
    if (owner.kind == MR_LC_ATOM_CONST)
        return read_table(t, atoms);
    return mr_lc_eval(t, atoms, &(mr_lc_lua_op){MR_LC_EXPR_INDEX, 2, MR_LC_ANY_TYPE, true});
}

mr_lc_value *mr_lc_index(mr_lc_tracer *t, mr_lc_value *owner, mr_lc_value *key)
{
    return mr_lc_map_cases(t, MR_LC_VALUES(owner, key), index_atoms, NULL);
}

/* An expression whose method has the name of a string function is taken to be a string. */
static mr_lc_value *method_of_atom(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    if (atoms[0].kind == MR_LC_ATOM_EXPR) {
        mr_lc_value *method = mr_lc_index(t, string_library(t), mr_lc_value_of(t, atoms[1]));
        if (mr_lc_has_type(t, method, LUA_TNIL) == MR_LC_FALSE) {
            mr_lc_require(t, mr_lc_atom_has_type(t, atoms[0], LUA_TSTRING));
            return method;
        }
    }
    return index_atoms(t, atoms, data);
}

mr_lc_value *mr_lc_method(mr_lc_tracer *t, mr_lc_value *owner, mr_lc_value *key)
{
    return mr_lc_map_cases(t, MR_LC_VALUES(owner, key), method_of_atom, NULL);
}

static void write_field(mr_lc_tracer *t, mr_lc_const table, mr_lc_const key, mr_lc_value *value)
{
    const char *name = key.type == LUA_TSTRING ? mr_lc_const_string(t->unit->lua, key) : NULL;
    if (mr_lc_can_be_key(key))
        mr_lc_write_persistent(t, (mr_lc_location){MR_LC_LOCATION_FIELD, table, key}, name, value);
    else
        mr_lc_bail(t);
}

static void write_item(mr_lc_tracer *t, mr_lc_const table, mr_lc_num key, mr_lc_value *value)
{
    mr_lc_range range = mr_lc_range_at(t->graph, key.value);
    mr_lc_ref path = t->path;
    for (int index = (int)range.low; index <= (int)range.high; index++) {
        t->path = mr_lc_and(t->graph, path, mr_lc_equals(t->graph, key.value, index));
        write_field(t, table, mr_lc_const_integer(index), value);
    }
    t->path = path;
}

static mr_lc_value *assign_atoms(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    mr_lc_value *const *value = data;
    if (atoms[0].kind == MR_LC_ATOM_TABLE) {
        mr_lc_table_set(t, atoms[0].table, atoms[1], *value);
        return t->nil;
    }
    if (!(mr_lc_atom_types(t, atoms[0]) & MR_LC_TABLE))
        return mr_lc_bail(t);
    if (atoms[0].kind == MR_LC_ATOM_CONST && atoms[1].kind == MR_LC_ATOM_CONST) {
        write_field(t, atoms[0].constant, atoms[1].constant, *value);
        return t->nil;
    }
    if (atoms[0].kind == MR_LC_ATOM_CONST && atoms[1].kind == MR_LC_ATOM_NUMBER &&
        mr_lc_has_few_values(t, atoms[1].number)) {
        write_item(t, atoms[0].constant, atoms[1].number, *value);
        return t->nil;
    }
    if (atoms[1].kind == MR_LC_ATOM_CONST && atoms[1].constant.type == LUA_TSTRING)
        mr_lc_reject(t->unit,
                     "it sets '%s', which outlives the call; make it local, or set it in update",
                     mr_lc_const_string(t->unit->lua, atoms[1].constant));
    mr_lc_reject(t->unit, "it changes a table that outlives the call; do that in init or update");
}

void mr_lc_assign(mr_lc_tracer *t, mr_lc_value *owner, mr_lc_value *key, mr_lc_value *value)
{
    mr_lc_map_cases(t, MR_LC_VALUES(owner, key), assign_atoms, &value);
}

static mr_lc_value *length_of_atom(mr_lc_tracer *t, const mr_lc_atom *atom, const void *data)
{
    (void)data;
    if (atom->kind == MR_LC_ATOM_TABLE)
        return mr_lc_table_length(t, atom->table);
    if (atom->kind == MR_LC_ATOM_CONST && atom->constant.type == LUA_TTABLE)
        return mr_lc_persistent_length(t, atom->constant);
    if (!(mr_lc_atom_types(t, *atom) & (MR_LC_STRING | MR_LC_TABLE)))
        return mr_lc_bail(t);
    return mr_lc_eval(t, atom, &(mr_lc_lua_op){MR_LC_EXPR_LENGTH, 1, MR_LC_NUMBER, true});
}

mr_lc_value *mr_lc_length(mr_lc_tracer *t, mr_lc_value *owner)
{
    return mr_lc_map_cases(t, MR_LC_VALUES(mr_lc_enumerate(t, owner, MR_LC_FEW_TABLES)),
                           length_of_atom, NULL);
}
