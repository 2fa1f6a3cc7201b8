#include "lua/job_bindings.h"

#include "engine/site_factors/cluster_state.h"
#include "lua/sandbox/sandbox.h"
#include "lua/unknown_fields.h"

#include <time.h>

/* Walks over all the jobs that an update may make before they count against its budget. */
enum { FREE_WALKS = 8 };

#define CTX_NAME(constant, name) #name,
static const char *const ctx_members[] = {MR_CTX_FIELDS(CTX_NAME) "jobs", NULL};

typedef enum { JOB, PEERS, EXTRA, CTX } handle_kind;
static const char *const kind_names[] = {"job", "job.peers", "job.extra", "ctx"};

/* The userdata behind a job, or behind its `peers` or `extra`. */
typedef struct {
    handle_kind kind;
    uint32_t slot; /* MR_NONE: whichever job is being scored. */
    uint64_t update;
} handle;

/* Every function of a view has these upvalues. FIELDS maps a name to its mr_field. */
#define VIEWS  lua_upvalueindex(1)
#define FIELDS lua_upvalueindex(2)

static mr_views *views_of(lua_State *lua)
{
    return lua_touserdata(lua, VIEWS);
}

static uint32_t slot_of(lua_State *lua, const handle *job)
{
    const mr_views *views = views_of(lua);
    if (job->slot == MR_NONE && views->slot != MR_NONE)
        return views->slot;
    if (job->slot == MR_NONE || !views->is_updating || job->update != views->update)
        luaL_error(lua, "a job lasts only for the call that got it: keep its fields instead");
    return job->slot;
}

/* Returns the value of job.extra.NAME, which is empty if the job has none. */
static const char *extra_of(const mr_jobs *jobs, const char *name, size_t length, uint32_t slot)
{
    uint32_t symbol = mr_symbols_find_bytes(&jobs->extra_names, name, length);
    return symbol && symbol != MR_NONE ? mr_jobs_text(jobs, MR_TEXT_EXTRA + symbol - 1, slot) : "";
}

static inline void push_field(lua_State *lua, const mr_view *view, const mr_field *field,
                              uint32_t slot)
{
    if (field->type == MR_TYPE_TEXT)
        lua_pushstring(lua, field->column == MR_TEXT_EXTRA
                                ? extra_of(view->jobs, field->name, strlen(field->name), slot)
                                : mr_jobs_text(view->jobs, field->column, slot));
    else if (field->type == MR_TYPE_FLOAT)
        lua_pushnumber(lua, mr_view_number(view, field->column, slot));
    else
        lua_pushinteger(lua, (lua_Integer)mr_view_number(view, field->column, slot));
}

static void push_handle(lua_State *lua, handle value)
{
    *(handle *)lua_newuserdatauv(lua, sizeof value, 0) = value;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &kind_names[value.kind]);
    lua_setmetatable(lua, -2);
}

/* The field that the second argument names, or NULL. */
static const mr_field *find_field(lua_State *lua)
{
    lua_pushvalue(lua, 2);
    lua_rawget(lua, FIELDS);
    return lua_touserdata(lua, -1);
}

static void push_part_of_job(lua_State *lua, handle job)
{
    static const char *const parts[] = {"extra", "peers", NULL};
    const char *name = luaL_tolstring(lua, 2, NULL);
    if (strcmp(name, "extra") != 0 && strcmp(name, "peers") != 0)
        mr_raise_unknown_field(lua, "job", name, mr_fields, parts);
    job.kind = *name == 'e' ? EXTRA : PEERS;
    if (job.kind == PEERS && !views_of(lua)->has_peers)
        luaL_error(lua, "job.peers needs a line such as peers = { \"user\" } in the policy");
    if (job.kind == PEERS && job.slot == MR_NONE)
        lua_rawgeti(lua, LUA_REGISTRYINDEX, views_of(lua)->peers);
    else
        push_handle(lua, job);
}

static const mr_field *push_job_field(lua_State *lua, const handle *job)
{
    uint32_t slot = slot_of(lua, job);
    const mr_field *field = find_field(lua);
    if (field && !mr_may_read_field(views_of(lua)->needs, field))
        luaL_error(lua, "%s",
                   mr_push_undeclared_need(lua, "job", field->name, mr_need_of_field(field)));
    else if (field)
        push_field(lua, views_of(lua)->view, field, slot);
    else if (job->kind == JOB)
        push_part_of_job(lua, *job);
    else
        mr_raise_unknown_field(lua, "job.peers", luaL_tolstring(lua, 2, NULL), mr_peer_fields,
                               NULL);
    return field;
}

