#include "lua/compiler/symbolic/traversals.h"

#include "lua/compiler/symbolic/indexing.h"
#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/operators.h"
#include "lua/compiler/symbolic/partial_eval.h"

enum { WRITES_MAX = MR_FIND_KEYS * MR_LC_WRITES_PER_NUMBER, FIRST_KINDS = 3 };

struct mr_lc_traversal {
    mr_lc_table *table;
    size_t write_count; /* When the loop began. */
    mr_lc_value *keys;  /* The list of keys. */
    uint32_t key_types;
    bool are_keys_const;
    mr_lc_atom *candidates; /* The different keys that were written to. */
    size_t candidate_count;
};

/* Returns the condition under which `value` is nil, among the rows that made the write. */
static mr_lc_ref is_nil_at(mr_lc_tracer *t, const mr_lc_write *write, mr_lc_value *value)
{
    mr_lc_ref path = t->path;
    t->path = write->rows;
    mr_lc_ref is_nil = mr_lc_has_type(t, value, LUA_TNIL);
    t->path = path;
    return is_nil;
}

static mr_lc_ref kind_of(mr_lc_tracer *t, const mr_lc_write *write, double scale)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref kind = mr_lc_select(g, is_nil_at(t, write, write->value),
                                  mr_lc_literal(g, MR_LC_WRITE_CLEARS * scale),
                                  mr_lc_literal(g, MR_LC_WRITE_STORES * scale));
    if (mr_lc_implies(g, t->path, write->rows))
        return kind;
    return mr_lc_select(g, write->rows, kind, mr_lc_literal(g, MR_LC_WRITE_SKIPPED));
}

static mr_lc_value *kinds_from(mr_lc_tracer *t, const mr_lc_write_log *write_log, size_t first)
{
    mr_lc_ref kinds = mr_lc_literal(t->graph, 0);
    for (size_t i = first; i < MR_MIN(write_log->count, first + MR_LC_WRITES_PER_NUMBER); i++)
        kinds = mr_lc_binary(t->graph, MR_OP_ADD, kinds,
                             kind_of(t, &write_log->writes[i], ldexp(1, 2 * (int)(i - first))));
    return mr_lc_number(t, mr_lc_float(kinds));
}

static mr_lc_value *list_keys(mr_lc_tracer *t, const mr_lc_write_log *write_log)
{
    if (write_log->count > WRITES_MAX)
        mr_lc_reject(t->unit, "it calls pairs on a table that it has written to more than %d times",
                     WRITES_MAX);
    mr_lc_value *chain = t->nil;
    for (size_t i = 0; i < write_log->count; i++)
        chain =
            mr_lc_map_cases(t, MR_LC_VALUES(chain, mr_lc_value_of(t, write_log->writes[i].key)),
                            mr_lc_eval, &(mr_lc_lua_op){MR_LC_EXPR_LINK, 2, MR_LC_TABLE, false});
    mr_lc_value *items[FIRST_KINDS + MR_FIND_KEYS] = {
        chain, mr_lc_integer(t, write_log->array_size), mr_lc_integer(t, write_log->hash_size)};
    mr_lc_values arguments = {items, FIRST_KINDS};
    for (size_t first = 0; first < write_log->count; first += MR_LC_WRITES_PER_NUMBER)
        items[arguments.count++] = kinds_from(t, write_log, first);
    return mr_lc_map_cases(t, arguments, mr_lc_eval,
                           &(mr_lc_lua_op){MR_LC_EXPR_KEYS, arguments.count, MR_LC_TABLE, true});
}

static void add_candidate(mr_lc_tracer *t, mr_lc_traversal *traversal, mr_lc_atom key)
{
    traversal->key_types |= mr_lc_atom_types(t, key);
    traversal->are_keys_const &= key.kind == MR_LC_ATOM_CONST;
    for (size_t i = 0; traversal->are_keys_const && i < traversal->candidate_count; i++) {
        if (mr_lc_const_equal(traversal->candidates[i].constant, key.constant))
            return;
    }
    traversal->candidates[traversal->candidate_count++] = key;
}

static mr_lc_value *begin(mr_lc_tracer *t, const mr_lc_atom *table, const void *data)
{
    (void)data;
    if (table->kind != MR_LC_ATOM_TABLE || mr_lc_table_is_list(table->table) ||
        mr_lc_table_has_fixed_layout(table->table))
        return mr_lc_value_of(t, *table);
    const mr_lc_write_log *write_log = mr_lc_table_log(t, table->table);
    mr_lc_traversal *traversal = MR_LC_NEW(t->unit, mr_lc_traversal, 1);
    *traversal = (mr_lc_traversal){.table = table->table,
                                   .write_count = write_log->count,
                                   .keys = list_keys(t, write_log),
                                   .key_types = MR_LC_NIL,
                                   .are_keys_const = true,
                                   .candidates = MR_LC_NEW(t->unit, mr_lc_atom, write_log->count)};
    for (size_t i = 0; i < write_log->count; i++)
        add_candidate(t, traversal, write_log->writes[i].key);
    return mr_lc_value_of(t, (mr_lc_atom){MR_LC_ATOM_TRAVERSAL, .traversal = traversal});
}

mr_lc_value *mr_lc_begin_traversal(mr_lc_tracer *t, mr_lc_value *tables)
{
    return mr_lc_map_cases(t, MR_LC_VALUES(mr_lc_enumerate(t, tables, MR_LC_MANY_TABLES)), begin,
                           NULL);
}

/* If all keys are constants, the result has a case for each, so that it can name a job field. */
static mr_lc_value *key_at(mr_lc_tracer *t, const mr_lc_traversal *traversal, int64_t trip)
{
    if (trip > (int64_t)traversal->candidate_count)
        return t->nil;
    mr_lc_value *listed = mr_lc_list_value(t, traversal->keys, trip, traversal->key_types);
    if (!traversal->are_keys_const)
        return listed;
    mr_lc_value *key = t->nil;
    for (size_t i = 0; i < traversal->candidate_count; i++) {
        mr_lc_value *candidate = mr_lc_value_of(t, traversal->candidates[i]);
        key = mr_lc_choose(t, mr_lc_compare(t, LUA_OPEQ, listed, candidate), candidate, key);
    }
    return key;
}

static void bail_if_keys_added(mr_lc_tracer *t, const mr_lc_traversal *traversal)
{
    const mr_lc_write_log *write_log = mr_lc_table_log(t, traversal->table);
    for (size_t i = traversal->write_count; i < write_log->count; i++) {
        const mr_lc_write *write = &write_log->writes[i];
        mr_lc_bail_if(t, mr_lc_and(t->graph, write->rows, is_nil_at(t, write, write->old)));
    }
}

mr_lc_value *mr_lc_traverse(mr_lc_tracer *t, const mr_lc_traversal *traversal, int64_t trip,
                            int result)
{
    mr_lc_graph *g = t->graph;
    if (result > 1)
        return t->nil;
    mr_lc_value *key = key_at(t, traversal, trip);
    mr_lc_value *table =
        mr_lc_value_of(t, (mr_lc_atom){MR_LC_ATOM_TABLE, .table = traversal->table});
    if (result == 1)
        return mr_lc_index(t, table, key);
    if (mr_lc_table_log(t, traversal->table)->count > traversal->write_count) {
        bail_if_keys_added(t, traversal);
        mr_lc_ref is_cleared = mr_lc_has_type(t, mr_lc_index(t, table, key), LUA_TNIL);
        mr_lc_bail_if(t, mr_lc_and_not(g, is_cleared, mr_lc_has_type(t, key, LUA_TNIL)));
    }
    return key;
}
