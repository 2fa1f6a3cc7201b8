#include "sources/slurm/plugin/job_table.h"

#include "sources/slurm/plugin/params.h"
#include "sources/slurm/plugin/policies.h"
#include "util/array.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_HEADS = 64 }; /* A power of two. */
enum { SLACK = 1000 }; /* Members that have left, or lines of the book, not worth tidying away. */

/* ---- The book that was found ---------------------------------------------------------------- */

static int read_book(mr_job_table *roster, mr_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MR_STATE_FILE_NAME, roster->folder);
    struct stat status = {0};
    stat(path, &status);
    const struct stat *was = &roster->found_status;
    if (roster->has_read && status.st_ino == was->st_ino && status.st_size == was->st_size &&
        memcmp(&status.st_ctim, &was->st_ctim, sizeof status.st_ctim) == 0)
        return 0;
    mr_state_file_clear(&roster->found);
    roster->found_status = status;
    roster->has_read = mr_state_file_read(&roster->found, roster->folder, err) >= 0;
    return roster->has_read ? 0 : -1;
}

void mr_job_table_open(mr_job_table *roster, const char *folder)
{
    *roster = (mr_job_table){.folder = folder, .lock = -1, .must_save = true};
    mr_error err; /* The first hook meets it again. */
    read_book(roster, &err);
}

int mr_job_table_lock(mr_job_table *roster, mr_error *err)
{
    if (roster->lock >= 0)
        return 0;
    int lock = mr_state_file_lock(roster->folder, MR_PLUGIN_TYPE, err);
    if (lock < 0)
        return -1;
    if (read_book(roster, err) < 0) {
        close(lock);
        return -1;
    }
    roster->lock = lock;
    return 0;
}

/* ---- Members -------------------------------------------------------------------------------- */

static mr_tracked_job *find(const mr_job_table *roster, uint32_t id)
{
    uint32_t link = roster->count ? roster->heads[id & (roster->head_count - 1)] : 0;
    while (link && roster->members[link - 1].id != id)
        link = roster->links[link - 1];
    return link ? &roster->members[link - 1] : NULL;
}

static void chain(mr_job_table *roster, size_t index)
{
    uint32_t *head = &roster->heads[roster->members[index].id & (roster->head_count - 1)];
    roster->links[index] = *head;
    *head = (uint32_t)index + 1;
}

static void chain_all(mr_job_table *roster)
{
    memset(roster->heads, 0, roster->head_count * sizeof *roster->heads);
    for (size_t i = 0; i < roster->count; i++)
        chain(roster, i);
}

/* NULL if memory ran out. */
static mr_tracked_job *add(mr_job_table *roster, uint32_t id)
{
    if (MR_RESERVE(roster->members, roster->capacity, roster->count + 1, NULL) < 0)
        return NULL;
    if (roster->count == roster->head_count) {
        size_t more = MR_MAX(4 * roster->head_count, FIRST_HEADS);
        if (MR_RESIZE(roster->heads, more, NULL) < 0 || MR_RESIZE(roster->links, more, NULL) < 0)
            return NULL;
        roster->head_count = more;
        chain_all(roster);
    }
    roster->members[roster->count] = (mr_tracked_job){.id = id, .slot = MR_NONE};
    chain(roster, roster->count);
    return &roster->members[roster->count++];
}

/* The array that a task was split from, or NULL. */
static const mr_tracked_job *array_of(const mr_job_table *roster, uint32_t id, uint32_t array_id)
{
    const mr_tracked_job *array = array_id && array_id != id ? find(roster, array_id) : NULL;
    return array && mr_job_table_has(roster, array) ? array : NULL;
}

static mr_state_entry entry_of(const mr_tracked_job *member)
{
    mr_state_entry entry = {.id = member->id, .manual = member->manual};
    mr_state_file_record(&entry, member->before);
    mr_state_file_record(&entry, member->value);
    return entry;
}

static void queue_entry(mr_job_table *roster, mr_state_entry entry)
{
    if (MR_RESERVE(roster->unwritten, roster->unwritten_capacity, roster->unwritten_count + 1,
                   NULL) < 0)
        roster->must_save = true;
    else
        roster->unwritten[roster->unwritten_count++] = entry;
}

