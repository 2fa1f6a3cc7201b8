#include "util/os/parallel_for.h"

#include "util/error.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    void (*body)(void *data, size_t index);
    void *data;
    size_t count;
    atomic_size_t next;
} loop;

size_t mr_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void *work(void *data)
{
    loop *shared = data;
    for (size_t index; (index = atomic_fetch_add(&shared->next, 1)) < shared->count;)
        shared->body(shared->data, index);
    return NULL;
}

void mr_parallel_for(size_t count, size_t threads, void (*body)(void *data, size_t index),
                     void *data)
{
    loop shared = {.body = body, .data = data, .count = count};
    pthread_t others[MR_THREADS_MAX];
    size_t wanted = MR_MIN(MR_MIN(threads, count), MR_THREADS_MAX), started = 0;
    while (started + 1 < wanted && pthread_create(&others[started], NULL, work, &shared) == 0)
        started++;
    work(&shared);
    while (started)
        pthread_join(others[--started], NULL);
}
