#include "lua/compiler/ir/graph.h"

#include "util/array.h"

#include <stdlib.h>

enum { NODES_MAX = 200000, CONJUNCTS_TRIED = 4 };

static bool is_same_for_all_rows(const mr_graph *graph, uint32_t scope)
{
    return scope == MR_SCOPE_BATCH || (scope < MR_SCOPE_ROW && graph->nodes[scope].key.detail == 0);
}

static uint32_t wider_scope(const mr_graph *graph, uint32_t a, uint32_t b)
{
    if (a == MR_SCOPE_CONSTANT || a == b)
        return b;
    if (b == MR_SCOPE_CONSTANT)
        return a;
    bool is_uniform = is_same_for_all_rows(graph, a) && is_same_for_all_rows(graph, b);
    return is_uniform ? MR_SCOPE_BATCH : MR_SCOPE_ROW;
}

static uint32_t scope_of(const mr_graph *graph, const mr_node_key *key)
{
    if (key->op == MR_NODE_CONSTANT)
        return MR_SCOPE_CONSTANT;
    if (key->op == MR_NODE_CTX)
        return MR_SCOPE_BATCH;
    if (key->op == MR_NODE_ASPECT)
        return key->operands[0];
    if (key->op == MR_OP_COLUMN || key->op == MR_OP_FIND)
        return MR_SCOPE_ROW;
    uint32_t scope = MR_SCOPE_CONSTANT;
    for (size_t i = 0; i < MR_COUNT(key->operands); i++)
        scope = wider_scope(graph, scope, graph->nodes[key->operands[i]].scope);
    return scope;
}

static mr_ref add(mr_graph *graph, mr_node_key key, mr_range range)
{
    mr_ref ref = mr_intern(graph->work, &graph->seen, &key, sizeof key);
    if (ref < graph->count)
        return ref;
    if (ref == NODES_MAX)
        mr_refuse_size(graph->work);
    mr_need(graph->work, MR_RESERVE(graph->nodes, graph->capacity, graph->count + 1, NULL));
    graph->nodes[graph->count++] = (mr_graph_node){key, scope_of(graph, &key), 0, MR_NONE, range};
    return ref;
}

/* `diagram` is what it means, or MR_NONE if that is unknown. */
static mr_ref add_condition(mr_graph *graph, mr_node_key key, mr_diagram diagram)
{
    if (diagram == MR_NEVER_TRUE)
        return MR_FALSE;
    if (diagram < graph->diagram_capacity && graph->by_diagram[diagram])
        return graph->by_diagram[diagram];
    mr_ref ref = add(graph, key, MR_ANY_NUMBER);
    if (graph->nodes[ref].diagram != MR_NONE)
        return ref;
    if (diagram == MR_NONE)
        diagram = mr_logic_variable(&graph->logic);
    mr_need(graph->work, MR_RESERVE(graph->by_diagram, graph->diagram_capacity, diagram + 1, NULL));
    graph->nodes[ref].diagram = diagram;
    graph->by_diagram[diagram] = ref;
    return ref;
}

void mr_graph_init(mr_graph *graph, mr_work *work)
{
    graph->work = work;
    mr_logic_init(&graph->logic, work);
    /* The aspect keeps these two apart from numbers that have the same bits. */
    mr_node_key key = {.op = MR_NODE_CONSTANT, .aspect = MR_ASPECT_IS_TRUE};
    add(graph, key, mr_between(0, 0));
    graph->nodes[MR_FALSE].diagram = MR_NEVER_TRUE;
    key.constant = mr_condition(true);
    add_condition(graph, key, MR_ALWAYS_TRUE);
}

void mr_graph_finish(mr_graph *graph)
{
    mr_symbols_clear(&graph->seen);
    mr_logic_clear(&graph->logic);
    free(graph->by_diagram);
}

mr_ref mr_constant(mr_graph *graph, double value)
{
    mr_range range = isnan(value) ? (mr_range){0, 0, true, false} : mr_between(value, value);
    return add(graph, (mr_node_key){.op = MR_NODE_CONSTANT, .constant = value}, range);
}

mr_ref mr_input(mr_graph *graph, unsigned op, unsigned which, mr_range range)
{
    return add(graph, (mr_node_key){.op = (uint16_t)op, .detail = which}, range);
}

