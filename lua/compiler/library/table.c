#include "lua/compiler/library/library.h"
#include "lua/compiler/symbolic/indexing.h"
#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/operators.h"

enum { UNPACKED_MAX = 256, LENGTHS_TRIED = 32, SORTED_MAX = 32, LENGTHS_SORTED = 8 };

/* Returns the first argument, which must be a local table, since the call changes its length. */
static mr_lc_value *own_table(const mr_lc_library_call *c)
{
    mr_lc_value *table = mr_lc_resolve(c->t, mr_lc_argument(c, 0));
    for (size_t i = 0; i < table->count; i++) {
        if (table->cases[i].atom.kind != MR_LC_ATOM_TABLE)
            mr_lc_reject(c->t->unit,
                         "it changes a table that outlives the call; do that in init or update");
    }
    return table;
}

static mr_lc_value *integer_at(const mr_lc_library_call *c, size_t index)
{
    mr_lc_num number = mr_lc_to_num(c->t, mr_lc_argument(c, index));
    mr_lc_require(c->t, number.is_integer);
    return mr_lc_number(c->t, number);
}

static mr_lc_value *plus(mr_lc_tracer *t, mr_lc_value *value, int64_t amount)
{
    return mr_lc_arith(t, LUA_OPADD, value, mr_lc_integer(t, amount));
}

typedef void list_function(const mr_lc_library_call *c, mr_lc_values items);

/* Calls `function` with the items from `first` to `last`, once for each possible count. Rows whose
 * count exceeds the smallest possible by more than `extra` bail out. */
static void with_items(const mr_lc_library_call *c, mr_lc_value *first, mr_lc_value *last,
                       int extra, list_function *function)
{
    mr_lc_tracer *t = c->t;
    mr_lc_graph *g = t->graph;
    mr_lc_require(t, mr_lc_has_type(t, mr_lc_argument(c, 0), LUA_TTABLE));
    mr_lc_ref count = mr_lc_to_num(t, plus(t, mr_lc_arith(t, LUA_OPSUB, last, first), 1)).value;
    count = mr_lc_binary(g, MR_OP_MAX, count, mr_lc_literal(g, 0));
    mr_lc_range range = mr_lc_range_at(g, count);
    if (range.low > UNPACKED_MAX)
        mr_lc_reject_size(t->unit);
    size_t least = (size_t)range.low, most = (size_t)fmin(range.high, range.low + extra);
    mr_lc_value **items = MR_LC_NEW(t->unit, mr_lc_value *, most);
    mr_lc_ref path = t->path;
    for (size_t n = 0; n <= most && t->path != MR_LC_FALSE; n++) {
        if (n > 0)
            items[n - 1] = mr_lc_index(t, mr_lc_argument(c, 0), plus(t, first, (int64_t)n - 1));
        if (n < least)
            continue;
        mr_lc_ref rest = t->path, matches = mr_lc_equals(g, count, (double)n);
        t->path = mr_lc_and(g, rest, matches);
        if (t->path != MR_LC_FALSE)
            function(c, (mr_lc_values){items, n});
        t->path = mr_lc_and_not(g, rest, matches);
    }
    if ((double)most < range.high || range.may_be_nan)
        mr_lc_bail(t);
    t->path = path;
}

/* Arguments `index` and the next give the first item and the last. */
static void with_chosen_items(const mr_lc_library_call *c, size_t index, list_function *function)
{
    mr_lc_value *first = mr_lc_is_absent(c, index) ? mr_lc_integer(c->t, 1) : integer_at(c, index);
    mr_lc_value *last = mr_lc_is_absent(c, index + 1) ? mr_lc_length(c->t, mr_lc_argument(c, 0))
                                                      : integer_at(c, index + 1);
    with_items(c, first, last, LENGTHS_TRIED, function);
}

static void return_items(const mr_lc_library_call *c, mr_lc_values items)
{
    mr_lc_return(c->t, c->call, items);
}

static void unpack(const mr_lc_library_call *c)
{
    with_chosen_items(c, 1, return_items);
}

