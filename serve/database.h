/* What the daemon's SQLite files, the feed's and the history, have in common: one writer at a time,
 * a format version, and errors that name the file. */
#pragma once

#include "util/error.h"

#include <sqlite3.h>

/* Makes the file if there is none, and keeps any other daemon from using it until `*fd` is closed.
 * Close that last, since closing it also drops SQLite's POSIX locks. */
int mr_database_lock(const char *path, int *fd, mr_error *err);
/* Opens a file that exists, for one thread at a time. Close `*db` even after a failure. */
int mr_database_open(const char *path, int flags, sqlite3 **db, mr_error *err);
/* Reports SQLite's last error, as MR_ENOMEM or MR_EIO. Returns -1. */
int mr_database_fail(sqlite3 *db, const char *path, mr_error *err);

int mr_database_query_integer(sqlite3 *db, const char *path, const char *sql, int64_t *answer,
                              mr_error *err);

typedef struct {
    int32_t application_id;
    size_t version; /* The newest that this program knows. */
} mr_database_format;

/* Finds the file's version, which is 0 if it is empty. A file of another application or of a newer
 * version is MR_EINVAL. This only reads, so that such a file stays unchanged. */
int mr_database_read_version(sqlite3 *db, const char *path, mr_database_format format,
                             int64_t *version, mr_error *err);