mr_ref mr_find(mr_graph *graph, uint32_t key_set, const mr_ref numbers[3])
{
    mr_node_key key = {.op = MR_OP_FIND, .detail = key_set};
    memcpy(key.operands, numbers, sizeof key.operands);
    return add(graph, key, MR_ANY_NUMBER);
}

mr_ref mr_aspect_of(mr_graph *graph, mr_ref find, uint32_t term, mr_aspect aspect)
{
    mr_node_key key = {MR_NODE_ASPECT, (uint16_t)aspect, {find}, {term}};
    if (aspect >= MR_ASPECT_IS_TRUE)
        return add_condition(graph, key, MR_NONE);
    return add(graph, key, MR_ANY_NUMBER);
}

static mr_node_key key_of(mr_op op, mr_ref a, mr_ref b, mr_ref c)
{
    return (mr_node_key){.op = (uint16_t)op, .operands = {a, b, c}};
}

static double value_of(const mr_graph *graph, mr_ref constant)
{
    return graph->nodes[constant].key.constant;
}

static bool equals(const mr_graph *graph, mr_ref ref, double value)
{
    return mr_is_constant(graph, ref) && value_of(graph, ref) == value;
}

static mr_ref compare(mr_graph *graph, mr_op op, mr_ref a, mr_ref b)
{
    mr_range x = mr_range_at(graph, a), y = mr_range_at(graph, b);
    if (mr_is_constant(graph, a) && mr_is_constant(graph, b))
        return mr_holds(mr_op_apply(op, value_of(graph, a), value_of(graph, b), 0));
    bool is_never = x.low > y.high || (op == MR_OP_LESS && (a == b || x.low == y.high)) ||
                    (op == MR_OP_EQUAL && x.high < y.low);
    bool is_always = (op != MR_OP_LESS && a == b) || (op != MR_OP_EQUAL && x.high < y.low) ||
                     (op == MR_OP_LESS_EQUAL && x.high == y.low);
    if (is_never)
        return MR_FALSE;
    if (is_always && !x.may_be_nan && !y.may_be_nan)
        return MR_TRUE;
    return add_condition(graph, key_of(op, a, b, MR_FALSE), MR_NONE);
}

/* The operand that the result always is, to the bit, or MR_NONE. */
static mr_ref unchanged_operand(const mr_graph *graph, mr_op op, mr_ref a, mr_ref b)
{
    mr_range x = mr_range_at(graph, a), y = mr_range_at(graph, b);
    bool are_numbers = !x.may_be_nan && !y.may_be_nan;
    switch (op) {
    case MR_OP_ADD:
    case MR_OP_SUBTRACT:
        return equals(graph, b, 0) && (!x.may_be_minus || x.low > 0 || x.high < 0) ? a : MR_NONE;
    case MR_OP_MULTIPLY:
    case MR_OP_DIVIDE:
    case MR_OP_POW:
        return equals(graph, b, 1) ? a : MR_NONE;
    case MR_OP_MIN:
        return x.high <= y.low ? a : y.high < x.low && are_numbers ? b : MR_NONE;
    case MR_OP_MAX:
        return x.low >= y.high ? a : y.low > x.high && are_numbers ? b : MR_NONE;
    case MR_OP_ABS:
        return x.may_be_minus ? MR_NONE : a;
    default:
        return MR_NONE;
    }
}

mr_ref mr_binary(mr_graph *graph, mr_op op, mr_ref a, mr_ref b)
{
    /* A kernel takes its second operand from memory, so that is the place for a constant. */
    bool commutes = op == MR_OP_ADD || op == MR_OP_MULTIPLY || op == MR_OP_EQUAL;
    if (commutes && mr_is_constant(graph, a) && !mr_is_constant(graph, b))
        return mr_binary(graph, op, b, a);
    if (op == MR_OP_LESS || op == MR_OP_LESS_EQUAL || op == MR_OP_EQUAL)
        return compare(graph, op, a, b);
    if (mr_is_constant(graph, a) && mr_is_constant(graph, b))
        return mr_constant(graph, mr_op_apply(op, value_of(graph, a), value_of(graph, b), 0));
    if (op == MR_OP_POW && equals(graph, b, 0))
        return mr_constant(graph, 1);
    mr_ref unchanged = unchanged_operand(graph, op, a, b);
    if (unchanged != MR_NONE)
        return unchanged;
    mr_range range = mr_range_of(op, mr_range_at(graph, a), mr_range_at(graph, b));
    return add(graph, key_of(op, a, b, MR_FALSE), range);
}

