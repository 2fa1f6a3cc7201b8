/* Symbolic values: what a Lua variable holds for all jobs at once.
 *
 * A value is a list of cases. A case is an atom (one constant, number, expression or object) and a
 * guard, the condition under which a row has that atom. No two guards hold together. A row of the
 * current path that no guard covers has bailed out: it is left to the interpreter. */
#pragma once

#include "lua/compiler/common/dependencies.h"
#include "lua/compiler/decode/bytecode.h"
#include "lua/compiler/ir/expr.h"

/* A number that differs from row to row, and may be an integer in some and a float in others. */
typedef struct {
    mr_lc_ref value;
    mr_lc_ref is_integer;
    double bound; /* As an integer it is no farther from 0, and is never -0. */
} mr_lc_num;

typedef enum {
    MR_LC_ATOM_CONST,
    MR_LC_ATOM_NUMBER,
    MR_LC_ATOM_EXPR,
    MR_LC_ATOM_JOB,
    MR_LC_ATOM_EXTRA, /* job.extra */
    MR_LC_ATOM_PEERS, /* job.peers */
    MR_LC_ATOM_CTX,
    MR_LC_ATOM_TABLE, /* Tables, closures and matchers are created by `score` itself. */
    MR_LC_ATOM_CLOSURE,
    MR_LC_ATOM_MATCHER, /* What gmatch returns, elsewhere than at the head of a `for`. */
    MR_LC_ATOM_IPAIRS,  /* This and the rest are the iterators of a generic `for`. */
    MR_LC_ATOM_PAIRS,
    MR_LC_ATOM_MATCHES,
    MR_LC_ATOM_TRAVERSAL, /* The subject of such a `for`: see traversals.h. */
} mr_lc_atom_kind;

typedef struct {
    mr_lc_atom_kind kind;
    union {
        mr_lc_const constant;
        mr_lc_num number;
        uint32_t expr;
        struct mr_lc_table *table;
        struct mr_lc_closure *closure;
        struct mr_lc_matcher *matcher;
        struct mr_lc_traversal *traversal;
    };
} mr_lc_atom;

typedef struct {
    mr_lc_ref guard;
    mr_lc_atom atom;
} mr_lc_case;

/* Where paths join, a value starts as a choice between two others, since most are never read.
 * mr_lc_resolve turns a choice into cases. */
typedef struct mr_lc_value {
    mr_lc_case *cases;
    size_t count;
    mr_lc_ref condition;
    struct mr_lc_value *yes; /* NULL unless it is a choice. */
    struct mr_lc_value *no;
    struct mr_lc_value *resolved;
} mr_lc_value;

typedef struct {
    mr_lc_value **items;
    size_t count;
} mr_lc_values;

/* A loop whose trip count depends on the job is unrolled many times or, if too long, a few. */
enum { MR_LC_MANY_TRIPS = 48, MR_LC_FEW_TRIPS = 8 };

/* The defaults (persistent.h) that earlier tries at compiling have found. */
typedef struct {
    mr_lc_dependency items[MR_LC_ASSUMPTIONS_MAX];
    size_t count;
} mr_lc_defaults;

/* The variables that outlive the call: see persistent.h. */
typedef struct {
    struct mr_lc_variable **variables;
    size_t count;
    mr_symbols seen;
    struct mr_lc_variable **scratch; /* Those that have been set. */
    size_t scratch_count;
    mr_lc_ref relying[MR_LC_ASSUMPTIONS_MAX]; /* The rows that rely on each assumption. */
    bool has_writes;                          /* Even such as change nothing. */
    bool has_conflict; /* The policy was rejected because a job may read what another has set. */
} mr_lc_persistent;

