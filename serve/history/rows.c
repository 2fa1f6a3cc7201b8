#include "serve/history/rows.h"

#include "engine/jobs/fields.h"
#include "explain/forecast_accuracy.h"
#include "formats/io/text.h"
#include "formats/job_file/states.h"
#include "util/hash.h"

#include <inttypes.h>

#define N MR_SQL_NUMBER
#define S MR_SQL_STRING

/* Slurm reuses ids, and gives a job a new submit time when it requeues it. */
int64_t mr_history_find_job(mr_history_file *file, const mr_job *job)
{
    return mr_history_single(MR_HISTORY_QUERY(
        file,
        "SELECT key FROM jobs WHERE key = (SELECT max(key) FROM jobs WHERE id = ?) AND user IS ?"
        " AND (submit IS ? OR coalesce(restarts, 0) < ?)",
        S(job->id), S(job->user), N(job->submit), N(job->restarts)));
}

typedef struct {
    char text[48];
} alias;

/* Returns the name that squeue prints for a task or a component, or "4711_" for a whole array. */
static alias alias_of(const mr_job *job)
{
    const char *array = mr_job_extra(job, "array_job_id");
    const char *leader = mr_job_extra(job, MR_EXTRA_HET_ID);
    alias name = {""};
    if (*array)
        snprintf(name.text, sizeof name.text, "%s_%s", array, mr_job_extra(job, "array_task_id"));
    else if (*leader)
        snprintf(name.text, sizeof name.text, "%s+%s", leader,
                 mr_job_extra(job, MR_EXTRA_HET_OFFSET));
    return name;
}

enum { JOB_VALUES = 14 };

typedef struct {
    alias alias;
    mr_excerpt_text name; /* Cut short, so that a job's size in the file has a bound. */
    mr_sql_value values[JOB_VALUES + 1]; /* The last is for the key. */
} job_row;

static void fill_job_row(job_row *row, const mr_job *job, mr_time time_limit)
{
    *row = (job_row){alias_of(job),
                     mr_excerpt(mr_or_empty(job->name)),
                     {S(job->id), S(row->alias.text), N(job->submit), N(job->restarts),
                      S(row->name.text), S(job->user), S(job->account), S(job->partitions),
                      S(job->qos), N(job->nodes), N(job->cpus), N(job->gpus), N(time_limit),
                      N(*mr_or_empty(job->reservation) != '\0')}};
}

uint32_t mr_history_job_digest(const mr_job *job, mr_time time_limit)
{
    job_row row;
    fill_job_row(&row, job, time_limit);
    uint32_t digest = 0;
    for (const mr_sql_value *value = row.values; value < row.values + JOB_VALUES; value++) {
        uint64_t seed = 2 * (uint64_t)digest + 1;
        digest = value->string ? mr_hash(value->string, strlen(value->string), seed)
                               : mr_hash(&value->number, sizeof value->number, seed);
    }
    return digest;
}

int64_t mr_history_put_job(mr_history_file *file, int64_t key, const mr_job *job,
                           mr_time time_limit)
{
#define COLUMNS                                                                                    \
    "(id, alias, submit, restarts, name, user, account, partitions, qos, nodes, cpus, gpus,"       \
    " time_limit, has_reservation, left_at)"
#define VALUES "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
    job_row row;
    fill_job_row(&row, job, time_limit);
    if (!key) {
        mr_history_query(file, "INSERT INTO jobs " COLUMNS " VALUES " VALUES, row.values,
                         JOB_VALUES);
        return sqlite3_last_insert_rowid(file->db);
    }
    row.values[JOB_VALUES] = N(key);
    mr_history_query(file, "UPDATE jobs SET " COLUMNS " = " VALUES " WHERE key = ?", row.values,
                     JOB_VALUES + 1);
    return key;
}

static int64_t factor_list_key(mr_history_file *file, const char *names)
{
    if (!*names)
        return 0;
    int64_t key = mr_history_single(
        MR_HISTORY_QUERY(file, "SELECT key FROM factor_lists WHERE names = ?", S(names)));
    if (key)
        return key;
    MR_HISTORY_QUERY(file, "INSERT INTO factor_lists (names) VALUES (?)", S(names));
    return sqlite3_last_insert_rowid(file->db);
}

/* Deletes the sample whose neighbours are closest in time, which spreads the rest evenly. A change
 * of cause counts as a longer gap, and one of state as a far longer one. The first and the last
 * sample stay. */
