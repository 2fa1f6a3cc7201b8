/* The allocator that enforces a sandbox's memory limit. The rest of budget.c is in sandbox.h. */
#pragma once

#include <stddef.h>

/* A lua_Alloc whose `data` is the mr_sandbox. */
void *mr_metered_allocate(void *data, void *block, size_t old_size, size_t new_size);
