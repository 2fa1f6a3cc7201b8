#include "util/os/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The static functions return false with errno set. */

/* Closes `fd`, which may be the -1 of a failed open. EINVAL means that it cannot be synced. */
static bool write_and_close(int fd, const mr_buffer *content)
{
    if (fd < 0)
        return false;
    ssize_t written = 0;
    for (size_t done = 0; done < content->length && written >= 0; done += (size_t)written)
        written = write(fd, content->bytes + done, content->length - done);
    bool is_written = written >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    return close(fd) == 0 && is_written;
}

static bool replace(const char *path, const char *directory, const mr_buffer *content, mode_t mode)
{
    /* The name is random because another machine may be saving to the same directory. */
    unsigned long random = (unsigned long)getpid();
    char temporary[PATH_MAX + 32];
    (void)!getrandom(&random, sizeof random, GRND_NONBLOCK);
    snprintf(temporary, sizeof temporary, "%s/.moonrank-%lx", directory, random);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode ? mode : DEFFILEMODE);
    if (fd >= 0 && mode)
        fchmod(fd, mode); /* The umask may have taken some away. */
    if (!write_and_close(fd, content) || rename(temporary, path) < 0) {
        int failure = errno;
        unlink(temporary);
        errno = failure;
        return false;
    }
    /* The new name outlasts a crash only once its directory is synced. */
    fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || write_and_close(fd, &(mr_buffer){0});
}

static bool save(const char *path, const mr_buffer *content, mode_t mode)
{
    char target[PATH_MAX], copy[PATH_MAX];
    struct stat old;
    if (stat(path, &old) < 0) {
        snprintf(copy, sizeof copy, "%s", path);
        return errno == ENOENT && replace(path, dirname(copy), content, mode);
    }
    bool is_stream = !S_ISREG(old.st_mode) || strncmp(path, "/dev/std", 8) == 0 ||
                     strncmp(path, "/dev/fd/", 8) == 0 || !realpath(path, target);
    const char *directory = is_stream ? NULL : dirname(memcpy(copy, target, strlen(target) + 1));
    if (!directory || access(directory, W_OK) < 0)
        return write_and_close(open(path, O_WRONLY | O_TRUNC | O_CLOEXEC), content);
    if (mode == MR_USUAL_MODE && access(target, W_OK) < 0)
        return false;
    return replace(target, directory, content, mode ? mode : old.st_mode & ACCESSPERMS);
}

static int fail_to_write(const char *path, mr_error *err)
{
    return mr_fail(err, MR_EIO, "cannot write %s: %s", path, strerror(errno));
}

int mr_save_file(const char *path, mr_buffer *content, unsigned mode, mr_error *err)
{
    if (mr_buffer_flush(content, err) < 0)
        return -1;
    return save(path, content, mode) ? 0 : fail_to_write(path, err);
}

int mr_append_file(const char *path, mr_buffer *content, mr_error *err)
{
    if (mr_buffer_flush(content, err) < 0)
        return -1;
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return write_and_close(fd, content) ? 0 : fail_to_write(path, err);
}