/* The __index of a job and of its `peers`. */
static int index_job(lua_State *lua)
{
    push_job_field(lua, lua_touserdata(lua, 1));
    return 1;
}

/* Caches the value on top of the stack in the table that was indexed. From now on a `field` is
 * written there before each call. */
static int cache_field(lua_State *lua, const mr_field *field)
{
    mr_views *views = views_of(lua);
    if (field && views->hot_count == MR_HOT_FIELDS_MAX)
        return 1;
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, 1);
    if (field) {
        views->hot[views->hot_count++] = field;
        views->has_hot_text |= field->type == MR_TYPE_TEXT;
    }
    return 1;
}

/* Runs when `score` first reads a field. */
static int index_job_values(lua_State *lua)
{
    return cache_field(lua, push_job_field(lua, &(handle){JOB, .slot = MR_NONE}));
}

void mr_views_publish_job(lua_State *lua, const mr_views *views, int index)
{
    for (size_t i = 0; i < views->hot_count; i++) {
        const mr_field *field = views->hot[i];
        bool of_peers = field->type != MR_TYPE_TEXT && field->column >= MR_NUMBER_PEERS_RANK;
        push_field(lua, views->view, field, views->slot);
        lua_setfield(lua, index + of_peers, field->name);
    }
}

static int index_peer_values(lua_State *lua)
{
    return cache_field(lua, push_job_field(lua, &(handle){PEERS, .slot = MR_NONE}));
}

static int index_extra(lua_State *lua)
{
    uint32_t slot = slot_of(lua, lua_touserdata(lua, 1));
    const mr_jobs *jobs = views_of(lua)->view->jobs;
    if (lua_type(lua, 2) != LUA_TSTRING)
        return 0;
    size_t length = 0;
    const char *name = lua_tolstring(lua, 2, &length);
    const char *value = extra_of(jobs, name, length, slot);
    lua_pushstring(lua, *value ? value : NULL);
    return 1;
}

static int index_ctx_values(lua_State *lua)
{
    const char *name = luaL_tolstring(lua, 2, NULL);
    for (size_t i = mr_ctx_count((mr_needs){0}); i < MR_CTX_COUNT; i++) {
        if (strcmp(name, mr_ctx_names[i]) == 0)
            luaL_error(lua, "%s", mr_push_undeclared_need(lua, "ctx", name, MR_NEED_MACHINE));
    }
    return mr_raise_unknown_field(lua, "ctx", name, NULL, ctx_members);
}

static int reject_write(lua_State *lua)
{
    const handle *target = lua_touserdata(lua, 1);
    return luaL_error(lua, "%s is read-only: keep '%s' in a local variable",
                      kind_names[target->kind], luaL_tolstring(lua, 2, NULL));
}

/* ---- pairs ---------------------------------------------------------------------------------- */

static const char *next_field_name(const mr_field *fields, mr_needs needs, lua_Integer *cursor)
{
    while (fields[*cursor].name && !((fields[*cursor].flags & MR_IN_POLICIES) &&
                                     mr_may_read_field(needs, &fields[*cursor])))
        ++*cursor;
    return fields[*cursor].name ? fields[(*cursor)++].name : NULL;
}

static const char *next_name(lua_State *lua, const handle *subject, lua_Integer *cursor)
{
    mr_needs needs = views_of(lua)->needs;
    if (subject->kind == CTX)
        return (size_t)*cursor < mr_ctx_count(needs) ? mr_ctx_names[(*cursor)++] : NULL;
    slot_of(lua, subject);
    if (subject->kind != EXTRA)
        return next_field_name(subject->kind == JOB ? mr_fields : mr_peer_fields, needs, cursor);
    const mr_symbols *names = &views_of(lua)->view->jobs->extra_names;
    return (size_t)*cursor < names->count ? mr_symbols_text(names, (uint32_t)++ * cursor) : NULL;
}

/* The iterator of `pairs`. Its further upvalues are the view and a cursor. */
static int next_pair(lua_State *lua)
{
    const int subject = lua_upvalueindex(2);
    lua_Integer cursor = lua_tointeger(lua, lua_upvalueindex(3));
    const char *name = NULL;
    do {
        lua_settop(lua, 0);
        name = lua_pushstring(lua, next_name(lua, lua_touserdata(lua, subject), &cursor));
    } while (name && lua_getfield(lua, subject, name) == LUA_TNIL);
    lua_pushinteger(lua, cursor);
    lua_replace(lua, lua_upvalueindex(3));
    return lua_gettop(lua);
}

