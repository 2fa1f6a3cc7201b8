#include "serve/source_changes.h"

#include "engine/host.h"
#include "sources/load.h"

/* The snapshot is released this often, so that a publication can update it in place. */
enum { JOBS_PER_RELEASE = 1024 };

typedef struct {
    mr_publisher *publisher;
    mr_job_changes *changes;
    const mr_web_snapshot *snapshot;
    size_t compared;
} comparison;

static void release_snapshot(comparison *c)
{
    if (c->snapshot)
        mr_publisher_release(c->publisher, c->snapshot);
    c->snapshot = NULL;
}

static const mr_jobs *known_jobs(comparison *c)
{
    if (c->compared++ % JOBS_PER_RELEASE == 0) {
        release_snapshot(c);
        c->snapshot = mr_publisher_acquire(c->publisher);
    }
    return &c->snapshot->queue.jobs;
}

static int submit_if_changed(void *data, const mr_job *job, mr_error *err)
{
    comparison *c = data;
    return mr_job_changes_submit(c->changes, known_jobs(c), job, err);
}

int mr_read_changed_jobs(const mr_source *source, mr_publisher *publisher, mr_job_changes *changes,
                         mr_error *err)
{
    comparison c = {.publisher = publisher, .changes = changes};
    bool failed = !(changes->jobs = mr_engine_new(NULL, err)) ||
                  mr_job_changes_begin(changes, known_jobs(&c), err) < 0 ||
                  source->spec.kind->jobs(source, submit_if_changed, &c, err) < 0 ||
                  mr_job_changes_end(changes, known_jobs(&c), err) < 0;
    bool needs_all = !failed && mr_job_changes_may_pass_limits(changes, known_jobs(&c));
    release_snapshot(&c);
    if (!needs_all)
        return failed ? -1 : 0;
    mr_job_changes_clear(changes);
    if (!(changes->jobs = mr_load_jobs(source, err)))
        return -1;
    return mr_compare_all_jobs(source, publisher, changes, err);
}

int mr_compare_all_jobs(const mr_source *source, mr_publisher *publisher, mr_job_changes *changes,
                        mr_error *err)
{
    const mr_source_ops *kind = source->spec.kind;
    changes->follows = kind->follow != NULL;
    if (kind->follow && kind->follow(source, changes->jobs, err) < 0)
        return -1;
    comparison c = {.publisher = publisher, .changes = changes};
    int result = mr_job_changes_begin(changes, known_jobs(&c), err);
    for (uint32_t slot = 0; result == 0 && slot < mr_engine_jobs(changes->jobs)->end; slot++)
        result = mr_job_changes_compare(changes, known_jobs(&c), slot, err);
    if (result == 0)
        result = mr_job_changes_end(changes, known_jobs(&c), err);
    release_snapshot(&c);
    return result;
}