static bool keeps_values(const mr_job_table *roster)
{
    return !roster->has_judged_all && roster->found.kind == MR_STATE_ENTRY_WITH_VALUES;
}

static void note_manual(mr_job_table *roster, const mr_tracked_job *member)
{
    if (!keeps_values(roster))
        queue_entry(roster, (mr_state_entry){.id = member->id, .manual = member->manual});
}

static void remember_past(mr_job_table *roster, const mr_tracked_job *array)
{
    const uint32_t key[] = {array->id, (uint32_t)array->value};
    if (MR_RESERVE(roster->past_manuals, roster->past_capacity, mr_symbols_end(&roster->past) + 1,
                   NULL) < 0)
        return;
    uint32_t symbol = mr_symbols_add_bytes(&roster->past, key, sizeof key);
    if (symbol != MR_NONE)
        roster->past_manuals[symbol] = array->manual;
}

void mr_job_table_wrote(mr_job_table *roster, mr_tracked_job *member, int32_t value)
{
    if (member->array_id == member->id)
        remember_past(roster, member);
    member->before = member->value;
    member->value = value;
}

/* The `manual` of a job that is seen for the first time. */
static int32_t judge(const mr_job_table *roster, const mr_job_summary *glance,
                     const mr_tracked_job *array, bool is_new)
{
    if (array && !mr_state_file_find(&roster->found, glance->id)) {
        const uint32_t key[] = {array->id, (uint32_t)glance->value};
        uint32_t symbol = mr_symbols_find_bytes(&roster->past, key, sizeof key);
        if (glance->value == array->value)
            return array->manual;
        if (symbol != MR_NONE)
            return roster->past_manuals[symbol];
    }
    if (is_new || roster->has_judged_all)
        return glance->value;
    return mr_state_file_classify(&roster->found, glance->id, glance->array_id, glance->value)
        .manual;
}

static mr_tracked_job *admit(mr_job_table *roster, const mr_job_summary *glance, bool is_new)
{
    const mr_tracked_job *array = array_of(roster, glance->id, glance->array_id);
    int32_t manual = judge(roster, glance, array, is_new), implied = array ? array->manual : 0;
    mr_tracked_job *member = find(roster, glance->id); /* Slurm may use an id again. */
    if (!member && !(member = add(roster, glance->id)))
        return NULL;
    *member = (mr_tracked_job){
        .id = glance->id,
        .manual = manual,
        .points = mr_within_site_range((int64_t)glance->value - manual),
        .value = glance->value,
        .before = glance->value,
        .slot = member->slot,
        .is_stale = true,
    };
    if (manual != implied)
        note_manual(roster, member);
    return member;
}

static void set_manual(mr_job_table *roster, mr_tracked_job *member, int32_t manual)
{
    bool differs = manual != member->manual;
    mr_job_table_wrote(roster, member, manual);
    member->manual = member->before = manual;
    if (differs)
        note_manual(roster, member);
    /* Tasks without an entry follow their array's. */
    roster->should_save |= differs && member->array_id == member->id;
}

mr_tracked_job *mr_job_table_see(mr_job_table *roster, const mr_job_summary *glance, bool is_new)
{
    size_t next = roster->next;
    bool is_next = next < roster->count && roster->members[next].id == glance->id;
    mr_tracked_job *member = is_next ? &roster->members[next] : find(roster, glance->id);
    if (!member || !mr_job_table_has(roster, member))
        member = admit(roster, glance, is_new);
    if (!member) {
        roster->missed_some = true;
        return NULL;
    }
    roster->next = (size_t)(member - roster->members) + 1;
    roster->seen++;
    member->is_stale |= glance->array_id != member->array_id;
    member->array_id = glance->array_id;
    if (glance->value != member->value)
        set_manual(roster, member, glance->value);
    member->is_stale |= glance->stamp != member->stamp || glance->phase != member->phase;
    member->job = glance->job;
    member->walk = roster->walk;
    member->stamp = glance->stamp;
    member->phase = (uint8_t)glance->phase;
    return member;
}

