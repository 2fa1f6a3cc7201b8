#include "serve/history/recorder.h"

#include "explain/pending_reason.h"
#include "explain/priority_terms.h"
#include "formats/io/text.h"
#include "serve/history/rows.h"
#include "util/array.h"
#include "util/hash.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the file has of a job that is in the queue, so that a pass need not read it. */
typedef struct {
    int64_t key;
    mr_time first_seen;
    mr_time started; /* As the source gives it. */
    uint32_t digest; /* Of the job's fields. */
    /* The job's last sample. */
    int64_t number;
    mr_time time;
    mr_state state;
    uint32_t cause_digest;
    int64_t partition_rank;
    int64_t priority;
    mr_time expected;

    uint32_t successor; /* Its symbol in the pass that is being recorded, or 0. */
} known_job;

typedef struct {
    uint32_t job; /* The symbol of its id. */
    uint32_t partition;
    uint32_t priority;
    uint32_t partition_rank;
} ready_row;

/* The queue as one pass saw it. A zeroed one is empty. */
typedef struct {
    mr_time now;
    mr_symbols ids;
    known_job *jobs; /* By the symbol of the id. */
    size_t capacity;
    mr_symbols partitions;
    ready_row *rows; /* In the order of the queue. After a restart there are none. */
    size_t row_count;
} known_queue;

/* A job that is seen running for the first time. */
typedef struct {
    int64_t key;
    uint32_t waited_as; /* The symbol, in the last pass, of the job or of its array; else 0. */
    uint32_t next;      /* One past the index of another start that waited as the same, or 0. */
    mr_history_start start;
} new_start;

struct mr_recorder {
    const char *path;
    int lock_fd;
    mr_history_file file; /* Closed after a failure. */
    known_queue last;
    known_queue current;
    new_start *starts;
    size_t start_count;
    size_t start_capacity;
    mr_buffer factors;
    mr_buffer points;
    mr_explained explained;
};

static void clear_queue(known_queue *queue)
{
    mr_symbols_clear(&queue->ids);
    mr_symbols_clear(&queue->partitions);
    free(queue->jobs);
    free(queue->rows);
    *queue = (known_queue){0};
}

/* Returns the job's symbol, or MR_NONE. */
static uint32_t add_job(known_queue *queue, const char *id, mr_error *err)
{
    uint32_t symbol = mr_symbols_keep(&queue->ids, &id, err);
    if (symbol == MR_NONE || MR_RESERVE(queue->jobs, queue->capacity, (size_t)symbol + 1, err) < 0)
        return MR_NONE;
    return symbol;
}

static uint32_t find_job(const known_queue *queue, const char *id)
{
    uint32_t symbol = mr_symbols_find(&queue->ids, id);
    return symbol == MR_NONE ? 0 : symbol;
}

static uint32_t cause_digest(const char *cause, const char *reason)
{
    return mr_hash(cause, strlen(cause), 1) ^ mr_hash(reason, strlen(reason), 3);
}

/* ---- Opening -------------------------------------------------------------------------------- */

/* Selects what read_known_job reads. */
#define SELECT_KNOWN                                                                               \
    "SELECT id, key, started, (SELECT min(time) FROM samples WHERE job = key), number, time,"      \
    " state, cause, reason, samples.partition_rank, samples.priority, expected"                    \
    " FROM jobs JOIN samples ON job = key"                                                         \
    " AND number = (SELECT max(number) FROM samples WHERE job = key) WHERE "

static const char *string_in(sqlite3_stmt *row, int column)
{
    return mr_or_empty((const char *)sqlite3_column_text(row, column));
}

