/* A policy as the engine calls it: `update`, the kernel, and `score` in the interpreter. */
#include "lua/sandbox/termination_check.h"

#include <math.h>

enum { CALLS_PER_CLOCK_READING = 64, CALLS_BEFORE_PROOF = 16 };

/* What stays on the stack between calls, where it is quickest to reach. */
enum { JOB_VALUES = MR_MESSAGE_HANDLER + 1, PEER_VALUES, SCORE, JOB, PARAMS, CTX };

void mr_prepare_scoring(mr_policy *policy)
{
    const int references[] = {policy->views.job_values, policy->views.peer_values,
                              policy->hooks[MR_SCORE],  policy->views.job,
                              policy->params.p,         policy->views.ctx};
    for (size_t i = 0; i < MR_COUNT(references); i++)
        lua_rawgeti(policy->sandbox.lua, LUA_REGISTRYINDEX, references[i]);
}

/* Takes `job_values` and `peer_values`, then `score` and its arguments. */
static int publish_then_score(lua_State *lua)
{
    mr_policy *policy = mr_policy_of(lua);
    if (!policy->views.ctx_is_published)
        mr_views_publish_ctx(lua, &policy->views);
    mr_views_publish_job(lua, &policy->views, 1);
    lua_call(lua, 3, 1);
    return 1;
}

/* Making a string can run out of memory, so it must happen inside the protected call. Numbers need
 * no such detour. */
static int call_score(mr_policy *policy, mr_metering metering)
{
    lua_State *lua = policy->sandbox.lua;
    bool may_raise = policy->views.has_hot_text || !policy->views.ctx_is_published;
    if (may_raise)
        lua_pushcfunction(lua, publish_then_score);
    else
        mr_views_publish_job(lua, &policy->views, JOB_VALUES);
    for (int index = may_raise ? JOB_VALUES : SCORE; index <= CTX; index++)
        lua_pushvalue(lua, index);
    return mr_sandbox_call_for_job(&policy->sandbox, may_raise ? 6 : 3, 1, MR_MESSAGE_HANDLER,
                                   metering);
}

/* Gives the credit a sample of the work that the kernel saves for each job. */
static int measure_score(mr_policy *policy)
{
    uint64_t before = policy->sandbox.work;
    int status = call_score(policy, MR_MEASURED);
    uint64_t work = policy->sandbox.work - before;
    if (status == LUA_OK)
        mr_credit_add_sample(
            &policy->native.credit,
            (double)(work + MR_WORK_JOB + policy->views.hot_count * MR_WORK_FIELD));
    return status;
}

/* Lua runs faster if it need not count instructions, but the proof is not worth it for few jobs. */
static void choose_metering(mr_policy *policy)
{
    if (policy->calls_since_change < CALLS_BEFORE_PROOF &&
        ++policy->calls_since_change == CALLS_BEFORE_PROOF && mr_is_bounded(policy))
        policy->metering = MR_UNCOUNTED;
}

/* Pops what `score` returned. */
static int take_score(const mr_sandbox *sandbox, double *score, mr_error *err)
{
    lua_State *lua = sandbox->lua;
    int type = lua_type(lua, -1);
    bool is_valid = type == LUA_TNUMBER || !lua_toboolean(lua, -1);
    *score = type == LUA_TNUMBER ? lua_tonumber(lua, -1) : 0;
    lua_pop(lua, 1);
    if (!is_valid)
        return mr_fail(err, MR_EPOLICY, "%s:%d: score returned a %s: expected a number",
                       sandbox->label, sandbox->line, lua_typename(lua, type));
    if (isnan(*score))
        return mr_fail(err, MR_EPOLICY,
                       "%s:%d: score returned NaN, as 0/0, 0*math.huge and math.huge/math.huge do",
                       sandbox->label, sandbox->line);
    return 0;
}

static int score_one(void *self, const mr_view *view, uint32_t slot, double *score, mr_error *err)
{
    mr_policy *policy = self;
    mr_sandbox *sandbox = &policy->sandbox;
    if (++policy->calls % CALLS_PER_CLOCK_READING == 0)
        mr_sandbox_check_time(sandbox);
    if (mr_sandbox_is_exhausted(sandbox))
        return mr_sandbox_fail_exhausted(sandbox, err);
    choose_metering(policy);
    mr_sync_ctx(policy, view);
    policy->views.view = view;
    policy->views.slot = slot;
    bool is_sampled = policy->native.sampled_count && mr_native_take_sampled(&policy->native, slot);
    int status = is_sampled ? measure_score(policy) : call_score(policy, policy->metering);
    policy->views.view = NULL;
    policy->views.slot = MR_NONE;
    if (status != LUA_OK)
        return mr_sandbox_fail(sandbox, status, err);
    return take_score(sandbox, score, err);
}