static int begin_pairs(lua_State *lua)
{
    lua_pushvalue(lua, VIEWS);
    lua_pushvalue(lua, 1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_pair, 3);
    return 1;
}

/* ---- ctx ------------------------------------------------------------------------------------ */

static const mr_view *view_for_walk(lua_State *lua)
{
    if (!views_of(lua)->is_updating)
        luaL_error(lua, "ctx.jobs() works only in update: gather there what score needs");
    return views_of(lua)->view;
}

/* The iterator of ctx.jobs(). Its further upvalues are the state wanted and the next slot. */
static int next_job(lua_State *lua)
{
    mr_views *views = views_of(lua);
    const mr_view *view = view_for_walk(lua);
    mr_state state = (mr_state)lua_tointeger(lua, lua_upvalueindex(2));
    uint32_t from = (uint32_t)lua_tointeger(lua, lua_upvalueindex(3));
    uint32_t slot = mr_view_next(view, state, from);
    uint32_t next = slot == MR_NONE ? MR_MAX(from, view->jobs->end) : slot + 1;
    if (next - from > views->free_visits) {
        mr_charge(lua, next - from + 16);
    } else if (next > from) {
        views->free_visits -= next - from;
        mr_grant_free_instructions(lua);
    }
    lua_pushinteger(lua, next);
    lua_replace(lua, lua_upvalueindex(3));
    if (slot == MR_NONE)
        return 0;
    /* Each job is an object of its own, so that an update can collect and sort them. */
    push_handle(lua, (handle){JOB, slot, views->update});
    return 1;
}

static int walk_jobs(lua_State *lua)
{
    view_for_walk(lua);
    const char *name = luaL_optstring(lua, lua_isuserdata(lua, 1) ? 2 : 1, "ready");
    for (mr_state state = MR_READY; state <= MR_RUNNING; state++) {
        if (strcmp(name, mr_state_name(state)) != 0)
            continue;
        lua_pushvalue(lua, VIEWS);
        lua_pushinteger(lua, state);
        lua_pushinteger(lua, 0);
        lua_pushcclosure(lua, next_job, 3);
        return 1;
    }
    return luaL_error(lua, "no state '%s': expected ready, blocked, held or running", name);
}

void mr_views_begin_update(mr_views *views, const mr_view *view)
{
    views->view = view;
    views->update++;
    views->is_updating = true;
    views->free_visits = (uint64_t)FREE_WALKS * view->jobs->end;
}

void mr_views_end_update(mr_views *views)
{
    views->view = NULL;
    views->is_updating = false;
}

void mr_set_calendar(int64_t numbers[MR_CTX_COUNT], bool utc)
{
    time_t now = (time_t)numbers[MR_CTX_NOW];
    struct tm date = {0};
    if (!(utc ? gmtime_r : localtime_r)(&now, &date))
        date = (struct tm){.tm_mday = 1};
    numbers[MR_CTX_HOUR] = date.tm_hour;
    numbers[MR_CTX_WEEKDAY] = date.tm_wday ? date.tm_wday : 7;
    numbers[MR_CTX_DAY] = date.tm_mday;
    numbers[MR_CTX_MONTH] = date.tm_mon + 1;
    numbers[MR_CTX_YEAR] = (int64_t)date.tm_year + 1900;
}

static void sync_gpus(mr_views *views, const mr_cluster_state *state)
{
    int64_t *numbers = views->ctx_numbers;
    if (numbers[MR_CTX_CLUSTER_GPUS] != state->gpus ||
        numbers[MR_CTX_RUNNING_GPUS] != state->used_gpus)
        views->ctx_is_published = false;
    numbers[MR_CTX_CLUSTER_GPUS] = state->gpus;
    numbers[MR_CTX_RUNNING_GPUS] = state->used_gpus;
}

