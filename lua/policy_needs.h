/* Reads a policy's `needs`: the optional inputs that it asks for. */
#pragma once

#include "lua/policy_internal.h"

/* Sets the needs from the policy's table, which is at `definition`. The parameters must be open. */
void mr_read_needs(lua_State *lua, mr_policy *policy, int definition);
