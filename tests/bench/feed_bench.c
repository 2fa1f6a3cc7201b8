/* Jobs sent to a daemon over loopback, against the same rows put straight into SQLite. The files
 * lie in the build directory, since /tmp is often not on a disk. */
#include "serve/feed/store.h"
#include "serve/serve.h"
#include "tests/bench/bench.h"
#include "tests/bench/http_client.h"
#include "util/buffer.h"
#include "util/os/clock.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FEED_FILE  BUILD_DIR "/feed_bench.db"
#define BARE_FILE  BUILD_DIR "/feed_bench_bare.db"
#define BULK_FILE  BUILD_DIR "/feed_bench_bulk.db"
#define TOKEN_FILE BUILD_DIR "/feed_bench.token"

enum { LONG_QUEUE = 1000000, BULK_ROWS = 20 }; /* Which divides every batch. */

typedef struct {
    pid_t pid;
    FILE *replies;
} server;

static void print_to(void *fd, const char *text)
{
    dprintf(*(int *)fd, "%s", text);
}

static void serve(int fd)
{
    mr_error err;
    mr_serve_options options = {.source_kind = &mr_empty_source,
                                .source_path = "the job feed",
                                .listen = "127.0.0.1:0",
                                .library = mr_options_defaults(),
                                .feed_path = FEED_FILE,
                                .token_path = TOKEN_FILE,
                                .print = print_to,
                                .print_data = &fd};
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    bench_require(mr_serve(&options, &err) == 0, &err);
    _exit(0);
}

static server start_server(void)
{
    int ends[2] = {-1, -1};
    char url[128];
    bench_expect(fflush(stdout) == 0 && pipe(ends) == 0, "no pipe");
    pid_t pid = fork();
    if (pid == 0)
        serve(ends[1]);
    close(ends[1]);
    FILE *printed = fdopen(ends[0], "r");
    bench_expect(printed && fgets(url, sizeof url, printed), "the daemon did not start");
    fclose(printed);
    return (server){pid, fdopen(bench_connect(url), "r")};
}

static void stop_server(server s)
{
    fclose(s.replies);
    kill(s.pid, SIGTERM);
    waitpid(s.pid, NULL, 0);
}

static void write_request(mr_buffer *request, const bench_job *jobs, size_t count)
{
    mr_buffer body = {0};
    for (size_t i = 0; i < count; i++) {
        const mr_job *job = &jobs[i].job;
        mr_put_format(&body,
                      "%c{\"id\":\"%s\",\"submit\":%lld,\"time_limit\":%lld,\"cpus\":%lld,"
                      "\"user\":\"%s\",\"account\":\"%s\",\"name\":\"%s\",\"partitions\":\"%s\"}",
                      i ? ',' : '[', job->id, (long long)job->submit, (long long)job->time_limit,
                      (long long)job->cpus, job->user, job->account, job->name, job->partitions);
    }
    mr_put_format(request,
                  "POST /api/v1/jobs HTTP/1.1\r\nHost: localhost\r\n"
                  "Authorization: Bearer bench\r\nContent-Length: %zu\r\n\r\n",
                  body.length + 1);
    mr_put_bytes(request, body.bytes, body.length);
    mr_put(request, "]");
    mr_buffer_clear(&body);
}

/* These two give seconds of wall time. */
static double time_submission(server s, const bench_job *jobs, size_t count)
{
    char line[512];
    mr_buffer request = {0};
    write_request(&request, jobs, count);
    double began = mr_monotonic_seconds();
    bench_expect(write(fileno(s.replies), request.bytes, request.length) == (ssize_t)request.length,
                 "the request was cut short");
    do
        bench_expect(fgets(line, sizeof line, s.replies), "no reply");
    while (*line != '{');
    double seconds = mr_monotonic_seconds() - began;
    bench_expect(strstr(line, "\"unchanged\": 0"), line);
    mr_buffer_clear(&request);
    return seconds;
}

static double time_inserts(sqlite3_stmt *insert, const bench_job *jobs, size_t count)
{
    sqlite3 *db = sqlite3_db_handle(insert);
    double began = mr_monotonic_seconds();
    bool ok = sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK;
    int place = 1, places = sqlite3_bind_parameter_count(insert);
    for (size_t i = 0; ok && i < count; i++) {
        const mr_job *job = &jobs[i].job;
        const char *texts[] = {job->id, job->user, job->account, job->name, job->partitions};
        const int64_t numbers[] = {job->submit, job->time_limit, job->cpus};
        for (size_t k = 0; k < MR_COUNT(texts); k++)
            sqlite3_bind_text(insert, place++, texts[k], -1, SQLITE_STATIC);
        for (size_t k = 0; k < MR_COUNT(numbers); k++)
            sqlite3_bind_int64(insert, place++, numbers[k]);
        if (place <= places)
            continue;
        place = 1;
        ok = sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK;
    }
    ok = ok && sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
    double seconds = mr_monotonic_seconds() - began;
    bench_expect(ok, sqlite3_errmsg(db));
    return seconds;
}

