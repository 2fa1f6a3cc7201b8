/* Reads and writes jobs and usage as rows of the feed's database. A field that has its default
 * value is stored as NULL. */
#include "engine/jobs/fields.h"
#include "formats/io/text.h"
#include "formats/job_file/job_file.h"
#include "formats/job_file/states.h"
#include "serve/feed/schema.h"

#define COLUMN(constant, member, ...) ", \"" #member "\""
#define PARAMETER(...)                ", ?"
#define FIELDS(X)                     MR_GIVEN_NUMBERS(X) MR_GIVEN_TEXTS(X)

#define RECORD        "digest, was_blocked, run, ran_in, take_key, lease, due"
#define COLUMNS       "id, state, " RECORD ", extra" FIELDS(COLUMN)
#define INTO_JOBS     " INTO jobs (" COLUMNS ") VALUES "
#define ROW           "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?" FIELDS(PARAMETER) ")"
#define FOUR_OF(rows) rows ", " rows ", " rows ", " rows
enum { ID, STATE, DIGEST, WAS_BLOCKED, RUN, RAN_IN, TAKE_KEY, LEASE, DUE, EXTRA, FIRST_FIELD };
enum { COLUMN_COUNT = FIRST_FIELD + MR_GIVEN_NUMBER_COUNT + MR_GIVEN_TEXT_COUNT };

enum { ADDED_AT_ONCE = 16, FORGOTTEN_AT_ONCE = 10000 };

const char *const mr_sql_texts[MR_SQL_COUNT] = {
    /* A row is skipped if its id exists already, or is NULL because nothing was bound. */
    [MR_SQL_ADD] = "INSERT OR IGNORE" INTO_JOBS FOUR_OF(FOUR_OF(ROW)),
    [MR_SQL_PUT] = "REPLACE" INTO_JOBS ROW,
    [MR_SQL_RETIRE] = "UPDATE jobs SET state = ?2, ended = ?3, take_key = NULL, lease = NULL, "
                      "due = NULL WHERE id = ?1",
    [MR_SQL_FORGET] = "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE ended < ? LIMIT ?)",
    [MR_SQL_PUT_USAGE] = "REPLACE INTO usage VALUES (?, ?, ?, ?, ?, ?)",
    [MR_SQL_FIND] = "SELECT ended, state, " RECORD " FROM jobs WHERE id = ?",
    [MR_SQL_FIND_TAKE] = "SELECT id FROM jobs WHERE take_key = ? ORDER BY id",
    [MR_SQL_RENEW_TAKE] = "UPDATE jobs SET lease = ?2, due = ?3 WHERE take_key = ?1",
    [MR_SQL_FIRST_DUE] = "SELECT id, due FROM jobs WHERE due IS NOT NULL ORDER BY due LIMIT 1",
    [MR_SQL_COUNT_JOBS] = "SELECT (SELECT count(*) FROM jobs) - count(*) FROM jobs "
                          "WHERE ended IS NOT NULL",
    [MR_SQL_JOBS] = "SELECT " COLUMNS " FROM jobs WHERE ended IS NULL",
    [MR_SQL_RUNNING] = "SELECT " COLUMNS " FROM jobs INDEXED BY running_jobs "
                       "WHERE state = 'running' AND id > ? ORDER BY id LIMIT ?",
    [MR_SQL_USAGE] = "SELECT account, user, partition, configured, usage, as_of FROM usage",
    [MR_SQL_ROLLBACK] = "ROLLBACK", /* It is prepared in advance, as memory may be short by then. */
};

/* The number is random because a counter would repeat itself after a backup is restored. */
int64_t mr_new_run(void)
{
    uint64_t bits;
    sqlite3_randomness(sizeof bits, &bits);
    return (int64_t)(bits >> 1 | 1);
}

/* Columns count from 0 here, for binding as for reading. Nothing is copied, so it cannot fail. */
static void bind_text(sqlite3_stmt *statement, int column, const char *text)
{
    sqlite3_bind_text(statement, column + 1, text, -1, SQLITE_STATIC);
}

static void bind_integer(sqlite3_stmt *statement, int column, int64_t value)
{
    sqlite3_bind_int64(statement, column + 1, value);
}