static known_job read_known_job(sqlite3_stmt *row)
{
    return (known_job){.key = sqlite3_column_int64(row, 1),
                       .started = sqlite3_column_int64(row, 2),
                       .first_seen = sqlite3_column_int64(row, 3),
                       .number = sqlite3_column_int64(row, 4),
                       .time = sqlite3_column_int64(row, 5),
                       .state = (mr_state)sqlite3_column_int(row, 6),
                       .cause_digest = cause_digest(string_in(row, 7), string_in(row, 8)),
                       .partition_rank = sqlite3_column_int64(row, 9),
                       .priority = sqlite3_column_int64(row, 10),
                       .expected = sqlite3_column_int64(row, 11)};
}

static int load_last_pass(mr_recorder *recorder, mr_error *err)
{
    mr_history_file *file = &recorder->file;
    sqlite3_stmt *row = mr_history_query(file, SELECT_KNOWN "left_at IS NULL", NULL, 0);
    for (; row; row = mr_history_next(file, row)) {
        uint32_t symbol = add_job(&recorder->last, string_in(row, 0), err);
        if (symbol == MR_NONE)
            return -1;
        recorder->last.jobs[symbol] = read_known_job(row);
    }
    return mr_history_check(file, err);
}

static void close_file(mr_recorder *recorder)
{
    mr_history_close(&recorder->file);
    clear_queue(&recorder->last);
}

static bool holds_lock(const mr_recorder *recorder)
{
    struct stat locked, named;
    return recorder->lock_fd >= 0 && fstat(recorder->lock_fd, &locked) == 0 &&
           stat(recorder->path, &named) == 0 && locked.st_dev == named.st_dev &&
           locked.st_ino == named.st_ino;
}

static void unlock(mr_recorder *recorder)
{
    if (recorder->lock_fd >= 0)
        close(recorder->lock_fd);
    recorder->lock_fd = -1;
}

/* If the file was deleted or replaced, history goes on in the one that has its name now. */
static int open_file(mr_recorder *recorder, bool *is_disk_error, mr_error *err)
{
    if (!holds_lock(recorder)) {
        close_file(recorder);
        unlock(recorder);
        if (mr_database_lock(recorder->path, &recorder->lock_fd, err) < 0) {
            *is_disk_error = errno == ENOSPC || errno == EDQUOT;
            unlock(recorder);
            return -1;
        }
    }
    if (recorder->file.db || (mr_history_open(&recorder->file, recorder->path, true, err) == 0 &&
                              load_last_pass(recorder, err) == 0))
        return 0;
    *is_disk_error = recorder->file.is_disk_error;
    close_file(recorder);
    return -1;
}

mr_recorder *mr_recorder_open(const char *path, mr_error *err)
{
    mr_recorder *recorder = calloc(1, sizeof *recorder);
    bool is_disk_error = false;
    if (!recorder) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    recorder->path = path;
    recorder->lock_fd = -1;
    if (open_file(recorder, &is_disk_error, err) == 0 || is_disk_error)
        return recorder;
    mr_recorder_close(recorder);
    return NULL;
}

void mr_recorder_close(mr_recorder *recorder)
{
    if (!recorder)
        return;
    close_file(recorder);
    unlock(recorder);
    free(recorder->starts);
    mr_buffer_clear(&recorder->factors);
    mr_buffer_clear(&recorder->points);
    free(recorder);
}

/* ---- Samples -------------------------------------------------------------------------------- */

static bool differs(int64_t now, int64_t before, int64_t scale, double fraction)
{
    return fabs((double)(now - before)) > fraction * (double)scale;
}

/* A change of state or cause is always worth a sample. Numbers drift all the time, so they must
 * move by a margin, and a job is sampled less often the longer it has waited. */
static bool is_worth_saving(const known_job *known, const mr_history_sample *sample)
{
    enum { SAMPLES_IN_A_WAIT = 12, HOUR = 3600 };
    mr_time pause = sample->time - known->time, expected = sample->forecast.expected;
    if (sample->state != known->state || !expected != !known->expected ||
        cause_digest(sample->cause, mr_excerpt(sample->reason).text) != known->cause_digest)
        return true;
    if (pause == 0 && expected != known->expected) /* The pass's own forecast has arrived. */
        return true;
    if (pause < MR_MIN((sample->time - known->first_seen) / SAMPLES_IN_A_WAIT, 4 * HOUR))
        return false;
    return differs(sample->priority, known->priority, known->priority, pause < HOUR ? 0.02 : 0) ||
           differs(sample->partition_rank, known->partition_rank, known->partition_rank, 0.2) ||
           differs(expected, known->expected, MR_MAX(expected - sample->time, HOUR), 0.2);
}