/* The state of symbolic execution. */
typedef struct {
    mr_lc_unit *unit;
    const mr_compile_request *request;
    mr_lc_graph *graph;
    mr_lc_exprs *exprs;
    mr_lc_dependencies *dependencies;
    mr_lc_defaults *defaults;
    mr_lc_persistent persistent;
    mr_lc_ref path; /* The path condition: the rows that reach the current instruction. */
    int64_t cost;   /* The most instructions that any of them has run. */
    mr_lc_value *nil;
    mr_lc_value *failure; /* The value with no cases. */
    mr_lc_ref *bailouts;  /* The conditions under which a row bails out, one for each scope. */
    size_t bailout_count;
    bool defers_volatile; /* Whether volatile locations are read at run time. */
    bool has_deferred;
    int trips_max;          /* Rows that need more trips of a job-dependent loop bail out. */
    bool has_long_loop;     /* Whether MR_LC_FEW_TRIPS would shorten some loop. */
    const char *print_file; /* Where some jobs call print, if any do. */
    int print_line;
    bool follows_print; /* Whether the code after such a call is traced. */
    mr_lc_ref printed;  /* The rows that have made one, and so have bailed out. */
    int depth;
    size_t steps;
    size_t write_count; /* Writes to tables and to variables other than registers. */
    struct mr_lc_decoded *decoded;
} mr_lc_tracer;

/* Leaves to the interpreter the rows of the current path where `condition` holds. */
void mr_lc_bail_if(mr_lc_tracer *t, mr_lc_ref condition);
/* Leaves all rows of the current path to the interpreter. Returns `t->failure`. */
mr_lc_value *mr_lc_bail(mr_lc_tracer *t);
/* Leaves to the interpreter the rows of the current path where `condition` does not hold. */
#define mr_lc_require(t, condition) mr_lc_bail_if(t, mr_lc_not((t)->graph, condition))

mr_lc_value *mr_lc_pop_value(mr_lc_tracer *t); /* Pops a constant off the Lua stack. */
mr_lc_value *mr_lc_value_of(mr_lc_tracer *t, mr_lc_atom atom);
mr_lc_value *mr_lc_const_value(mr_lc_tracer *t, mr_lc_const constant);
mr_lc_value *mr_lc_integer(mr_lc_tracer *t, int64_t integer);
mr_lc_value *mr_lc_string(mr_lc_tracer *t, const char *text);
mr_lc_value *mr_lc_boolean(mr_lc_tracer *t, mr_lc_ref condition);
mr_lc_value *mr_lc_number(mr_lc_tracer *t, mr_lc_num number);

mr_lc_value *mr_lc_choose(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_value *yes, mr_lc_value *no);
/* Returns the value with only the cases that are possible on the current path. */
mr_lc_value *mr_lc_resolve(mr_lc_tracer *t, mr_lc_value *value);
/* Adds a case to a value that began zeroed. It merges equal atoms, all numbers, and strings that
 * come from one lookup. */
void mr_lc_add_case(mr_lc_tracer *t, mr_lc_value *value, mr_lc_ref guard, mr_lc_atom atom);

/* Calls `function` for each possible combination of the values' atoms, with the path narrowed to
 * it, and joins the results. */
typedef mr_lc_value *mr_lc_atom_function(mr_lc_tracer *t, const mr_lc_atom *atoms,
                                         const void *data);
mr_lc_value *mr_lc_map_cases(mr_lc_tracer *t, mr_lc_values values, mr_lc_atom_function *function,
                             const void *data);
#define MR_LC_VALUES(...)                                                                          \
    ((mr_lc_values){(mr_lc_value *[]){__VA_ARGS__},                                                \
                    sizeof((mr_lc_value *[]){__VA_ARGS__}) / sizeof(void *)})

/* Whether the value is one constant on the whole path. If so, sets `*constant`. */
bool mr_lc_is_const(mr_lc_tracer *t, mr_lc_value *value, mr_lc_const *constant);
mr_lc_ref mr_lc_is_true(mr_lc_tracer *t, mr_lc_value *value);
mr_lc_ref mr_lc_has_type(mr_lc_tracer *t, mr_lc_value *value, int type);
mr_lc_ref mr_lc_atom_has_type(mr_lc_tracer *t, mr_lc_atom atom, int type);
uint32_t mr_lc_atom_types(const mr_lc_tracer *t, mr_lc_atom atom);

static inline mr_lc_atom mr_lc_const_atom(mr_lc_const constant)
{
    return (mr_lc_atom){.kind = MR_LC_ATOM_CONST, .constant = constant};
}

/* Returns nil past the end of the list, as Lua does. */
static inline mr_lc_value *mr_lc_value_at(const mr_lc_tracer *t, mr_lc_values values, size_t index)
{
    return index < values.count ? values.items[index] : t->nil;
}