void mr_views_sync(mr_views *views, const mr_view *view)
{
    int64_t *numbers = views->ctx_numbers;
    if (view->cluster_state)
        sync_gpus(views, view->cluster_state);
    if (!views->ctx_is_known || numbers[MR_CTX_NOW] != view->now) {
        numbers[MR_CTX_NOW] = view->now;
        views->calendar_is_stale = true;
    } else if (numbers[MR_CTX_CLUSTER_NODES] == view->cluster_nodes &&
               numbers[MR_CTX_CLUSTER_CPUS] == view->cluster_cpus &&
               numbers[MR_CTX_READY] == view->ready &&
               numbers[MR_CTX_RUNNING_CPUS] == view->running_cpus) {
        return;
    }
    numbers[MR_CTX_CLUSTER_NODES] = view->cluster_nodes;
    numbers[MR_CTX_CLUSTER_CPUS] = view->cluster_cpus;
    numbers[MR_CTX_READY] = view->ready;
    numbers[MR_CTX_RUNNING_CPUS] = view->running_cpus;
    views->ctx_is_known = true;
    views->ctx_is_published = false;
}

void mr_views_sync_calendar(mr_views *views)
{
    if (views->calendar_is_stale)
        mr_set_calendar(views->ctx_numbers, false);
    views->calendar_is_stale = false;
}

void mr_views_publish_ctx(lua_State *lua, mr_views *views)
{
    mr_views_sync_calendar(views);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, views->ctx_values);
    for (size_t i = 0; i < mr_ctx_count(views->needs); i++) {
        lua_pushstring(lua, mr_ctx_names[i]);
        lua_pushinteger(lua, views->ctx_numbers[i]);
        lua_rawset(lua, -3);
    }
    lua_pop(lua, 1);
    views->ctx_is_published = true;
}

/* ---- Setting up ----------------------------------------------------------------------------- */

static void push_method(lua_State *lua, mr_views *views, lua_CFunction method,
                        const mr_field *fields)
{
    lua_pushlightuserdata(lua, views);
    lua_newtable(lua);
    for (const mr_field *field = fields; field && field->name; field++) {
        if (field->flags & MR_IN_POLICIES) {
            lua_pushlightuserdata(lua, (void *)field);
            lua_setfield(lua, -2, field->name);
        }
    }
    lua_pushcclosure(lua, method, 2);
}

/* Replaces the value on top of the stack with a metatable that has it as __index. */
static void wrap_in_metatable(lua_State *lua, mr_views *views, handle_kind kind)
{
    lua_newtable(lua);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, reject_write);
    lua_setfield(lua, -2, "__newindex");
    push_method(lua, views, begin_pairs, NULL);
    lua_setfield(lua, -2, "__pairs");
    lua_pushstring(lua, kind_names[kind]);
    lua_setfield(lua, -2, "__name");
}

/* Pushes a read-only proxy for a new table of values, and returns a reference to that table. The
 * function that was on top of the stack becomes the table's __index. */
static int push_proxy(lua_State *lua, mr_views *views, handle_kind kind)
{
    int values = lua_gettop(lua);
    wrap_in_metatable(lua, views, kind);
    lua_createtable(lua, 0, 2 * MR_HOT_FIELDS_MAX); /* Sparse, so that keys seldom collide. */
    lua_insert(lua, values);
    lua_pushnil(lua);
    lua_setfield(lua, -2, "__newindex");
    lua_setmetatable(lua, values);

    *(handle *)lua_newuserdatauv(lua, sizeof(handle), 0) = (handle){kind, MR_NONE, 0};
    lua_pushvalue(lua, values);
    wrap_in_metatable(lua, views, kind);
    lua_setmetatable(lua, -2);
    lua_insert(lua, values);
    return luaL_ref(lua, LUA_REGISTRYINDEX);
}

void mr_views_open(lua_State *lua, mr_views *views)
{
    static const lua_CFunction readers[] = {index_job, index_job, index_extra};
    views->slot = MR_NONE;
    for (handle_kind kind = JOB; kind <= EXTRA; kind++) {
        push_method(lua, views, readers[kind], kind == JOB ? mr_fields : mr_peer_fields);
        wrap_in_metatable(lua, views, kind);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &kind_names[kind]);
    }

    push_method(lua, views, index_job_values, mr_fields);
    views->job_values = push_proxy(lua, views, JOB);
    views->job = luaL_ref(lua, LUA_REGISTRYINDEX);

    push_method(lua, views, index_peer_values, mr_peer_fields);
    views->peer_values = push_proxy(lua, views, PEERS);
    views->peers = luaL_ref(lua, LUA_REGISTRYINDEX);

    lua_pushcfunction(lua, index_ctx_values);
    views->ctx_values = push_proxy(lua, views, CTX);
    views->ctx = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, views->ctx_values);
    push_method(lua, views, walk_jobs, NULL);
    lua_setfield(lua, -2, "jobs");
    lua_pop(lua, 1);
}