static void add_points(mr_recorder *recorder, const mr_explanation *why, mr_history_sample *sample)
{
    mr_terms terms;
    mr_list_terms(why, &terms);
    recorder->factors.length = recorder->points.length = 0;
    for (const mr_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->shadow || !mr_term_in_use(term))
            continue;
        const char *comma = recorder->factors.length ? "," : "";
        mr_put_format(&recorder->factors, "%s%s", comma, term->name);
        mr_put_format(&recorder->points, "%s%.0f", comma, term->whole + 0.0);
    }
    sample->factors = mr_buffer_text(&recorder->factors);
    sample->points = mr_buffer_text(&recorder->points);
}

/* A forecast arrives after its pass, and then completes the sample of that pass. */
static void save_sample(mr_recorder *recorder, known_job *known, mr_history_sample *sample)
{
    sample->time = MR_MAX(sample->time, known->time); /* The clock may have been set back. */
    known->number += sample->time != known->time || sample->state != known->state;
    mr_history_put_sample(&recorder->file, known->key, known->number, sample);
    known->time = sample->time;
    known->state = sample->state;
    known->cause_digest = cause_digest(sample->cause, mr_excerpt(sample->reason).text);
    known->partition_rank = sample->partition_rank;
    known->priority = sample->priority;
    known->expected = sample->forecast.expected;
}

static uint32_t best_position(const mr_queue_index *index, uint32_t slot)
{
    uint32_t best = MR_NONE;
    for (uint32_t row = slot; row != MR_NONE; row = index->queue->rows.next[row])
        best = MR_MIN(best, mr_position_of(index, row));
    return best;
}

static void sample_waiting_job(mr_recorder *recorder, const mr_recorded_pass *pass, uint32_t slot,
                               const mr_job *job, known_job *known)
{
    const mr_queue_snapshot *queue = pass->index->queue;
    uint32_t position = best_position(pass->index, slot);
    mr_row row = mr_row_at(pass->index, position);
    mr_history_sample sample = {.time = queue->now,
                                .state = job->state,
                                .cause = "",
                                .reason = mr_or_empty(mr_pending_reason(job)),
                                .rank = (int64_t)row.rank,
                                .partition_rank = (int64_t)row.partition_rank,
                                .priority = row.priority};
    if (pass->add_forecast)
        pass->add_forecast(pass->data, job->id, &sample);
    if (!is_worth_saving(known, &sample))
        return;
    add_points(recorder,
               mr_queue_snapshot_explain(queue, queue->row_at[position], &recorder->explained),
               &sample);
    save_sample(recorder, known, &sample);
}

/* ---- Starts --------------------------------------------------------------------------------- */

static int note_running_job(mr_recorder *recorder, const mr_queue_snapshot *queue, uint32_t slot,
                            const mr_job *job, known_job *known, mr_error *err)
{
    if (known->state == MR_RUNNING && (!job->start || job->start == known->started))
        return 0;
    if (MR_RESERVE(recorder->starts, recorder->start_capacity, recorder->start_count + 1, err) < 0)
        return -1;
    /* A task gets an id of its own when it starts. Until then its array's record stood for it. */
    const char *waited_as = known->number ? job->id : mr_job_extra(job, "array_job_id");
    known->started = job->start ? job->start : queue->now;
    recorder->starts[recorder->start_count++] =
        (new_start){.key = known->key,
                    .waited_as = find_job(&recorder->last, waited_as),
                    .start = {.time = known->started,
                              .seen_at = queue->now,
                              .partition = mr_jobs_text(&queue->jobs, MR_TEXT_PARTITION, slot)}};
    mr_history_sample sample = {.time = MR_MIN(known->started, queue->now),
                                .state = MR_RUNNING,
                                .cause = "",
                                .reason = "",
                                .factors = ""};
    save_sample(recorder, known, &sample);
    return 0;
}

