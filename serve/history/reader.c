#include "serve/history/reader.h"

#include "formats/io/text.h"
#include "serve/history/file.h"
#include "util/comma_list.h"

#include <stdlib.h>

/* Reads the columns of a row from left to right. */
typedef struct {
    mr_history_file *file;
    mr_symbols *strings;
    sqlite3_stmt *row;
    int column;
} cursor;

/* A file that was edited by hand may hold numbers whose differences would overflow. */
static int64_t next_number(cursor *at)
{
    int64_t number = sqlite3_column_int64(at->row, at->column++);
    return MR_MIN(MR_MAX(number, 0), INT64_MAX / 4);
}

static const char *next_string(cursor *at)
{
    const char *string = mr_or_empty((const char *)sqlite3_column_text(at->row, at->column++));
    return mr_symbols_keep(at->strings, &string, &at->file->error) == MR_NONE ? "" : string;
}

static void read_forecast(cursor *at, mr_recorded_forecast *forecast)
{
    forecast->expected = next_number(at);
    forecast->early = next_number(at);
    forecast->late = next_number(at);
    forecast->slurm = next_number(at);
}

/* A task that has no record of its own yet is still part of its array's, whose alias is "4711_". */
static int64_t find_key(mr_history_file *file, const char *id)
{
    return mr_history_single(MR_HISTORY_QUERY(
        file,
        "SELECT coalesce((SELECT max(key) FROM jobs WHERE id = ?1 OR alias = ?1),"
        " (SELECT max(key) FROM jobs WHERE alias = substr(?1, 1, instr(?1, '_'))))",
        MR_SQL_STRING(id)));
}

static void read_start(cursor *at, int64_t key, mr_history_start *start)
{
    start->time = next_number(at);
    start->seen_at = next_number(at);
    start->partition = next_string(at);
    start->ranked_at = next_number(at);
    start->priority = next_number(at);
    start->partition_rank = next_number(at);
    start->passed = next_number(at);
    size_t count = 0;
    MR_FOR_EACH_ITEM (distance, next_string(at)) {
        if (count < MR_HISTORY_PASSED_MAX)
            start->passed_keys[count++] =
                (int64_t)((uint64_t)key - (uint64_t)strtoll(distance.start, NULL, 10));
    }
}

static void read_fields(mr_history_file *file, mr_job_history *job)
{
    cursor at = {.file = file, .strings = &job->strings};
    at.row = MR_HISTORY_QUERY(
        file,
        "SELECT id, name, user, account, partitions, qos, nodes, cpus, gpus, time_limit,"
        " has_reservation, submit, left_at, (SELECT time FROM last_pass), started, start_seen,"
        " ran_in, ranked_at, priority, partition_rank, passed, passed_keys FROM jobs WHERE key = ?",
        MR_SQL_NUMBER(job->key));
    if (!at.row)
        return;
    job->id = next_string(&at);
    job->name = next_string(&at);
    job->user = next_string(&at);
    job->account = next_string(&at);
    job->partitions = next_string(&at);
    job->qos = next_string(&at);
    job->nodes = next_number(&at);
    job->cpus = next_number(&at);
    job->gpus = next_number(&at);
    job->time_limit = next_number(&at);
    job->has_reservation = next_number(&at) != 0;
    job->submit = next_number(&at);
    job->left_at = next_number(&at);
    job->now = next_number(&at);
    read_start(&at, job->key, &job->start);
}

static void read_samples(mr_history_file *file, mr_job_history *job)
{
    sqlite3_stmt *row = MR_HISTORY_QUERY(
        file,
        "SELECT time, state, cause, reason, rank, partition_rank, priority, names, points,"
        " expected, early, late, slurm_start"
        " FROM samples LEFT JOIN factor_lists ON factor_list = key"
        " WHERE job = ? AND state BETWEEN ? AND ? ORDER BY number",
        MR_SQL_NUMBER(job->key), MR_SQL_NUMBER(MR_READY), MR_SQL_NUMBER(MR_RUNNING));
    for (; row && job->sample_count < MR_HISTORY_SAMPLES_MAX; row = mr_history_next(file, row)) {
        cursor at = {.file = file, .strings = &job->strings, .row = row};
        mr_history_sample *sample = &job->samples[job->sample_count++];
        sample->time = next_number(&at);
        sample->state = (mr_state)next_number(&at);
        sample->cause = next_string(&at);
        sample->reason = next_string(&at);
        sample->rank = next_number(&at);
        sample->partition_rank = next_number(&at);
        sample->priority = next_number(&at);
        sample->factors = next_string(&at);
        sample->points = next_string(&at);
        read_forecast(&at, &sample->forecast);
    }
}

int mr_history_read_job(const char *path, const char *id, mr_job_history *job, mr_error *err)
{
    mr_history_file file;
    int result = mr_history_open(&file, path, false, err);
    if (result == 0) {
        mr_history_execute(&file, "BEGIN");
        job->key = find_key(&file, id);
        read_fields(&file, job);
        read_samples(&file, job);
        result = mr_history_check(&file, err);
    }
    mr_history_close(&file);
    if (result == 0 && !job->sample_count)
        return mr_fail(err, MR_ENOENT,
                       "the history has no job '%s': no pass saw it, or it ended too long ago",
                       mr_excerpt(id).text);
    return result;
}

int mr_history_read_outcomes(const char *path, mr_forecast_outcomes *outcomes, mr_error *err)
{
    mr_history_file file;
    outcomes->count = 0;
    int result = mr_history_open(&file, path, false, err);
    if (result == 0) {
        sqlite3_stmt *row = MR_HISTORY_QUERY(&file,
                                             "SELECT made_at, started, expected, early, late,"
                                             " slurm_start FROM outcomes ORDER BY key DESC LIMIT ?",
                                             MR_SQL_NUMBER(MR_OUTCOMES_MAX));
        for (; row; row = mr_history_next(&file, row)) {
            cursor at = {.file = &file, .row = row};
            mr_forecast_outcome *outcome = &outcomes->items[outcomes->count++];
            outcome->made_at = next_number(&at);
            outcome->started = next_number(&at);
            read_forecast(&at, &outcome->forecast);
        }
        result = mr_history_check(&file, err);
    }
    mr_history_close(&file);
    return result;
}
