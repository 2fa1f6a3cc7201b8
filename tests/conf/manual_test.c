/* The examples of docs/reference/configuration.md load, and the page names every key and flag. */
#include "conf/flags.h"
#include "conf/keys.h"
#include "tests/conf/fixture.h"

#include <stdio.h>
#include <stdlib.h>

static char *read_manual(void)
{
    FILE *file = fopen(SOURCE_DIR "/docs/reference/configuration.md", "r");
    ck_assert_ptr_nonnull(file);
    char *text = NULL;
    size_t capacity = 0;
    ck_assert_int_gt(getdelim(&text, &capacity, '\0', file), 0);
    fclose(file);
    return text;
}

START_TEST(every_example_loads)
{
    static const char opening[] = "```yaml\n";
    char *manual = read_manual();
    int examples = 0;
    for (char *rest = manual; (rest = strstr(rest, opening)); examples++) {
        char *yaml = rest + strlen(opening);
        rest = strstr(yaml, "```");
        ck_assert_ptr_nonnull(rest);
        *rest++ = '\0';
        mr_error err;
        mr_engine *engine = mr_engine_new(load(NULL, yaml), &err);
        ck_assert_msg(engine != NULL, "%s", err.text);
        mr_engine_free(engine);
    }
    ck_assert_int_gt(examples, 0);
    ck_assert_str_eq(notes, "");
    free(manual);
}
END_TEST

static void assert_named(const char *manual, const char *name)
{
    char quoted[64];
    snprintf(quoted, sizeof quoted, "`%s`", name);
    ck_assert_msg(strstr(manual, quoted) != NULL, "the manual lacks %s", quoted);
}

static void assert_keys_named(const char *manual, const mr_key *keys)
{
    for (const mr_key *key = keys; key->name; key++) {
        assert_named(manual, key->name);
        if (key->keys)
            assert_keys_named(manual, key->keys);
    }
}

START_TEST(every_key_and_flag_is_named)
{
    char *manual = read_manual();
    assert_keys_named(manual, mr_top_keys);
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++)
        assert_named(manual, flag->name);
    free(manual);
}
END_TEST

void add_tests(TCase *tests)
{
    add_scratch_directory(tests);
    tcase_add_test(tests, every_example_loads);
    tcase_add_test(tests, every_key_and_flag_is_named);
}
