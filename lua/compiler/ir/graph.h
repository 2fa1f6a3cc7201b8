/* The intermediate representation: a data-flow graph of kernel operations, simplified as it is
 * built. A node is a double or a condition. Equal nodes are shared, and follow their operands. */
#pragma once

#include "lua/compiler/ir/bdd.h"
#include "lua/compiler/ir/ranges.h"

typedef uint32_t mr_lc_ref;
#define MR_LC_FALSE ((mr_lc_ref)0) /* Also stands for an operand that is not used. */
#define MR_LC_TRUE  ((mr_lc_ref)1)

/* Besides these, a node may be any mr_op but MR_OP_COPY and MR_OP_FETCH. */
enum {
    MR_LC_NODE_LITERAL = MR_OP_COUNT,
    MR_LC_NODE_CTX,      /* `detail` is an mr_ctx_field. */
    MR_LC_NODE_PROPERTY, /* A property of expression `detail`. Operand 0 is its FIND node. */
};

/* What a kernel can read about the value of a deferred expression (expr.h). */
typedef enum {
    MR_LC_PROPERTY_TYPE,       /* LUA_TNIL and so on, or LUA_TNONE if evaluation failed. */
    MR_LC_PROPERTY_NUMBER,     /* Its value, if it is a number or a numeral; else 0. */
    MR_LC_PROPERTY_IS_TRUE,    /* This and the rest are conditions. */
    MR_LC_PROPERTY_IS_INTEGER, /* Whether that value is an integer. */
    MR_LC_PROPERTY_IS_NUMERIC, /* Whether it has that value, and a double holds it exactly. */
} mr_lc_property;

/* A node's scope says how often it is computed: never, once a batch or once a row. Any other scope
 * is a FIND node: once for each entry of its lookup. FIND nodes have MR_LC_SCOPE_ROW. */
#define MR_LC_SCOPE_LITERAL UINT32_MAX
#define MR_LC_SCOPE_BATCH   (UINT32_MAX - 1)
#define MR_LC_SCOPE_ROW     (UINT32_MAX - 2)

typedef struct {
    uint16_t op;
    uint16_t property;
    mr_lc_ref operands[3];
    union {
        uint64_t detail; /* COLUMN: an mr_number. FIND: the number of a set of keys. */
        double constant;
    };
} mr_lc_node_key;

typedef struct {
    mr_lc_node_key key;
    uint32_t scope;
    uint32_t as_expr;      /* The equivalent expression, plus 1; or 0. */
    mr_lc_bdd_ref diagram; /* For a condition. */
    mr_lc_range range;     /* For a number. */
} mr_lc_node;

typedef struct {
    mr_lc_unit *unit;
    mr_lc_node *nodes;
    size_t count;
    size_t capacity;
    mr_symbols seen;
    mr_lc_bdd bdd;
    mr_lc_ref *by_diagram; /* For each diagram, the first condition that had it. */
    size_t diagram_capacity;
} mr_lc_graph;

void mr_lc_graph_init(mr_lc_graph *graph, mr_lc_unit *unit);
/* Frees all but `nodes`, which are the caller's to free. */
void mr_lc_graph_finish(mr_lc_graph *graph);

mr_lc_ref mr_lc_literal(mr_lc_graph *graph, double value);
/* `op` is MR_OP_COLUMN or MR_LC_NODE_CTX. */
mr_lc_ref mr_lc_input(mr_lc_graph *graph, unsigned op, unsigned which, mr_lc_range range);
/* Key set 0 is the empty one, whose lookup has one entry for all rows. */
mr_lc_ref mr_lc_find(mr_lc_graph *graph, uint32_t key_set, const mr_lc_ref numbers[3]);
mr_lc_ref mr_lc_property_of(mr_lc_graph *graph, mr_lc_ref find, uint32_t expr,
                            mr_lc_property property);

mr_lc_ref mr_lc_unary(mr_lc_graph *graph, mr_op op, mr_lc_ref a);
mr_lc_ref mr_lc_binary(mr_lc_graph *graph, mr_op op, mr_lc_ref a,
                       mr_lc_ref b); /* Comparisons too. */
mr_lc_ref mr_lc_select(mr_lc_graph *graph, mr_lc_ref condition, mr_lc_ref yes, mr_lc_ref no);

mr_lc_ref mr_lc_and(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b);
mr_lc_ref mr_lc_or(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b);
mr_lc_ref mr_lc_not(mr_lc_graph *graph, mr_lc_ref a);
mr_lc_ref mr_lc_and_not(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b);
mr_lc_ref mr_lc_equals(mr_lc_graph *graph, mr_lc_ref a, double literal);
mr_lc_ref mr_lc_select_bool(mr_lc_graph *graph, mr_lc_ref condition, mr_lc_ref yes, mr_lc_ref no);
/* The next two return false when they cannot prove the relation. */
bool mr_lc_excludes(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b);
bool mr_lc_implies(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b);
/* For mutually exclusive `a` and `b`, returns a cheap condition that `a` implies and `b` denies. */
mr_lc_ref mr_lc_discriminant(mr_lc_graph *graph, mr_lc_ref a, mr_lc_ref b);

static inline mr_lc_range mr_lc_range_at(const mr_lc_graph *graph, mr_lc_ref ref)
{
    return graph->nodes[ref].range;
}

static inline bool mr_lc_is_literal(const mr_lc_graph *graph, mr_lc_ref ref)
{
    return graph->nodes[ref].scope == MR_LC_SCOPE_LITERAL;
}
