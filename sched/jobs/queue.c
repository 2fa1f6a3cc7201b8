#include "sched/jobs/queue.h"

#include "engine/host.h"
#include "sched/jobs/limits.h"
#include "sched/passes/preemption.h"
#include "util/array.h"
#include "util/buffer.h"

#include <stdlib.h>

/* Leaves space between the keys of neighbours, for jobs that move ahead of one. */
enum { KEY_STEP = 1024 };

/* ---- Informing the engine ------------------------------------------------------------------- */

typedef struct {
    char digits[12];
} engine_id;

/* The engine breaks ties by id, so it knows each job by its index plus one. */
static const char *id_of(uint32_t job, engine_id *id)
{
    char *digit = id->digits + sizeof id->digits - 1;
    *digit = '\0';
    for (uint32_t number = job + 1; number; number /= 10)
        *--digit = (char)('0' + number % 10);
    return digit;
}

static uint32_t job_of(const mr_row *row)
{
    uint32_t number = 0;
    for (const char *digit = row->id; *digit; digit++)
        number = number * 10 + (uint32_t)(*digit - '0');
    return number - 1;
}

/* Fair share is charged for what the job holds, which may be more than it asked for. */
static int add_running(mr_sched *s, const mr_job_state *state, mr_job *job)
{
    mr_sched_totals held = mr_allocation_totals(state->allocation);
    job->state = MR_RUNNING;
    job->start = state->outcome.start;
    job->nodes = held.nodes;
    job->cpus = held.cpus;
    job->gpus = held.gpus;
    job->partitions = s->cluster->partitions[state->outcome.partition].name;
    return mr_submit(s->engine, job, s->now, mr_sched_error(s));
}

static int add_waiting(mr_sched *s, uint32_t index, mr_job *job)
{
    mr_job_state *state = &s->states[index];
    if (job->state != MR_HELD)
        job->state = state->outcome.stage == MR_STAGE_READY ? MR_READY : MR_BLOCKED;
    job->start = 0;
    if (s->states[state->first_task].waiting_task == index)
        job->tasks = state->tasks_end - index;
    if (!job->placed_cpus && state->requests[0].expected.cpus > job->cpus)
        job->placed_cpus = state->requests[0].expected.cpus;
    if (!*mr_or_empty(job->partitions))
        job->partitions = s->cluster->partitions[state->requests[0].partition].name;
    state->has_one_row = !strchr(job->partitions, ',');
    s->queue.is_stale = true;
    return mr_submit(s->engine, job, s->now, mr_sched_error(s));
}

void mr_engine_add_job(mr_sched *s, uint32_t index)
{
    const mr_job_state *state = &s->states[index];
    engine_id id;
    mr_job job = s->jobs[index].job;
    job.id = id_of(index, &id);
    job.submit = state->submit;
    job.eligible = state->eligible;
    job.restarts += state->outcome.preemptions;
    job.tasks = 1;
    s->work += 60;
    mr_pair gpu_type = {MR_EXTRA_GPU_TYPE, s->jobs[index].gpu_type};
    if (mr_has_need(s->needs, MR_NEED_GPU_TYPE) && gpu_type.value && !job.extra_count) {
        job.extra = &gpu_type; /* Jobs from a log have no extras of their own. */
        job.extra_count = 1;
    }
    bool had_failed = mr_sched_has_failed(s);
    int status = state->outcome.stage == MR_STAGE_RUNNING ? add_running(s, state, &job)
                                                          : add_waiting(s, index, &job);
    if (status < 0 && !had_failed)
        mr_prefix_error(&s->failure, "job %.80s", mr_or_empty(s->jobs[index].job.id));
}

void mr_engine_remove_job(mr_sched *s, uint32_t job)
{
    mr_cancel(s->engine, id_of(job, &(engine_id){0}), s->now, mr_sched_error(s));
}

