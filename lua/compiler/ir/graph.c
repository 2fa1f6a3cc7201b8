#include "lua/compiler/ir/graph.h"

#include "util/array.h"

#include <stdlib.h>

enum { NODES_MAX = 200000, CONJUNCTS_TRIED = 4 };

static bool is_same_for_all_rows(const mr_lc_graph *graph, uint32_t scope)
{
    return scope == MR_LC_SCOPE_BATCH ||
           (scope < MR_LC_SCOPE_ROW && graph->nodes[scope].key.detail == 0);
}

static uint32_t wider_scope(const mr_lc_graph *graph, uint32_t a, uint32_t b)
{
    if (a == MR_LC_SCOPE_LITERAL || a == b)
        return b;
    if (b == MR_LC_SCOPE_LITERAL)
        return a;
    bool is_uniform = is_same_for_all_rows(graph, a) && is_same_for_all_rows(graph, b);
    return is_uniform ? MR_LC_SCOPE_BATCH : MR_LC_SCOPE_ROW;
}

static uint32_t scope_of(const mr_lc_graph *graph, const mr_lc_node_key *key)
{
    if (key->op == MR_LC_NODE_LITERAL)
        return MR_LC_SCOPE_LITERAL;
    if (key->op == MR_LC_NODE_CTX)
        return MR_LC_SCOPE_BATCH;
    if (key->op == MR_LC_NODE_PROPERTY)
        return key->operands[0];
    if (key->op == MR_OP_COLUMN || key->op == MR_OP_FIND)
        return MR_LC_SCOPE_ROW;
    uint32_t scope = MR_LC_SCOPE_LITERAL;
    for (size_t i = 0; i < MR_COUNT(key->operands); i++)
        scope = wider_scope(graph, scope, graph->nodes[key->operands[i]].scope);
    return scope;
}

static mr_lc_ref add(mr_lc_graph *graph, mr_lc_node_key key, mr_lc_range range)
{
    mr_lc_ref ref = mr_lc_intern(graph->unit, &graph->seen, &key, sizeof key);
    if (ref < graph->count)
        return ref;
    if (ref == NODES_MAX)
        mr_lc_reject_size(graph->unit);
    mr_lc_check_alloc(graph->unit,
                      MR_RESERVE(graph->nodes, graph->capacity, graph->count + 1, NULL));
    graph->nodes[graph->count++] = (mr_lc_node){key, scope_of(graph, &key), 0, MR_NONE, range};
    return ref;
}

/* `diagram` is the condition's Boolean function, or MR_NONE if that is unknown. */
static mr_lc_ref add_condition(mr_lc_graph *graph, mr_lc_node_key key, mr_lc_bdd_ref diagram)
{
    if (diagram == MR_LC_BDD_FALSE)
        return MR_LC_FALSE;
    if (diagram < graph->diagram_capacity && graph->by_diagram[diagram])
        return graph->by_diagram[diagram];
    mr_lc_ref ref = add(graph, key, MR_LC_ANY_NUMBER);
    if (graph->nodes[ref].diagram != MR_NONE)
        return ref;
    if (diagram == MR_NONE)
        diagram = mr_lc_bdd_variable(&graph->bdd);
    mr_lc_check_alloc(graph->unit,
                      MR_RESERVE(graph->by_diagram, graph->diagram_capacity, diagram + 1, NULL));
    graph->nodes[ref].diagram = diagram;
    graph->by_diagram[diagram] = ref;
    return ref;
}

void mr_lc_graph_init(mr_lc_graph *graph, mr_lc_unit *unit)
{
    graph->unit = unit;
    mr_lc_bdd_init(&graph->bdd, unit);
    /* The property keeps false and true apart from numbers that have the same bits. */
    mr_lc_node_key key = {.op = MR_LC_NODE_LITERAL, .property = MR_LC_PROPERTY_IS_TRUE};
    add(graph, key, mr_lc_between(0, 0));
    graph->nodes[MR_LC_FALSE].diagram = MR_LC_BDD_FALSE;
    key.constant = mr_condition(true);
    add_condition(graph, key, MR_LC_BDD_TRUE);
}

void mr_lc_graph_finish(mr_lc_graph *graph)
{
    mr_symbols_clear(&graph->seen);
    mr_lc_bdd_clear(&graph->bdd);
    free(graph->by_diagram);
}