/* ---- Before a pass -------------------------------------------------------------------------- */

static int prepare_pass(lua_State *lua)
{
    mr_policy *policy = lua_touserdata(lua, 1);
    bool was_changed = policy->is_changed;
    policy->is_changed = true; /* In case one file is read and the next one fails. */
    policy->is_changed = mr_params_refresh(lua, &policy->params) || was_changed;
    mr_views_publish_ctx(lua, &policy->views);
    mr_policy_call(lua, policy, MR_UPDATE);
    return 0;
}

/* No hook or file can change what the kernel was compiled from, so Lua need not be entered. */
static bool is_static(const mr_policy *policy)
{
    return policy->info.native && !policy->is_changed && !policy->hooks[MR_UPDATE] &&
           !policy->params.has_files;
}

bool mr_policy_may_see_running_jobs(const mr_policy *policy)
{
    return !is_static(policy) || mr_policy_has_effects(policy) || policy->peer_field_count ||
           mr_compiled_reads_ctx(policy->native.compiled, MR_CTX_RUNNING_CPUS);
}

bool mr_policy_may_tell_equal_jobs_apart(const mr_policy *policy)
{
    return mr_policy_may_see_running_jobs(policy) ||
           mr_compiled_reads_id(policy->native.compiled) ||
           mr_compiled_reads_ctx(policy->native.compiled, MR_CTX_READY);
}

static int run_update_hook(mr_policy *policy, const mr_view *view, mr_error *err)
{
    mr_sync_ctx(policy, view);
    mr_views_begin_update(&policy->views, view);
    int result = mr_sandbox_run(&policy->sandbox, prepare_pass, policy, err);
    mr_views_end_update(&policy->views);
    policy->sandbox.line = policy->hook_lines[MR_SCORE];
    mr_sandbox_renew_budget(&policy->sandbox); /* The hook and the compiler each have their own. */
    if (policy->is_changed) {
        policy->metering = MR_COUNTED;
        policy->calls_since_change = 0;
    }
    return result;
}

static int update(void *self, mr_jobs *jobs, const mr_view *view, mr_error *err)
{
    mr_policy *policy = self;
    mr_sandbox_begin_round(&policy->sandbox);
    if (!is_static(policy) && run_update_hook(policy, view, err) < 0)
        return -1;
    if (!policy->interpret)
        mr_native_begin_pass(policy, jobs, view);
    policy->is_changed = false;
    mr_sandbox_renew_budget(&policy->sandbox);
    return 0;
}

/* ---- The rest of the contract --------------------------------------------------------------- */

static void begin_round(void *self)
{
    mr_policy *policy = self;
    mr_sandbox_begin_round(&policy->sandbox);
    if (policy->info.native)
        mr_native_begin_round(policy);
}

static bool is_native(const void *self)
{
    return ((const mr_policy *)self)->info.native;
}

static bool score_batch(void *self, const mr_view *view, const mr_batch *batch,
                        const mr_scale *scale, int32_t *points)
{
    return mr_native_score(self, view, batch, scale, points);
}

static bool score_in_place(void *self, const mr_view *view, const mr_batch *batch,
                           const mr_scale *scale, int32_t *points)
{
    return mr_native_score_in_place(self, view, batch, scale, points);
}

static bool is_exhausted(const void *self)
{
    return mr_sandbox_is_exhausted(&((const mr_policy *)self)->sandbox);
}

static const mr_policy_info *describe(const void *self)
{
    return mr_policy_describe(self);
}

static void destroy(void *self)
{
    mr_policy_free(self);
}

static const mr_scorer_ops policy_ops = {
    .update = update,
    .begin_round = begin_round,
    .is_native = is_native,
    .score_batch = score_batch,
    .score_in_place = score_in_place,
    .score_one = score_one,
    .is_exhausted = is_exhausted,
    .describe = describe,
    .destroy = destroy,
};

mr_scorer mr_policy_scorer(mr_policy *policy)
{
    mr_scorer scorer = {&policy_ops, policy, .peer_field_count = policy->peer_field_count,
                        .needs = policy->views.needs};
    memcpy(scorer.peer_fields, policy->peer_fields, sizeof scorer.peer_fields);
    return scorer;
}

mr_policy *mr_scorer_policy(const mr_scorer *scorer)
{
    return scorer && scorer->ops == &policy_ops ? scorer->self : NULL;
}
