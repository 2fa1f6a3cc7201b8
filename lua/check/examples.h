/* The examples that a policy carries as its own tests. */
#pragma once

#include "lua/policy.h"

/* Runs example `number`, from 1. If it `prints`, what `update` and `score` print is logged. */
int mr_run_example(const mr_policy *policy, size_t number, bool prints, mr_error *err);
