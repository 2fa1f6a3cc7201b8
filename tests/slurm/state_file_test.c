/* Reading and writing the state file. */
#include "sources/slurm/write_back/state_file.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER      "moonrank-state 1 with-values\n"
#define BYTES(text) text, sizeof(text) - 1

static char directory[64];
static mr_state_file state_file;
static mr_error err;

static void set_up(void)
{
    strcpy(directory, "/tmp/moonrank-state-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory));
}

static void tear_down(void)
{
    mr_state_file_clear(&state_file);
    mr_state_file_remove(directory, NULL);
    rmdir(directory);
}

static int read_bytes(const char *bytes, size_t length)
{
    char path[128];
    snprintf(path, sizeof path, "%s/" MR_STATE_FILE_NAME, directory);
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fwrite(bytes, 1, length, file);
    fclose(file);
    return mr_state_file_read(&state_file, directory, &err);
}

/* Every later release must read these two as they stand. */
START_TEST(version_1_is_read_and_written)
{
    const char *text = HEADER "7 -5 95 45 -5\n4294967295 2147483645\n";
    assert_ok(read_bytes(text, strlen(text)), &err);
    ck_assert_int_eq(mr_state_file_classify(&state_file, 7, 0, 45).manual, -5);
    ck_assert_int_eq(mr_state_file_classify(&state_file, 7, 0, 46).manual, 46);
    ck_assert_int_eq(mr_state_file_classify(&state_file, 8, 7, 95).manual, -5);
    ck_assert_int_eq(mr_state_file_classify(&state_file, UINT32_MAX, 0, 1).manual, 2147483645);
    assert_ok(mr_state_file_save(&state_file, directory, &err), &err);
    char *saved = mr_state_file_text(directory, &err);
    ck_assert_pstr_eq(saved, text);
    free(saved);

    mr_state_file_clear(&state_file);
    assert_ok(read_bytes(BYTES("moonrank-state 1 manual-only\n7 3\n7 4\n")), &err);
    ck_assert_int_eq(mr_state_file_classify(&state_file, 7, 0, 99).manual, 4);
    ck_assert_int_eq(mr_state_file_classify(&state_file, 8, 0, 99).manual, 0);
}
END_TEST

START_TEST(a_torn_last_line_is_left_out)
{
    const char *text = HEADER "7 1 101\n7 -25 175\n";
    for (size_t length = strlen(HEADER "7 1 101\n"); length <= strlen(text); length++) {
        assert_ok(read_bytes(text, length), &err);
        ck_assert_int_eq(mr_state_file_find(&state_file, 7)->manual,
                         length < strlen(text) ? 1 : -25);
        mr_state_file_clear(&state_file);
    }
}
END_TEST

static const struct {
    const char *bytes;
    size_t length;
    const char *error;
} damage[] = {
    {BYTES(""), "damaged"},
    {BYTES("7 1 101\n"), ":1: "},
    {BYTES("moonrank-state 2 with-values\n"), "newer moonrank"},
    {BYTES(HEADER "7\n"), ":2: expected an id"},
    {BYTES(HEADER "7 1\n8 1 2 3 4 5 6\n"), ":3: expected an id"},
    {BYTES(HEADER "0 1\n"), ":2: "},
    {BYTES(HEADER "7 2147483646\n"), ":2: "},
    {BYTES(HEADER "7 1x\n"), ":2: "},
    {BYTES(HEADER "7 1\n\0\0\0\n8 1\n"), "NUL bytes"},
};

START_TEST(damage_is_rejected)
{
    ck_assert_int_eq(read_bytes(damage[_i].bytes, damage[_i].length), -1);
    assert_contains(err.text, damage[_i].error);
    assert_contains(err.text, MR_STATE_FILE_NAME);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, version_1_is_read_and_written);
    tcase_add_test(tests, a_torn_last_line_is_left_out);
    add_table_test(tests, damage_is_rejected, damage);
}
