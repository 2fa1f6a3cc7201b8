/* Policies as administrators write them, against stock Lua with plain tables for jobs. Each must
 * be native unless its name says otherwise. */
#include "lua/policy.h"
#include "tests/lua/odd_queue.h"
#include "tests/support/suite.h"

#include <glob.h>
#include <lauxlib.h>
#include <lualib.h>

enum { JOBS = 200, PASSES = 3 };

static glob_t corpus;

/* Takes a path, the jobs and ctx. Returns each job's score, or false where it fails. */
static const char stock_host[] =
    "local path, jobs, ctx = ...\n"
    "local policy, p, scores, now = dofile(path), {}, {}, os.date('*t', ctx.now)\n"
    "ctx.hour, ctx.weekday = now.hour, (now.wday + 5) % 7 + 1\n"
    "function ctx.jobs()\n"
    "  return coroutine.wrap(function()\n"
    "    for _, job in ipairs(jobs) do if job.state == 'ready' then coroutine.yield(job) end end\n"
    "  end)\n"
    "end\n"
    "for name, param in pairs(policy.params or {}) do\n"
    "  p[name] = type(param) == 'table' and param.default or param\n"
    "end\n"
    "if policy.update then policy.update(p, ctx) end\n"
    "for i, job in ipairs(jobs) do\n"
    "  local ok, score = pcall(policy.score, job, p, ctx)\n"
    "  scores[i] = ok and (score or 0)\n"
    "end\n"
    "return scores\n";

static void push_fields(lua_State *lua, const mr_field *field, const mr_view *view, uint32_t slot)
{
    for (lua_newtable(lua); field->name; field++) {
        if (!(field->flags & MR_IN_POLICIES) || !mr_may_read_field((mr_needs){0}, field))
            continue;
        if (field->type == MR_TYPE_TEXT)
            lua_pushstring(lua, mr_jobs_text(view->jobs, field->column, slot));
        else if (field->type == MR_TYPE_FLOAT)
            lua_pushnumber(lua, mr_view_number(view, field->column, slot));
        else
            lua_pushinteger(lua, (lua_Integer)mr_view_number(view, field->column, slot));
        lua_setfield(lua, -2, field->name);
    }
}

static void push_job(lua_State *lua, const mr_view *view, uint32_t slot)
{
    push_fields(lua, mr_fields, view, slot);
    push_fields(lua, mr_peer_fields, view, slot);
    lua_setfield(lua, -2, "peers");
    lua_newtable(lua);
    for (uint32_t extra = 0; extra < view->jobs->extra_names.count; extra++) {
        const char *text = mr_jobs_text(view->jobs, MR_TEXT_EXTRA + extra, slot);
        lua_pushstring(lua, *text ? text : NULL);
        lua_setfield(lua, -2, mr_symbols_text(&view->jobs->extra_names, extra + 1));
    }
    lua_setfield(lua, -2, "extra");
}

/* A state with the list of scores on its stack. */
static lua_State *run_stock(const char *path, const mr_view *view)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    ck_assert_int_eq(luaL_loadstring(lua, stock_host), LUA_OK);
    lua_pushstring(lua, path);
    lua_newtable(lua);
    for (uint32_t slot = 0; slot < view->jobs->end; slot++) {
        push_job(lua, view, slot);
        lua_rawseti(lua, -2, slot + 1);
    }
    const char *const names[] = {"now", "cluster_nodes", "cluster_cpus"};
    const int64_t values[] = {view->now, view->cluster_nodes, view->cluster_cpus};
    lua_newtable(lua);
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        lua_pushinteger(lua, values[i]);
        lua_setfield(lua, -2, names[i]);
    }
    ck_assert_msg(lua_pcall(lua, 3, 1, 0) == LUA_OK, "%s", lua_tostring(lua, -1));
    return lua;
}

static mr_policy *open_policy(const char *path)
{
    mr_error err;
    mr_policy *policy = mr_policy_open(path, &(mr_policy_options){.prefer_kernel = true}, &err);
    ck_assert_msg(policy, "%s", err.text);
    return policy;
}

START_TEST(ordinary_jobs_get_the_points_of_stock_lua)
{
    const char *path = corpus.gl_pathv[_i];
    const mr_scale scale = {1000, -MR_SITE_MAX, MR_SITE_MAX};
    odd_queue *queue = odd_queue_new(JOBS, _i, 0);
    mr_policy *policy = open_policy(path);
    mr_scorer scorer = mr_policy_scorer(policy);
    mr_error err;
    assert_ok(scorer.ops->update(scorer.self, &queue->jobs, &queue->view, &err), &err);
    const mr_policy_info *info = mr_policy_describe(policy);
    ck_assert_msg(info->native == !strstr(path, "/interpreted_"), "%s:%d: %s", path, info->line,
                  info->reason);
    int32_t points[JOBS];
    if (info->native)
        scorer.ops->score_batch(scorer.self, &queue->view, &(mr_batch){NULL, 0, JOBS}, &scale,
                                points);

    lua_State *lua = run_stock(path, &queue->view);
    for (uint32_t slot = 0; slot < JOBS; slot++) {
        double score;
        if (!info->native || (points[slot] == MR_UNDECIDED && mr_policy_has_effects(policy))) {
            assert_ok(scorer.ops->score_one(scorer.self, &queue->view, slot, &score, &err), &err);
            points[slot] = mr_points(&scale, score);
        }
        bool has_score = lua_rawgeti(lua, -1, slot + 1) == LUA_TNUMBER;
        int32_t wanted = has_score ? mr_points(&scale, lua_tonumber(lua, -1)) : MR_UNDECIDED;
        ck_assert_msg(points[slot] == wanted, "%s: slot %u: %d, not %d", path, slot, points[slot],
                      wanted);
        lua_pop(lua, 1);
    }
    lua_close(lua);
    scorer.ops->destroy(scorer.self);
    odd_queue_free(queue);
}
END_TEST

START_TEST(awkward_jobs_get_the_points_of_the_interpreter)
{
    const char *path = corpus.gl_pathv[_i];
    odd_queue *queue = odd_queue_new(JOBS, _i, 6);
    mr_scorer scorer = mr_policy_scorer(open_policy(path));
    agreement result = {0};
    for (int pass = 0; pass < PASSES; pass++) {
        queue->view.now += 100000;
        ck_assert(compare_with_interpreter(&scorer, queue, &result) ==
                  !strstr(path, "/interpreted_"));
    }
    ck_assert_msg(!*result.difference, "%s: %s", path, result.difference);
    ck_assert_uint_ge(result.decided, result.rows / 2);
    scorer.ops->destroy(scorer.self);
    odd_queue_free(queue);
}
END_TEST

void add_tests(TCase *tests)
{
    /* With no match the pattern itself is tried, and fails. */
    glob(SOURCE_DIR "/tests/lua/corpus/*.lua", GLOB_NOCHECK, NULL, &corpus);
    tcase_add_loop_test(tests, ordinary_jobs_get_the_points_of_stock_lua, 0, corpus.gl_pathc);
    tcase_add_loop_test(tests, awkward_jobs_get_the_points_of_the_interpreter, 0, corpus.gl_pathc);
}
