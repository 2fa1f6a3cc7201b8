/* Errors about misspelt names, which suggest the right one. */
#pragma once

#include "engine/jobs/fields.h"
#include "engine/site_factors/needs.h"

#include <lua.h>

/* Pushes "`what` has no field 'name'", with the nearest of those in `fields` or in `others`, which
 * ends with NULL. Either may be NULL. */
const char *mr_push_unknown_field(lua_State *lua, const char *what, const char *name,
                                  const mr_field *fields, const char *const *others);
/* Raises that message. */
int mr_raise_unknown_field(lua_State *lua, const char *what, const char *name,
                           const mr_field *fields, const char *const *others);
/* Raises likewise if the table at `index` has a key that is not among `keys`. */
void mr_check_keys(lua_State *lua, int index, const char *what, const char *const *keys);

/* These two change the advice in the next function's messages. The second pops the error that the
 * policy's `needs` raised. */
void mr_advise_needs_of_formula(lua_State *lua);
void mr_keep_fault_of_needs(lua_State *lua);
/* Pushes and returns the message for reading `what`.`name` without having declared `need`. */
const char *mr_push_undeclared_need(lua_State *lua, const char *what, const char *name,
                                    mr_need need);
