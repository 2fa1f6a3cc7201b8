/* Random Lua policies. They end, change nothing in `score`, and often fail for some jobs. */
#ifndef MR_TESTS_RANDOM_POLICY_H
#define MR_TESTS_RANDOM_POLICY_H

#include <stdint.h>

/* For the caller to free. */
char *random_policy(uint64_t seed);

#endif
