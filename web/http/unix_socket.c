#include "web/http/unix_socket.h"

#include "util/os/unix_users.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static_assert(MR_SOCKET_PATH_MAX == sizeof((struct sockaddr_un){0}).sun_path, "a path must fit");

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int fail_with_errno(mr_error *err)
{
    const char *advice = errno == ENOENT ? ": create its directory first"
                         : errno == EACCES || errno == EROFS
                             ? ": choose a directory that this user can write"
                             : "";
    return mr_fail(err, MR_EIO, "%s%s", strerror(errno), advice);
}

/* Returns 0 if the connection succeeds, or else the errno value. */
static int try_to_connect(const struct sockaddr_un *address)
{
    int fd = new_socket();
    int failure =
        fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    return failure;
}

/* A server that was killed leaves its file behind, and connections to that file are refused. */
static int remove_stale_file(const struct sockaddr_un *address, mr_error *err)
{
    struct stat status;
    if (lstat(address->sun_path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return mr_fail(err, MR_EEXIST, "it exists and is not a socket: choose another path");
    int failure = try_to_connect(address);
    if (failure == 0 || failure == EAGAIN)
        return mr_fail(err, MR_EEXIST,
                       "another server listens there: stop it, or choose another path");
    if (failure != ECONNREFUSED)
        return mr_fail(err, MR_EIO, "cannot tell whether a server listens there (%s): %s",
                       strerror(failure), "remove the socket, or choose another path");
    return unlink(address->sun_path) < 0 ? fail_with_errno(err) : 0;
}

static bool is_in_place(const mr_socket_file *file)
{
    struct stat status;
    return lstat(file->path, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

int mr_socket_file_share(const mr_socket_file *file, const char *group, mr_error *err)
{
    gid_t id;
    if (!is_in_place(file))
        return mr_fail(err, MR_ESTATE, "%s was removed or replaced: restart the server",
                       file->path);
    if (group && mr_find_unix_group(group, &id, err) < 0)
        return mr_fail_at(err, "web.socket_group");
    if (group && lchown(file->path, (uid_t)-1, id) < 0)
        return mr_fail(err, MR_EIO, "web.socket_group: %s: this user must be in the group '%s'",
                       strerror(errno), group);
    return chmod(file->path, group ? 0660 : 0600) < 0 ? fail_with_errno(err) : 0;
}

/* Nobody can connect before listen(), so the file's first permissions do not matter. */
static int bind_and_listen(mr_socket_file *file, int fd, const struct sockaddr_un *address,
                           const char *group, mr_error *err)
{
    struct stat status;
    if (bind(fd, (const struct sockaddr *)address, sizeof *address) < 0 ||
        lstat(address->sun_path, &status) < 0)
        return fail_with_errno(err);
    *file = (mr_socket_file){.device = status.st_dev, .inode = status.st_ino};
    memcpy(file->path, address->sun_path, sizeof file->path);
    if (mr_socket_file_share(file, group, err) < 0)
        return -1;
    return listen(fd, SOMAXCONN) < 0 ? fail_with_errno(err) : 0;
}

int mr_socket_file_listen(mr_socket_file *file, const char *path, const char *group, mr_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (remove_stale_file(&address, err) < 0)
        return -1;
    int fd = new_socket();
    if (fd < 0)
        return fail_with_errno(err);
    if (bind_and_listen(file, fd, &address, group, err) == 0)
        return fd;
    mr_socket_file_remove(file);
    *file = (mr_socket_file){0};
    close(fd);
    return -1;
}

void mr_socket_file_remove(const mr_socket_file *file)
{
    if (is_in_place(file))
        unlink(file->path);
}
