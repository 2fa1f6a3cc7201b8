/* A policy's parameters: their declarations, and the table `p` that holds their values. */
#pragma once

#include "lua/policy_spec.h"

#include <lua.h>

#define MR_PARAMS_MAX 1000

typedef struct mr_param mr_param;

/* Its arrays and strings belong to the Lua state. */
typedef struct {
    const mr_policy_spec *spec;
    int p; /* A reference in the registry. */
    mr_param *each;
    mr_policy_param *shown;
    size_t count;
    bool has_files;        /* Known from the first refresh on. */
    char misspelling[160]; /* See mr_params_detect_typos. */
} mr_params;

/* Reads the declarations at `declared` and makes `p`. The values are the configured ones or, unless
 * `example` is 0, the defaults and those of the table or nil at that index. */
void mr_params_open(lua_State *lua, mr_params *params, int declared, int example);
/* Reads again each file that has changed. Returns whether any had. */
bool mr_params_refresh(lua_State *lua, mr_params *params);
/* From now on, reading a name that `p` lacks but that is close to one it has sets `misspelling`.
 * That is no error, since a hook may be about to add the name. */
void mr_params_detect_typos(lua_State *lua, mr_params *params);
