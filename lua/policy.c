/* Opens and frees a policy: loads its source, and runs `init` and `fini`. */
#include "lua/policy_internal.h"

#include "formats/io/text.h"
#include "lua/policy_needs.h"
#include "lua/unknown_fields.h"
#include "lua/values.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A CPU that has passed the self-test once is not tested again. One that failed is, so that every
 * policy's log hears of it. */
static mr_isa checked_isa(const mr_sandbox *sandbox)
{
    static _Atomic mr_isa passed = MR_ISA_COUNT;
    mr_isa isa = passed;
    if (isa != MR_ISA_COUNT)
        return isa;
    isa = mr_choose_isa(sandbox->log, sandbox->log_data);
    if (isa + 1 == MR_ISA_COUNT || !mr_isa_is_supported(isa + 1))
        passed = isa;
    return isa;
}

typedef struct {
    mr_policy *policy;
    size_t example;
} opening;

void mr_policy_call(lua_State *lua, mr_policy *policy, mr_hook hook)
{
    if (!policy->hooks[hook])
        return;
    policy->is_changed = true;
    policy->sandbox.line = policy->hook_lines[hook];
    lua_rawgeti(lua, LUA_REGISTRYINDEX, policy->hooks[hook]);
    if (hook != MR_FINI)
        lua_rawgeti(lua, LUA_REGISTRYINDEX, policy->params.p);
    if (hook == MR_UPDATE)
        lua_rawgeti(lua, LUA_REGISTRYINDEX, policy->views.ctx);
    mr_call_hook(lua, hook == MR_UPDATE ? 2 : hook != MR_FINI, 0);
}

/* A formula declares, in effect, whatever parameters it is given. */
static void push_formula_params(lua_State *lua, const mr_node *given)
{
    lua_newtable(lua);
    for (size_t i = 0; given && given->kind == MR_NODE_MAPPING && i < given->count; i++) {
        lua_newtable(lua);
        mr_push_node(lua, &given->items[i]);
        lua_pushstring(lua, lua_isnil(lua, -1) ? "number" : luaL_typename(lua, -1));
        lua_setfield(lua, -3, "type");
        lua_pop(lua, 1);
        lua_setfield(lua, -2, given->items[i].key);
    }
}

/* Compiled alone first, so that a mistake is reported in the formula's own words. */
static void load_formula(lua_State *lua, const mr_policy_spec *spec)
{
    const char *text = spec->source;
    if (!text[strspn(text, " \t\r\n")])
        luaL_error(lua, "the formula is empty: expected a Lua expression, such as job.wait / 60");
    mr_load_source(lua, spec->label, lua_pushfstring(lua, "return %s", text));
    mr_load_source(
        lua, spec->label,
        lua_pushfstring(lua, "return { score = function(job, p, ctx) return %s\nend }", text));
}

/* Pushes the `params` of an example, or nil. */
static int push_example_params(lua_State *lua, const mr_policy *policy, size_t example)
{
    static const char *const keys[] = {"job", "want", "params", "ctx", "others", "name", NULL};
    if (example > policy->info.example_count)
        luaL_error(lua, "it is not there when the policy is loaded again");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, policy->examples);
    if (lua_rawgeti(lua, -1, (lua_Integer)example) != LUA_TTABLE)
        luaL_error(lua, "expected a table, such as { job = { wait = 60 }, want = 1 }");
    mr_check_keys(lua, lua_gettop(lua), "an example", keys);
    if (lua_getfield(lua, -1, "params") != LUA_TNIL && !lua_istable(lua, -1))
        luaL_error(lua, "params is a %s: expected a table", luaL_typename(lua, -1));
    return lua_gettop(lua);
}

static int load(lua_State *lua)
{
    const opening *request = lua_touserdata(lua, 1);
    mr_policy *policy = request->policy;
    const mr_policy_spec *spec = policy->spec;
    mr_views_open(lua, &policy->views);
    if (spec->is_formula)
        load_formula(lua, spec);
    else
        mr_load_source(lua, spec->label, spec->source);
    mr_call_hook(lua, 0, 1);
    int definition = lua_gettop(lua);
    mr_read_definition(lua, policy, definition);

    if (spec->is_formula)
        push_formula_params(lua, spec->options.params);
    else if (lua_getfield(lua, definition, "params") == LUA_TNIL)
        lua_newtable(lua);
    int declared = lua_gettop(lua);
    int example = request->example ? push_example_params(lua, policy, request->example) : 0;
    mr_params_open(lua, &policy->params, declared, example);
    mr_read_needs(lua, policy, definition);
    if (example)
        mr_params_detect_typos(lua, &policy->params);
    mr_policy_call(lua, policy, MR_INIT);
    policy->is_started = true;
    return 0;
}

