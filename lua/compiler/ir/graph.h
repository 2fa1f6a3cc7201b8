/* A score as a graph of kernel operations, simplified as it is built. It knows nothing of Lua:
 * a node is a double or a condition. Equal nodes are one, and a node comes after its operands. */
#ifndef MR_LUA_COMPILER_IR_GRAPH_H
#define MR_LUA_COMPILER_IR_GRAPH_H

#include "lua/compiler/ir/bdd.h"
#include "lua/compiler/ir/ranges.h"

typedef uint32_t mr_ref;
#define MR_FALSE ((mr_ref)0) /* Also stands for an operand that is not used. */
#define MR_TRUE  ((mr_ref)1)

/* Besides these, a node may be any mr_op but MR_OP_COPY and MR_OP_FETCH. */
enum {
    MR_NODE_CONSTANT = MR_OP_COUNT,
    MR_NODE_CTX,    /* `detail` is an mr_ctx_field. */
    MR_NODE_ASPECT, /* Of the term `detail`, whose FIND node is the first operand. */
};

/* What the kernel can ask about the value of a term (terms.h). */
typedef enum {
    MR_ASPECT_TYPE,       /* LUA_TNIL and so on, or LUA_TNONE if working it out failed. */
    MR_ASPECT_NUMBER,     /* Its value, if it is a number or a numeral; else 0. */
    MR_ASPECT_IS_TRUE,    /* This and the rest are conditions. */
    MR_ASPECT_IS_INTEGER, /* Whether that value is an integer. */
    MR_ASPECT_IS_NUMERIC, /* Whether it has that value, and a double holds it exactly. */
} mr_aspect;

/* How often a node must be worked out. Any other scope is a FIND node: once for each entry of its
 * lookup. FIND nodes themselves are of MR_SCOPE_ROW. */
#define MR_SCOPE_CONSTANT UINT32_MAX
#define MR_SCOPE_BATCH    (UINT32_MAX - 1)
#define MR_SCOPE_ROW      (UINT32_MAX - 2)

typedef struct {
    uint16_t op;
    uint16_t aspect;
    mr_ref operands[3];
    union {
        uint64_t detail; /* COLUMN: an mr_number. FIND: the number of a set of keys. */
        double constant;
    };
} mr_node_key;

typedef struct {
    mr_node_key key;
    uint32_t scope;
    uint32_t as_term;   /* The term that redoes it, plus 1; or 0. */
    mr_diagram diagram; /* Of a condition. */
    mr_range range;     /* Of a number. */
} mr_graph_node;

typedef struct {
    mr_work *work;
    mr_graph_node *nodes;
    size_t count;
    size_t capacity;
    mr_symbols seen;
    mr_logic logic;
    mr_ref *by_diagram; /* The first condition that had each meaning. */
    size_t diagram_capacity;
} mr_graph;

void mr_graph_init(mr_graph *graph, mr_work *work);
/* Frees all but `nodes`, which are the caller's to free. */
void mr_graph_finish(mr_graph *graph);

mr_ref mr_constant(mr_graph *graph, double value);
/* `op` is MR_OP_COLUMN or MR_NODE_CTX. */
mr_ref mr_input(mr_graph *graph, unsigned op, unsigned which, mr_range range);
/* Key set 0 is the empty one, whose lookup has one entry for all rows. */
mr_ref mr_find(mr_graph *graph, uint32_t key_set, const mr_ref numbers[3]);
mr_ref mr_aspect_of(mr_graph *graph, mr_ref find, uint32_t term, mr_aspect aspect);

mr_ref mr_unary(mr_graph *graph, mr_op op, mr_ref a);
mr_ref mr_binary(mr_graph *graph, mr_op op, mr_ref a, mr_ref b); /* Comparisons too. */
mr_ref mr_select(mr_graph *graph, mr_ref condition, mr_ref yes, mr_ref no);

mr_ref mr_and(mr_graph *graph, mr_ref a, mr_ref b);
mr_ref mr_or(mr_graph *graph, mr_ref a, mr_ref b);
mr_ref mr_not(mr_graph *graph, mr_ref a);
mr_ref mr_select_condition(mr_graph *graph, mr_ref condition, mr_ref yes, mr_ref no);
/* These two say false when they cannot tell. */
bool mr_excludes(mr_graph *graph, mr_ref a, mr_ref b);
bool mr_implies(mr_graph *graph, mr_ref a, mr_ref b);
/* For conditions that never both hold: a cheap one that holds with `a` and not with `b`. */
mr_ref mr_tell_apart(mr_graph *graph, mr_ref a, mr_ref b);

static inline mr_range mr_range_at(const mr_graph *graph, mr_ref ref)
{
    return graph->nodes[ref].range;
}

static inline bool mr_is_constant(const mr_graph *graph, mr_ref ref)
{
    return graph->nodes[ref].scope == MR_SCOPE_CONSTANT;
}

#endif
