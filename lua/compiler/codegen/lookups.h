/* Lookups: the run-time caches through which a kernel reads deferred expressions. An entry is
 * computed when a row first needs it. It holds the nodes that depend on those expressions alone. */
#pragma once

#include "lua/compiler/ir/expr.h"

typedef struct {
    uint32_t *items;
    size_t count;
    size_t capacity;
} mr_lc_indices;

typedef struct {
    mr_lc_ref find;
    mr_lc_key_set keys;
    mr_lc_indices exprs; /* Evaluated for each entry in this order, before `nodes`. */
    mr_lc_indices nodes;
    mr_lc_indices outputs; /* The nodes that make up its cells. */
    bool reads_state;

    double *cells; /* Entry after entry. The first entry is a blank. */
    size_t cell_count;
    size_t cell_capacity;
    uint32_t epochs[MR_LC_TEXT_KEYS_MAX];
    /* If the key is one text field: each symbol's entry, or 0; and the symbols that have an
     * entry. */
    mr_lc_indices by_symbol;
    mr_lc_indices symbols;
    mr_symbols tuples; /* Any other keys, numbered as their entries are. */
    double entry_work; /* What adding an entry takes: a moving mean, or 0 before the first. */
    char name[200];    /* For the listing. */
} mr_lc_lookup;

typedef struct {
    mr_compile_request host;
    int pins;
    mr_lc_exprs exprs;
    mr_lc_node *nodes;
    mr_lc_lookup *items;
    size_t count;
    size_t capacity;
    double *node_values; /* Scratch, with the literals filled in. */
    int *expr_indices;   /* Scratch: the Lua stack index of each expression. */
    const mr_jobs *jobs; /* During a run. */
} mr_lc_lookups;

int mr_lc_indices_add(mr_lc_indices *numbers, uint32_t number);

/* Frees the expressions and nodes too. */
void mr_lc_lookups_clear(mr_lc_lookups *lookups);
/* Drops the entries that a hook could have changed. */
void mr_lc_lookups_forget_state(mr_lc_lookups *lookups);
/* Adds to `costs` what the lookups contribute. */
void mr_lc_lookups_estimate(const mr_lc_lookups *lookups, const mr_jobs *jobs,
                            mr_compiled_costs *costs);
/* The `find` of an mr_kernel_call, whose `data` is an mr_lc_lookups. */
bool mr_lc_lookups_find(void *data, uint32_t lookup, const mr_batch *rows,
                        const double *const *keys, mr_found *found);
