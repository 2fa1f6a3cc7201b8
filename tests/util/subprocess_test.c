#include "tests/support/suite.h"
#include "util/os/subprocess.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

START_TEST(commands_run_together_and_inherit_nothing)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(dup2(STDERR_FILENO, 99), 99);
    setenv("SQUEUE_USERS", "alice", 1);
    setenv("SLURM_CONF", "/kept", 1);
    mr_run runs[] = {
        {.argv = MR_WORDS("cat"), .input = "$(a) `b`\n"},
        {.argv = MR_WORDS("printenv", "SQUEUE_USERS", "SLURM_CONF", "SPRIO_FORMAT"),
         .environment = MR_WORDS("SPRIO_FORMAT=%i")},
        {.argv = MR_WORDS("grep", "SigBlk", "/proc/self/status")},
        {.argv = MR_WORDS("sh", "-c", "kill -PIPE $$")},
        {.argv = MR_WORDS("test", "-e", "/proc/self/fd/99")},
        {.argv = MR_WORDS("sh", "-c", "echo warning >&2; echo cause >&2; exit 3")},
    };
    mr_run_options limits = {.timeout = TEST_TIMEOUT,
                             .output_max = 100000,
                             .cancel_fd = -1,
                             .unset = MR_WORDS("SQUEUE_", "SPRIO_")};
    mr_error err;
    assert_ok(mr_run_all(runs, MR_COUNT(runs), &limits, &err), &err);
    ck_assert_str_eq(mr_buffer_text(&runs[0].output), runs[0].input);
    ck_assert_str_eq(mr_buffer_text(&runs[1].output), "/kept\n%i\n");
    ck_assert_str_eq(mr_buffer_text(&runs[2].output), "SigBlk:\t0000000000000000\n");
    ck_assert_int_eq(runs[3].status, 128 + SIGPIPE);
    ck_assert_int_eq(runs[4].status, 1);
    ck_assert_int_eq(mr_run_check(&runs[5], &err), -1);
    ck_assert_str_eq(err.text, "sh failed with status 3: cause");
    for (size_t i = 0; i < MR_COUNT(runs); i++)
        mr_run_clear(&runs[i]);
}
END_TEST

static const struct {
    const char *argv[4];
    double timeout;
    bool cancelled;
    const char *error;
} failures[] = {
    {{"no-such-command"}, TEST_TIMEOUT, false, "no-such-command is not in PATH"},
    {{"sleep", "600"}, 0.05, false, "sleep did not answer within 0.05 s"},
    {{"sh", "-c", "exec sleep 600 >&- 2>&-"}, 0.05, false, "sh did not answer"},
    {{"sleep", "600"}, 600, true, "sleep was cancelled"},
    {{"yes"}, TEST_TIMEOUT, false, "yes printed more than the limit of 100000 bytes"},
};

START_TEST(a_limit_ends_the_command)
{
    mr_run run = {.argv = failures[_i].argv};
    mr_run_options limits = {.timeout = failures[_i].timeout,
                             .output_max = 100000,
                             .cancel_fd = eventfd(failures[_i].cancelled, 0),
                             .if_missing = "install it",
                             .if_slow = "wait"};
    mr_error err;
    ck_assert_int_eq(mr_run_all(&run, 1, &limits, &err), -1);
    assert_contains(err.text, failures[_i].error);
    mr_run_clear(&run);
    close(limits.cancel_fd);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, commands_run_together_and_inherit_nothing);
    add_table_test(tests, a_limit_ends_the_command, failures);
}
