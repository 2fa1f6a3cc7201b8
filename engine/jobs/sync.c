/* Makes one engine's jobs those of another. */
#include "engine/host.h"
#include "engine/internal.h"

int mr_sync_jobs(mr_engine *engine, mr_engine *model, mr_time now, mr_error *err)
{
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(engine, &cursor));) {
        if (mr_ids_find(&model->jobs.ids, job->id) == MR_NONE &&
            mr_cancel(engine, job->id, now, err) < 0)
            return -1;
    }
    for (size_t cursor = 0; (job = mr_next_job(model, &cursor));) {
        const mr_job *known = mr_get_job(engine, job->id);
        if (known && mr_same_job(known, job))
            continue;
        if ((known ? mr_change : mr_submit)(engine, job, now, err) < 0)
            return -1;
    }
    return 0;
}