static void return_joined(const mr_lc_library_call *c, mr_lc_values items)
{
    mr_lc_value *text = mr_lc_string(c->t, ""), *separator = text;
    if (!mr_lc_is_absent(c, 1))
        separator = mr_lc_concat(c->t, mr_lc_argument(c, 1), text);
    for (size_t i = 0; i < items.count; i++)
        text = mr_lc_concat(c->t, i ? mr_lc_concat(c->t, text, separator) : text, items.items[i]);
    mr_lc_return_one(c, text);
}

static void concatenate(const mr_lc_library_call *c)
{
    with_chosen_items(c, 2, return_joined);
}

static void pack(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    mr_lc_values items = c->call->arguments;
    mr_lc_value *table = mr_lc_new_table(t, (int)items.count, 1), *name = mr_lc_string(t, "n");
    mr_lc_table_append(t, table->cases[0].atom.table, 0, items);
    mr_lc_assign(t, table, name, mr_lc_integer(t, (int64_t)items.count));
    mr_lc_return_one(c, table);
}

/* Returns argument 1 as an index from 1 to `last`. Otherwise bails out and returns 0. */
static size_t position_within(const mr_lc_library_call *c, size_t last)
{
    mr_lc_const position;
    if (!mr_lc_is_const(c->t, mr_lc_argument(c, 1), &position))
        mr_lc_reject(c->t->unit, "where it inserts or removes an item depends on the job");
    if (position.is_integer && position.integer >= 1 && position.integer <= (int64_t)last)
        return (size_t)position.integer;
    mr_lc_bail(c->t);
    return 0;
}

static void set_item(const mr_lc_library_call *c, size_t index, mr_lc_value *item)
{
    mr_lc_assign(c->t, mr_lc_argument(c, 0), mr_lc_integer(c->t, (int64_t)index), item);
}

static void insert_among(const mr_lc_library_call *c, mr_lc_values items)
{
    size_t position = position_within(c, items.count + 1);
    if (!position)
        return;
    for (size_t index = items.count + 1; index > position; index--)
        set_item(c, index, items.items[index - 2]);
    set_item(c, position, mr_lc_argument(c, 2));
    mr_lc_return(c->t, c->call, (mr_lc_values){0});
}

static void remove_among(const mr_lc_library_call *c, mr_lc_values items)
{
    size_t position = position_within(c, items.count + 1);
    if (!position)
        return;
    for (size_t index = position; index <= items.count; index++)
        set_item(c, index, mr_lc_value_at(c->t, items, index));
    mr_lc_return_one(c, mr_lc_value_at(c->t, items, position - 1));
}

static void change_items(const mr_lc_library_call *c, list_function *function)
{
    mr_lc_value *length = mr_lc_length(c->t, own_table(c));
    with_items(c, mr_lc_integer(c->t, 1), length, LENGTHS_TRIED, function);
}

static void insert(const mr_lc_library_call *c)
{
    if (c->call->arguments.count == 3) {
        change_items(c, insert_among);
    } else if (c->call->arguments.count == 2) {
        mr_lc_value *table = own_table(c);
        mr_lc_assign(c->t, table, plus(c->t, mr_lc_length(c->t, table), 1), mr_lc_argument(c, 1));
        mr_lc_return(c->t, c->call, (mr_lc_values){0});
    } else {
        mr_lc_bail(c->t);
    }
}

static void remove_item(const mr_lc_library_call *c)
{
    if (!mr_lc_is_absent(c, 1)) {
        change_items(c, remove_among);
        return;
    }
    mr_lc_value *table = own_table(c), *last = mr_lc_length(c->t, table);
    mr_lc_value *item = mr_lc_index(c->t, table, last);
    mr_lc_assign(c->t, table, last, c->t->nil);
    mr_lc_return_one(c, item);
}

static mr_lc_ref comes_before(const mr_lc_library_call *c, mr_lc_value *a, mr_lc_value *b)
{
    mr_lc_tracer *t = c->t;
    if (mr_lc_is_absent(c, 1))
        return mr_lc_compare(t, LUA_OPLT, a, b);
    mr_lc_call call = {.arguments = MR_LC_VALUES(a, b), .wanted = 1};
    size_t write_count = t->write_count;
    mr_lc_trace_call(t, mr_lc_argument(c, 1), &call);
    if (t->write_count != write_count)
        mr_lc_reject(t->unit, "it sorts with a function that changes something");
    return call.outcomes ? mr_lc_is_true(t, call.outcomes->results.items[0]) : MR_LC_FALSE;
}

