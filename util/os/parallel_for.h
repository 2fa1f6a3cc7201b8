/* Spreads the iterations of a loop over several threads. */
#pragma once

#include <stddef.h>

#define MR_THREADS_MAX 256

/* Returns the number of cores that this process may use. */
size_t mr_core_count(void);

/* Calls `body` once for each index below `count`, on up to `threads` threads, and returns when all
 * are done. The calling thread is one of them, so a thread that cannot start only costs time. */
void mr_parallel_for(size_t count, size_t threads, void (*body)(void *data, size_t index),
                     void *data);
