#include "serve/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

/* SQLite's own locks would let two daemons take turns. flock excludes them, but not readers. */
int mr_database_lock(const char *path, int *fd, mr_error *err)
{
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd >= 0 && flock(*fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno == EWOULDBLOCK)
        return mr_fail(err, MR_EEXIST, "%s is in use by another moonrank: stop that one first",
                       path);
    return mr_fail(err, MR_EIO, "%s: %s", path, strerror(errno));
}

int mr_database_open(const char *path, int flags, sqlite3 **db, mr_error *err)
{
    enum { BUSY_MILLISECONDS = 1000 };
    /* SQLite would take ":memory:" and "file:..." for something other than a name. */
    char *absolute = realpath(path, NULL);
    *db = NULL;
    if (!absolute)
        return mr_fail(err, MR_EIO, "%s: %s", path, strerror(errno));
    int opened = sqlite3_open_v2(absolute, db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    free(absolute);
    if (opened != SQLITE_OK)
        return mr_database_fail(*db, path, err);
    sqlite3_busy_timeout(*db, BUSY_MILLISECONDS);
    return 0;
}

int mr_database_fail(sqlite3 *db, const char *path, mr_error *err)
{
    int code = sqlite3_errcode(db), cause = sqlite3_system_errno(db);
    if (code == SQLITE_NOMEM)
        return mr_fail(err, MR_ENOMEM, "%s: out of memory", path);
    bool has_cause = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause;
    return mr_fail(err, MR_EIO, "%s: %s%s%s", path, sqlite3_errmsg(db), has_cause ? ": " : "",
                   has_cause ? strerror(cause) : "");
}

int mr_database_query_integer(sqlite3 *db, const char *path, const char *sql, int64_t *answer,
                              mr_error *err)
{
    sqlite3_stmt *statement;
    bool answered = sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
                    sqlite3_step(statement) == SQLITE_ROW;
    *answer = answered ? sqlite3_column_int64(statement, 0) : 0;
    int result = answered ? 0 : mr_database_fail(db, path, err);
    sqlite3_finalize(statement);
    return result;
}

int mr_database_read_version(sqlite3 *db, const char *path, mr_database_format format,
                             int64_t *version, mr_error *err)
{
    int64_t application, tables;
    if (mr_database_query_integer(db, path, "PRAGMA application_id", &application, err) < 0 ||
        mr_database_query_integer(db, path, "PRAGMA user_version", version, err) < 0 ||
        mr_database_query_integer(db, path, "SELECT count(*) FROM sqlite_schema", &tables, err) < 0)
        return -1;
    if (application != format.application_id && (application || tables || *version))
        return mr_fail(err, MR_EINVAL, "%s is another program's database: name a new file", path);
    if (*version < 0 || *version > (int64_t)format.version)
        return mr_fail(err, MR_EINVAL,
                       "%s has version %d, and this moonrank reads up to %zu: use the newer one "
                       "that wrote it",
                       path, (int)*version, format.version);
    return 0;
}
