#include "lua/compiler/symbolic/persistent.h"

#include "lua/compiler/codegen/effects.h"
#include "lua/compiler/symbolic/operators.h"
#include "lua/compiler/symbolic/partial_eval.h"
#include "lua/sandbox/sorted_keys.h"

enum { SCRATCH_MAX = 512 };

/* What is known of one location. A table's LENGTH, CONTENTS and KEYS have such a record too. */
typedef struct mr_lc_variable {
    mr_lc_location location;
    bool is_read;            /* The kernel uses the value from before the call. */
    mr_lc_ref written;       /* The rows that have set it so far. */
    mr_lc_value *value;      /* What they have set it to. */
    bool is_set_after_print; /* And so by the interpreter, at any time. */
    const char *name;        /* This and the next two are from its first write. */
    const char *file;
    int line;
    uint32_t assumption; /* The number of the assumption about it, plus 1; or 0. */

    bool is_indexed;    /* CONTENTS: it has been read with a key that depends on the job. */
    bool may_lose_keys; /* CONTENTS: a field may have been set to nil. */
    int64_t length;     /* LENGTH: the shortest that has been read. */
    int64_t last_index; /* LENGTH: the highest index written, or INT64_MAX once one is cleared. */
} variable;

static variable *variable_at(mr_lc_tracer *t, mr_lc_location location)
{
    mr_lc_persistent *all = &t->persistent;
    lua_State *lua = t->unit->lua;
    location.key = mr_lc_as_key(location.key);
    mr_lc_location identity = location;
    if (location.kind == MR_LC_LOCATION_UPVALUE) {
        mr_lc_push_const(lua, location.owner);
        identity.owner.integer = (intptr_t)lua_upvalueid(lua, -1, (int)location.key.integer);
        identity.key = (mr_lc_const){0};
        lua_pop(lua, 1);
    }
    uint32_t index = mr_lc_intern(t->unit, &all->seen, &identity, sizeof identity);
    if (index == all->count) {
        all->variables = mr_lc_grow(t->unit, all->variables, all->count, sizeof(variable *));
        all->variables[all->count++] = MR_LC_NEW(t->unit, variable, 1);
        *all->variables[index] =
            (variable){.location = location, .value = t->nil, .length = INT64_MAX};
    }
    return all->variables[index];
}

static variable *part_of(mr_lc_tracer *t, mr_lc_const table, mr_lc_location_kind kind)
{
    return variable_at(t, (mr_lc_location){.kind = kind, .owner = table});
}

/* Rejects the policy at the place where it first set the variable. */
static _Noreturn void reject_write(mr_lc_tracer *t, const variable *v)
{
    t->persistent.has_conflict = true;
    t->unit->file = v->file;
    t->unit->line = v->line;
    if (v->name)
        mr_lc_reject(t->unit,
                     "it sets '%s', which outlives the call, and a later job may read it; make it "
                     "local, or set it in update",
                     v->name);
    mr_lc_reject(t->unit, "it changes a table that outlives the call, and a later job may read "
                          "it; make the table local, or change it in update");
}

static void locate_write(const mr_lc_tracer *t, variable *v, const char *name)
{
    if (v->file)
        return;
    v->name = name;
    v->file = t->unit->file;
    v->line = t->unit->line;
}

/* Whether all rows of the path have bailed out, so that what they read does not matter. */
static bool is_after_print(const mr_lc_tracer *t)
{
    return t->printed != MR_LC_FALSE && mr_lc_implies(t->graph, t->path, t->printed);
}

/* ---- Assumptions ---------------------------------------------------------------------------- */

static void assume(mr_lc_tracer *t, variable *v, mr_lc_const value)
{
    mr_lc_assume(t->unit, t->dependencies, (mr_lc_dependency){v->location, value});
    v->assumption = (uint32_t)t->dependencies->assumption_count;
}

static void rely_on_assumption(mr_lc_tracer *t, const variable *v)
{
    mr_lc_ref *rows = &t->persistent.relying[v->assumption - 1];
    *rows = mr_lc_or(t->graph, *rows, t->path);
}

