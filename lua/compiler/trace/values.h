/* Symbolic values: what a Lua variable holds for all jobs at once.
 *
 * A value is a list of cases. Each has a guard, the condition on a row under which it applies, and
 * no two guards hold together. Rows of the present path that no guard covers are undecided, so a
 * value without cases means that every row on the path has failed.
 */
#ifndef MR_LUA_COMPILER_TRACE_VALUES_H
#define MR_LUA_COMPILER_TRACE_VALUES_H

#include "lua/compiler/common/dependencies.h"
#include "lua/compiler/decode/bytecode.h"
#include "lua/compiler/ir/expr.h"

/* A number that differs from row to row, and may be an integer in some and a float in others. */
typedef struct {
    mr_ref value;
    mr_ref is_integer;
    double bound; /* As an integer it is no farther from 0, and is never -0. */
} mr_num;

typedef enum {
    MR_ATOM_KNOWN,
    MR_ATOM_NUMBER,
    MR_ATOM_TERM,
    MR_ATOM_JOB,
    MR_ATOM_EXTRA, /* job.extra */
    MR_ATOM_PEERS, /* job.peers */
    MR_ATOM_CTX,
    MR_ATOM_TABLE, /* This and the next two were made by the score itself. */
    MR_ATOM_CLOSURE,
    MR_ATOM_MATCHER, /* What gmatch returns, elsewhere than at the head of a `for`. */
    MR_ATOM_IPAIRS,  /* This and the rest are the iterators of a generic `for`. */
    MR_ATOM_PAIRS,   /* `known` is the function that sets the order: pairs or next. */
    MR_ATOM_MATCHES,
    MR_ATOM_TRAVERSAL, /* The subject of such a `for`: see traversals.h. */
} mr_atom_kind;

typedef struct {
    mr_atom_kind kind;
    union {
        mr_known known;
        mr_num number;
        uint32_t term;
        struct mr_table *table;
        struct mr_closure *closure;
        struct mr_matcher *matcher;
        struct mr_traversal *traversal;
    };
} mr_atom;

typedef struct {
    mr_ref guard;
    mr_atom atom;
} mr_case;

/* Where paths join, a value is at first only a choice between two others, since most are never
 * read. mr_settle gives one that has cases. */
typedef struct mr_value {
    mr_case *cases;
    size_t count;
    mr_ref condition;
    struct mr_value *yes; /* NULL unless it is a choice. */
    struct mr_value *no;
    struct mr_value *settled;
} mr_value;

typedef struct {
    mr_value **items;
    size_t count;
} mr_values;

/* Loops that the job decides are unrolled for many trips or, if that is too long, for a few. */
enum { MR_MANY_TRIPS = 48, MR_FEW_TRIPS = 8 };

/* The state of symbolic execution. */
typedef struct {
    mr_work *work;
    const mr_compile_request *request;
    mr_graph *graph;
    mr_terms *terms;
    mr_watches *watches;
    mr_ref path;  /* The rows that reach the instruction at hand. */
    int64_t cost; /* The most instructions that any of them has run. */
    mr_value *nil;
    mr_value *failure; /* No cases. */
    mr_ref *doubts;    /* Conditions that leave a row undecided: one for each scope. */
    size_t doubt_count;
    bool heeds_restless; /* Whether to put off reading restless places until run time. */
    bool has_put_off;
    int trips_max; /* Rows that need more trips of a loop that depends on the job are undecided. */
    bool has_long_loop;     /* One that depends on the job, and that MR_FEW_TRIPS would shorten. */
    const char *print_file; /* This and the next: where some jobs call print, if any do. */
    int print_line;
    int depth;
    size_t steps;
    size_t write_count; /* To the score's own tables and captured variables. */
    struct mr_decoded *decoded;
} mr_tracer;

/* Leaves undecided the rows of the present path where `condition` holds. */
void mr_doubt(mr_tracer *t, mr_ref condition);
/* Leaves them all undecided, as where Lua raises an error. Returns `failure`. */
mr_value *mr_give_up(mr_tracer *t);

mr_value *mr_value_of(mr_tracer *t, mr_atom atom);
mr_value *mr_known_value(mr_tracer *t, mr_known known);
mr_value *mr_integer_value(mr_tracer *t, int64_t integer);
mr_value *mr_string_value(mr_tracer *t, const char *text);
mr_value *mr_boolean_value(mr_tracer *t, mr_ref condition);
mr_value *mr_number_value(mr_tracer *t, mr_num number);

mr_value *mr_choose(mr_tracer *t, mr_ref condition, mr_value *yes, mr_value *no);
/* The value's cases that are possible on the present path. */
mr_value *mr_settle(mr_tracer *t, mr_value *value);
/* `value` starts zeroed. Equal atoms become one case, as do all numbers, and strings of one lookup.
 */
void mr_add_case(mr_tracer *t, mr_value *value, mr_ref guard, mr_atom atom);

/* Calls `function` for each possible combination of the values' atoms, with the path narrowed to
 * it, and joins the results. */
typedef mr_value *mr_atom_function(mr_tracer *t, const mr_atom *atoms, const void *data);
mr_value *mr_for_each_case(mr_tracer *t, mr_values values, mr_atom_function *function,
                           const void *data);
#define MR_VALUES(...)                                                                             \
    ((mr_values){(mr_value *[]){__VA_ARGS__}, sizeof((mr_value *[]){__VA_ARGS__}) / sizeof(void *)})

/* Whether it is one known value on the whole path. */
bool mr_is_known(mr_tracer *t, mr_value *value, mr_known *known);
mr_ref mr_is_true(mr_tracer *t, mr_value *value);
mr_ref mr_has_type(mr_tracer *t, mr_value *value, int type);
mr_ref mr_atom_has_type(mr_tracer *t, mr_atom atom, int type);
uint32_t mr_atom_types(const mr_tracer *t, mr_atom atom);

static inline mr_atom mr_known_atom(mr_known known)
{
    return (mr_atom){.kind = MR_ATOM_KNOWN, .known = known};
}

/* Lua fills a short list up with nil. */
static inline mr_value *mr_value_at(const mr_tracer *t, mr_values values, size_t index)
{
    return index < values.count ? values.items[index] : t->nil;
}

#endif
