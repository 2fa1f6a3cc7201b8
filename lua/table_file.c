#include "lua/table_file.h"

#include "lua/values.h"

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Pushes the rows. The stamp is taken first, so that a write meanwhile is seen next time. */
static int read_file(lua_State *lua, mr_table_file *file, mr_error *err)
{
    struct stat stamp = {0};
    if (stat(file->path, &stamp) == 0 && !S_ISREG(stamp.st_mode))
        return mr_fail(err, MR_EINVAL, "%s: expected an ordinary CSV file", file->path);
    if (mr_push_csv(lua, file->path, err) < 0)
        return -1;
    file->stamp = stamp;
    return 0;
}

int mr_table_file_open(lua_State *lua, mr_table_file *file, const char *directory, mr_error *err)
{
    const char *path = lua_tostring(lua, -1);
    if (*path == '/')
        directory = "";
    else if (!*directory && strcmp(path, "-") == 0)
        directory = "./"; /* Not standard input. */
    lua_pushfstring(lua, "%s%s", directory, path);
    file->path = mr_lua_anchor(lua);
    lua_pop(lua, 1);
    if (read_file(lua, file, err) < 0)
        return -1;
    lua_pushvalue(lua, -1);
    file->rows = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

/* The table stays the same one, because `init` may have kept it. */
static void replace_contents(lua_State *lua, int table, int fresh)
{
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        lua_pushvalue(lua, -2);
        lua_pushnil(lua);
        lua_rawset(lua, table);
    }
    for (lua_pushnil(lua); lua_next(lua, fresh);) {
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, table);
    }
}

int mr_table_file_refresh(lua_State *lua, mr_table_file *file, mr_error *err)
{
    struct stat stamp;
    if (!file->path || (stat(file->path, &stamp) == 0 && is_same_version(&stamp, &file->stamp)))
        return 0;
    mr_table_file reread = *file; /* Until the rows are in place, the file counts as unread. */
    if (read_file(lua, &reread, err) < 0)
        return -1;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, file->rows);
    replace_contents(lua, lua_gettop(lua), lua_gettop(lua) - 1);
    lua_pop(lua, 2);
    *file = reread;
    return 1;
}
