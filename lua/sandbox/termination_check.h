/* Proves that a `score` ends soon, so that it can run without the costly instruction counter. */
#pragma once

#include "lua/policy_internal.h"

/* Whether every call of `score`, until a hook next runs, provably ends within its free
 * instructions. False if in doubt. It does not raise. */
bool mr_is_bounded(mr_policy *policy);
