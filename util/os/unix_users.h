/* Looks up Unix users and groups through the system's name service, which may be a directory such
 * as LDAP and may therefore be slow. Any thread may call these functions. */
#pragma once

#include "util/error.h"

#include <sys/types.h>

#define MR_USER_NAME_MAX 256

/* Fails with MR_ENOENT if the system knows no group of that name. */
int mr_find_unix_group(const char *name, gid_t *group, mr_error *err);
/* Returns whether `group` is the user's primary group or one of the others. It returns false for
 * an unknown user, and if the look-up fails. */
bool mr_is_in_unix_group(const char *user, gid_t group);
/* Writes the name of the user with that id, or the id itself if it has no name. */
void mr_unix_user_name(uid_t id, char name[MR_USER_NAME_MAX]);