static const char *text_at(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

/* Returns 1 for a row, or 0 at the end. */
static int step(mr_store *store, sqlite3_stmt *statement, mr_error *err)
{
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return mr_store_fail(store, err);
    return status == SQLITE_ROW;
}

/* Call this after reading a row: SQLite returns NULL for a string if memory ran out. */
static int check_row(mr_store *store, mr_error *err)
{
    return sqlite3_errcode(store->db) == SQLITE_NOMEM ? mr_store_fail(store, err) : 0;
}

/* Readies the statement for its next use, and passes `result` on. */
static int finish(sqlite3_stmt *statement, int result)
{
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return result;
}

/* The parameters of one job in a statement. */
typedef struct {
    sqlite3_stmt *statement;
    int first;
    mr_arena *copies; /* A group is written after the caller has freed its first jobs' strings. */
    bool lacks_memory;
} row;

static char *allocate(row *to, size_t size)
{
    char *memory = mr_arena_take(to->copies, size);
    to->lacks_memory |= !memory;
    return memory;
}

static void bind_copy(row *to, int column, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    char *copy = size ? allocate(to, size) : NULL;
    if (copy)
        bind_text(to->statement, to->first + column, memcpy(copy, text, size));
}

/* Binds the extras as one blob of names and values, each with its NUL. */
static void bind_extras(row *to, const mr_job *job)
{
    size_t size = 0;
    for (size_t i = 0; i < job->extra_count; i++)
        size += strlen(job->extra[i].name) + strlen(job->extra[i].value) + 2;
    char *bytes = size ? allocate(to, size) : NULL, *end = bytes;
    if (!bytes)
        return;
    for (size_t i = 0; i < job->extra_count; i++)
        end = stpcpy(stpcpy(end, job->extra[i].name) + 1, job->extra[i].value) + 1;
    sqlite3_bind_blob64(to->statement, to->first + EXTRA + 1, bytes, size, SQLITE_STATIC);
}

static void bind_fields(row *to, const mr_job *job)
{
    const mr_job defaults = mr_job_defaults();
#define BIND_NUMBER(constant, member, ...)                                                         \
    if (job->member != defaults.member)                                                            \
        bind_integer(to->statement, to->first + column, job->member);                              \
    column++;
#define BIND_TEXT(constant, member, ...)                                                           \
    if (job->member && *job->member)                                                               \
        bind_copy(to, column, job->member);                                                        \
    column++;
    int column = FIRST_FIELD;
    MR_GIVEN_NUMBERS(BIND_NUMBER)
    MR_GIVEN_TEXTS(BIND_TEXT)
}

static int bind_job(row *to, const mr_job *job, const mr_feed_record *record, mr_error *err)
{
    bind_copy(to, ID, job->id);
    bind_text(to->statement, to->first + STATE, mr_state_name(job->state));
    bind_integer(to->statement, to->first + DIGEST, record->digest);
    bind_integer(to->statement, to->first + WAS_BLOCKED, record->was_blocked);
    if (record->run)
        bind_integer(to->statement, to->first + RUN, record->run);
    bind_copy(to, RAN_IN, record->ran_in);
    bind_copy(to, TAKE_KEY, record->take_key);
    if (record->lease)
        bind_integer(to->statement, to->first + LEASE, record->lease);
    if (record->due)
        bind_integer(to->statement, to->first + DUE, record->due);
    bind_extras(to, job);
    bind_fields(to, job);
    return to->lacks_memory ? mr_fail_memory(err) : 0;
}

/* Runs the statement unless `result` is an error, and resets it in either case. */
static int write_bound(mr_store *store, mr_sql sql, int result, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[sql];
    result = finish(statement, result < 0 ? -1 : step(store, statement, err));
    mr_arena_reset(&store->bound);
    return result;
}

int mr_store_flush(mr_store *store, int result, mr_error *err)
{
    int count = store->unwritten;
    store->unwritten = 0;
    if (!count)
        return result;
    if (write_bound(store, MR_SQL_ADD, result, err) < 0)
        return -1;
    return sqlite3_changes(store->db) == count ? 0 : mr_fail(err, MR_EEXIST, "an id is taken");
}

int mr_store_add(mr_store *store, const mr_job *job, const mr_feed_record *record, mr_error *err)
{
    row to = {store->statements[MR_SQL_ADD], store->unwritten++ * COLUMN_COUNT, &store->bound,
              false};
    int result = bind_job(&to, job, record, err);
    return store->unwritten == ADDED_AT_ONCE ? mr_store_flush(store, result, err) : result;
}

int mr_store_put(mr_store *store, const mr_job *job, const mr_feed_record *record, mr_error *err)
{
    if (record->due)
        store->next_due = MR_MIN(store->next_due, record->due);
    row to = {store->statements[MR_SQL_PUT], 0, &store->bound, false};
    return write_bound(store, MR_SQL_PUT, bind_job(&to, job, record, err), err);
}

int mr_store_retire(mr_store *store, const char *id, const char *ending, mr_time now, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_RETIRE];
    bind_text(statement, 0, id);
    bind_text(statement, 1, ending);
    bind_integer(statement, 2, now);
    return finish(statement, step(store, statement, err));
}