void mr_lc_assume_defaults(mr_lc_tracer *t)
{
    for (size_t i = 0; i < t->defaults->count; i++) {
        variable *v = variable_at(t, t->defaults->items[i].location);
        assume(t, v, t->defaults->items[i].value);
        v->is_read = true;
    }
}

/* Handles a write to a variable whose earlier value is in use. The write must change nothing, or
 * else set a default, in which case this try ends and the next assumes the default. */
static void write_default(mr_lc_tracer *t, const variable *v, mr_lc_value *value)
{
    mr_lc_defaults *defaults = t->defaults;
    mr_lc_const old = mr_lc_fold_location(t, v->location), new;
    if (!mr_lc_is_const(t, value, &new))
        reject_write(t, v);
    if (v->assumption)
        rely_on_assumption(t, v);
    if (mr_lc_const_equal(old, new))
        return;
    bool is_unset = old.type == LUA_TNIL || mr_lc_const_equal(old, mr_lc_const_boolean(false));
    if (is_unset && !v->assumption && defaults->count < MR_LC_ASSUMPTIONS_MAX)
        defaults->items[defaults->count++] = (mr_lc_dependency){v->location, new};
    reject_write(t, v);
}

/* ---- Scratch variables ---------------------------------------------------------------------- */

static bool is_list_item(const variable *v)
{
    return v->location.kind == MR_LC_LOCATION_FIELD && v->location.key.is_integer &&
           v->location.key.integer > 0;
}

/* Checks a write to a field against what has been read of its table as a whole. */
static void change_table(mr_lc_tracer *t, const variable *field, mr_lc_value *value)
{
    mr_lc_const table = field->location.owner;
    variable *contents = part_of(t, table, MR_LC_LOCATION_CONTENTS);
    bool is_new = field->written == MR_LC_FALSE;
    bool may_clear = mr_lc_has_type(t, value, LUA_TNIL) != MR_LC_FALSE;
    if (contents->is_read || (contents->is_indexed && is_new) ||
        (part_of(t, table, MR_LC_LOCATION_KEYS)->is_read && (is_new || may_clear)))
        reject_write(t, field);
    contents->may_lose_keys |= may_clear;
    locate_write(t, contents, NULL);
    contents->written = MR_LC_TRUE;
    contents->is_set_after_print |= is_new && is_after_print(t);
    mr_lc_mark_scratch_table(t->unit->lua, table);
    if (!is_list_item(field))
        return;
    variable *length = part_of(t, table, MR_LC_LOCATION_LENGTH);
    length->last_index =
        MR_MAX(length->last_index, may_clear ? INT64_MAX : field->location.key.integer);
    if (length->last_index > length->length)
        reject_write(t, field);
}

static void write_scratch(mr_lc_tracer *t, variable *v, mr_lc_value *value)
{
    mr_lc_persistent *all = &t->persistent;
    if (v->written == MR_LC_FALSE) {
        if (all->scratch_count == SCRATCH_MAX)
            mr_lc_reject_size(t->unit);
        all->scratch = mr_lc_grow(t->unit, all->scratch, all->scratch_count, sizeof(variable *));
        all->scratch[all->scratch_count++] = v;
    }
    bool replaces_all = mr_lc_implies(t->graph, v->written, t->path);
    v->value = replaces_all ? value : mr_lc_choose(t, t->path, value, v->value);
    v->written = mr_lc_or(t->graph, v->written, t->path);
}

void mr_lc_write_persistent(mr_lc_tracer *t, mr_lc_location location, const char *name,
                            mr_lc_value *value)
{
    if (t->path == MR_LC_FALSE)
        return;
    variable *v = variable_at(t, location);
    t->persistent.has_writes = true;
    t->write_count++;
    locate_write(t, v, name);
    if (v->is_read) {
        write_default(t, v, value);
        return;
    }
    if (location.kind == MR_LC_LOCATION_FIELD)
        change_table(t, v, value);
    if (is_after_print(t))
        v->is_set_after_print = true;
    else
        write_scratch(t, v, value);
}

