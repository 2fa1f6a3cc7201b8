#include "explain/array_id.h"

#include "formats/job_file/states.h"

#include <stdlib.h>

#define DIGITS "0123456789"

/* `list` is as in "1,3,5-9:2%4". */
static bool lists_task(const char *list, unsigned long task)
{
    for (;;) {
        char *end;
        unsigned long first = strtoul(list, &end, 10), last = first, step = 1;
        if (end == list)
            return false;
        if (*end == '-')
            last = strtoul(end + 1, &end, 10);
        if (*end == ':')
            step = strtoul(end + 1, &end, 10);
        if (step && first <= task && task <= last && (task - first) % step == 0)
            return true;
        if (*end != ',')
            return false;
        list = end + 1;
    }
}

/* NULL if no job has had that extra field. */
static const mr_text_column *extra_column(const mr_jobs *jobs, const char *name)
{
    uint32_t symbol = mr_symbols_find(&jobs->extra_names, name);
    return symbol == MR_NONE ? NULL : &jobs->texts[MR_TEXT_EXTRA + symbol - 1];
}

/* `tasks` is one task or a bracketed list. */
static bool has_pending(const mr_text_column *lists, uint32_t slot, const char *tasks)
{
    if (!lists || !lists->symbols[slot])
        return false;
    /* squeue cuts long lists short, and an array has one record for its pending tasks anyway. */
    return *tasks == '[' || (!tasks[strspn(tasks, DIGITS)] &&
                             lists_task(mr_symbols_text(&lists->table, lists->symbols[slot]),
                                        strtoul(tasks, NULL, 10)));
}

/* `name` has a plus sign after its first `length` bytes. */
static uint32_t find_component(const mr_jobs *jobs, const char *name, size_t length)
{
    const mr_text_column *leaders = extra_column(jobs, MR_EXTRA_HET_ID);
    const mr_text_column *offsets = extra_column(jobs, MR_EXTRA_HET_OFFSET);
    if (!leaders || !offsets)
        return MR_NONE;
    uint32_t leader = mr_symbols_find_bytes(&leaders->table, name, length);
    uint32_t offset = mr_symbols_find(&offsets->table, name + length + 1);
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (leaders->symbols[slot] == leader && offsets->symbols[slot] == offset &&
            mr_jobs_state(jobs, slot))
            return slot;
    }
    return MR_NONE;
}

uint32_t mr_find_job_or_task(const mr_jobs *jobs, const char *name)
{
    uint32_t slot = mr_ids_find(&jobs->ids, name);
    size_t length = strspn(name, DIGITS);
    if (slot == MR_NONE && length && name[length] == '+')
        return find_component(jobs, name, length);
    const mr_text_column *arrays = extra_column(jobs, "array_job_id");
    if (slot != MR_NONE || !arrays || !length || name[length] != '_' || !name[length + 1])
        return slot;
    uint32_t array = mr_symbols_find_bytes(&arrays->table, name, length);
    if (array == MR_NONE)
        return MR_NONE;
    const char *tasks = name + length + 1;
    const mr_text_column *lists = extra_column(jobs, "array_tasks");
    slot = mr_ids_find(&jobs->ids, mr_symbols_text(&arrays->table, array));
    if (slot != MR_NONE && has_pending(lists, slot, tasks))
        return slot;
    const mr_text_column *own = extra_column(jobs, "array_task_id");
    uint32_t task = own ? mr_symbols_find(&own->table, tasks) : MR_NONE;
    for (slot = 0; slot < jobs->end; slot++) {
        if (arrays->symbols[slot] == array && mr_jobs_state(jobs, slot) &&
            ((own && own->symbols[slot] == task) || has_pending(lists, slot, tasks)))
            return slot;
    }
    return MR_NONE;
}

mr_job_array mr_find_array(const mr_jobs *jobs, const char *name)
{
    size_t length = strspn(name, DIGITS);
    const mr_text_column *arrays = extra_column(jobs, "array_job_id");
    if (!arrays || !length || name[length + (name[length] == '_')])
        return (mr_job_array){0};
    return (mr_job_array){arrays->symbols, mr_symbols_find_bytes(&arrays->table, name, length)};
}
