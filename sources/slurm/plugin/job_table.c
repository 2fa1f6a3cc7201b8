#include "sources/slurm/plugin/job_table.h"

#include "sources/slurm/plugin/params.h"
#include "sources/slurm/plugin/policies.h"
#include "util/array.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_HEADS = 64 }; /* A power of two. */
/* Up to this many departed jobs or appended lines are not worth compacting. */
enum { SLACK = 1000 };

/* ---- Reading the state file ------------------------------------------------------------------ */

static int read_state_file(mr_job_table *table, mr_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MR_STATE_FILE_NAME, table->directory);
    struct stat status = {0};
    stat(path, &status);
    const struct stat *was = &table->on_disk_status;
    if (table->has_read && status.st_ino == was->st_ino && status.st_size == was->st_size &&
        memcmp(&status.st_ctim, &was->st_ctim, sizeof status.st_ctim) == 0)
        return 0;
    mr_state_file_clear(&table->on_disk);
    table->on_disk_status = status;
    table->has_read = mr_state_file_read(&table->on_disk, table->directory, err) >= 0;
    return table->has_read ? 0 : -1;
}

void mr_job_table_open(mr_job_table *table, const char *directory)
{
    *table = (mr_job_table){.directory = directory, .lock = -1, .must_save = true};
    mr_error err; /* The first hook hits any error again, and logs it. */
    read_state_file(table, &err);
}