/* Which items of a list a job has set often follows from a count, which conditions cannot prove.
 * So the rows that would read an earlier job's item bail out, and the others go on. */
static mr_lc_value *read_scratch(mr_lc_tracer *t, const variable *v)
{
    if (mr_lc_implies(t->graph, t->path, mr_lc_or(t->graph, v->written, t->printed)))
        return v->value;
    if (!is_list_item(v))
        reject_write(t, v);
    mr_lc_require(t, v->written);
    return v->value;
}

mr_lc_value *mr_lc_read_persistent(mr_lc_tracer *t, mr_lc_location location)
{
    const variable *v = variable_at(t, location);
    if (v->written != MR_LC_FALSE)
        return read_scratch(t, v);
    if (!v->assumption)
        return mr_lc_read_location(t, v->location);
    rely_on_assumption(t, v);
    return mr_lc_const_value(t, mr_lc_fold_location(t, v->location));
}

mr_lc_location mr_lc_note_read(mr_lc_tracer *t, mr_lc_location location)
{
    variable *v = variable_at(t, location);
    if (location.kind <= MR_LC_LOCATION_UPVALUE && is_after_print(t))
        return v->location;
    if (v->written != MR_LC_FALSE || v->is_set_after_print)
        reject_write(t, v);
    v->is_read = true;
    return v->location;
}

/* ---- Whole tables --------------------------------------------------------------------------- */

static bool is_item_set(mr_lc_tracer *t, mr_lc_const table, int64_t index)
{
    const variable *item =
        variable_at(t, (mr_lc_location){MR_LC_LOCATION_FIELD, table, mr_lc_const_integer(index)});
    return item->written != MR_LC_FALSE && mr_lc_implies(t->graph, t->path, item->written);
}

/* A scratch list is empty until the first job has filled it, so its length is an assumption. */
mr_lc_value *mr_lc_persistent_length(mr_lc_tracer *t, mr_lc_const table)
{
    variable *v = part_of(t, table, MR_LC_LOCATION_LENGTH);
    if (v->last_index && !v->is_read) {
        mr_lc_push_const(t->unit->lua, table);
        int64_t length = (int64_t)lua_rawlen(t->unit->lua, -1);
        lua_pop(t->unit->lua, 1);
        while (is_item_set(t, table, length + 1))
            length++;
        assume(t, v, mr_lc_const_integer(length));
    }
    if (v->assumption)
        rely_on_assumption(t, v);
    v->length = mr_lc_fold_location(t, v->location).integer;
    if (v->last_index > v->length)
        reject_write(t, part_of(t, table, MR_LC_LOCATION_CONTENTS));
    return mr_lc_integer(t, v->length);
}

/* Adds to the table at the top of the stack the scratch fields that `table` lacks so far. Returns
 * whether there are any. */
static bool add_missing_keys(mr_lc_tracer *t, mr_lc_const table)
{
    lua_State *lua = t->unit->lua;
    bool has_added = false;
    for (size_t i = 0; i < t->persistent.scratch_count; i++) {
        const variable *v = t->persistent.scratch[i];
        if (!mr_lc_const_equal(v->location.owner, table))
            continue;
        mr_lc_push_const(lua, v->location.key);
        bool is_missing = lua_rawget(lua, -2) == LUA_TNIL;
        lua_pop(lua, 1);
        if (!is_missing)
            continue;
        if (!mr_lc_implies(t->graph, t->path, v->written))
            reject_write(t, v);
        mr_lc_push_const(lua, v->location.key);
        lua_pushboolean(lua, true);
        lua_rawset(lua, -3);
        has_added = true;
    }
    return has_added;
}

/* Assumes the keys that a scratch table will have once a job has filled it. Their order is right if
 * the table was empty. If it is wrong, the policy is compiled again. */
