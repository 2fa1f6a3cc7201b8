/* The history file: its tables, and a connection to it with cached statements.
 * docs/reference/history.md describes the format. */
#pragma once

#include "serve/database.h"

#define MR_HISTORY_STATEMENTS_MAX 24

/* One thread at a time. After the first error every statement does nothing and finds no row, so a
 * caller checks once, with mr_history_check. */
typedef struct {
    const char *path;
    sqlite3 *db;
    mr_error error;
    bool is_disk_error; /* The error may pass by itself, as a full disk may. */
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } cache[MR_HISTORY_STATEMENTS_MAX];
} mr_history_file;

/* A writer creates the tables of an empty file. Borrows `path`. Close it even after a failure. */
int mr_history_open(mr_history_file *file, const char *path, bool writes, mr_error *err);
/* Rolls back a transaction that is open. Accepts a zeroed or closed one. */
void mr_history_close(mr_history_file *file);
/* Returns -1 if anything has failed since the file was opened. */
int mr_history_check(const mr_history_file *file, mr_error *err);

/* A parameter of a statement: the string if there is one, else the number. Zero and the empty
 * string are stored as NULL, which is read back as them. */
typedef struct {
    int64_t number;
    const char *string;
} mr_sql_value;

#define MR_SQL_NUMBER(value) ((mr_sql_value){.number = (int64_t)(value)})
#define MR_SQL_STRING(value) ((mr_sql_value){.string = (value)})

/* Runs `sql`, a string constant, and returns the statement at its first row, or NULL if it has
 * none. Strings among the values must last while rows are read. */
sqlite3_stmt *mr_history_query(mr_history_file *file, const char *sql, const mr_sql_value *values,
                               size_t count);
#define MR_HISTORY_QUERY(file, sql, ...)                                                           \
    mr_history_query(file, sql, (const mr_sql_value[]){__VA_ARGS__},                               \
                     MR_COUNT(((const mr_sql_value[]){__VA_ARGS__})))
/* Returns the statement at its next row, or NULL. */
sqlite3_stmt *mr_history_next(mr_history_file *file, sqlite3_stmt *row);
/* Returns the first column of `row`, or 0 if that is NULL, and ends the query. */
int64_t mr_history_single(sqlite3_stmt *row);
/* Runs statements that have no parameters. */
void mr_history_execute(mr_history_file *file, const char *sql);
