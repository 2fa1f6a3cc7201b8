#include "tests/support/suite.h"
#include "util/os/atomic_file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char directory[] = "/tmp/moonrank-save-XXXXXX";

static void enter(void)
{
    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
}

/* The directory can be removed only if no temporary file was left. */
static void leave(void)
{
    unlink("file");
    unlink("link");
    ck_assert_int_eq(rmdir(directory), 0);
}

static int save(const char *path, const char *content, unsigned mode, mr_error *err)
{
    mr_buffer out = {0};
    mr_put(&out, content);
    int result = mr_save_file(path, &out, mode, err);
    mr_buffer_clear(&out);
    return result;
}

static void assert_read(int fd, const char *content)
{
    char bytes[64] = "";
    ck_assert_int_ge(read(fd, bytes, sizeof bytes - 1), 0);
    ck_assert_str_eq(bytes, content);
    close(fd);
}

static unsigned mode_of(const char *path)
{
    struct stat file;
    ck_assert_int_eq(lstat(path, &file), 0);
    return file.st_mode;
}

START_TEST(a_failed_write_leaves_the_old_content)
{
    mr_error err;
    struct rlimit usual;
    assert_ok(save("file", "old", MR_USUAL_MODE, &err), &err);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    int result = save("file", "more than fits", MR_USUAL_MODE, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert_int_eq(result, -1);
    assert_contains(err.text, "cannot write file: File too large");
    assert_read(open("file", O_RDONLY), "old");
}
END_TEST

START_TEST(permissions_and_links_are_kept)
{
    mr_error err;
    umask(077);
    assert_ok(save("file", "one", 0644, &err), &err);
    ck_assert_int_eq(symlink("file", "link"), 0);
    assert_ok(save("link", "two", MR_USUAL_MODE, &err), &err);
    ck_assert_uint_eq(mode_of("file"), S_IFREG | 0644);
    ck_assert(S_ISLNK(mode_of("link")));
    assert_read(open("file", O_RDONLY), "two");
}
END_TEST

START_TEST(a_pipe_is_written_in_place)
{
    mr_error err;
    ck_assert_int_eq(mkfifo("file", 0600), 0);
    int fd = open("file", O_RDONLY | O_NONBLOCK);
    assert_ok(save("file", "through", MR_USUAL_MODE, &err), &err);
    assert_read(fd, "through");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter, leave);
    tcase_add_test(tests, a_failed_write_leaves_the_old_content);
    tcase_add_test(tests, permissions_and_links_are_kept);
    tcase_add_test(tests, a_pipe_is_written_in_place);
}
