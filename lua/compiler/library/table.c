#include "lua/compiler/library/library.h"
#include "lua/compiler/trace/indexing.h"
#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/operators.h"

enum { UNPACKED_MAX = 256, LENGTHS_TRIED = 32, SORTED_MAX = 32, LENGTHS_SORTED = 8 };

/* A table made by the score, which it is therefore free to change. */
static mr_value *own_table(const mr_library_call *c)
{
    mr_value *table = mr_settle(c->t, mr_argument(c, 0));
    for (size_t i = 0; i < table->count; i++) {
        if (table->cases[i].atom.kind != MR_ATOM_TABLE)
            mr_reject_value(c->t->work,
                            "it changes a table that outlives the call; do that in init or update");
    }
    return table;
}

static bool is_absent(const mr_library_call *c, size_t index)
{
    return mr_has_type(c->t, mr_argument(c, index), LUA_TNIL) == MR_TRUE;
}

static mr_value *integer_at(const mr_library_call *c, size_t index)
{
    mr_num number = mr_to_num(c->t, mr_argument(c, index), MR_NUMBERS_ONLY);
    mr_doubt(c->t, mr_not(c->t->graph, number.is_integer));
    return mr_number_value(c->t, number);
}

static mr_value *plus(mr_tracer *t, mr_value *value, int64_t amount)
{
    return mr_arithmetic(t, LUA_OPADD, value, mr_integer_value(t, amount));
}

typedef void list_function(const mr_library_call *c, mr_values items);

/* Calls `function` with the items from `first` to `last`, once for each number that there can be.
 * Rows with over `extra` more than the fewest are undecided. */
static void with_items(const mr_library_call *c, mr_value *first, mr_value *last, int extra,
                       list_function *function)
{
    mr_tracer *t = c->t;
    mr_graph *g = t->graph;
    mr_doubt(t, mr_not(g, mr_has_type(t, mr_argument(c, 0), LUA_TTABLE)));
    mr_ref count =
        mr_to_num(t, plus(t, mr_arithmetic(t, LUA_OPSUB, last, first), 1), MR_NUMBERS_ONLY).value;
    count = mr_binary(g, MR_OP_MAX, count, mr_constant(g, 0));
    mr_range range = mr_range_at(g, count);
    if (range.low > UNPACKED_MAX)
        mr_refuse_size(t->work);
    size_t least = (size_t)range.low, most = (size_t)fmin(range.high, range.low + extra);
    mr_value **items = MR_NEW(t->work, mr_value *, most);
    mr_ref path = t->path;
    for (size_t n = 0; n <= most && t->path != MR_FALSE; n++) {
        if (n > 0)
            items[n - 1] = mr_index(t, mr_argument(c, 0), plus(t, first, (int64_t)n - 1));
        if (n < least)
            continue;
        mr_ref rest = t->path, is_it = mr_binary(g, MR_OP_EQUAL, count, mr_constant(g, (double)n));
        t->path = mr_and(g, rest, is_it);
        if (t->path != MR_FALSE)
            function(c, (mr_values){items, n});
        t->path = mr_and(g, rest, mr_not(g, is_it));
    }
    if ((double)most < range.high || range.may_be_nan)
        mr_give_up(t);
    t->path = path;
}

/* Arguments `index` and the next give the first item and the last. */
static void with_chosen_items(const mr_library_call *c, size_t index, list_function *function)
{
    mr_value *first = is_absent(c, index) ? mr_integer_value(c->t, 1) : integer_at(c, index);
    mr_value *last =
        is_absent(c, index + 1) ? mr_length(c->t, mr_argument(c, 0)) : integer_at(c, index + 1);
    with_items(c, first, last, LENGTHS_TRIED, function);
}

static void return_items(const mr_library_call *c, mr_values items)
{
    mr_return(c->t, c->call, items);
}

static void unpack(const mr_library_call *c)
{
    with_chosen_items(c, 1, return_items);
}

static void return_joined(const mr_library_call *c, mr_values items)
{
    mr_value *text = mr_string_value(c->t, ""), *separator = text;
    if (!is_absent(c, 1))
        separator = mr_concatenate(c->t, mr_argument(c, 1), text);
    for (size_t i = 0; i < items.count; i++)
        text =
            mr_concatenate(c->t, i ? mr_concatenate(c->t, text, separator) : text, items.items[i]);
    mr_return_one(c, text);
}

static void concatenate(const mr_library_call *c)
{
    with_chosen_items(c, 2, return_joined);
}

static void pack(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    mr_values items = c->call->arguments;
    mr_value *table = mr_new_table(t, (int)items.count, 1), *name = mr_string_value(t, "n");
    mr_table_append(t, table->cases[0].atom.table, 0, items);
    mr_assign(t, table, name, mr_integer_value(t, (int64_t)items.count));
    mr_return_one(c, table);
}

/* Argument 1 as an index from 1 to `last`; or 0, with the rows left undecided. */
static size_t position_within(const mr_library_call *c, size_t last)
{
    mr_known position;
    if (!mr_is_known(c->t, mr_argument(c, 1), &position))
        mr_reject_value(c->t->work, "where it inserts or removes an item depends on the job");
    if (position.is_integer && position.integer >= 1 && position.integer <= (int64_t)last)
        return (size_t)position.integer;
    mr_give_up(c->t);
    return 0;
}

static void set_item(const mr_library_call *c, size_t index, mr_value *item)
{
    mr_assign(c->t, mr_argument(c, 0), mr_integer_value(c->t, (int64_t)index), item);
}

