/* The layout of mr_policy, for the files of lua/. Other modules use policy.h. */
#pragma once

#include "lua/job_bindings.h"
#include "lua/native.h"
#include "lua/params.h"
#include "lua/policy_spec.h"
#include "lua/sandbox/sandbox.h"

typedef enum { MR_SCORE, MR_INIT, MR_UPDATE, MR_FINI, MR_HOOK_COUNT } mr_hook;

struct mr_policy {
    mr_sandbox sandbox; /* First: see mr_policy_of. */
    mr_policy_spec *spec;
    bool is_trial; /* A copy opened for a check, which borrows its spec. */
    bool interpret;
    mr_views views;
    mr_params params;
    mr_policy_info info;

    /* References in the registry. */
    int hooks[MR_HOOK_COUNT]; /* 0 for one that the policy lacks. */
    int hook_lines[MR_HOOK_COUNT];
    int examples;

    mr_text peer_fields[MR_PEER_FIELDS_MAX];
    size_t peer_field_count;

    bool is_started;   /* `init` went well, so `fini` is due. */
    bool is_changed;   /* A hook ran or a file was read since `score` was last examined. */
    bool ctx_is_fixed; /* An example has set `ctx`. */
    uint64_t calls;    /* Of `score`. */
    mr_metering metering;
    unsigned calls_since_change; /* Counted only until `metering` has been chosen. */
    mr_isa isa;                  /* For its kernels. */
    mr_native native;
};

static inline mr_policy *mr_policy_of(lua_State *lua)
{
    return (mr_policy *)mr_sandbox_of(lua);
}

static inline void mr_sync_ctx(mr_policy *policy, const mr_view *view)
{
    if (!policy->ctx_is_fixed)
        mr_views_sync(&policy->views, view);
}

/* Opens another copy of a policy, which logs nothing and detects misspelt parameters. With
 * `example` (from 1) it has that example's parameters; with 0, the configured ones. */
mr_policy *mr_policy_open_trial(const mr_policy *policy, size_t example, mr_error *err);
/* Runs `fini` now rather than in mr_policy_free. */
int mr_policy_finish(mr_policy *policy, mr_error *err);

/* Calls a hook, if the policy has it, with as many of `p` and `ctx` as it takes. */
void mr_policy_call(lua_State *lua, mr_policy *policy, mr_hook hook);
/* Pushes what scoring needs, to stay on the stack. Call it once, outside any call. Cannot raise. */
void mr_prepare_scoring(mr_policy *policy);

/* Reads and checks the table that the policy's file returned, which is at `index`. */
void mr_read_definition(lua_State *lua, mr_policy *policy, int index);
