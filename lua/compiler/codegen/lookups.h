/* The tables from which a kernel fetches what depends on terms. An entry is worked out when a row
 * first needs it, and holds not the terms but all that the graph makes of them alone. */
#ifndef MR_LUA_COMPILER_CODEGEN_LOOKUPS_H
#define MR_LUA_COMPILER_CODEGEN_LOOKUPS_H

#include "lua/compiler/ir/expr.h"

typedef struct {
    uint32_t *items;
    size_t count;
    size_t capacity;
} mr_numbers;

typedef struct {
    mr_ref find;
    mr_key_set keys;
    mr_numbers terms; /* To work out for an entry, in order; then the nodes. */
    mr_numbers nodes;
    mr_numbers outputs; /* The nodes that make up its cells. */
    bool reads_state;

    double *cells; /* Entry after entry. The first entry is a blank. */
    size_t cell_count;
    size_t cell_capacity;
    uint32_t epochs[MR_TEXT_KEYS_MAX];
    /* With one text for a key: where each symbol's entry begins, or 0; and those that have one. */
    mr_numbers by_symbol;
    mr_numbers symbols;
    mr_symbols tuples; /* With other keys: numbered as their entries are. */
} mr_lookup;

typedef struct {
    mr_compile_request host;
    int pins;
    mr_terms terms;
    mr_graph_node *nodes;
    mr_lookup *items;
    size_t count;
    size_t capacity;
    double *node_values; /* Working space, with the constants filled in. */
    int *term_indices;   /* Likewise: where each term is on the Lua stack. */
    const mr_jobs *jobs; /* During a run. */
} mr_lookups;

int mr_numbers_add(mr_numbers *numbers, uint32_t number);

/* Frees the terms and nodes too. */
void mr_lookups_clear(mr_lookups *lookups);
/* Forgets the entries that a hook could have changed. */
void mr_lookups_forget_state(mr_lookups *lookups);
/* The `find` of an mr_kernel_call, whose `data` is an mr_lookups. */
bool mr_lookups_find(void *data, uint32_t lookup, const mr_batch *rows, const double *const *keys,
                     mr_found *found);

#endif