/* Forgets those that have left both the controller and the engine. */
static void tidy(mr_job_table *roster)
{
    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const mr_tracked_job *member = &roster->members[i];
        if (mr_job_table_has(roster, member) || member->slot != MR_NONE)
            roster->members[kept++] = *member;
    }
    roster->count = kept;
    chain_all(roster);
}

/* ---- Writing the book ----------------------------------------------------------------------- */

/* Lays the members over `book`, as its kind wants them. */
static int list_members(const mr_job_table *roster, mr_state_file *book, mr_error *err)
{
    for (size_t i = 0; i < roster->count; i++) {
        const mr_tracked_job *member = &roster->members[i];
        mr_state_entry entry = {.id = member->id, .manual = member->manual};
        if (!mr_job_table_has(roster, member))
            continue;
        if (book->kind == MR_STATE_ENTRY_WITH_VALUES) {
            entry = entry_of(member);
        } else if (!member->manual && roster->has_judged_all) {
            const mr_tracked_job *array = array_of(roster, member->id, member->array_id);
            if (!array || !array->manual)
                continue;
        }
        if (mr_state_file_put(book, &entry, err) < 0)
            return -1;
    }
    return 0;
}

/* Until every job has been judged, the book that was found must stay whole and keep its kind. */
static int save(mr_job_table *roster, mr_state_entry_kind kind, mr_error *err)
{
    mr_state_file fresh = {.kind = kind};
    mr_state_file *book = roster->has_judged_all ? &fresh : &roster->found;
    int result =
        list_members(roster, book, err) < 0 ? -1 : mr_state_file_save(book, roster->folder, err);
    mr_state_file_clear(&fresh);
    roster->must_save = result < 0;
    roster->should_save = false;
    roster->unwritten_count = roster->appended = 0;
    return result;
}

static int flush(mr_job_table *roster, mr_error *err)
{
    size_t count = roster->unwritten_count;
    if (roster->must_save)
        return save(roster, MR_STATE_ENTRY_MANUAL_ONLY, err);
    roster->unwritten_count = 0;
    roster->appended += count;
    roster->must_save =
        count && mr_state_file_append(roster->folder, roster->unwritten, count, err) < 0;
    return roster->must_save ? -1 : 0;
}

int mr_job_table_announce(mr_job_table *roster, const mr_tracked_job *member, int32_t value,
                          mr_error *err)
{
    if (!keeps_values(roster))
        return flush(roster, err);
    if (value == member->value)
        return 0;
    if (flush(roster, err) < 0)
        return -1;
    mr_state_entry entry = entry_of(member);
    mr_state_file_record(&entry, value);
    roster->must_save = mr_state_file_append(roster->folder, &entry, 1, err) < 0;
    return roster->must_save ? -1 : 0;
}

void mr_job_table_begin_walk(mr_job_table *roster)
{
    roster->walk++;
    roster->next = roster->seen = 0;
    roster->missed_some = false;
}

int mr_job_table_end_walk(mr_job_table *roster, mr_error *err)
{
    if (roster->missed_some)
        return 0;
    roster->last_walk = roster->walk;
    mr_symbols_clear(&roster->past);
    if (roster->count > 2 * roster->seen + SLACK)
        tidy(roster);
    roster->must_save |=
        !roster->has_judged_all || roster->should_save || roster->appended > roster->seen + SLACK;
    roster->has_judged_all = true;
    mr_state_file_clear(&roster->found);
    return flush(roster, err) < 0 ? -1 : 1;
}

int mr_job_table_close(mr_job_table *roster, mr_error *err)
{
    int result = 0;
    if (roster->lock >= 0) {
        result = save(roster, MR_STATE_ENTRY_WITH_VALUES, err);
        close(roster->lock);
    }
    free(roster->members);
    free(roster->heads);
    free(roster->links);
    free(roster->past_manuals);
    free(roster->unwritten);
    mr_symbols_clear(&roster->past);
    mr_state_file_clear(&roster->found);
    return result;
}