int mr_store_forget(mr_store *store, mr_time time, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_FORGET];
    bind_integer(statement, 0, time);
    bind_integer(statement, 1, FORGOTTEN_AT_ONCE);
    if (finish(statement, step(store, statement, err)) < 0)
        return -1;
    return sqlite3_changes(store->db) == FORGOTTEN_AT_ONCE;
}

int mr_store_put_usage(mr_store *store, const mr_usage *usage, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_PUT_USAGE];
    bind_text(statement, 0, usage->account);
    bind_text(statement, 1, usage->user);
    bind_text(statement, 2, usage->partition);
    sqlite3_bind_double(statement, 4, usage->configured);
    sqlite3_bind_double(statement, 5, usage->usage);
    bind_integer(statement, 5, usage->as_of);
    return finish(statement, step(store, statement, err));
}

static mr_feed_record record_at(sqlite3_stmt *statement)
{
    return (mr_feed_record){sqlite3_column_int64(statement, DIGEST),
                            sqlite3_column_int(statement, WAS_BLOCKED) != 0,
                            sqlite3_column_int64(statement, RUN),
                            text_at(statement, RAN_IN),
                            text_at(statement, TAKE_KEY),
                            sqlite3_column_int64(statement, LEASE),
                            sqlite3_column_int64(statement, DUE)};
}

/* Copies a string, since SQLite's own ends when the statement is reset. NULL stays NULL. */
static bool keep(mr_store *store, const char **text, mr_error *err)
{
    return !*text || mr_symbols_keep(&store->found, text, err) != MR_NONE;
}

int mr_store_find(mr_store *store, const char *id, mr_stored_job *found, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_FIND];
    bind_text(statement, 0, id);
    int result = step(store, statement, err);
    if (result > 0) {
        bool has_ended = sqlite3_column_type(statement, 0) != SQLITE_NULL;
        *found =
            (mr_stored_job){record_at(statement), has_ended ? text_at(statement, STATE) : NULL};
        mr_symbols_clear(&store->found);
        if (check_row(store, err) < 0 || !keep(store, &found->ending, err) ||
            !keep(store, &found->record.ran_in, err) || !keep(store, &found->record.take_key, err))
            result = -1;
    }
    return finish(statement, result);
}

int mr_store_find_take(mr_store *store, const char *key, mr_buffer *ids, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_FIND_TAKE];
    bind_text(statement, 0, key);
    int result;
    while ((result = step(store, statement, err)) > 0) {
        mr_put(ids, mr_or_empty(text_at(statement, 0)));
        mr_put_char(ids, '\0');
        if (check_row(store, err) < 0 || mr_buffer_flush(ids, err) < 0)
            return finish(statement, -1);
    }
    return finish(statement, result);
}

int mr_store_renew_take(mr_store *store, const char *key, mr_time lease, mr_time now, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_RENEW_TAKE];
    bind_text(statement, 0, key);
    bind_integer(statement, 1, lease);
    bind_integer(statement, 2, now + lease);
    store->next_due = MR_MIN(store->next_due, now + lease);
    return finish(statement, step(store, statement, err));
}

mr_time mr_store_next_due(const mr_store *store)
{
    return store->next_due;
}

int mr_store_find_overdue(mr_store *store, mr_time now, const char **id, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_FIRST_DUE];
    int result = step(store, statement, err);
    if (result < 0)
        return finish(statement, -1);
    store->next_due = result ? sqlite3_column_int64(statement, 1) : MR_NEVER;
    if (store->next_due >= now)
        return finish(statement, 0);
    *id = text_at(statement, 0);
    mr_symbols_clear(&store->found);
    return finish(statement, check_row(store, err) == 0 && keep(store, id, err) ? 1 : -1);
}