static void insert_among(const mr_library_call *c, mr_values items)
{
    size_t position = position_within(c, items.count + 1);
    if (!position)
        return;
    for (size_t index = items.count + 1; index > position; index--)
        set_item(c, index, items.items[index - 2]);
    set_item(c, position, mr_argument(c, 2));
    mr_return(c->t, c->call, (mr_values){0});
}

static void remove_among(const mr_library_call *c, mr_values items)
{
    size_t position = position_within(c, items.count + 1);
    if (!position)
        return;
    for (size_t index = position; index <= items.count; index++)
        set_item(c, index, mr_value_at(c->t, items, index));
    mr_return_one(c, mr_value_at(c->t, items, position - 1));
}

static void change_items(const mr_library_call *c, int extra, list_function *function)
{
    mr_value *length = mr_length(c->t, own_table(c));
    with_items(c, mr_integer_value(c->t, 1), length, extra, function);
}

static void insert(const mr_library_call *c)
{
    if (c->call->arguments.count == 3) {
        change_items(c, LENGTHS_TRIED, insert_among);
    } else if (c->call->arguments.count == 2) {
        mr_value *table = own_table(c);
        mr_assign(c->t, table, plus(c->t, mr_length(c->t, table), 1), mr_argument(c, 1));
        mr_return(c->t, c->call, (mr_values){0});
    } else {
        mr_give_up(c->t);
    }
}

static void remove_item(const mr_library_call *c)
{
    if (!is_absent(c, 1)) {
        change_items(c, LENGTHS_TRIED, remove_among);
        return;
    }
    mr_value *table = own_table(c), *last = mr_length(c->t, table);
    mr_value *item = mr_index(c->t, table, last);
    mr_assign(c->t, table, last, c->t->nil);
    mr_return_one(c, item);
}

static mr_ref comes_before(const mr_library_call *c, mr_value *a, mr_value *b)
{
    mr_tracer *t = c->t;
    if (is_absent(c, 1))
        return mr_compare(t, LUA_OPLT, a, b);
    mr_call call = {.arguments = MR_VALUES(a, b), .wanted = 1};
    size_t write_count = t->write_count;
    mr_trace_call(t, mr_argument(c, 1), &call);
    if (t->write_count != write_count)
        mr_reject_value(t->work, "it sorts with a function that changes something");
    return call.outcomes ? mr_is_true(t, call.outcomes->results.items[0]) : MR_FALSE;
}

/* Equal, and not as 1 and 1.0 or 0.0 and -0.0 are. */
static mr_ref are_alike(mr_tracer *t, mr_value *a, mr_value *b)
{
    mr_graph *g = t->graph;
    mr_ref are_equal = mr_compare(t, LUA_OPEQ, a, b), is_number = mr_has_type(t, a, LUA_TNUMBER);
    if (is_number != MR_TRUE || mr_has_type(t, b, LUA_TNUMBER) != MR_TRUE)
        return mr_and(g, are_equal, mr_not(g, is_number));
    mr_num x = mr_to_num(t, a, MR_NUMBERS_ONLY), y = mr_to_num(t, b, MR_NUMBERS_ONLY);
    mr_ref are_floats = mr_not(g, mr_or(g, x.is_integer, y.is_integer));
    if (mr_range_at(g, x.value).may_be_minus || mr_range_at(g, y.value).may_be_minus)
        are_floats = mr_and(g, are_floats, mr_not(g, mr_is_zero(t, x)));
    return mr_and(g, are_equal, mr_or(g, are_floats, mr_and(g, x.is_integer, y.is_integer)));
}

/* Lua's sort is not stable, so a row is undecided unless its items have only one right order. */
static void doubt_order(const mr_library_call *c, mr_values sorted)
{
    mr_graph *g = c->t->graph;
    for (size_t i = 0; i < sorted.count && sorted.count > 1; i++) {
        for (size_t k = i; k < sorted.count; k++) {
            mr_value *a = sorted.items[i], *b = sorted.items[k];
            mr_doubt(c->t, comes_before(c, b, a));
            mr_ref is_before = k > i ? comes_before(c, a, b) : MR_TRUE;
            if (is_before != MR_TRUE)
                mr_doubt(c->t, mr_not(g, mr_or(g, is_before, are_alike(c->t, a, b))));
        }
    }
}

static void sort_items(const mr_library_call *c, mr_values items)
{
    mr_tracer *t = c->t;
    if (items.count > SORTED_MAX)
        mr_reject_value(t->work, "it sorts more than %d items for each job", SORTED_MAX);
    mr_value *sorted[SORTED_MAX];
    for (size_t i = 0; i < items.count; i++) {
        sorted[i] = items.items[i];
        for (size_t k = i; k > 0; k--) {
            mr_value *a = sorted[k - 1], *b = sorted[k];
            mr_ref swaps = comes_before(c, b, a);
            sorted[k - 1] = mr_choose(t, swaps, b, a);
            sorted[k] = mr_choose(t, swaps, a, b);
        }
    }
    doubt_order(c, (mr_values){sorted, items.count});
    for (size_t i = 0; i < items.count; i++)
        set_item(c, i + 1, sorted[i]);
    mr_return(t, c->call, (mr_values){0});
}

static void sort(const mr_library_call *c)
{
    if (!is_absent(c, 1))
        mr_doubt(c->t, mr_not(c->t->graph, mr_has_type(c->t, mr_argument(c, 1), LUA_TFUNCTION)));
    change_items(c, LENGTHS_SORTED, sort_items);
}

const mr_library_function mr_table_functions[] = {
    {"table.concat", concatenate, 0},
    {"table.insert", insert, 0},
    {"table.pack", pack, 0},
    {"table.remove", remove_item, 0},
    {"table.sort", sort, 0},
    {"table.unpack", unpack, 0},
    {0},
};