static bool is_still_waiting(const mr_recorder *recorder, const known_job *before)
{
    return before->successor && mr_is_pending(recorder->current.jobs[before->successor].state);
}

/* Walks the order of the last pass to find where each job that has started stood, and which jobs
 * it has passed. `first_start` is by job and `ahead` by partition, and both are zeroed. */
static void rank_starts(mr_recorder *recorder, uint32_t *first_start, mr_history_start *ahead)
{
    const known_queue *last = &recorder->last;
    for (uint32_t i = 0; i < recorder->start_count; i++) {
        recorder->starts[i].next = first_start[recorder->starts[i].waited_as];
        first_start[recorder->starts[i].waited_as] = i + 1;
    }
    for (const ready_row *row = last->rows; row < last->rows + last->row_count; row++) {
        mr_history_start *waiting = &ahead[row->partition];
        for (uint32_t i = first_start[row->job]; i; i = recorder->starts[i - 1].next) {
            mr_history_start *start = &recorder->starts[i - 1].start;
            if (strcmp(start->partition, mr_symbols_text(&last->partitions, row->partition)) != 0)
                continue;
            start->ranked_at = last->now;
            start->priority = row->priority;
            start->partition_rank = row->partition_rank;
            start->passed = waiting->passed;
            memcpy(start->passed_keys, waiting->passed_keys, sizeof start->passed_keys);
        }
        if (!is_still_waiting(recorder, &last->jobs[row->job]))
            continue;
        if (waiting->passed < MR_HISTORY_PASSED_MAX)
            waiting->passed_keys[waiting->passed] = last->jobs[row->job].key;
        waiting->passed++;
    }
}

static int save_starts(mr_recorder *recorder, mr_error *err)
{
    const known_queue *last = &recorder->last;
    if (recorder->start_count && last->row_count) {
        uint32_t *first_start = calloc(mr_symbols_end(&last->ids), sizeof *first_start);
        mr_history_start *ahead = calloc(mr_symbols_end(&last->partitions), sizeof *ahead);
        bool has_memory = first_start && ahead;
        if (has_memory)
            rank_starts(recorder, first_start, ahead);
        free(first_start);
        free(ahead);
        if (!has_memory)
            return mr_fail_memory(err);
    }
    for (size_t i = 0; i < recorder->start_count; i++)
        mr_history_put_start(&recorder->file, recorder->starts[i].key, &recorder->starts[i].start);
    return 0;
}

/* ---- A pass --------------------------------------------------------------------------------- */

/* Returns what the file has of the job, after saving its fields if they are new. */
static known_job identify(mr_recorder *recorder, const mr_job *job, mr_time time_limit,
                          uint32_t symbol)
{
    mr_history_file *file = &recorder->file;
    uint32_t digest = mr_history_job_digest(job, time_limit);
    uint32_t earlier = find_job(&recorder->last, job->id);
    known_job *before = earlier ? &recorder->last.jobs[earlier] : NULL;
    bool is_unchanged = before && before->digest == digest;
    known_job known = {.key = is_unchanged ? before->key : mr_history_find_job(file, job),
                       .first_seen = recorder->current.now};
    if (before && before->key == known.key) {
        known = *before;
        before->successor = symbol;
    } else if (known.key) { /* It had left the queue, and is back. */
        sqlite3_stmt *row =
            MR_HISTORY_QUERY(file, SELECT_KNOWN "key = ?", MR_SQL_NUMBER(known.key));
        known = row ? read_known_job(row) : known;
        sqlite3_reset(row);
    }
    if (!is_unchanged)
        known.key = mr_history_put_job(file, known.key, job, time_limit);
    known.digest = digest;
    return known;
}

