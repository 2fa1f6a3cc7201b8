/* A change is applied to the engine first, which validates it. If the write to disk then fails, the
 * engine's change is undone. */
#include "serve/feed/durable_queue.h"

#include "engine/host.h"
#include "engine/order/offer.h"
#include "formats/io/text.h"
#include "serve/feed/leases.h"
#include "util/comma_list.h"
#include "util/intern.h"

/* Puts a stored job into the engine. The engine also remembers whether a held job was blocked, and
 * where a running one runs, so those steps are repeated. */
static int restore_in_engine(mr_engine *engine, const mr_job *job, const mr_feed_record *record,
                             mr_time now, mr_error *err)
{
    mr_job before = *job;
    if (job->state == MR_HELD && record->was_blocked) {
        before.state = MR_BLOCKED;
        return mr_submit(engine, &before, now, err) < 0 ? -1 : mr_hold(engine, job->id, now, err);
    }
    if (job->state == MR_RUNNING && record->ran_in)
        return mr_submit_running_in(engine, job, record->ran_in, now, err);
    return mr_submit(engine, job, now, err);
}

typedef struct {
    mr_engine *engine;
    mr_time now;
} restore_context;

static int restore_job(void *data, const mr_job *job, const mr_feed_record *record, mr_error *err)
{
    const restore_context *to = data;
    return restore_in_engine(to->engine, job, record, to->now, err);
}

int mr_queue_restore(const mr_durable_queue *queue, mr_time now, mr_error *err)
{
    restore_context to = {queue->engine, now};
    mr_site_expect(queue->engine, mr_store_count_jobs(queue->store));
    if (mr_store_each_job(queue->store, restore_job, &to, err) < 0)
        return -1;
    int result = mr_store_restore_usage(queue->store, queue->engine, now, err);
    return mr_store_end(queue->store, result, err);
}

/* Usage is saved whenever an association's running jobs change. What it has been charged since then
 * follows from those jobs, so nothing need be saved while they run. */
static int save_usage(const mr_durable_queue *queue, uint32_t association, mr_time now,
                      mr_error *err)
{
    mr_usage usage;
    if (!mr_get_usage(queue->engine, association, now, &usage))
        return 0;
    return mr_store_put_usage(queue->store, &usage, err);
}

int mr_queue_save_usage(const mr_durable_queue *queue, mr_time now, mr_error *err)
{
    mr_usage usage;
    int result = mr_store_begin(queue->store, err);
    for (uint32_t i = 1; result == 0 && mr_get_usage(queue->engine, i, now, &usage); i++)
        result = mr_store_put_usage(queue->store, &usage, err);
    return mr_store_end(queue->store, result, err);
}

int mr_batch_begin(mr_job_batch *batch, mr_error *err)
{
    return mr_store_begin(batch->queue->store, err);
}

/* Returns 1 if the job is new: the id of one that has ended is free for another. */
static int store_new(const mr_job_batch *batch, const mr_job *job, int64_t digest, mr_error *err)
{
    mr_store *store = batch->queue->store;
    const mr_feed_record record = {.digest = digest,
                                   .run = job->state == MR_RUNNING ? mr_new_run() : 0};
    if (batch->presumes_new)
        return mr_store_add(store, job, &record, err) < 0 ? -1 : 1;
    mr_stored_job known;
    int found = mr_store_find(store, job->id, &known, err);
    if (found < 0)
        return -1;
    if (found && known.record.digest == digest)
        return 0;
    if (found && !known.ending)
        return mr_fail(err, MR_EEXIST,
                       "job '%s' was submitted with other fields: change it with PATCH, or use "
                       "another id",
                       mr_excerpt(job->id).text);
    return mr_store_put(store, job, &record, err) < 0 ? -1 : 1;
}

int mr_batch_add(mr_job_batch *batch, const mr_job *job, int64_t digest, mr_error *err)
{
    const mr_durable_queue *queue = batch->queue;
    int is_new = store_new(batch, job, digest, err);
    batch->unchanged += is_new == 0;
    if (is_new <= 0)
        return is_new;
    mr_put_bytes(&batch->ids, job->id, strlen(job->id) + 1);
    if (mr_buffer_flush(&batch->ids, err) < 0 || mr_submit(queue->engine, job, batch->now, err) < 0)
        return -1;
    batch->added++;
    if (job->state != MR_RUNNING)
        return 0;
    return save_usage(queue, mr_job_association(queue->engine, job->id), batch->now, err);
}

int mr_batch_end(mr_job_batch *batch, int result, mr_error *err)
{
    mr_store *store = batch->queue->store;
    if (mr_store_end(store, mr_store_flush(store, result, err), err) == 0)
        return 0;
    const char *id = batch->ids.bytes;
    for (size_t i = 0; i < batch->added; i++, id += strlen(id) + 1)
        mr_cancel(batch->queue->engine, id, batch->now, NULL);
    return -1;
}

