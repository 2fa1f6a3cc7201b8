#include "engine/jobs/array_tasks.h"

#include "engine/host.h"
#include "engine/jobs/states.h"
#include "engine/order/bypass_counts.h"

#include <inttypes.h>
#include <stdio.h>

enum { ID_PREFIX_MAX = 960, ID_SIZE = 1024 };

/* The id is ARRAY_N. If another job has that, a further number makes it unique: otherwise the array
 * would block every take that it fits. */
static void name_task(const mr_engine *engine, const mr_job *array, char id[ID_SIZE])
{
    size_t prefix = MR_MIN(strlen(array->id), ID_PREFIX_MAX);
    while (prefix && (array->id[prefix] & 0xC0) == 0x80) /* Cuts between UTF-8 characters. */
        prefix--;
    int length = snprintf(id, ID_SIZE, "%.*s_%" PRId64, (int)prefix, array->id, array->array_task);
    for (unsigned i = 2; mr_engine_find(engine, id, NULL) != MR_NONE; i++)
        snprintf(id + length, (size_t)(ID_SIZE - length), "_%u", i);
}

/* The array is scored again, since policies may read `tasks`. */
static void remove_tasks(mr_engine *engine, uint32_t array, double count)
{
    mr_jobs_add_to_number(&engine->jobs, MR_NUMBER_TASKS, array, -count);
    mr_jobs_add_to_number(&engine->jobs, MR_NUMBER_ARRAY_TASK, array, count);
    mr_transition(engine, array, MR_READY);
}

uint32_t mr_start_task(mr_engine *engine, uint32_t row, mr_error *err)
{
    uint32_t array = mr_rows_job(&engine->rows, row);
    char id[ID_SIZE];
    mr_job_copy task;
    mr_jobs_load(&engine->jobs, array, &task);
    name_task(engine, &task.job, id);
    task.job.id = id;
    task.job.tasks = 1;
    task.job.start = engine->now;
    const char *partition = mr_jobs_text(&engine->jobs, MR_TEXT_PARTITION, row);
    if (mr_submit_running_in(engine, &task.job, partition, engine->now, err) < 0)
        return MR_NONE;
    if (engine->bypass_counts)
        mr_bypass_counts_add_start(engine, row);
    remove_tasks(engine, array, 1);
    uint32_t task_row =
        mr_engine_find_row(engine, mr_engine_find(engine, id, NULL), partition, NULL);
    engine->rows.priority[task_row] = engine->rows.priority[row];
    return task_row;
}

void mr_return_task(mr_engine *engine, uint32_t task, uint32_t array)
{
    mr_retire(engine, task);
    remove_tasks(engine, array, -1);
}