static int read_extras(sqlite3_stmt *statement, mr_job *job, mr_pair *extras, mr_error *err)
{
    const char *next = sqlite3_column_blob(statement, EXTRA);
    const char *end = next ? next + sqlite3_column_bytes(statement, EXTRA) : NULL;
    job->extra = extras;
    while (next != end) {
        const char *value = end[-1] ? end : next + strlen(next) + 1;
        if (value == end || job->extra_count == MR_FILE_EXTRAS_MAX)
            return mr_fail(err, MR_EINVAL, "its extras are damaged");
        extras[job->extra_count++] = (mr_pair){next, value};
        next = value + strlen(value) + 1;
    }
    return 0;
}

/* The type is checked because SQLite would convert any string to some number. */
static int read_number(sqlite3_stmt *statement, int column, int64_t *number, mr_error *err)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        *number = sqlite3_column_int64(statement, column);
    else if (type != SQLITE_NULL)
        return mr_fail(err, MR_EINVAL, "its %s is damaged", sqlite3_column_name(statement, column));
    return 0;
}

static int read_job(sqlite3_stmt *statement, mr_job *job, mr_pair *extras, mr_error *err)
{
    int column = FIRST_FIELD;
    *job = mr_job_defaults();
    job->id = text_at(statement, ID);
#define READ_NUMBER(constant, member, ...)                                                         \
    if (read_number(statement, column++, &job->member, err) < 0)                                   \
        return -1;
#define READ_TEXT(constant, member, ...) job->member = text_at(statement, column++);
    MR_GIVEN_NUMBERS(READ_NUMBER)
    MR_GIVEN_TEXTS(READ_TEXT)
    if (mr_parse_state(mr_or_empty(text_at(statement, STATE)), &job->state, err) < 0)
        return -1;
    return read_extras(statement, job, extras, err);
}

static int each_job(mr_store *store, sqlite3_stmt *statement, mr_stored_job_sink *sink, void *data,
                    mr_error *err)
{
    mr_pair extras[MR_FILE_EXTRAS_MAX];
    int result;
    while ((result = step(store, statement, err)) > 0) {
        mr_job job;
        mr_feed_record record = record_at(statement);
        if (read_job(statement, &job, extras, err) < 0 || check_row(store, err) < 0 ||
            sink(data, &job, &record, err) < 0)
            return finish(statement, mr_fail_at(err, "%s: job '%s'", store->path,
                                                mr_excerpt(mr_or_empty(job.id)).text));
    }
    return finish(statement, result);
}

size_t mr_store_count_jobs(mr_store *store)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_COUNT_JOBS];
    int64_t count = step(store, statement, NULL) > 0 ? sqlite3_column_int64(statement, 0) : 0;
    finish(statement, 0);
    return (size_t)count;
}

int mr_store_each_job(mr_store *store, mr_stored_job_sink *sink, void *data, mr_error *err)
{
    return each_job(store, store->statements[MR_SQL_JOBS], sink, data, err);
}

int mr_store_each_running(mr_store *store, const char *after, int64_t limit,
                          mr_stored_job_sink *sink, void *data, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_RUNNING];
    bind_text(statement, 0, after);
    bind_integer(statement, 1, limit);
    return each_job(store, statement, sink, data, err);
}

int mr_store_restore_usage(mr_store *store, mr_engine *engine, mr_time now, mr_error *err)
{
    sqlite3_stmt *statement = store->statements[MR_SQL_USAGE];
    int result;
    while ((result = step(store, statement, err)) > 0) {
        mr_usage usage = {sizeof usage,
                          mr_or_empty(text_at(statement, 0)),
                          mr_or_empty(text_at(statement, 1)),
                          mr_or_empty(text_at(statement, 2)),
                          sqlite3_column_double(statement, 3),
                          sqlite3_column_double(statement, 4),
                          sqlite3_column_int64(statement, 5)};
        if (check_row(store, err) < 0 || mr_restore_usage(engine, &usage, now, err) < 0)
            return finish(statement, -1);
    }
    return finish(statement, result);
}