/* Saves a job that is in the engine. A task is new to the store; any other job keeps its digest. */
static int save_taken(const mr_durable_queue *queue, const char *id, bool is_task,
                      mr_feed_record record, mr_error *err)
{
    mr_stored_job known = {0};
    if (!is_task && mr_store_find(queue->store, id, &known, err) < 0)
        return -1;
    record.digest = known.record.digest;
    if (!record.run)
        record.run = known.record.run;
    return mr_store_put(queue->store, mr_get_job(queue->engine, id), &record, err);
}

static int save_take(const mr_durable_queue *queue, const mr_durable_take *take, const mr_row *row,
                     const char *array, mr_time now, mr_error *err)
{
    const mr_feed_record record = {.run = mr_new_run(),
                                   .ran_in = row->partition,
                                   .take_key = take->key,
                                   .lease = take->lease,
                                   .due = take->lease ? now + take->lease : 0};
    /* The same take may go on to start the array's last task, and then saves the array again. */
    if (save_taken(queue, row->id, array != NULL, record, err) < 0 ||
        (array && save_taken(queue, array, false, (mr_feed_record){0}, err) < 0))
        return -1;
    return save_usage(queue, mr_job_association(queue->engine, row->id), now, err);
}

int mr_queue_take(const mr_durable_queue *queue, const mr_durable_take *take, mr_time now,
                  mr_buffer *ids, mr_error *err)
{
    const mr_row *rows[MR_TAKE_COUNT_MAX];
    size_t most = MR_MIN(take->count, MR_COUNT(rows));
    int count = mr_take_fitting(queue->engine, take->offer, now, rows, most, err);
    if (count <= 0)
        return count;
    int result = mr_store_begin(queue->store, err);
    for (size_t i = 0; result == 0 && i < (size_t)count; i++) {
        mr_put_bytes(ids, rows[i]->id, strlen(rows[i]->id) + 1);
        result = save_take(queue, take, rows[i], mr_array_of_taken(queue->engine, i), now, err);
    }
    if (mr_store_end(queue->store, result < 0 ? -1 : mr_buffer_flush(ids, err), err) == 0)
        return 0;
    mr_undo_take(queue->engine, (size_t)count);
    return -1;
}

int mr_queue_renew_take(const mr_durable_queue *queue, const char *key, mr_time lease, mr_time now,
                        mr_error *err)
{
    int result = mr_store_begin(queue->store, err);
    if (result == 0)
        result = mr_store_renew_take(queue->store, key, lease, now, err);
    return mr_store_end(queue->store, result, err);
}

/* Returns the state in which an action ends a job, or NULL if it ends none. */
static const char *end_state_of(mr_action action)
{
    return action == MR_DO_FINISH ? "finished" : action == MR_DO_CANCEL ? "cancelled" : NULL;
}

/* A job as it was before a change. */
typedef struct {
    mr_state state;
    uint32_t association;
} previous_job;

/* Blocks a job. A held job stays held, and is blocked once it is released. */
static int block(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    mr_job job = *mr_get_job(engine, id);
    mr_state was = job.state;
    if (was == MR_RUNNING)
        return mr_fail(err, MR_ESTATE, "job '%s' is running, so it cannot be blocked",
                       mr_excerpt(id).text);
    job.state = MR_BLOCKED;
    if (mr_change(engine, &job, now, err) < 0)
        return -1;
    return was == MR_HELD ? mr_hold(engine, id, now, err) : 0;
}

/* Replaces a job's fields. A running job is then entered again, or the engine would charge it as if
 * it ran in its first partition. */
static int replace_fields(mr_engine *engine, const mr_job *job, mr_feed_record *record, mr_time now,
                          mr_error *err)
{
    if (mr_change(engine, job, now, err) < 0)
        return -1;
    if (record->ran_in &&
        mr_position_in_list(mr_or_empty(job->partitions), record->ran_in) == SIZE_MAX)
        record->ran_in = NULL;
    if (!record->ran_in)
        return 0;
    mr_cancel(engine, job->id, now, NULL);
    return restore_in_engine(engine, job, record, now, err);
}

/* Starts a job where it stands best, and records that partition. `texts` holds the name. */
static int start(mr_engine *engine, const mr_job_change *change, mr_feed_record *record,
                 mr_symbols *texts, mr_time now, mr_error *err)
{
    const mr_explanation *best = mr_explain(engine, change->id, NULL, NULL);
    record->ran_in = best ? best->partition : NULL;
    record->run = mr_new_run();
    if (record->ran_in && mr_symbols_keep(texts, &record->ran_in, err) == MR_NONE)
        return -1;
    return mr_start(engine, change->id, record->ran_in, now, err);
}

