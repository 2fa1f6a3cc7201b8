/* A policy spec: a copy of its source and options, from which checks can open further instances. */
#pragma once

#include "lua/policy.h"

typedef struct {
    mr_policy_options options; /* With defaults filled in. Its directory is empty or ends in '/'. */
    const char *label;
    const char *source;
    const char *own_directory; /* Of the policy's file, in the same form; NULL if it is no file. */
    bool is_formula;
    bool is_shipped;
    mr_symbols texts; /* Owns every string here. */
    mr_node *nodes;
} mr_policy_spec;

/* `policy` is a shipped policy's name or a path. Both functions return NULL on failure. */
mr_policy_spec *mr_policy_spec_find(const char *policy, const mr_policy_options *options,
                                    mr_error *err);
mr_policy_spec *mr_policy_spec_new(const char *label, const char *source,
                                   const mr_policy_options *options, mr_error *err);
void mr_policy_spec_free(mr_policy_spec *spec); /* Accepts NULL. */
