/* Code generation: orders the graph's nodes as kernel steps, and allocates registers. */
#pragma once

#include "lua/compiler/codegen/lookups.h"

typedef struct {
    mr_kernel kernel; /* Its first MR_CTX_COUNT scalars are those of `ctx`. */
    mr_lc_lookups lookups;
    unsigned ctx_fields; /* A bit for each field of `ctx` that is read. */
    /* The lookup that has no keys, or MR_NONE. The kernel has its cells as these scalars. */
    uint32_t state_lookup;
    mr_lc_indices state_scalars;
    /* If rows have effects (effects.h): those of the last run, by row; else NULL. The kernel hands
     * them over as the key of a lookup whose number is one past the last. */
    uint64_t *effects;
} mr_lc_program;

/* `program` must be empty, except for the host, pins and expressions of its lookups. `effects` may
 * be MR_NONE. */
void mr_lc_generate(mr_lc_program *program, const mr_lc_graph *graph, mr_lc_ref score,
                    mr_lc_ref effects);
void mr_lc_program_clear(mr_lc_program *program);

/* These two are in listing.c. A lookup is named after its keys, while `jobs` is at hand. */
void mr_lc_name_lookup(mr_lc_lookup *lookup, const mr_jobs *jobs);
void mr_lc_list(const mr_lc_program *program, mr_buffer *out);
