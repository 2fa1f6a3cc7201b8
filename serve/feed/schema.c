/* Opens the feed's SQLite file: locking, integrity checks, migration and transactions. */
#include "serve/feed/schema.h"

#include "engine/jobs/fields.h"
#include "serve/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APPLICATION_ID 0x6d726e6b /* "mrnk" */

/* A long read, such as a backup, lets the log grow. It is cut back to 64 MiB afterwards. */
#define SETTINGS                                                                                   \
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864"

/* Entry N turns a file of version N into one of the next version. The columns of job fields are
 * not listed here: add_field_columns adds them, so a new field needs no new version. */
static const char *const migrations[] = {
    "CREATE TABLE jobs ("
    " id TEXT PRIMARY KEY, state TEXT NOT NULL, digest INTEGER NOT NULL, was_blocked INTEGER,"
    " run INTEGER, ran_in TEXT, take_key TEXT, ended INTEGER, extra BLOB"
    ") WITHOUT ROWID;"
    "CREATE INDEX ended_jobs ON jobs (ended) WHERE ended IS NOT NULL;"
    "CREATE INDEX taken_jobs ON jobs (take_key) WHERE take_key IS NOT NULL;"
    "CREATE INDEX running_jobs ON jobs (id) WHERE state = 'running';"
    "CREATE TABLE usage ("
    " account TEXT, user TEXT, partition TEXT, configured REAL NOT NULL, usage REAL NOT NULL,"
    " as_of INTEGER NOT NULL, PRIMARY KEY (account, user, partition)"
    ") WITHOUT ROWID;",

    "ALTER TABLE jobs ADD COLUMN lease INTEGER;"
    "ALTER TABLE jobs ADD COLUMN due INTEGER;"
    "CREATE INDEX due_jobs ON jobs (due) WHERE due IS NOT NULL;",
};

static int pass_on_failure(const mr_store *store, mr_error *err)
{
    return mr_fail(err, MR_EIO, "%s", store->failure.text);
}

int mr_store_fail(mr_store *store, mr_error *err)
{
    if (sqlite3_errcode(store->db) == SQLITE_NOMEM)
        return mr_database_fail(store->db, store->path, err);
    mr_database_fail(store->db, store->path, &store->failure);
    return pass_on_failure(store, err);
}

const char *mr_store_failure(const mr_store *store)
{
    return store->failure.code == MR_OK ? NULL : store->failure.text;
}

bool mr_store_is_new(const mr_store *store)
{
    return store->is_new;
}

static const char *file_name(const mr_store *store, size_t index)
{
    const char *database = sqlite3_db_filename(store->db, "main");
    return index ? sqlite3_filename_wal(database) : database;
}

/* SQLite would go on writing to a file that has lost its name, and report success. */
int mr_store_check_files(mr_store *store, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(store->files); i++) {
        const struct stat *opened = &store->files[i];
        struct stat now;
        if (!opened->st_ino || (stat(file_name(store, i), &now) == 0 && (i || now.st_size) &&
                                now.st_dev == opened->st_dev && now.st_ino == opened->st_ino))
            continue;
        mr_set_error(&store->failure, MR_EIO,
                     "%s was deleted, emptied or replaced while in use: restore a backup, and "
                     "restart moonrank",
                     file_name(store, i));
        return pass_on_failure(store, err);
    }
    return 0;
}

static int execute(mr_store *store, const char *sql, mr_error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) ? mr_store_fail(store, err) : 0;
}

int mr_store_begin(mr_store *store, mr_error *err)
{
    store->changes_at_begin = sqlite3_total_changes(store->db);
    return execute(store, "BEGIN IMMEDIATE", err);
}

int mr_store_end(mr_store *store, int result, mr_error *err)
{
    if (result == 0 && mr_store_check_files(store, err) == 0 &&
        execute(store, "COMMIT", err) == 0) {
        if (sqlite3_total_changes(store->db) != store->changes_at_begin)
            store->failure.code = MR_OK;
        return 0;
    }
    /* After some errors SQLite has rolled back already, and this fails harmlessly. */
    sqlite3_step(store->statements[MR_SQL_ROLLBACK]);
    sqlite3_reset(store->statements[MR_SQL_ROLLBACK]);
    return result ? result : -1;
}

