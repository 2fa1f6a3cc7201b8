#include "serve/watch.h"

#include "util/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MISSING = 1 };

static uint64_t fingerprint_of(const struct stat *file)
{
    const int64_t facts[] = {(int64_t)file->st_ino, file->st_size, file->st_ctim.tv_sec,
                             file->st_ctim.tv_nsec};
    uint64_t print = 0;
    for (size_t i = 0; i < MR_COUNT(facts); i++)
        print = mr_hash_mix(print + (uint64_t)facts[i], 0x9e3779b97f4a7c15U);
    return print;
}

static uint64_t fingerprint_of_directory(const char *path)
{
    DIR *directory = opendir(path);
    uint64_t print = MISSING;
    struct stat file;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (fstatat(dirfd(directory), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
            print += fingerprint_of(&file);
    }
    if (directory)
        closedir(directory);
    return print;
}

uint64_t mr_fingerprint(const char *path)
{
    struct stat file;
    if (!path || strcmp(path, "-") == 0)
        return 0;
    if (stat(path, &file) < 0)
        return MISSING;
    if (S_ISDIR(file.st_mode))
        return fingerprint_of_directory(path);
    return S_ISREG(file.st_mode) ? fingerprint_of(&file) : 0;
}

int mr_watch_open(const char *path)
{
    const uint32_t events = IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE | IN_ONLYDIR;
    int fd = mr_fingerprint(path) ? inotify_init1(IN_CLOEXEC | IN_NONBLOCK) : -1;
    char directory[PATH_MAX];
    if (fd < 0)
        return -1;
    snprintf(directory, sizeof directory, "%s", path);
    inotify_add_watch(fd, path, events);
    /* A file, a directory or a link is often replaced whole, which only its parent shows. */
    inotify_add_watch(fd, dirname(directory), events);
    return fd;
}

void mr_watch_drain(int fd)
{
    char events[4096];
    while (read(fd, events, sizeof events) > 0)
        continue;
}
