#include "lua/check/examples.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "lua/check/sample_queue.h"

#include <math.h>

#define TOLERANCE 1e-9

typedef struct {
    size_t number;
    mr_policy *trial;
    mr_samples *samples;
    mr_excerpt_text name;
    double want;
} example;

static int read_example(lua_State *lua)
{
    example *run = lua_touserdata(lua, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, run->trial->examples);
    if (lua_rawgeti(lua, -1, (lua_Integer)run->number) != LUA_TTABLE)
        luaL_error(lua, "init has removed it");
    int table = lua_gettop(lua);
    if (lua_getfield(lua, table, "name") == LUA_TSTRING)
        run->name = mr_excerpt(lua_tostring(lua, -1));
    if (lua_getfield(lua, table, "want") != LUA_TNUMBER)
        luaL_error(lua, "want is %s: expected the score, a number", luaL_tolstring(lua, -1, NULL));
    run->want = lua_tonumber(lua, -1);
    mr_samples_read(lua, run->samples, run->trial, table);
    return 0;
}

static bool is_close(double got, double want)
{
    return got == want || (isfinite(want) && fabs(got - want) <= TOLERANCE * fmax(1, fabs(want)));
}

static int try_example(example *run, mr_error *err)
{
    double got = 0;
    if (mr_sandbox_run(&run->trial->sandbox, read_example, run, err) < 0 ||
        mr_samples_update(run->samples, run->trial, err) < 0 ||
        mr_samples_score(run->samples, run->trial, 0, &got, err) < 0)
        return -1;
    if (is_close(got, run->want))
        return 0;
    return mr_fail(err, MR_EPOLICY, "got %s, wanted %s", mr_format_number(got).text,
                   mr_format_number(run->want).text);
}

int mr_run_example(const mr_policy *policy, size_t number, bool prints, mr_error *err)
{
    mr_error cause;
    example run = {.number = number, .trial = mr_policy_open_trial(policy, number, &cause)};
    int result = -1;
    if (run.trial && (run.samples = mr_samples_new(&cause))) {
        run.trial->sandbox.log = prints ? policy->sandbox.log : NULL;
        result = try_example(&run, &cause);
        run.trial->sandbox.log = NULL;
    }
    if (result < 0) {
        const char *hint = run.trial ? run.trial->params.misspelling : "";
        bool is_named = *run.name.text;
        mr_set_error(err, cause.code, "%s: example %zu%s%s%s: %s%s%s", policy->info.label, number,
                     is_named ? " (" : "", run.name.text, is_named ? ")" : "", cause.text,
                     *hint ? "; " : "", hint);
    }
    mr_policy_free(run.trial);
    mr_samples_free(run.samples);
    return result;
}

int mr_policy_run_examples(const mr_policy *policy, mr_error *err)
{
    for (size_t number = 1; number <= policy->info.example_count; number++) {
        if (mr_run_example(policy, number, false, err) < 0)
            return -1;
    }
    return 0;
}