int mr_job_table_lock(mr_job_table *table, mr_error *err)
{
    if (table->lock >= 0)
        return 0;
    int lock = mr_state_file_lock(table->directory, MR_PLUGIN_TYPE, err);
    if (lock < 0)
        return -1;
    if (read_state_file(table, err) < 0) {
        close(lock);
        return -1;
    }
    table->lock = lock;
    return 0;
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

static mr_tracked_job *find(const mr_job_table *table, uint32_t id)
{
    uint32_t link = table->count ? table->heads[id & (table->head_count - 1)] : 0;
    while (link && table->jobs[link - 1].id != id)
        link = table->links[link - 1];
    return link ? &table->jobs[link - 1] : NULL;
}

static void chain(mr_job_table *table, size_t index)
{
    uint32_t *head = &table->heads[table->jobs[index].id & (table->head_count - 1)];
    table->links[index] = *head;
    *head = (uint32_t)index + 1;
}

static void chain_all(mr_job_table *table)
{
    memset(table->heads, 0, table->head_count * sizeof *table->heads);
    for (size_t i = 0; i < table->count; i++)
        chain(table, i);
}

/* Returns NULL if memory ran out. */
static mr_tracked_job *add(mr_job_table *table, uint32_t id)
{
    if (MR_RESERVE(table->jobs, table->capacity, table->count + 1, NULL) < 0)
        return NULL;
    if (table->count == table->head_count) {
        size_t more = MR_MAX(4 * table->head_count, FIRST_HEADS);
        if (MR_RESIZE(table->heads, more, NULL) < 0 || MR_RESIZE(table->links, more, NULL) < 0)
            return NULL;
        table->head_count = more;
        chain_all(table);
    }
    table->jobs[table->count] = (mr_tracked_job){.id = id, .slot = MR_NONE};
    chain(table, table->count);
    return &table->jobs[table->count++];
}

/* Returns the array that a task was split from, or NULL. */
static const mr_tracked_job *array_of(const mr_job_table *table, uint32_t id, uint32_t array_id)
{
    const mr_tracked_job *array = array_id && array_id != id ? find(table, array_id) : NULL;
    return array && mr_job_table_is_present(table, array) ? array : NULL;
}

static mr_state_entry entry_of(const mr_tracked_job *tracked)
{
    mr_state_entry entry = {.id = tracked->id, .manual = tracked->manual};
    mr_state_file_record(&entry, tracked->previous);
    mr_state_file_record(&entry, tracked->value);
    return entry;
}

static void queue_entry(mr_job_table *table, mr_state_entry entry)
{
    if (MR_RESERVE(table->unwritten, table->unwritten_capacity, table->unwritten_count + 1, NULL) <
        0)
        table->must_save = true;
    else
        table->unwritten[table->unwritten_count++] = entry;
}

static bool keeps_values(const mr_job_table *table)
{
    return !table->has_classified_all && table->on_disk.kind == MR_STATE_FILE_WITH_VALUES;
}

static void queue_manual(mr_job_table *table, const mr_tracked_job *tracked)
{
    if (!keeps_values(table))
        queue_entry(table, (mr_state_entry){.id = tracked->id, .manual = tracked->manual});
}

static void add_to_history(mr_job_table *table, const mr_tracked_job *array)
{
    const uint32_t key[] = {array->id, (uint32_t)array->value};
    if (MR_RESERVE(table->history_manuals, table->history_capacity,
                   mr_symbols_end(&table->array_history) + 1, NULL) < 0)
        return;
    uint32_t symbol = mr_symbols_add_bytes(&table->array_history, key, sizeof key);
    if (symbol != MR_NONE)
        table->history_manuals[symbol] = array->manual;
}

void mr_job_table_set_value(mr_job_table *table, mr_tracked_job *tracked, int32_t value)
{
    if (tracked->array_id == tracked->id)
        add_to_history(table, tracked);
    tracked->previous = tracked->value;
    tracked->value = value;
}

/* Returns the `manual` of a job that is seen for the first time. */
static int32_t classify(const mr_job_table *table, const mr_job_summary *summary,
                        const mr_tracked_job *array, bool is_new)
{
    if (array && !mr_state_file_find(&table->on_disk, summary->id)) {
        const uint32_t key[] = {array->id, (uint32_t)summary->value};
        uint32_t symbol = mr_symbols_find_bytes(&table->array_history, key, sizeof key);
        if (summary->value == array->value)
            return array->manual;
        if (symbol != MR_NONE)
            return table->history_manuals[symbol];
    }
    if (is_new || table->has_classified_all)
        return summary->value;
    return mr_state_file_classify(&table->on_disk, summary->id, summary->array_id, summary->value)
        .manual;
}

static mr_tracked_job *start_tracking(mr_job_table *table, const mr_job_summary *summary,
                                      bool is_new)
{
    const mr_tracked_job *array = array_of(table, summary->id, summary->array_id);
    int32_t manual = classify(table, summary, array, is_new), implied = array ? array->manual : 0;
    mr_tracked_job *tracked = find(table, summary->id); /* Slurm may use an id again. */
    if (!tracked && !(tracked = add(table, summary->id)))
        return NULL;
    *tracked = (mr_tracked_job){
        .id = summary->id,
        .manual = manual,
        .points = mr_within_site_range((int64_t)summary->value - manual),
        .value = summary->value,
        .previous = summary->value,
        .slot = tracked->slot,
        .is_stale = true,
    };
    if (manual != implied)
        queue_manual(table, tracked);
    return tracked;
}

static void set_manual(mr_job_table *table, mr_tracked_job *tracked, int32_t manual)
{
    bool differs = manual != tracked->manual;
    mr_job_table_set_value(table, tracked, manual);
    tracked->manual = tracked->previous = manual;
    if (differs)
        queue_manual(table, tracked);
    /* A task without an entry inherits its array's `manual`, which has just changed. */
    table->should_save |= differs && tracked->array_id == tracked->id;
}

mr_tracked_job *mr_job_table_observe(mr_job_table *table, const mr_job_summary *summary,
                                     bool is_new)
{
    size_t next = table->next;
    bool is_next = next < table->count && table->jobs[next].id == summary->id;
    mr_tracked_job *tracked = is_next ? &table->jobs[next] : find(table, summary->id);
    if (!tracked || !mr_job_table_is_present(table, tracked))
        tracked = start_tracking(table, summary, is_new);
    if (!tracked) {
        table->missed_some = true;
        return NULL;
    }
    table->next = (size_t)(tracked - table->jobs) + 1;
    table->seen++;
    tracked->is_stale |= summary->array_id != tracked->array_id;
    tracked->array_id = summary->array_id;
    if (summary->value != tracked->value)
        set_manual(table, tracked, summary->value);
    tracked->is_stale |=
        summary->fingerprint != tracked->fingerprint || summary->phase != tracked->phase;
    tracked->job = summary->job;
    tracked->scan = table->scan;
    tracked->fingerprint = summary->fingerprint;
    tracked->phase = (uint8_t)summary->phase;
    return tracked;
}

/* Removes the jobs that have left both the controller and the engine. */
static void compact(mr_job_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        const mr_tracked_job *tracked = &table->jobs[i];
        if (mr_job_table_is_present(table, tracked) || tracked->slot != MR_NONE)
            table->jobs[kept++] = *tracked;
    }
    table->count = kept;
    chain_all(table);
}

