#include "sources/slurm/plugin/worker.h"

#include "util/os/timed_wait.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Lua and its compiler recurse. The controller's own threads have 1 MiB. */
#define STACK_BYTES ((size_t)32 << 20)

struct mr_worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_task;
    pthread_cond_t is_free;
    bool is_taken; /* Claimed, or running a task. */
    bool must_end;
    void (*task)(void *data);
    void *data;
    uint64_t tasks_done;
    void (*queued_task)(void *data); /* It runs before anyone else can claim the worker. */
    void *queued_data;
    uint64_t queued_number; /* The value of `tasks_done` once the last queued task to begin ends. */
};

/* Frees the worker, or hands it to the queued task. The caller holds the lock. */
static void pass_on(mr_worker *worker)
{
    worker->task = worker->queued_task;
    worker->data = worker->queued_data;
    worker->queued_task = NULL;
    worker->is_taken = worker->task != NULL;
    if (worker->task) {
        worker->queued_number = worker->tasks_done + 1;
        pthread_cond_signal(&worker->has_task);
    }
    pthread_cond_broadcast(&worker->is_free);
}

static void *work(void *data)
{
    mr_worker *worker = data;
    pthread_mutex_lock(&worker->lock);
    while (!worker->must_end) {
        if (!worker->task) {
            pthread_cond_wait(&worker->has_task, &worker->lock);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        worker->task(worker->data);
        pthread_mutex_lock(&worker->lock);
        worker->tasks_done++;
        pass_on(worker);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

/* The controller has a thread of its own for signals, and this one must not take any from it. */
static int start_thread(mr_worker *worker)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int failure = pthread_create(&worker->thread, &attributes, work, worker);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}

static void destroy(mr_worker *worker)
{
    pthread_cond_destroy(&worker->is_free);
    pthread_cond_destroy(&worker->has_task);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

mr_worker *mr_worker_new(mr_error *err)
{
    mr_worker *worker = calloc(1, sizeof *worker);
    if (!worker) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    mr_timed_wait_init(&worker->is_free);
    pthread_cond_init(&worker->has_task, NULL);
    pthread_mutex_init(&worker->lock, NULL);
    int failure = start_thread(worker);
    if (!failure)
        return worker;
    mr_set_error(err, MR_ENOMEM, "cannot start a thread: %s", strerror(failure));
    destroy(worker);
    return NULL;
}

void mr_worker_free(mr_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->must_end = true;
    pthread_cond_signal(&worker->has_task);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    destroy(worker);
}

/* Waits for a change in the worker. Returns false once the deadline has passed. */
static bool await(mr_worker *worker, double deadline)
{
    return mr_timed_wait(&worker->is_free, &worker->lock, deadline);
}

bool mr_worker_claim(mr_worker *worker, double deadline)
{
    pthread_mutex_lock(&worker->lock);
    for (bool has_time = true; worker->is_taken && has_time;)
        has_time = await(worker, deadline);
    bool is_ours = !worker->is_taken;
    worker->is_taken = true;
    pthread_mutex_unlock(&worker->lock);
    return is_ours;
}

void mr_worker_release(mr_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    pass_on(worker);
    pthread_mutex_unlock(&worker->lock);
}

bool mr_worker_run(mr_worker *worker, void (*task)(void *data), void *data, double deadline)
{
    pthread_mutex_lock(&worker->lock);
    uint64_t previous = worker->tasks_done;
    worker->task = task;
    worker->data = data;
    pthread_cond_signal(&worker->has_task);
    for (bool has_time = true; worker->tasks_done == previous && has_time;)
        has_time = await(worker, deadline);
    bool is_done = worker->tasks_done != previous;
    pthread_mutex_unlock(&worker->lock);
    return is_done;
}

void mr_worker_queue(mr_worker *worker, void (*task)(void *data), void *data, double deadline)
{
    pthread_mutex_lock(&worker->lock);
    worker->queued_task = task;
    worker->queued_data = data;
    if (!worker->is_taken)
        pass_on(worker);
    for (bool has_time = true;
         (worker->queued_task || worker->tasks_done < worker->queued_number) && has_time;)
        has_time = await(worker, deadline);
    pthread_mutex_unlock(&worker->lock);
}
