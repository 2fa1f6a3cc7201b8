#include "slurm/array_id.h"

#include "engine/fields.h"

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

/* `name` is an array's id, of `length` digits, an underscore, and a task or a bracketed list. */
static bool holds(const mr_job *job, const char *name, size_t length)
{
    const char *array = mr_job_extra(job, "array_job_id"), *tasks = name + length + 1;
    if (strlen(array) != length || strncmp(array, name, length) != 0)
        return false;
    const char *pending = mr_job_extra(job, "array_tasks");
    /* squeue cuts long lists short, and an array has one record for its pending tasks anyway. */
    if (*tasks == '[')
        return *pending != '\0';
    if (!*tasks || tasks[strspn(tasks, DIGITS)])
        return false;
    return lists_task(*pending ? pending : mr_job_extra(job, "array_task_id"),
                      strtoul(tasks, NULL, 10));
}

static const char *find_id(mr_engine *engine, const char *name)
{
    size_t length = strspn(name, DIGITS);
    if (!length || name[length] != '_' || mr_get_job(engine, name))
        return name;
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine));) {
        const mr_job *job = mr_get_job(engine, row->id);
        if (job && holds(job, name, length))
            return job->id;
    }
    return name;
}

char *mr_resolve_array_id(mr_engine *engine, const char *name, mr_error *err)
{
    char *id = strdup(find_id(engine, name));
    if (!id)
        mr_set_error(err, MR_ENOMEM, "out of memory");
    return id;
}