/* Whether two values are indistinguishable, which 1 and 1.0, or 0.0 and -0.0, are not. */
static mr_lc_ref are_alike(mr_lc_tracer *t, mr_lc_value *a, mr_lc_value *b)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref are_equal = mr_lc_compare(t, LUA_OPEQ, a, b),
              is_number = mr_lc_has_type(t, a, LUA_TNUMBER);
    if (is_number != MR_LC_TRUE || mr_lc_has_type(t, b, LUA_TNUMBER) != MR_LC_TRUE)
        return mr_lc_and_not(g, are_equal, is_number);
    mr_lc_num x = mr_lc_to_num(t, a), y = mr_lc_to_num(t, b);
    mr_lc_ref are_floats = mr_lc_not(g, mr_lc_or(g, x.is_integer, y.is_integer));
    if (mr_lc_range_at(g, x.value).may_be_minus || mr_lc_range_at(g, y.value).may_be_minus)
        are_floats = mr_lc_and_not(g, are_floats, mr_lc_is_zero(t, x));
    return mr_lc_and(g, are_equal,
                     mr_lc_or(g, are_floats, mr_lc_and(g, x.is_integer, y.is_integer)));
}

/* Lua's sort is not stable, so a row bails out unless its items have only one right order. */
static void bail_if_ambiguous(const mr_lc_library_call *c, mr_lc_values sorted)
{
    mr_lc_graph *g = c->t->graph;
    for (size_t i = 0; i < sorted.count && sorted.count > 1; i++) {
        for (size_t k = i; k < sorted.count; k++) {
            mr_lc_value *a = sorted.items[i], *b = sorted.items[k];
            mr_lc_bail_if(c->t, comes_before(c, b, a));
            mr_lc_ref is_before = k > i ? comes_before(c, a, b) : MR_LC_TRUE;
            if (is_before != MR_LC_TRUE)
                mr_lc_require(c->t, mr_lc_or(g, is_before, are_alike(c->t, a, b)));
        }
    }
}

static void sort_items(const mr_lc_library_call *c, mr_lc_values items)
{
    mr_lc_tracer *t = c->t;
    if (items.count > SORTED_MAX)
        mr_lc_reject(t->unit, "it sorts more than %d items for each job", SORTED_MAX);
    mr_lc_value *sorted[SORTED_MAX];
    for (size_t i = 0; i < items.count; i++) {
        sorted[i] = items.items[i];
        for (size_t k = i; k > 0; k--) {
            mr_lc_value *a = sorted[k - 1], *b = sorted[k];
            mr_lc_ref swaps = comes_before(c, b, a);
            sorted[k - 1] = mr_lc_choose(t, swaps, b, a);
            sorted[k] = mr_lc_choose(t, swaps, a, b);
        }
    }
    bail_if_ambiguous(c, (mr_lc_values){sorted, items.count});
    for (size_t i = 0; i < items.count; i++)
        set_item(c, i + 1, sorted[i]);
    mr_lc_return(t, c->call, (mr_lc_values){0});
}

static void sort(const mr_lc_library_call *c)
{
    if (!mr_lc_is_absent(c, 1))
        mr_lc_require(c->t, mr_lc_has_type(c->t, mr_lc_argument(c, 1), LUA_TFUNCTION));
    mr_lc_value *length = mr_lc_length(c->t, mr_lc_argument(c, 0));
    with_items(c, mr_lc_integer(c->t, 1), length, LENGTHS_SORTED, sort_items);
}

const mr_lc_library_function mr_lc_table_functions[] = {
    {"table.concat", concatenate, 0},
    {"table.insert", insert, 0},
    {"table.pack", pack, 0},
    {"table.remove", remove_item, 0},
    {"table.sort", sort, 0},
    {"table.unpack", unpack, 0},
    {0},
};
