/* The sandbox's meter, for sandbox.c. The rest of it is declared in sandbox.h. */
#ifndef MR_LUA_SANDBOX_BUDGET_H
#define MR_LUA_SANDBOX_BUDGET_H

#include <stddef.h>

/* A lua_Alloc whose `data` is the mr_sandbox. */
void *mr_metered_allocate(void *data, void *block, size_t old_size, size_t new_size);

#endif
