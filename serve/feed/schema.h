/* The private parts of the feed's store, shared by schema.c and store.c. */
#pragma once

#include "serve/feed/store.h"
#include "util/arena.h"
#include "util/intern.h"

#include <sqlite3.h>
#include <sys/stat.h>

typedef enum {
    MR_SQL_ADD,
    MR_SQL_PUT,
    MR_SQL_RETIRE,
    MR_SQL_FORGET,
    MR_SQL_PUT_USAGE,
    MR_SQL_FIND,
    MR_SQL_FIND_TAKE,
    MR_SQL_RENEW_TAKE,
    MR_SQL_FIRST_DUE,
    MR_SQL_COUNT_JOBS,
    MR_SQL_JOBS,
    MR_SQL_RUNNING,
    MR_SQL_USAGE,
    MR_SQL_ROLLBACK,
    MR_SQL_COUNT,
} mr_sql;

extern const char *const mr_sql_texts[MR_SQL_COUNT];

struct mr_store {
    const char *path;
    int lock_fd;
    sqlite3 *db;
    bool is_new;
    mr_time next_due;     /* No job is due before this. */
    struct stat files[2]; /* The database and its write-ahead log, as they were opened. */
    int changes_at_begin; /* SQLite's count of changed rows when the transaction began. */
    mr_error failure;     /* The last disk error, until a write succeeds. */
    sqlite3_stmt *statements[MR_SQL_COUNT];
    mr_arena bound;   /* Strings of the jobs being written. */
    int unwritten;    /* Jobs bound to MR_SQL_ADD. */
    mr_symbols found; /* Copies of the strings that were last returned. */
};

/* Reports SQLite's last error. Returns -1. */
int mr_store_fail(mr_store *store, mr_error *err);