mr_ref mr_unary(mr_graph *graph, mr_op op, mr_ref a)
{
    return mr_binary(graph, op, a, MR_FALSE);
}

mr_ref mr_select(mr_graph *graph, mr_ref condition, mr_ref yes, mr_ref no)
{
    const mr_node_key *test = &graph->nodes[condition].key;
    if (condition == MR_TRUE || yes == no)
        return yes;
    if (condition == MR_FALSE)
        return no;
    if (test->op == MR_OP_NOT)
        return mr_select(graph, test->operands[0], no, yes);
    /* "if x > cap then x = cap end", and the like. */
    if (test->op == MR_OP_LESS && test->operands[0] == yes && test->operands[1] == no)
        return mr_binary(graph, MR_OP_MIN, no, yes);
    if (test->op == MR_OP_LESS && test->operands[0] == no && test->operands[1] == yes)
        return mr_binary(graph, MR_OP_MAX, no, yes);
    mr_range range = mr_range_of(MR_OP_SELECT, mr_range_at(graph, yes), mr_range_at(graph, no));
    return add(graph, key_of(MR_OP_SELECT, condition, yes, no), range);
}

static mr_diagram meaning(mr_graph *graph, mr_ref test, mr_ref yes, mr_ref no)
{
    const mr_graph_node *nodes = graph->nodes;
    return mr_logic_choose(&graph->logic, nodes[test].diagram, nodes[yes].diagram,
                           nodes[no].diagram);
}

mr_ref mr_and(mr_graph *graph, mr_ref a, mr_ref b)
{
    return add_condition(graph, key_of(MR_OP_AND, a, b, MR_FALSE), meaning(graph, a, b, MR_FALSE));
}

mr_ref mr_or(mr_graph *graph, mr_ref a, mr_ref b)
{
    return add_condition(graph, key_of(MR_OP_OR, a, b, MR_FALSE), meaning(graph, a, MR_TRUE, b));
}

mr_ref mr_not(mr_graph *graph, mr_ref a)
{
    return add_condition(graph, key_of(MR_OP_NOT, a, MR_FALSE, MR_FALSE),
                         meaning(graph, a, MR_FALSE, MR_TRUE));
}

mr_ref mr_select_condition(mr_graph *graph, mr_ref condition, mr_ref yes, mr_ref no)
{
    if (yes == no)
        return yes;
    mr_ref when_yes = mr_and(graph, condition, yes);
    return mr_or(graph, when_yes, mr_and(graph, mr_not(graph, condition), no));
}

bool mr_excludes(mr_graph *graph, mr_ref a, mr_ref b)
{
    return meaning(graph, a, b, MR_FALSE) == MR_NEVER_TRUE;
}

bool mr_implies(mr_graph *graph, mr_ref a, mr_ref b)
{
    return a == b || meaning(graph, a, b, MR_TRUE) == MR_ALWAYS_TRUE;
}

/* One of the last tests on the path `a` that rules out `b`, or MR_NONE. */
static mr_ref test_against(mr_graph *graph, mr_ref a, mr_ref b)
{
    for (int i = 0; i < CONJUNCTS_TRIED; i++) {
        mr_node_key key = graph->nodes[a].key;
        mr_ref test = key.op == MR_OP_AND ? key.operands[1] : a;
        if (mr_excludes(graph, test, b))
            return test;
        if (key.op != MR_OP_AND)
            break;
        a = key.operands[0];
    }
    return MR_NONE;
}

mr_ref mr_tell_apart(mr_graph *graph, mr_ref a, mr_ref b)
{
    mr_ref test = test_against(graph, a, b);
    if (test != MR_NONE)
        return test;
    test = test_against(graph, b, a);
    return test != MR_NONE ? mr_not(graph, test) : a;
}