/* Changes the job in the engine, and its record with it. */
static int act(mr_engine *engine, const mr_job_change *change, const previous_job *was,
               mr_feed_record *record, mr_symbols *texts, mr_time now, mr_error *err)
{
    static int (*const calls[])(mr_engine *, const char *, mr_time, mr_error *) = {
        [MR_DO_HOLD] = mr_hold,           [MR_DO_RELEASE] = mr_release, [MR_DO_BLOCK] = block,
        [MR_DO_END_DELAY] = mr_end_delay, [MR_DO_FINISH] = mr_finish,   [MR_DO_CANCEL] = mr_cancel};
    if (mr_update_due(record, change, was->state, now, err) < 0)
        return -1;
    if (change->fields && replace_fields(engine, change->fields, record, now, err) < 0)
        return -1;
    record->was_blocked |= was->state == MR_BLOCKED || change->action == MR_DO_BLOCK;
    record->was_blocked &= change->action != MR_DO_END_DELAY;
    if (change->action == MR_DO_REQUEUE)
        return mr_requeue_with_options(engine, change, now, err);
    if (change->action == MR_DO_START)
        return start(engine, change, record, texts, now, err);
    return calls[change->action] ? calls[change->action](engine, change->id, now, err) : 0;
}

static int save(const mr_durable_queue *queue, const mr_job_change *change, const previous_job *was,
                mr_feed_record record, mr_time now, mr_error *err)
{
    const mr_job *job = mr_get_job(queue->engine, change->id);
    if (was->state == MR_RUNNING && save_usage(queue, was->association, now, err) < 0)
        return -1;
    if (!job && change->fields && mr_store_put(queue->store, change->fields, &record, err) < 0)
        return -1;
    if (!job)
        return mr_store_retire(queue->store, change->id, end_state_of(change->action), now, err);
    record.was_blocked &= job->state == MR_HELD;
    if (job->state != MR_RUNNING)
        record.ran_in = record.take_key = NULL;
    if (mr_store_put(queue->store, job, &record, err) < 0)
        return -1;
    if (job->state != MR_RUNNING)
        return 0;
    return save_usage(queue, mr_job_association(queue->engine, change->id), now, err);
}

/* Returns 1 if the change is to be made, 0 if it was made before, or -1. `job` is NULL if the job
 * has ended. */
static int check_change(const mr_job_change *change, const mr_stored_job *known, const mr_job *job,
                        mr_error *err)
{
    const mr_excerpt_text id = mr_excerpt(change->id);
    if (change->run && change->run != known->record.run)
        return mr_fail(err, MR_ESTATE, "job '%s' is not in that run: %s", id.text,
                       known->record.run ? "another has begun since" : "it has not started");
    if (!job) {
        const char *ending = end_state_of(change->action);
        if (ending && strcmp(ending, mr_or_empty(known->ending)) == 0)
            return 0;
        return mr_fail(err, MR_ESTATE, "job '%s' is %s already", id.text,
                       mr_or_empty(known->ending));
    }
    if (!change->run || job->state == MR_RUNNING)
        return 1;
    if (change->action == MR_DO_REQUEUE && !change->fields)
        return 0;
    return mr_fail(err, MR_ESTATE, "job '%s' is not in that run: it has been requeued", id.text);
}

/* Makes the change within a transaction and a checkpoint, and ends both. */
static int change_both(const mr_durable_queue *queue, const mr_job_change *change,
                       const previous_job *was, mr_feed_record record, mr_time now, mr_error *err)
{
    mr_symbols texts = {0};
    int result = act(queue->engine, change, was, &record, &texts, now, err);
    bool has_changed = result == 0 || change->fields;
    if (result == 0)
        result = save(queue, change, was, record, now, err);
    result = mr_store_end(queue->store, result, err);
    if (result < 0 && has_changed)
        mr_roll_back_job(queue->engine);
    else
        mr_release_checkpoint(queue->engine);
    mr_symbols_clear(&texts);
    return result;
}

int mr_queue_change(const mr_durable_queue *queue, const mr_job_change *change, mr_time now,
                    mr_error *err)
{
    mr_engine *engine = queue->engine;
    mr_stored_job known;
    int found = mr_store_find(queue->store, change->id, &known, err);
    if (found == 0)
        return mr_fail(err, MR_ENOENT, "there is no job '%s'", mr_excerpt(change->id).text);
    const mr_job *job = mr_get_job(engine, change->id);
    int is_needed = found < 0 ? -1 : check_change(change, &known, job, err);
    if (is_needed <= 0)
        return is_needed;
    previous_job was = {job->state, mr_job_association(engine, change->id)};
    if (mr_store_begin(queue->store, err) < 0 || mr_checkpoint_job(engine, change->id, err) < 0)
        return mr_store_end(queue->store, -1, err);
    return change_both(queue, change, &was, known.record, now, err);
}
