#include "sources/slurm/write_back/plan.h"

#include "engine/jobs/fields.h"
#include "formats/job_file/states.h"
#include "sources/slurm/write_back/manual_values.h"
#include "util/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    uint32_t id;
    uint32_t array_id; /* 0 if none. Writing to the array's own id sets all its tasks. */
    int32_t wanted;
    /* If false, the job's site factor is unknown or has no effect, and is left alone. */
    bool is_wanted;
    bool is_due;
    bool leads_components;
    mr_failed_write failure;
    uint32_t tier;
    int64_t best_priority;
} target;

typedef struct {
    target *items; /* Sorted by array, then id. */
    size_t count;
    target **due; /* Sorted by importance. */
    size_t due_count;
} targets;

static void want_manual(target *job, const mr_state_entry *entry)
{
    job->wanted = entry->manual;
    job->is_wanted = true;
    job->is_due = !entry->value_count;
    for (size_t i = 0; i < entry->value_count; i++)
        job->is_due |= entry->values[i] != entry->manual;
}

static void want_points(target *job, const mr_state_entry *entry, const mr_explanation *why,
                        const mr_write_options *options)
{
    int64_t move = why->site - entry->values[0];
    double points = (double)entry->values[0] - entry->manual;
    job->wanted = (int32_t)why->site;
    job->is_wanted = true;
    job->is_due = llabs(move) > options->dead_band &&
                  (double)llabs(move) * 100 > fabs(points) * options->dead_band_percent;
    job->tier = why->tier;
    job->best_priority = why->priority - MR_MIN(move, 0);
}

static int by_array(const void *a, const void *b)
{
    const target *x = a, *y = b;
    if (x->array_id != y->array_id)
        return x->array_id < y->array_id ? -1 : 1;
    return (x->id > y->id) - (x->id < y->id);
}

static int by_importance(const void *a, const void *b)
{
    const target *x = *(target *const *)a, *y = *(target *const *)b;
    if (x->failure.batch != y->failure.batch)
        return x->failure.batch < y->failure.batch ? -1 : 1;
    if (x->tier != y->tier)
        return x->tier > y->tier ? -1 : 1;
    if (x->best_priority != y->best_priority)
        return x->best_priority > y->best_priority ? -1 : 1;
    return (x->id > y->id) - (x->id < y->id);
}

static void find_targets(targets *all, mr_engine *engine, const mr_state_file *state,
                         const mr_symbols *shown, const mr_write_options *options)
{
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(engine, &cursor));) {
        mr_slurm_ids ids = mr_slurm_ids_of(job);
        const mr_state_entry *entry = mr_state_file_find(state, ids.id);
        target *next = &all->items[all->count++];
        *next =
            (target){.id = ids.id,
                     .array_id = ids.array_id,
                     .leads_components = strcmp(mr_job_extra(job, MR_EXTRA_HET_ID), job->id) == 0,
                     .failure = mr_failed_writes_find(options->failed, ids.id)};
        if (entry && options->clearing)
            want_manual(next, entry);
        else if (entry && mr_symbols_find(shown, job->id) != MR_NONE)
            want_points(next, entry, mr_explain(engine, job->id, NULL, NULL), options);
    }
    qsort(all->items, all->count, sizeof *all->items, by_array);
    for (target *next = all->items; next < all->items + all->count; next++) {
        if (next->is_due)
            all->due[all->due_count++] = next;
    }
    qsort(all->due, all->due_count, sizeof(target *), by_importance);
}

/* An entry without values stays so: its `manual` holds whatever site factor the job turns out to
 * have. */
static void record_possible_value(mr_state_file *state, uint32_t id, int32_t value)
{
    mr_state_entry *entry = mr_state_file_find(state, id);
    if (entry && entry->value_count)
        mr_state_file_record(entry, value);
}

static int add_write(mr_write_plan *plan, mr_state_file *state, target *job, mr_error *err)
{
    if (MR_RESERVE(plan->writes, plan->capacity, plan->count + 1, err) < 0)
        return -1;
    plan->writes[plan->count++] =
        (mr_site_write){.id = job->id,
                        .value = job->wanted,
                        .leads_components = job->leads_components,
                        .was_slow = mr_is_slow_outcome(job->failure.outcome)};
    job->is_due = false;
    record_possible_value(state, job->id, job->wanted);
    return 0;
}

/* `last` was sent to the array in an earlier batch, but the array does not have it. A task that
 * sprio does not list must stop collecting such values, or they would push out the one that it
 * has. */
static void forget_values(mr_state_file *state, uint32_t id, int32_t last)
{
    mr_state_entry *entry = mr_state_file_find(state, id);
    if (entry && entry->values[0] == last)
        entry->value_count = 0;
}

/* Writing to an array also overwrites its tasks, so their own values are written again after it. */
static int add_array_writes(mr_write_plan *plan, mr_state_file *state, const targets *all,
                            target *array, mr_error *err)
{
    mr_state_entry before = *mr_state_file_find(state, array->id);
    if (add_write(plan, state, array, err) < 0)
        return -1;
    target *task = array;
    while (task > all->items && task[-1].array_id == array->id)
        task--;
    for (; task < all->items + all->count && task->array_id == array->id; task++) {
        if (task == array)
            continue;
        if (!task->is_wanted && before.value_count > 1)
            forget_values(state, task->id, before.values[1]);
        record_possible_value(state, task->id, array->wanted);
        task->is_due = false;
        if (!task->is_wanted || task->wanted == array->wanted)
            continue;
        if (add_write(plan, state, task, err) < 0)
            return -1;
        plan->writes[plan->count - 1].follows_array = true;
    }
    return 0;
}

static int add_writes(mr_write_plan *plan, mr_state_file *state, const targets *all, size_t max,
                      mr_error *err)
{
    for (size_t i = 0; i < all->due_count; i++) {
        target *job = all->due[i];
        if (!job->is_due)
            continue;
        if (job->failure.outcome == MR_WRITE_SKIPPED)
            plan->skipped++;
        else if (plan->count >= max)
            plan->postponed++;
        else if ((job->id == job->array_id ? add_array_writes(plan, state, all, job, err)
                                           : add_write(plan, state, job, err)) < 0)
            return -1;
    }
    return 0;
}

int mr_plan_writes(mr_write_plan *plan, mr_engine *engine, mr_state_file *state,
                   const mr_symbols *shown, const mr_write_options *options, mr_error *err)
{
    size_t jobs = mr_get_counters(engine)->nsubmitted + 1;
    targets all = {.items = calloc(jobs, sizeof(target)), .due = calloc(jobs, sizeof(target *))};
    plan->count = plan->postponed = plan->skipped = 0;
    int result = all.items && all.due ? 0 : mr_fail_memory(err);
    if (result == 0) {
        find_targets(&all, engine, state, shown, options);
        result = add_writes(plan, state, &all, options->max, err);
    }
    free(all.items);
    free(all.due);
    return result;
}

void mr_put_writes(mr_buffer *out, const mr_site_write *writes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mr_put_format(out, "update JobId=%" PRIu32 "%s SiteFactor=%" PRId32 "\n", writes[i].id,
                      writes[i].leads_components ? "+0" : "", writes[i].value);
}
