/* Starts one task of an array as a job of its own. */
#include "engine/host.h"
#include "engine/jobs/states.h"
#include "engine/order/offer.h"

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

const char *mr_start_task(mr_engine *engine, const char *id, const char *partition, mr_time now,
                          mr_error *err)
{
    uint32_t array = mr_engine_find(engine, id, err);
    if (array == MR_NONE)
        return NULL;
    char task_id[ID_SIZE];
    mr_job_copy task;
    mr_jobs_load(&engine->jobs, array, &task);
    name_task(engine, &task.job, task_id);
    task.job.id = task_id;
    task.job.tasks = 1;
    task.job.state = MR_RUNNING;
    task.job.start = now;
    if (mr_submit_running_in(engine, &task.job, partition, now, err) < 0)
        return NULL;
    engine->jobs.numbers[MR_NUMBER_TASKS][array]--;
    engine->jobs.numbers[MR_NUMBER_ARRAY_TASK][array]++;
    mr_transition(engine, array, MR_READY); /* Scores it again, since policies may read `tasks`. */
    return mr_ids_text(&engine->jobs.ids, mr_engine_find(engine, task_id, NULL));
}