static int record_job(mr_recorder *recorder, const mr_recorded_pass *pass, uint32_t slot,
                      mr_error *err)
{
    const mr_queue_snapshot *queue = pass->index->queue;
    mr_job_copy copy;
    mr_jobs_load(&queue->jobs, slot, &copy);
    double time_limit = queue->jobs.numbers[MR_NUMBER_TIME_LIMIT][slot];
    uint32_t symbol = add_job(&recorder->current, copy.job.id, err);
    if (symbol == MR_NONE)
        return -1;
    known_job *known = &recorder->current.jobs[symbol];
    *known = identify(recorder, &copy.job, isfinite(time_limit) ? (mr_time)time_limit : 0, symbol);
    if (copy.job.state == MR_RUNNING)
        return note_running_job(recorder, queue, slot, &copy.job, known, err);
    sample_waiting_job(recorder, pass, slot, &copy.job, known);
    return 0;
}

static int keep_order(known_queue *current, const mr_queue_index *index, mr_error *err)
{
    if (MR_RESIZE(current->rows, (size_t)index->queue->ready + 1, err) < 0)
        return -1;
    for (uint32_t position = 0; position < index->queue->ready; position++) {
        mr_row row = mr_row_at(index, position);
        uint32_t partition = mr_symbols_add(&current->partitions, row.partition);
        if (partition == MR_NONE)
            return mr_fail_memory(err);
        current->rows[current->row_count++] = (ready_row){
            find_job(current, row.id), partition, row.priority, (uint32_t)row.partition_rank};
    }
    return 0;
}

static int record_changes(mr_recorder *recorder, const mr_recorded_pass *pass, mr_error *err)
{
    const mr_queue_snapshot *queue = pass->index->queue;
    mr_history_file *file = &recorder->file;
    recorder->current.now = queue->now;
    recorder->start_count = 0;
    mr_history_execute(file, "BEGIN IMMEDIATE");
    for (uint32_t slot = 0; slot < queue->jobs.end; slot++) {
        if (mr_jobs_state(&queue->jobs, slot) &&
            (record_job(recorder, pass, slot, err) < 0 || mr_history_check(file, err) < 0))
            return -1;
    }
    for (size_t symbol = 1; symbol < mr_symbols_end(&recorder->last.ids); symbol++) {
        if (!recorder->last.jobs[symbol].successor)
            mr_history_put_departure(file, recorder->last.jobs[symbol].key, queue->now);
    }
    if (save_starts(recorder, err) < 0 || keep_order(&recorder->current, pass->index, err) < 0 ||
        mr_buffer_flush(&recorder->factors, err) < 0 || mr_buffer_flush(&recorder->points, err) < 0)
        return -1;
    MR_HISTORY_QUERY(file, "UPDATE last_pass SET time = ?", MR_SQL_NUMBER(queue->now));
    mr_history_execute(file, "COMMIT");
    return mr_history_check(file, err);
}

int mr_record_pass(mr_recorder *recorder, const mr_recorded_pass *pass, mr_error *err)
{
    enum { DELETIONS_IN_A_PASS = 50 };
    if (open_file(recorder, &(bool){false}, err) < 0)
        return -1;
    /* Deleting comes first, since on a full disk it makes space for the pass. */
    for (int i = 0; i < DELETIONS_IN_A_PASS; i++) {
        if (!mr_history_forget(&recorder->file, pass->forget_before))
            break;
    }
    int result = record_changes(recorder, pass, err);
    clear_queue(&recorder->last);
    recorder->last = recorder->current;
    recorder->current = (known_queue){0};
    if (result < 0) {
        close_file(recorder);
        mr_buffer_clear(&recorder->factors);
        mr_buffer_clear(&recorder->points);
        recorder->factors = recorder->points = (mr_buffer){0};
    }
    return result;
}