static int query_integer(mr_store *store, const char *sql, int64_t *answer, mr_error *err)
{
    return mr_database_query_integer(store->db, store->path, sql, answer, err);
}

/* Reading the jobs would not show damage to an index, or to those that have ended. */
static int check_integrity(mr_store *store, mr_error *err)
{
    int64_t is_intact;
    if (query_integer(store, "SELECT quick_check = 'ok' FROM pragma_quick_check", &is_intact, err) <
        0)
        return -1;
    if (!is_intact)
        return mr_fail(err, MR_EINVAL, "%s is damaged: restore a backup, or try sqlite3's .recover",
                       store->path);
    return 0;
}

/* Adds a column for each job field that has none. Its NULLs stand for the field's default. */
static int add_field_columns(mr_store *store, mr_error *err)
{
#define FIELD_COLUMN(member, type)                                                                 \
    {"SELECT count(*) FROM pragma_table_info('jobs') WHERE name = '" #member "'",                  \
     "ALTER TABLE jobs ADD COLUMN \"" #member "\" " type},
#define NUMBER_COLUMN(constant, member, ...) FIELD_COLUMN(member, "INTEGER")
#define STRING_COLUMN(constant, member, ...) FIELD_COLUMN(member, "TEXT")
    static const struct {
        const char *count_sql;
        const char *add_sql;
    } columns[] = {MR_GIVEN_NUMBERS(NUMBER_COLUMN) MR_GIVEN_TEXTS(STRING_COLUMN)};
    for (size_t i = 0; i < MR_COUNT(columns); i++) {
        int64_t count;
        if (query_integer(store, columns[i].count_sql, &count, err) < 0 ||
            (!count && execute(store, columns[i].add_sql, err) < 0))
            return -1;
    }
    return 0;
}

/* Begins a transaction that brings the file up to date, and writes nothing if it already is. */
static int migrate(mr_store *store, size_t version, mr_error *err)
{
    char set_version[96];
    snprintf(set_version, sizeof set_version,
             "PRAGMA application_id = %d; PRAGMA user_version = %zu", APPLICATION_ID,
             MR_COUNT(migrations));
    int result = execute(store, "BEGIN", err);
    for (size_t i = version; result == 0 && i < MR_COUNT(migrations); i++)
        result = execute(store, migrations[i], err);
    if (result == 0 && version < MR_COUNT(migrations))
        result = execute(store, set_version, err);
    return result < 0 ? -1 : add_field_columns(store, err);
}

static int set_up(mr_store *store, mr_error *err)
{
    const mr_database_format format = {APPLICATION_ID, MR_COUNT(migrations)};
    if (mr_database_lock(store->path, &store->lock_fd, err) < 0 ||
        mr_database_open(store->path, SQLITE_OPEN_READWRITE, &store->db, err) < 0)
        return -1;
    int64_t version;
    /* Even closing would write to a file that is rejected, if it has a log beside it. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (mr_database_read_version(store->db, store->path, format, &version, err) < 0 ||
        check_integrity(store, err) < 0)
        return -1;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (execute(store, SETTINGS, err) < 0 || migrate(store, (size_t)version, err) < 0)
        return -1;
    for (mr_sql sql = 0; sql < MR_SQL_COUNT; sql++) {
        if (sqlite3_prepare_v3(store->db, mr_sql_texts[sql], -1, SQLITE_PREPARE_PERSISTENT,
                               &store->statements[sql], NULL) != SQLITE_OK)
            return mr_store_fail(store, err);
    }
    store->is_new = version == 0;
    for (size_t i = 0; i < MR_COUNT(store->files); i++)
        stat(file_name(store, i), &store->files[i]);
    return 0;
}

mr_store *mr_store_open(const char *path, mr_error *err)
{
    mr_store *store = calloc(1, sizeof *store);
    if (!store) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    store->path = path;
    if (set_up(store, err) == 0)
        return store;
    mr_store_close(store);
    return NULL;
}

/* The lock's descriptor is closed last, since closing it also drops SQLite's POSIX locks. */
void mr_store_close(mr_store *store)
{
    if (!store)
        return;
    for (mr_sql sql = 0; sql < MR_SQL_COUNT; sql++)
        sqlite3_finalize(store->statements[sql]);
    sqlite3_close(store->db);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    mr_arena_clear(&store->bound);
    mr_symbols_clear(&store->found);
    free(store);
}