static void check_policies(mr_sched *s)
{
    const mr_factor_status *factor;
    for (size_t i = 0; (factor = mr_get_factor_status(s->engine, i)); i++) {
        if (factor->errors && !s->policy_failure.code)
            mr_set_error(&s->policy_failure, MR_EPOLICY,
                         "site factor '%s' failed for some jobs: %s", factor->name, factor->error);
    }
}

void mr_recalculate_priorities(mr_sched *s)
{
    mr_pass(s->engine, s->now);
    s->work += 4 * (s->ready + s->blocked_count + s->cluster->association_count);
    s->queue.is_stale = true;
}

/* ---- Reading the order ---------------------------------------------------------------------- */

/* Returns the index of the job's request for a row's partition, or MR_NONE. */
static uint32_t request_of(const mr_sched *s, uint32_t job, const mr_row *row)
{
    const mr_job_state *state = &s->states[job];
    for (uint32_t i = 0; i < state->request_count; i++) {
        if (state->has_one_row ||
            strcmp(s->cluster->partitions[state->requests[i].partition].name, row->partition) == 0)
            return i;
    }
    return MR_NONE;
}

bool mr_queue_extend(mr_sched *s)
{
    mr_sched_queue *queue = &s->queue;
    for (const mr_row *row; (row = mr_next_row(s->engine)) && row->state == MR_READY;) {
        uint32_t job = job_of(row), request = request_of(s, job, row);
        s->work += 4;
        if (request == MR_NONE)
            continue;
        if (MR_RESERVE(queue->entries, queue->capacity, queue->count + 1, mr_sched_error(s)) < 0)
            return false;
        queue->entries[queue->count] =
            (mr_queue_entry){job, request, row->priority, .position = queue->count};
        queue->count++;
        return true;
    }
    return false;
}

/* Moves an entry just ahead of the first one that it could preempt. */
static void advance_preemptor(mr_sched *s, mr_queue_entry *entry, const mr_sched_qos *qos)
{
    int64_t *first_key = s->queue.first_key;
    for (size_t i = 0; *qos->preempts && i < s->cluster->qos_count; i++) {
        if (first_key[i] <= entry->sort_key && mr_qos_preempts(qos, &s->cluster->qos[i]))
            entry->sort_key = first_key[i] - 1;
    }
    int64_t *own = &first_key[qos - s->cluster->qos];
    *own = MR_MIN(*own, entry->sort_key);
}

static int compare_entries(const void *left, const void *right)
{
    const mr_queue_entry *a = left, *b = right;
    if (a->sort_key != b->sort_key)
        return a->sort_key < b->sort_key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Preempting a QOS and having a reservation count before the engine's tier and priority. */
static void reorder(mr_sched *s)
{
    mr_sched_queue *queue = &s->queue;
    while (mr_queue_extend(s))
        continue;
    for (size_t i = 0; i < s->cluster->qos_count; i++)
        queue->first_key[i] = INT64_MAX;
    for (size_t i = 0; i < queue->count; i++) {
        mr_queue_entry *entry = &queue->entries[i];
        const mr_sched_request *request = &s->states[entry->job].requests[entry->request];
        entry->sort_key = KEY_STEP * (int64_t)(request->reservation ? i : queue->count + i);
        if (s->cluster->preempt_type == MR_PREEMPT_TYPE_QOS && request->class_info->qos)
            advance_preemptor(s, entry, request->class_info->qos);
    }
    if (queue->count)
        qsort(queue->entries, queue->count, sizeof *queue->entries, compare_entries);
}

void mr_queue_refresh(mr_sched *s)
{
    bool needs_reordering =
        s->queue.with_reservation || s->cluster->preempt_type == MR_PREEMPT_TYPE_QOS;
    if (!s->queue.is_stale)
        return;
    s->queue.is_stale = false;
    s->queue.count = 0;
    check_policies(s);
    mr_walk(s->engine, NULL);
    if (needs_reordering)
        reorder(s);
}
