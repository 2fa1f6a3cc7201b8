#include "lua/compiler/indexing.h"
#include "lua/compiler/library.h"
#include "lua/compiler/numbers.h"
#include "lua/compiler/operators.h"

enum { UNPACKED_MAX = 256, LENGTHS_TRIED = 32, SORTED_MAX = 16 };

/* A table made by the score, which it is therefore free to change. */
static mr_value *own_table(const mr_library_call *c)
{
    mr_value *table = mr_settle(c->t, mr_argument(c, 0));
    for (size_t i = 0; i < table->count; i++) {
        if (table->cases[i].atom.kind != MR_ATOM_TABLE)
            mr_refuse(c->t->work,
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
 */
static void with_items(const mr_library_call *c, mr_value *first, mr_value *last,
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
    size_t least = (size_t)range.low, most = (size_t)fmin(range.high, range.low + LENGTHS_TRIED);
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
    with_items(c, first, last, function);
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

static void insert(const mr_library_call *c)
{
    mr_value *table = own_table(c);
    if (c->call->arguments.count != 2)
        mr_refuse(c->t->work, "it calls table.insert with a position");
    mr_assign(c->t, table, plus(c->t, mr_length(c->t, table), 1), mr_argument(c, 1));
    mr_return(c->t, c->call, (mr_values){0});
}

static void remove_last(const mr_library_call *c)
{
    mr_value *table = own_table(c);
    if (c->call->arguments.count != 1)
        mr_refuse(c->t->work, "it calls table.remove with a position");
    mr_value *last = mr_length(c->t, table), *item = mr_index(c->t, table, last);
    mr_assign(c->t, table, last, c->t->nil);
    mr_return_one(c, item);
}

/* Lua's sort is not stable, so rows where it would matter, as with 1 and 1.0, are undecided. */
static void put_in_order(mr_tracer *t, mr_num *low, mr_num *high)
{
    mr_graph *g = t->graph;
    mr_num a = *low, b = *high;
    mr_ref swaps = mr_num_compare(t, MR_OP_LESS, b, a);
    mr_ref is_tie = mr_not(g, mr_or(g, swaps, mr_num_compare(t, MR_OP_LESS, a, b)));
    mr_ref are_floats = mr_not(g, mr_or(g, a.is_integer, b.is_integer));
    mr_ref are_same_floats = mr_and(g, are_floats, mr_num_compare(t, MR_OP_EQUAL, a, b));
    if (mr_range_at(g, a.value).may_be_minus || mr_range_at(g, b.value).may_be_minus)
        are_same_floats = mr_and(g, are_same_floats, mr_not(g, mr_is_zero(t, a)));
    mr_ref are_same = mr_or(g, are_same_floats, mr_and(g, a.is_integer, b.is_integer));
    mr_doubt(t, mr_and(g, is_tie, mr_not(g, are_same)));
    *low = mr_select_num(t, swaps, b, a);
    *high = mr_select_num(t, swaps, a, b);
}

static void sort_items(const mr_library_call *c, mr_values items)
{
    mr_tracer *t = c->t;
    mr_num numbers[SORTED_MAX];
    for (size_t i = 0; i < items.count; i++) {
        if (i == SORTED_MAX || mr_has_type(t, items.items[i], LUA_TNUMBER) == MR_FALSE)
            mr_refuse(t->work, "it sorts something other than a few numbers");
        numbers[i] = mr_exact(t, mr_to_num(t, items.items[i], MR_NUMBERS_ONLY));
        for (size_t k = i; k > 0; k--)
            put_in_order(t, &numbers[k - 1], &numbers[k]);
    }
    for (size_t i = 0; i < items.count; i++) {
        mr_value *index = mr_integer_value(t, (int64_t)i + 1);
        mr_assign(t, mr_argument(c, 0), index, mr_number_value(t, numbers[i]));
    }
    mr_return(t, c->call, (mr_values){0});
}

static void sort(const mr_library_call *c)
{
    mr_value *table = own_table(c), *first = mr_integer_value(c->t, 1);
    if (!is_absent(c, 1))
        mr_refuse(c->t->work, "it sorts with a function of its own");
    with_items(c, first, mr_length(c->t, table), sort_items);
}

const mr_library_function mr_table_functions[] = {
    {"table.concat", concatenate, 0},
    {"table.insert", insert, 0},
    {"table.pack", pack, 0},
    {"table.remove", remove_last, 0},
    {"table.sort", sort, 0},
    {"table.unpack", unpack, 0},
    {0},
};
