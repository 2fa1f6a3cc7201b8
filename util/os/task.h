/* Runs a function on a thread of its own, for a caller that sleeps in poll(). A task can be started
 * again once it has been joined. Start from a zeroed one. */
#pragma once

#include "util/error.h"

#include <pthread.h>

typedef struct {
    int done_fd;   /* Readable once the function has returned. */
    int cancel_fd; /* Readable once the function should return. It polls this, and never reads it.
                    */
    bool is_open;
    bool busy; /* From the start until the join. */
    bool has_thread;
    pthread_t thread;
    void (*run)(void *data);
    void *data;
} mr_task;

int mr_task_open(mr_task *task, void (*run)(void *data), void *data, mr_error *err);
/* Cancels the task if it is busy. */
void mr_task_close(mr_task *task);

/* If the system has no thread to spare, the function runs before this returns. */
void mr_task_start(mr_task *task);
/* Waits until the function has returned. */
void mr_task_join(mr_task *task);
/* Asks the function to return, and joins. Returns false if it had returned already. */
bool mr_task_cancel(mr_task *task);
