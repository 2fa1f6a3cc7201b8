#include "lua/compiler/trace/traversals.h"

#include "lua/compiler/trace/indexing.h"
#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/operators.h"
#include "lua/compiler/trace/partial_eval.h"

#define TABLES MR_TYPE_SET(LUA_TTABLE)

enum { WRITES_MAX = MR_FIND_KEYS * MR_WRITES_PER_NUMBER, FIRST_KINDS = 3 };

struct mr_traversal {
    mr_table *table;
    size_t write_count; /* As the loop began. */
    mr_value *keys;     /* Their list. */
    uint32_t key_types;
    bool are_keys_known;
    mr_atom *candidates; /* The different keys that were written to. */
    size_t candidate_count;
};

/* Where `value` is nil, of the rows that made the write. */
static mr_ref is_nil_at(mr_tracer *t, const mr_write *write, mr_value *value)
{
    mr_ref path = t->path;
    t->path = write->rows;
    mr_ref is_nil = mr_has_type(t, value, LUA_TNIL);
    t->path = path;
    return is_nil;
}

static mr_ref kind_of(mr_tracer *t, const mr_write *write, double scale)
{
    mr_graph *g = t->graph;
    mr_ref kind =
        mr_select(g, is_nil_at(t, write, write->value), mr_constant(g, MR_WRITE_CLEARS * scale),
                  mr_constant(g, MR_WRITE_STORES * scale));
    if (mr_implies(g, t->path, write->rows))
        return kind;
    return mr_select(g, write->rows, kind, mr_constant(g, MR_WRITE_SKIPPED));
}

static mr_value *kinds_from(mr_tracer *t, const mr_counter_history *history, size_t first)
{
    mr_ref kinds = mr_constant(t->graph, 0);
    for (size_t i = first; i < MR_MIN(history->count, first + MR_WRITES_PER_NUMBER); i++)
        kinds = mr_binary(t->graph, MR_OP_ADD, kinds,
                          kind_of(t, &history->writes[i], ldexp(1, 2 * (int)(i - first))));
    return mr_number_value(t, mr_float(kinds));
}

static mr_value *list_keys(mr_tracer *t, const mr_counter_history *history)
{
    if (history->count > WRITES_MAX)
        mr_reject_value(t->work,
                        "it calls pairs on a table that it has written to more than %d times",
                        WRITES_MAX);
    mr_value *chain = t->nil;
    for (size_t i = 0; i < history->count; i++)
        chain = mr_for_each_case(t, MR_VALUES(chain, mr_value_of(t, history->writes[i].key)),
                                 mr_defer, &(mr_deferral){MR_TERM_LINK, 2, TABLES, false});
    mr_value *items[FIRST_KINDS + MR_FIND_KEYS] = {chain, mr_integer_value(t, history->array_size),
                                                   mr_integer_value(t, history->hash_size)};
    mr_values arguments = {items, FIRST_KINDS};
    for (size_t first = 0; first < history->count; first += MR_WRITES_PER_NUMBER)
        items[arguments.count++] = kinds_from(t, history, first);
    return mr_for_each_case(t, arguments, mr_defer,
                            &(mr_deferral){MR_TERM_KEYS, arguments.count, TABLES, true});
}

static void add_candidate(mr_tracer *t, mr_traversal *traversal, mr_atom key)
{
    traversal->key_types |= mr_atom_types(t, key);
    traversal->are_keys_known &= key.kind == MR_ATOM_KNOWN;
    for (size_t i = 0; traversal->are_keys_known && i < traversal->candidate_count; i++) {
        if (mr_known_same(traversal->candidates[i].known, key.known))
            return;
    }
    traversal->candidates[traversal->candidate_count++] = key;
}

static mr_value *begin(mr_tracer *t, const mr_atom *table, const void *data)
{
    (void)data;
    if (table->kind != MR_ATOM_TABLE || mr_table_is_list(table->table) ||
        mr_table_has_known_layout(table->table))
        return mr_value_of(t, *table);
    const mr_counter_history *history = mr_table_history(t, table->table);
    mr_traversal *traversal = MR_NEW(t->work, mr_traversal, 1);
    *traversal = (mr_traversal){.table = table->table,
                                .write_count = history->count,
                                .keys = list_keys(t, history),
                                .key_types = MR_TYPE_SET(LUA_TNIL),
                                .are_keys_known = true,
                                .candidates = MR_NEW(t->work, mr_atom, history->count)};
    for (size_t i = 0; i < history->count; i++)
        add_candidate(t, traversal, history->writes[i].key);
    return mr_value_of(t, (mr_atom){MR_ATOM_TRAVERSAL, .traversal = traversal});
}

mr_value *mr_begin_traversal(mr_tracer *t, mr_value *tables)
{
    return mr_for_each_case(t, MR_VALUES(mr_enumerate(t, tables, MR_MANY_TABLES)), begin, NULL);
}

/* Where it can be, the key is a case for each constant, so that it can name a field of the job. */
static mr_value *key_at(mr_tracer *t, const mr_traversal *traversal, int64_t trip)
{
    if (trip > (int64_t)traversal->candidate_count)
        return t->nil;
    mr_value *listed = mr_list_value(t, traversal->keys, trip, traversal->key_types);
    if (!traversal->are_keys_known)
        return listed;
    mr_value *key = t->nil;
    for (size_t i = 0; i < traversal->candidate_count; i++) {
        mr_value *candidate = mr_value_of(t, traversal->candidates[i]);
        key = mr_choose(t, mr_compare(t, LUA_OPEQ, listed, candidate), candidate, key);
    }
    return key;
}

static void doubt_added_keys(mr_tracer *t, const mr_traversal *traversal)
{
    const mr_counter_history *history = mr_table_history(t, traversal->table);
    for (size_t i = traversal->write_count; i < history->count; i++) {
        const mr_write *write = &history->writes[i];
        mr_doubt(t, mr_and(t->graph, write->rows, is_nil_at(t, write, write->old)));
    }
}

mr_value *mr_traverse(mr_tracer *t, const mr_traversal *traversal, int64_t trip, int result)
{
    mr_graph *g = t->graph;
    if (result > 1)
        return t->nil;
    mr_value *key = key_at(t, traversal, trip);
    mr_value *table = mr_value_of(t, (mr_atom){MR_ATOM_TABLE, .table = traversal->table});
    if (result == 1)
        return mr_index(t, table, key);
    if (mr_table_history(t, traversal->table)->count > traversal->write_count) {
        doubt_added_keys(t, traversal);
        mr_ref is_cleared = mr_has_type(t, mr_index(t, table, key), LUA_TNIL);
        mr_doubt(t, mr_and(g, is_cleared, mr_not(g, mr_has_type(t, key, LUA_TNIL))));
    }
    return key;
}
