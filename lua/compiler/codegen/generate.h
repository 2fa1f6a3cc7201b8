/* Code generation: from a graph to a kernel and its lookups. */
#ifndef MR_LUA_COMPILER_CODEGEN_GENERATE_H
#define MR_LUA_COMPILER_CODEGEN_GENERATE_H

#include "lua/compiler/codegen/lookups.h"

typedef struct {
    mr_kernel kernel; /* Its first MR_CTX_COUNT scalars are those of `ctx`. */
    mr_lookups lookups;
    unsigned ctx_fields; /* A bit for each one that is read. */
    /* The lookup that has no keys, or MR_NONE. The kernel has its cells as these scalars. */
    uint32_t state_lookup;
    mr_numbers state_scalars;
} mr_program;

/* `program` is empty but for its lookups' host, pins and terms. */
void mr_generate(mr_program *program, const mr_graph *graph, mr_ref score);
void mr_program_clear(mr_program *program);

#endif
