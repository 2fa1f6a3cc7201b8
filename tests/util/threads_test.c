#include "tests/support/suite.h"
#include "util/os/parallel_for.h"
#include "util/os/task.h"

#include <poll.h>

static bool is_readable(int fd, int milliseconds)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds) == 1;
}

static void wait_for_cancel(void *task)
{
    is_readable(((const mr_task *)task)->cancel_fd, -1);
}

START_TEST(a_cancelled_task_can_start_again)
{
    mr_task task;
    mr_error err;
    assert_ok(mr_task_open(&task, wait_for_cancel, &task, &err), &err);
    for (int i = 0; i < 2; i++) {
        mr_task_start(&task);
        ck_assert(task.busy && mr_task_cancel(&task));
        ck_assert(!task.busy && !is_readable(task.done_fd, 0) && !is_readable(task.cancel_fd, 0));
    }
    mr_task_close(&task);
}
END_TEST

static void count_call(void *calls, size_t index)
{
    ((int *)calls)[index]++;
}

START_TEST(each_index_is_visited_once)
{
    int calls[1001] = {0};
    mr_parallel_for(1000, (size_t)_i, count_call, calls);
    for (size_t i = 0; i < MR_COUNT(calls); i++)
        ck_assert_int_eq(calls[i], i < 1000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_cancelled_task_can_start_again);
    tcase_add_loop_test(tests, each_index_is_visited_once, 0, 5);
}
