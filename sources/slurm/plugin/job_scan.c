#include "sources/slurm/plugin/job_scan.h"

#include "util/array.h"
#include "util/os/parallel_for.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    BATCH_JOBS = 256,
    JOBS_WORTH_A_THREAD = 16384, /* Fewer fit in the cache. */
};

typedef struct mr_scan_batch {
    void *jobs[BATCH_JOBS];
    mr_job_summary summaries[BATCH_JOBS];
    atomic_bool is_read;
} batch;

void mr_job_scanner_clear(mr_job_scanner *scanner)
{
    free(scanner->batches);
    *scanner = (mr_job_scanner){0};
}

/* ---- On one thread -------------------------------------------------------------------------- */

typedef struct {
    const mr_controller *controller;
    mr_summary_visitor visit;
    void *data;
} lone_scan;

static int visit_job(void *job, void *data)
{
    const lone_scan *scan = data;
    mr_job_summary summary;
    scan->controller->summarize_jobs(&job, 1, &summary);
    scan->visit(scan->data, &summary);
    return 0;
}

void mr_scan_jobs_alone(const mr_controller *controller, mr_summary_visitor visit, void *data)
{
    controller->each_job(visit_job, &(lone_scan){controller, visit, data});
}

/* ---- On two threads ------------------------------------------------------------------------- */

typedef struct {
    const mr_controller *controller;
    batch *batches;
    size_t job_count;
    size_t batch_count;
    pthread_t helper;
    bool has_helper;
    /* A token for each batch whose jobs are known, and at the end one more, which is never used up.
     */
    sem_t listed;
    atomic_size_t claimed;           /* The batches that a thread has begun to read. */
    _Alignas(64) size_t jobs_listed; /* It changes often, so it has a cache line of its own. */
} shared_scan;

static size_t size_of_batch(const shared_scan *scan, size_t index)
{
    return MR_MIN(scan->job_count - index * BATCH_JOBS, BATCH_JOBS);
}

static int list_job(void *job, void *data)
{
    shared_scan *scan = data;
    size_t index = scan->jobs_listed++;
    scan->batches[index / BATCH_JOBS].jobs[index % BATCH_JOBS] = job;
    if (scan->jobs_listed % BATCH_JOBS == 0 || scan->jobs_listed == scan->job_count)
        sem_post(&scan->listed);
    return 0;
}

/* Returns false if every batch has been claimed. */
static bool read_next_batch(shared_scan *scan)
{
    while (sem_wait(&scan->listed) < 0)
        continue;
    size_t index = scan->claimed++;
    if (index >= scan->batch_count) {
        sem_post(&scan->listed);
        return false;
    }
    batch *next = &scan->batches[index];
    scan->controller->summarize_jobs(next->jobs, size_of_batch(scan, index), next->summaries);
    next->is_read = true;
    return true;
}

static void *read_batches(void *scan)
{
    while (read_next_batch(scan))
        continue;
    return NULL;
}

static void join_helper(shared_scan *scan)
{
    if (scan->has_helper)
        pthread_join(scan->helper, NULL);
    scan->has_helper = false;
}

/* The hook reads whatever the helper has not reached, so a slow helper costs it only one batch. */
static void visit_batches(shared_scan *scan, mr_summary_visitor visit, void *data)
{
    for (size_t index = 0; index < scan->batch_count; index++) {
        batch *next = &scan->batches[index];
        while (!next->is_read) {
            if (!read_next_batch(scan))
                join_helper(scan);
        }
        for (size_t i = 0, count = size_of_batch(scan, index); i < count; i++)
            visit(data, &next->summaries[i]);
        next->is_read = false;
    }
}

bool mr_scan_jobs_with_helper(mr_job_scanner *scanner, const mr_controller *controller,
                              mr_summary_visitor visit, void *data)
{
    shared_scan scan = {controller, .job_count = controller->count_jobs()};
    scan.batch_count = (scan.job_count + BATCH_JOBS - 1) / BATCH_JOBS;
    if (MR_RESERVE(scanner->batches, scanner->capacity, scan.batch_count, NULL) < 0)
        return false;
    scan.batches = scanner->batches;
    sem_init(&scan.listed, 0, 0);
    bool has_started = scan.has_helper =
        pthread_create(&scan.helper, NULL, read_batches, &scan) == 0;
    if (has_started) {
        controller->each_job(list_job, &scan);
        sem_post(&scan.listed);
        visit_batches(&scan, visit, data);
        join_helper(&scan);
    }
    sem_destroy(&scan.listed);
    return has_started;
}

void mr_scan_jobs(mr_job_scanner *scanner, const mr_controller *controller,
                  mr_summary_visitor visit, void *data)
{
    bool is_worth_a_thread = controller->count_jobs() >= JOBS_WORTH_A_THREAD && mr_core_count() > 1;
    if (!is_worth_a_thread || !mr_scan_jobs_with_helper(scanner, controller, visit, data))
        mr_scan_jobs_alone(controller, visit, data);
}
