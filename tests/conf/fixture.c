#include "tests/conf/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char notes[4096];
static char directory[64];

static void enter_directory(void)
{
    notes[0] = '\0';
    snprintf(directory, sizeof directory, "/tmp/moonrank-conf-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chdir(directory), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_directory(void)
{
    ck_assert_int_eq(chdir("/"), 0);
    ck_assert_int_eq(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

void add_scratch_directory(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_directory, remove_directory);
}

void write_bytes(const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, length, file), length);
    ck_assert_int_eq(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static void add_note(void *data, const char *message)
{
    char *text = data;
    snprintf(text + strlen(text), sizeof notes - strlen(text), "%s\n", message);
}

int try_load(mr_rules *rules, const char *yaml, mr_error *err)
{
    mr_options options = mr_options_defaults();
    options.log = add_note;
    options.log_data = notes;
    write_text(CONFIG_PATH, yaml);
    return mr_rules_load(rules, CONFIG_PATH, &options, err);
}

mr_rules *load(mr_rules *rules, const char *yaml)
{
    mr_error err;
    if (!rules)
        rules = mr_rules_new(&err);
    ck_assert_ptr_nonnull(rules);
    assert_ok(try_load(rules, yaml, &err), &err);
    return rules;
}