static void thin_samples(mr_history_file *file, int64_t key)
{
    MR_HISTORY_QUERY(file,
                     "DELETE FROM samples WHERE job = ?1 AND number = (SELECT number FROM ("
                     " SELECT number, (1 + lead(time) OVER w - lag(time) OVER w) * CASE"
                     "  WHEN state != lag(state) OVER w THEN 100"
                     "  WHEN cause IS NOT lag(cause) OVER w THEN 4 ELSE 1 END AS gap"
                     " FROM samples WHERE job = ?1 WINDOW w AS (ORDER BY number))"
                     " WHERE gap IS NOT NULL ORDER BY gap, number LIMIT 1)"
                     " AND (SELECT count(*) FROM samples WHERE job = ?1) > ?2",
                     N(key), N(MR_HISTORY_SAMPLES_MAX));
}

void mr_history_put_sample(mr_history_file *file, int64_t key, int64_t number,
                           const mr_history_sample *sample)
{
    const mr_recorded_forecast *forecast = &sample->forecast;
    mr_excerpt_text reason = mr_excerpt(sample->reason);
    int64_t factor_list = factor_list_key(file, sample->factors);
    MR_HISTORY_QUERY(file,
                     "REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     N(key), N(number), N(sample->time), N(sample->state), S(sample->cause),
                     S(reason.text), N(sample->rank), N(sample->partition_rank),
                     N(sample->priority), N(factor_list), S(sample->points), N(forecast->expected),
                     N(forecast->early), N(forecast->late), N(forecast->slurm));
    if (number > MR_HISTORY_SAMPLES_MAX)
        thin_samples(file, key);
}

static void put_outcome(mr_history_file *file, int64_t key, mr_time started)
{
    MR_HISTORY_QUERY(
        file,
        "INSERT INTO outcomes SELECT NULL, time, expected, early, late, slurm_start, ?2"
        " FROM samples WHERE job = ?1 AND expected IS NOT NULL AND time <= ?2"
        " AND (SELECT started FROM jobs WHERE key = ?1) IS NULL"
        " ORDER BY number LIMIT 1",
        N(key), N(started));
    MR_HISTORY_QUERY(file, "DELETE FROM outcomes WHERE key <= (SELECT max(key) FROM outcomes) - ?",
                     N(MR_OUTCOMES_MAX));
}

void mr_history_put_start(mr_history_file *file, int64_t key, const mr_history_start *start)
{
    /* The keys are saved as distances from the job's own, which have fewer digits. */
    char keys[MR_HISTORY_PASSED_MAX * 22] = "";
    size_t length = 0;
    for (int64_t i = 0; i < MR_MIN(start->passed, MR_HISTORY_PASSED_MAX); i++)
        length += (size_t)snprintf(keys + length, sizeof keys - length, "%s%" PRId64, i ? "," : "",
                                   key - start->passed_keys[i]);
    put_outcome(file, key, start->time);
    MR_HISTORY_QUERY(file,
                     "UPDATE jobs SET (started, start_seen, ran_in, ranked_at, priority,"
                     " partition_rank, passed, passed_keys) = (?, ?, ?, ?, ?, ?, ?, ?)"
                     " WHERE key = ?",
                     N(start->time), N(start->seen_at), S(start->partition), N(start->ranked_at),
                     N(start->priority), N(start->partition_rank), N(start->passed), S(keys),
                     N(key));
}

void mr_history_put_departure(mr_history_file *file, int64_t key, mr_time now)
{
    MR_HISTORY_QUERY(file, "UPDATE jobs SET left_at = ? WHERE key = ?", N(now), N(key));
}

bool mr_history_forget(mr_history_file *file, mr_time time)
{
#define OLD_JOBS "(SELECT key FROM jobs WHERE left_at < ? ORDER BY left_at, key LIMIT ?)"
    enum { BATCH = 2000 };
    mr_history_execute(file, "BEGIN IMMEDIATE");
    MR_HISTORY_QUERY(file, "DELETE FROM samples WHERE job IN " OLD_JOBS, N(time), N(BATCH));
    MR_HISTORY_QUERY(file, "DELETE FROM jobs WHERE key IN " OLD_JOBS, N(time), N(BATCH));
    bool is_batch_full = sqlite3_changes(file->db) == BATCH;
    mr_history_execute(file, "COMMIT");
    return is_batch_full && mr_history_check(file, NULL) == 0;
}
