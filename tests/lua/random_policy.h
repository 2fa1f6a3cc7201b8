/* Random Lua policies. They end, change nothing in `score`, and often fail for some jobs. */
#pragma once

#include <stdint.h>

/* For the caller to free. */
char *random_policy(uint64_t seed);
/* The same for a policy whose `score` sets globals, upvalues and fields that its `update` reads. */
char *random_stateful_policy(uint64_t seed);