mr_lc_ref mr_lc_literal(mr_lc_graph *graph, double value)
{
    mr_lc_range range =
        isnan(value) ? (mr_lc_range){0, 0, true, false} : mr_lc_between(value, value);
    return add(graph, (mr_lc_node_key){.op = MR_LC_NODE_LITERAL, .constant = value}, range);
}

mr_lc_ref mr_lc_input(mr_lc_graph *graph, unsigned op, unsigned which, mr_lc_range range)
{
    return add(graph, (mr_lc_node_key){.op = (uint16_t)op, .detail = which}, range);
}

mr_lc_ref mr_lc_find(mr_lc_graph *graph, uint32_t key_set, const mr_lc_ref numbers[3])
{
    mr_lc_node_key key = {.op = MR_OP_FIND, .detail = key_set};
    memcpy(key.operands, numbers, sizeof key.operands);
    return add(graph, key, MR_LC_ANY_NUMBER);
}

mr_lc_ref mr_lc_property_of(mr_lc_graph *graph, mr_lc_ref find, uint32_t expr,
                            mr_lc_property property)
{
    mr_lc_node_key key = {MR_LC_NODE_PROPERTY, (uint16_t)property, {find}, {expr}};
    if (property >= MR_LC_PROPERTY_IS_TRUE)
        return add_condition(graph, key, MR_NONE);
    return add(graph, key, MR_LC_ANY_NUMBER);
}

static mr_lc_node_key key_of(mr_op op, mr_lc_ref a, mr_lc_ref b, mr_lc_ref c)
{
    return (mr_lc_node_key){.op = (uint16_t)op, .operands = {a, b, c}};
}

static double value_of(const mr_lc_graph *graph, mr_lc_ref constant)
{
    return graph->nodes[constant].key.constant;
}

static bool equals(const mr_lc_graph *graph, mr_lc_ref ref, double value)
{
    return mr_lc_is_literal(graph, ref) && value_of(graph, ref) == value;
}

static mr_lc_ref compare(mr_lc_graph *graph, mr_op op, mr_lc_ref a, mr_lc_ref b)
{
    mr_lc_range x = mr_lc_range_at(graph, a), y = mr_lc_range_at(graph, b);
    if (mr_lc_is_literal(graph, a) && mr_lc_is_literal(graph, b))
        return mr_holds(mr_op_apply(op, value_of(graph, a), value_of(graph, b), 0));
    bool is_never = x.low > y.high || (op == MR_OP_LESS && (a == b || x.low == y.high)) ||
                    (op == MR_OP_EQUAL && x.high < y.low);
    bool is_always = (op != MR_OP_LESS && a == b) || (op != MR_OP_EQUAL && x.high < y.low) ||
                     (op == MR_OP_LESS_EQUAL && x.high == y.low);
    if (is_never)
        return MR_LC_FALSE;
    if (is_always && !x.may_be_nan && !y.may_be_nan)
        return MR_LC_TRUE;
    return add_condition(graph, key_of(op, a, b, MR_LC_FALSE), MR_NONE);
}