/* With the feed's durability. */
static sqlite3_stmt *prepare(const char *path, const char *sql)
{
    sqlite3 *db;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_exec(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", NULL, NULL,
                     NULL) ||
        sqlite3_prepare_v2(db, sql, -1, &statement, NULL))
        bench_expect(false, sqlite3_errmsg(db));
    return statement;
}

static void close_statement(sqlite3_stmt *statement)
{
    sqlite3 *db = sqlite3_db_handle(statement);
    sqlite3_finalize(statement);
    sqlite3_close(db);
}

/* A statement that adds `rows` jobs to a new file with the feed's schema. */
static sqlite3_stmt *prepare_insert(const char *path, int rows)
{
    mr_error err;
    unlink(path);
    mr_store *schema = mr_store_open(path, &err);
    bench_require(schema, &err);
    bench_require(mr_store_end(schema, 0, &err) == 0, &err);
    mr_store_close(schema);
    mr_buffer sql = {0};
    mr_put(&sql, "INSERT INTO jobs (id, user, account, name, partitions, submit, time_limit, cpus, "
                 "state, digest, was_blocked) VALUES ");
    for (int row = 0; row < rows; row++)
        mr_put_format(&sql, "%s(?, ?, ?, ?, ?, ?, ?, ?, 'ready', 1 << 62, 0)", row ? ", " : "");
    sqlite3_stmt *insert = prepare(path, mr_buffer_text(&sql));
    mr_buffer_clear(&sql);
    return insert;
}

/* They take turns, so that noise falls on all. The feed's file stays. */
static void compare_submissions(const char *what, size_t batch, size_t total)
{
    unlink(FEED_FILE);
    server s = start_server();
    sqlite3_stmt *insert = prepare_insert(BARE_FILE, 1);
    sqlite3_stmt *bulk_insert = prepare_insert(BULK_FILE, BULK_ROWS);
    bench_job *jobs = bench_alloc(batch, sizeof *jobs);
    double ours = 0, bare = 0, bulk = 0, to_us_a_job = 1e6 / (double)total;
    for (size_t sent = 0; sent < total; sent += batch) {
        for (size_t i = 0; i < batch; i++)
            bench_make_job(&jobs[i], sent + i, total);
        ours += time_submission(s, jobs, batch);
        bare += time_inserts(insert, jobs, batch);
        bulk += time_inserts(bulk_insert, jobs, batch);
    }
    bench_within(what, total, ours * to_us_a_job, bare * to_us_a_job, 2);
    bench_beside("  beside many rows a statement", total, ours * to_us_a_job, bulk * to_us_a_job);
    free(jobs);
    close_statement(insert);
    close_statement(bulk_insert);
    stop_server(s);
    unlink(BARE_FILE);
    unlink(BULK_FILE);
}

static void compare_restart(void)
{
    double began = mr_monotonic_seconds();
    sqlite3_stmt *select = prepare(FEED_FILE, "SELECT * FROM jobs");
    size_t rows = 0;
    while (sqlite3_step(select) == SQLITE_ROW)
        rows++;
    close_statement(select);
    double read_at = mr_monotonic_seconds();
    server s = start_server();
    bench_beside("until it serves", rows, mr_monotonic_seconds() - read_at, read_at - began);
    stop_server(s);
}

int main(void)
{
    FILE *token = fopen(TOKEN_FILE, "w");
    bench_expect(token && fputs("bench", token) >= 0 && fclose(token) == 0, TOKEN_FILE);
    bench_heading("The feed, against bare SQLite inserts (microseconds of wall time a job)");
    compare_submissions("batches of 100", 100, 100000);
    compare_submissions("batches of 1,000", 1000, 100000);
    compare_submissions("batches of 10,000", 10000, LONG_QUEUE);
    bench_heading("A restart, against reading the rows with SQLite (seconds of wall time)");
    compare_restart();
    unlink(FEED_FILE);
    unlink(TOKEN_FILE);
    return 0;
}