/* ---- Writing the state file ------------------------------------------------------------------ */

/* Adds the table's jobs to `state`, in the form that its kind requires. */
static int list_jobs(const mr_job_table *table, mr_state_file *state, mr_error *err)
{
    for (size_t i = 0; i < table->count; i++) {
        const mr_tracked_job *tracked = &table->jobs[i];
        mr_state_entry entry = {.id = tracked->id, .manual = tracked->manual};
        if (!mr_job_table_is_present(table, tracked))
            continue;
        if (state->kind == MR_STATE_FILE_WITH_VALUES) {
            entry = entry_of(tracked);
        } else if (!tracked->manual && table->has_classified_all) {
            const mr_tracked_job *array = array_of(table, tracked->id, tracked->array_id);
            if (!array || !array->manual)
                continue;
        }
        if (mr_state_file_put(state, &entry, err) < 0)
            return -1;
    }
    return 0;
}

/* Until every job has been classified, the file on disk must keep its entries and its kind. */
static int save(mr_job_table *table, mr_state_file_kind kind, mr_error *err)
{
    mr_state_file fresh = {.kind = kind};
    mr_state_file *state = table->has_classified_all ? &fresh : &table->on_disk;
    int result =
        list_jobs(table, state, err) < 0 ? -1 : mr_state_file_save(state, table->directory, err);
    mr_state_file_clear(&fresh);
    table->must_save = result < 0;
    table->should_save = false;
    table->unwritten_count = table->appended = 0;
    return result;
}

static int flush(mr_job_table *table, mr_error *err)
{
    size_t count = table->unwritten_count;
    if (table->must_save)
        return save(table, MR_STATE_FILE_MANUAL_ONLY, err);
    table->unwritten_count = 0;
    table->appended += count;
    table->must_save =
        count && mr_state_file_append(table->directory, table->unwritten, count, err) < 0;
    return table->must_save ? -1 : 0;
}

int mr_job_table_log_write(mr_job_table *table, const mr_tracked_job *tracked, int32_t value,
                           mr_error *err)
{
    if (!keeps_values(table))
        return flush(table, err);
    if (value == tracked->value)
        return 0;
    if (flush(table, err) < 0)
        return -1;
    mr_state_entry entry = entry_of(tracked);
    mr_state_file_record(&entry, value);
    table->must_save = mr_state_file_append(table->directory, &entry, 1, err) < 0;
    return table->must_save ? -1 : 0;
}

void mr_job_table_begin_scan(mr_job_table *table)
{
    table->scan++;
    table->next = table->seen = 0;
    table->missed_some = false;
}

int mr_job_table_end_scan(mr_job_table *table, mr_error *err)
{
    if (table->missed_some)
        return 0;
    table->last_scan = table->scan;
    mr_symbols_clear(&table->array_history);
    if (table->count > 2 * table->seen + SLACK)
        compact(table);
    table->must_save |=
        !table->has_classified_all || table->should_save || table->appended > table->seen + SLACK;
    table->has_classified_all = true;
    mr_state_file_clear(&table->on_disk);
    return flush(table, err) < 0 ? -1 : 1;
}

int mr_job_table_close(mr_job_table *table, mr_error *err)
{
    int result = 0;
    if (table->lock >= 0) {
        result = save(table, MR_STATE_FILE_WITH_VALUES, err);
        close(table->lock);
    }
    free(table->jobs);
    free(table->heads);
    free(table->links);
    free(table->history_manuals);
    free(table->unwritten);
    mr_symbols_clear(&table->array_history);
    mr_state_file_clear(&table->on_disk);
    return result;
}
