#include "util/os/task.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

int mr_task_open(mr_task *task, void (*run)(void *data), void *data, mr_error *err)
{
    *task = (mr_task){.done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                      .cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                      .is_open = true,
                      .run = run,
                      .data = data};
    if (task->done_fd < 0 || task->cancel_fd < 0)
        return mr_fail(err, MR_EIO, "cannot make a descriptor: %s", strerror(errno));
    return 0;
}

void mr_task_close(mr_task *task)
{
    if (task->busy)
        mr_task_cancel(task);
    if (task->is_open && task->done_fd >= 0)
        close(task->done_fd);
    if (task->is_open && task->cancel_fd >= 0)
        close(task->cancel_fd);
    task->is_open = false;
}

static void *run_task(void *data)
{
    mr_task *task = data;
    task->run(task->data);
    eventfd_write(task->done_fd, 1);
    return NULL;
}

void mr_task_start(mr_task *task)
{
    task->busy = true;
    task->has_thread = pthread_create(&task->thread, NULL, run_task, task) == 0;
    if (!task->has_thread)
        run_task(task);
}

void mr_task_join(mr_task *task)
{
    eventfd_t count;
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    eventfd_read(task->done_fd, &count);
    eventfd_read(task->cancel_fd, &count);
    task->busy = task->has_thread = false;
}

bool mr_task_cancel(mr_task *task)
{
    eventfd_t count;
    bool was_running = eventfd_read(task->done_fd, &count) < 0;
    eventfd_write(task->cancel_fd, 1);
    mr_task_join(task);
    return was_running;
}