static void assume_keys(mr_lc_tracer *t, variable *keys)
{
    lua_State *lua = t->unit->lua;
    int top = lua_gettop(lua);
    mr_lc_push_const(lua, keys->location.owner);
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, top + 1); lua_rawset(lua, top + 2)) {
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
    }
    if (add_missing_keys(t, keys->location.owner)) {
        mr_list_contents(lua, t->unit->sorts_keys);
        assume(t, keys, mr_lc_pop_const(lua));
    }
    lua_settop(lua, top);
}

mr_lc_const mr_lc_persistent_keys(mr_lc_tracer *t, mr_lc_const table)
{
    const variable *contents = part_of(t, table, MR_LC_LOCATION_CONTENTS);
    if (contents->written == MR_LC_FALSE)
        return mr_lc_fold_contents(t, table);
    if (contents->may_lose_keys || contents->is_set_after_print)
        reject_write(t, contents);
    variable *keys = part_of(t, table, MR_LC_LOCATION_KEYS);
    if (!keys->is_read)
        assume_keys(t, keys);
    if (keys->assumption)
        rely_on_assumption(t, keys);
    return mr_lc_fold_location(t, keys->location);
}

bool mr_lc_has_scratch_fields(mr_lc_tracer *t, mr_lc_const table)
{
    return part_of(t, table, MR_LC_LOCATION_CONTENTS)->written != MR_LC_FALSE;
}

mr_lc_value *mr_lc_overlay_scratch_fields(mr_lc_tracer *t, mr_lc_const table, mr_lc_atom key,
                                          mr_lc_value *stored)
{
    const mr_lc_persistent *all = &t->persistent;
    variable *contents = part_of(t, table, MR_LC_LOCATION_CONTENTS);
    if (contents->is_set_after_print)
        reject_write(t, contents);
    contents->is_indexed = true;
    mr_lc_ref path = t->path;
    for (size_t i = 0; i < all->scratch_count; i++) {
        const variable *v = all->scratch[i];
        if (!mr_lc_const_equal(v->location.owner, table))
            continue;
        mr_lc_ref matches = mr_lc_atoms_equal(t, key, mr_lc_const_atom(v->location.key));
        t->path = mr_lc_and(t->graph, path, matches);
        if (t->path != MR_LC_FALSE)
            stored = mr_lc_choose(t, matches, read_scratch(t, v), stored);
        t->path = path;
    }
    return stored;
}

/* ---- Effects -------------------------------------------------------------------------------- */

static mr_lc_ref add_effect(mr_lc_graph *g, mr_lc_ref effects, mr_lc_ref rows, size_t bit)
{
    mr_lc_ref effect =
        mr_lc_select(g, rows, mr_lc_literal(g, ldexp(1, (int)bit)), mr_lc_literal(g, 0));
    return mr_lc_binary(g, MR_OP_ADD, effects, effect);
}

mr_lc_ref mr_lc_effects(mr_lc_tracer *t)
{
    const mr_lc_persistent *all = &t->persistent;
    size_t assumption_count = t->dependencies->assumption_count, group_count = 0;
    if (!assumption_count && !all->scratch_count)
        return MR_NONE;
    mr_lc_ref effects = mr_lc_literal(t->graph, 0), groups[MR_LC_WRITE_GROUPS_MAX];
    for (size_t i = 0; i < assumption_count; i++)
        effects = add_effect(t->graph, effects, all->relying[i], i);
    for (size_t i = 0; i < all->scratch_count; i++) {
        size_t group = 0;
        while (group < group_count && groups[group] != all->scratch[i]->written)
            group++;
        if (group < group_count)
            continue;
        if (group == MR_LC_WRITE_GROUPS_MAX)
            mr_lc_reject(t->unit, "it sets too many variables that outlive the call, under "
                                  "different conditions; make them local");
        groups[group_count++] = all->scratch[i]->written;
        effects = add_effect(t->graph, effects, groups[group], MR_LC_ASSUMPTIONS_MAX + group);
    }
    return effects;
}
