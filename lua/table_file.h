/* A parameter of type `file`: a CSV file, loaded into a Lua table and reloaded when it changes. */
#pragma once

#include "util/error.h"

#include <lua.h>
#include <sys/stat.h>

typedef struct {
    const char *path; /* NULL: there is no file. */
    struct stat stamp;
    int rows; /* A reference in the registry. */
} mr_table_file;

/* Replaces the path on top of the stack with the file's rows. `directory` is empty or ends in '/'.
 */
int mr_table_file_open(lua_State *lua, mr_table_file *file, const char *directory, mr_error *err);
/* Reads the file again if it has changed. Returns 1 if it had, 0 if not, or -1. */
int mr_table_file_refresh(lua_State *lua, mr_table_file *file, mr_error *err);
