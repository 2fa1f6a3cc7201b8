#include "serve/history/file.h"

#define APPLICATION_ID 1836214376 /* "mrhh" */
#define VERSION        1
#define QUOTED(number) #number
#define SQL(number)    QUOTED(number)

/* A power cut may cost the last passes, but leaves the file whole. */
static const char settings[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216";

static const char schema[] =
    "BEGIN;"
    "CREATE TABLE jobs ("
    " key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, alias TEXT, submit INTEGER,"
    " restarts INTEGER, name TEXT, user TEXT, account TEXT, partitions TEXT, qos TEXT,"
    " nodes INTEGER, cpus INTEGER, gpus INTEGER, time_limit INTEGER, has_reservation INTEGER,"
    " started INTEGER, start_seen INTEGER, ran_in TEXT, ranked_at INTEGER, priority INTEGER,"
    " partition_rank INTEGER, passed INTEGER, passed_keys TEXT, left_at INTEGER);"
    "CREATE INDEX jobs_by_id ON jobs (id);"
    "CREATE INDEX jobs_by_alias ON jobs (alias) WHERE alias IS NOT NULL;"
    "CREATE INDEX jobs_by_departure ON jobs (left_at);"
    "CREATE TABLE factor_lists (key INTEGER PRIMARY KEY, names TEXT UNIQUE NOT NULL);"
    "CREATE TABLE samples ("
    " job INTEGER, number INTEGER, time INTEGER, state INTEGER, cause TEXT, reason TEXT,"
    " rank INTEGER, partition_rank INTEGER, priority INTEGER, factor_list INTEGER, points TEXT,"
    " expected INTEGER, early INTEGER, late INTEGER, slurm_start INTEGER,"
    " PRIMARY KEY (job, number)) WITHOUT ROWID;"
    "CREATE TABLE outcomes ("
    " key INTEGER PRIMARY KEY, made_at INTEGER, expected INTEGER, early INTEGER, late INTEGER,"
    " slurm_start INTEGER, started INTEGER);"
    "CREATE TABLE last_pass (time INTEGER);"
    "INSERT INTO last_pass VALUES (NULL);"
    "PRAGMA application_id = " SQL(APPLICATION_ID) "; PRAGMA user_version = " SQL(VERSION) ";"
                                                                                           "COMMIT";

static bool has_failed(const mr_history_file *file)
{
    return file->error.code != MR_OK;
}

static void note_disk_error(mr_history_file *file)
{
    int code = sqlite3_errcode(file->db);
    file->is_disk_error = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
}

static void fail(mr_history_file *file)
{
    note_disk_error(file);
    mr_database_fail(file->db, file->path, &file->error);
}

int mr_history_check(const mr_history_file *file, mr_error *err)
{
    return has_failed(file) ? mr_fail(err, file->error.code, "%s", file->error.text) : 0;
}

void mr_history_execute(mr_history_file *file, const char *sql)
{
    if (!has_failed(file) && sqlite3_exec(file->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(file);
}

int mr_history_open(mr_history_file *file, const char *path, bool writes, mr_error *err)
{
    int64_t version;
    *file = (mr_history_file){.path = path};
    if (mr_database_open(path, writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, &file->db,
                         err) < 0)
        return -1;
    /* Even closing would write to a file that is rejected, if it has a log beside it. */
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (mr_database_read_version(file->db, path, (mr_database_format){APPLICATION_ID, VERSION},
                                 &version, err) < 0) {
        note_disk_error(file);
        return -1;
    }
    if (!writes)
        return version ? 0 : mr_fail(err, MR_ENOENT, "%s has no history yet", path);
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* A reader that may not write to the directory needs the log's files to be there. */
    sqlite3_file_control(file->db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    mr_history_execute(file, settings);
    if (!version)
        mr_history_execute(file, schema);
    return mr_history_check(file, err);
}

void mr_history_close(mr_history_file *file)
{
    for (size_t i = 0; i < MR_COUNT(file->cache); i++)
        sqlite3_finalize(file->cache[i].statement);
    sqlite3_close(file->db);
    *file = (mr_history_file){0};
}

/* If the cache is full, its last entry is replaced. */
static sqlite3_stmt *prepare(mr_history_file *file, const char *sql)
{
    size_t i = 0;
    while (i + 1 < MR_COUNT(file->cache) && file->cache[i].sql && file->cache[i].sql != sql)
        i++;
    if (file->cache[i].sql != sql) {
        sqlite3_finalize(file->cache[i].statement);
        if (sqlite3_prepare_v2(file->db, sql, -1, &file->cache[i].statement, NULL) != SQLITE_OK)
            fail(file);
        file->cache[i].sql = sql;
    }
    return file->cache[i].statement;
}

sqlite3_stmt *mr_history_query(mr_history_file *file, const char *sql, const mr_sql_value *values,
                               size_t count)
{
    sqlite3_stmt *statement = has_failed(file) ? NULL : prepare(file, sql);
    if (!statement)
        return NULL;
    sqlite3_reset(statement);
    for (size_t i = 0; i < count; i++) {
        if (values[i].string && *values[i].string)
            sqlite3_bind_text(statement, (int)i + 1, values[i].string, -1, SQLITE_STATIC);
        else if (values[i].number)
            sqlite3_bind_int64(statement, (int)i + 1, values[i].number);
        else
            sqlite3_bind_null(statement, (int)i + 1);
    }
    return mr_history_next(file, statement);
}

sqlite3_stmt *mr_history_next(mr_history_file *file, sqlite3_stmt *row)
{
    int result = has_failed(file) ? SQLITE_DONE : sqlite3_step(row);
    if (result == SQLITE_ROW)
        return row;
    if (result != SQLITE_DONE)
        fail(file);
    sqlite3_reset(row);
    return NULL;
}

int64_t mr_history_single(sqlite3_stmt *row)
{
    int64_t value = row ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return value;
}