/* Returns the operand that the result always equals, bit for bit; or MR_NONE. */
static mr_lc_ref unchanged_operand(const mr_lc_graph *graph, mr_op op, mr_lc_ref a, mr_lc_ref b)
{
    mr_lc_range x = mr_lc_range_at(graph, a), y = mr_lc_range_at(graph, b);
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

mr_lc_ref mr_lc_binary(mr_lc_graph *graph, mr_op op, mr_lc_ref a, mr_lc_ref b)
{
    /* A kernel takes its second operand from memory, so that is the place for a constant. */
    bool commutes = op == MR_OP_ADD || op == MR_OP_MULTIPLY || op == MR_OP_EQUAL;
    if (commutes && mr_lc_is_literal(graph, a) && !mr_lc_is_literal(graph, b))
        return mr_lc_binary(graph, op, b, a);
    if (op == MR_OP_LESS || op == MR_OP_LESS_EQUAL || op == MR_OP_EQUAL)
        return compare(graph, op, a, b);
    if (mr_lc_is_literal(graph, a) && mr_lc_is_literal(graph, b))
        return mr_lc_literal(graph, mr_op_apply(op, value_of(graph, a), value_of(graph, b), 0));
    if (op == MR_OP_POW && equals(graph, b, 0))
        return mr_lc_literal(graph, 1);
    mr_lc_ref unchanged = unchanged_operand(graph, op, a, b);
    if (unchanged != MR_NONE)
        return unchanged;
    mr_lc_range range = mr_lc_range_of(op, mr_lc_range_at(graph, a), mr_lc_range_at(graph, b));
    return add(graph, key_of(op, a, b, MR_LC_FALSE), range);
}

mr_lc_ref mr_lc_unary(mr_lc_graph *graph, mr_op op, mr_lc_ref a)
{
    return mr_lc_binary(graph, op, a, MR_LC_FALSE);
}

mr_lc_ref mr_lc_select(mr_lc_graph *graph, mr_lc_ref condition, mr_lc_ref yes, mr_lc_ref no)
{
    const mr_lc_node_key *test = &graph->nodes[condition].key;
    if (condition == MR_LC_TRUE || yes == no)
        return yes;
    if (condition == MR_LC_FALSE)
        return no;
    if (test->op == MR_OP_NOT)
        return mr_lc_select(graph, test->operands[0], no, yes);
    /* "if x > cap then x = cap end", and the like. */
    if (test->op == MR_OP_LESS && test->operands[0] == yes && test->operands[1] == no)
        return mr_lc_binary(graph, MR_OP_MIN, no, yes);
    if (test->op == MR_OP_LESS && test->operands[0] == no && test->operands[1] == yes)
        return mr_lc_binary(graph, MR_OP_MAX, no, yes);
    mr_lc_range range =
        mr_lc_range_of(MR_OP_SELECT, mr_lc_range_at(graph, yes), mr_lc_range_at(graph, no));
    return add(graph, key_of(MR_OP_SELECT, condition, yes, no), range);
}

static mr_lc_bdd_ref ite(mr_lc_graph *graph, mr_lc_ref test, mr_lc_ref yes, mr_lc_ref no)
{
    const mr_lc_node *nodes = graph->nodes;
    return mr_lc_bdd_ite(&graph->bdd, nodes[test].diagram, nodes[yes].diagram, nodes[no].diagram);
}

mr_lc_ref mr_lc_and(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    return add_condition(graph, key_of(MR_OP_AND, a, b, MR_LC_FALSE),
                         ite(graph, a, b, MR_LC_FALSE));
}

mr_lc_ref mr_lc_or(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    return add_condition(graph, key_of(MR_OP_OR, a, b, MR_LC_FALSE), ite(graph, a, MR_LC_TRUE, b));
}

mr_lc_ref mr_lc_not(mr_lc_graph *graph, mr_lc_ref a)
{
    return add_condition(graph, key_of(MR_OP_NOT, a, MR_LC_FALSE, MR_LC_FALSE),
                         ite(graph, a, MR_LC_FALSE, MR_LC_TRUE));
}

mr_lc_ref mr_lc_and_not(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    return mr_lc_and(graph, a, mr_lc_not(graph, b));
}

mr_lc_ref mr_lc_equals(mr_lc_graph *graph, mr_lc_ref a, double literal)
{
    return mr_lc_binary(graph, MR_OP_EQUAL, a, mr_lc_literal(graph, literal));
}

mr_lc_ref mr_lc_select_bool(mr_lc_graph *graph, mr_lc_ref condition, mr_lc_ref yes, mr_lc_ref no)
{
    if (yes == no)
        return yes;
    mr_lc_ref when_yes = mr_lc_and(graph, condition, yes);
    return mr_lc_or(graph, when_yes, mr_lc_and(graph, mr_lc_not(graph, condition), no));
}

bool mr_lc_excludes(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    return ite(graph, a, b, MR_LC_FALSE) == MR_LC_BDD_FALSE;
}

bool mr_lc_implies(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    return a == b || ite(graph, a, b, MR_LC_TRUE) == MR_LC_BDD_TRUE;
}

/* Returns one of the last tests on the path `a` that rules out `b`; or MR_NONE. */
static mr_lc_ref test_against(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    for (int i = 0; i < CONJUNCTS_TRIED; i++) {
        mr_lc_node_key key = graph->nodes[a].key;
        mr_lc_ref test = key.op == MR_OP_AND ? key.operands[1] : a;
        if (mr_lc_excludes(graph, test, b))
            return test;
        if (key.op != MR_OP_AND)
            break;
        a = key.operands[0];
    }
    return MR_NONE;
}

mr_lc_ref mr_lc_discriminant(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b)
{
    mr_lc_ref test = test_against(graph, a, b);
    if (test != MR_NONE)
        return test;
    test = test_against(graph, b, a);
    return test != MR_NONE ? mr_lc_not(graph, test) : a;
}