static int start(mr_policy *policy, size_t example, mr_error *err)
{
    const mr_policy_spec *spec = policy->spec;
    policy->params.spec = spec;
    policy->is_changed = true;
    policy->metering = MR_COUNTED;
    policy->interpret = spec->options.interpret || example;
    policy->info = (mr_policy_info){
        .label = spec->label,
        .origin = spec->is_formula      ? "formula"
                  : spec->is_shipped    ? "shipped"
                  : spec->own_directory ? "file"
                                        : "string",
        .description = "",
        .source = spec->source,
        .reason = policy->interpret ? "kernels are turned off" : "it has not been compiled yet",
    };
    policy->sandbox = (mr_sandbox){
        .limits = spec->options.limits,
        .sorts_keys = policy->is_trial && !example,
        .label = spec->label,
        .line = 1,
        .directory = spec->own_directory,
        .files = spec->options.files,
        .name = spec->options.name,
        .log = policy->is_trial ? NULL : spec->options.log,
        .log_data = spec->options.log_data,
    };
    if (!policy->interpret && !policy->is_trial)
        policy->isa = checked_isa(&policy->sandbox);
    if (policy->is_trial) /* A busy machine must not fail an example. */
        policy->sandbox.limits.round_seconds = 0;
    if (mr_sandbox_open(&policy->sandbox, err) < 0 ||
        mr_sandbox_run(&policy->sandbox, load, &(opening){policy, example}, err) < 0)
        return -1;
    mr_prepare_scoring(policy);
    policy->info.params = policy->params.shown;
    policy->info.param_count = policy->params.count;
    snprintf(policy->info.hash, sizeof policy->info.hash, "%016" PRIx64, policy->sandbox.hash);
    return 0;
}

static mr_policy *open_spec(mr_policy_spec *spec, bool is_trial, size_t example, mr_error *err)
{
    if (!spec)
        return NULL;
    mr_policy *policy = calloc(1, sizeof *policy);
    if (!policy) {
        if (!is_trial)
            mr_policy_spec_free(spec);
        mr_fail_memory(err);
        return NULL;
    }
    policy->spec = spec;
    policy->is_trial = is_trial;
    if (start(policy, example, err) == 0)
        return policy;
    mr_policy_free(policy);
    return NULL;
}

mr_policy *mr_policy_open(const char *policy, const mr_policy_options *options, mr_error *err)
{
    return open_spec(mr_policy_spec_find(policy, options, err), false, 0, err);
}

mr_policy *mr_policy_open_text(const char *label, const char *text,
                               const mr_policy_options *options, mr_error *err)
{
    return open_spec(mr_policy_spec_new(label, text, options, err), false, 0, err);
}

mr_policy *mr_policy_open_formula(const char *formula, const mr_policy_options *options,
                                  mr_error *err)
{
    mr_policy_spec *spec = mr_policy_spec_new("formula", formula, options, err);
    if (spec)
        spec->is_formula = true;
    return open_spec(spec, false, 0, err);
}

mr_policy *mr_policy_open_trial(const mr_policy *policy, size_t example, mr_error *err)
{
    return open_spec(policy->spec, true, example, err);
}

static int call_fini(lua_State *lua)
{
    mr_policy_call(lua, lua_touserdata(lua, 1), MR_FINI);
    return 0;
}

int mr_policy_finish(mr_policy *policy, mr_error *err)
{
    if (!policy->is_started)
        return 0;
    policy->is_started = false;
    mr_sandbox_begin_round(&policy->sandbox);
    return mr_sandbox_run(&policy->sandbox, call_fini, policy, err);
}

void mr_policy_free(mr_policy *policy)
{
    if (!policy)
        return;
    mr_sandbox *sandbox = &policy->sandbox;
    mr_error err;
    if (mr_policy_finish(policy, &err) < 0)
        mr_note(sandbox->log, sandbox->log_data, "%s: fini failed: %s", sandbox->name, err.text);
    mr_compiled_free(policy->native.compiled);
    mr_sandbox_close(sandbox);
    if (!policy->is_trial)
        mr_policy_spec_free(policy->spec);
    free(policy);
}

const mr_policy_info *mr_policy_describe(const mr_policy *policy)
{
    return &policy->info;
}

bool mr_policy_has_update(const mr_policy *policy)
{
    return policy->hooks[MR_UPDATE] != 0;
}

bool mr_policy_has_effects(const mr_policy *policy)
{
    return policy->info.native && mr_compiled_has_effects(policy->native.compiled);
}

void mr_policy_list_kernel(const mr_policy *policy, mr_log line, void *data)
{
    mr_buffer listing = {0};
    if (policy->info.native)
        mr_compiled_listing(policy->native.compiled, &listing);
    mr_buffer_text(&listing);
    for (char *rest = listing.failure ? NULL : listing.bytes; rest && *rest;)
        line(data, strsep(&rest, "\n"));
    mr_buffer_clear(&listing);
}
