/* What a policy sees of the engine: `job`, `job.peers`, `job.extra` and `ctx`, all read-only. */
#pragma once

#include "lua/compiler/compile.h"

#define MR_HOT_FIELDS_MAX 32

typedef struct {
    const mr_view *view; /* NULL while neither `score` nor `update` runs. */
    uint32_t slot;       /* Of the job being scored, or MR_NONE. */
    bool has_peers;
    mr_needs needs;

    /* References in the registry. */
    int job;
    int job_values;
    int peers;
    int peer_values;
    int ctx;
    int ctx_values;

    /* The fields that `score` has read so far. They are written to a table before each call, where
     * Lua finds them without calling back into C. */
    const mr_field *hot[MR_HOT_FIELDS_MAX];
    size_t hot_count;
    bool has_hot_text;

    int64_t ctx_numbers[MR_CTX_COUNT];
    bool ctx_is_known;
    bool calendar_is_stale; /* Few policies read it, so it is computed only on demand. */
    bool ctx_is_published;  /* Lua has those numbers. */

    uint64_t update; /* Counts the updates; a job from ctx.jobs() lasts for one. */
    bool is_updating;
    uint64_t free_visits; /* Slots that ctx.jobs() may still visit without charge. */
} mr_views;

/* `views` is zeroed, and must not move afterwards. */
void mr_views_open(lua_State *lua, mr_views *views);

/* Copies `view` into `ctx_numbers`, except the calendar, which the next function computes. */
void mr_views_sync(mr_views *views, const mr_view *view);
void mr_views_sync_calendar(mr_views *views);
/* Sets the hour, weekday, day, month and year that go with numbers[MR_CTX_NOW]. */
void mr_set_calendar(int64_t numbers[MR_CTX_COUNT], bool utc);

/* Writes `ctx_numbers` to the Lua table behind `ctx`. */
void mr_views_publish_ctx(lua_State *lua, mr_views *views);
/* Makes `job` the one in `views->slot`. `job_values` is at `index`, and `peer_values` next. It
 * allocates, and so may raise, only if `has_hot_text`. */
void mr_views_publish_job(lua_State *lua, const mr_views *views, int index);

/* ctx.jobs() works between these two. */
void mr_views_begin_update(mr_views *views, const mr_view *view);
void mr_views_end_update(mr_views *views);
