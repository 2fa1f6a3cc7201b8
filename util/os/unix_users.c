#include "util/os/unix_users.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A group's entry lists all its members. GROUPS_MAX is the kernel's limit for one process. */
enum { USER_ENTRY_BYTES = 16 << 10, GROUP_ENTRY_BYTES = 4 << 20, GROUPS_MAX = 65536 };

int mr_find_unix_group(const char *name, gid_t *group, mr_error *err)
{
    char *strings = malloc(GROUP_ENTRY_BYTES);
    if (!strings)
        return mr_fail_memory(err);
    struct group entry, *found = NULL;
    int failure = getgrnam_r(name, &entry, strings, GROUP_ENTRY_BYTES, &found);
    free(strings);
    if (failure)
        return mr_fail(err, MR_EIO, "cannot look up the group '%s': %s", name, strerror(failure));
    if (!found)
        return mr_fail(err, MR_ENOENT, "there is no group '%s': name one that `getent group` knows",
                       name);
    *group = entry.gr_gid;
    return 0;
}

bool mr_is_in_unix_group(const char *user, gid_t group)
{
    char strings[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    /* Some directories ignore case, and would answer for another spelling of the name. */
    if (getpwnam_r(user, &entry, strings, sizeof strings, &found) != 0 || !found ||
        strcmp(entry.pw_name, user) != 0)
        return false;
    int count = GROUPS_MAX;
    gid_t *groups = malloc(GROUPS_MAX * sizeof *groups);
    bool is_member = false;
    if (groups && getgrouplist(user, entry.pw_gid, groups, &count) >= 0) {
        for (int i = 0; i < count; i++)
            is_member |= groups[i] == group;
    }
    free(groups);
    return is_member;
}

void mr_unix_user_name(uid_t id, char name[MR_USER_NAME_MAX])
{
    char strings[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    if (getpwuid_r(id, &entry, strings, sizeof strings, &found) == 0 && found)
        snprintf(name, MR_USER_NAME_MAX, "%s", entry.pw_name);
    else
        snprintf(name, MR_USER_NAME_MAX, "%u", (unsigned)id);
}
