/* The manual and the editor's definitions list every member of ctx and shipped policy. */
#include "formats/io/input.h"
#include "lua/job_bindings.h"
#include "lua/policy.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <stdlib.h>

#define MANUAL      SOURCE_DIR "/docs/reference/policy-interface.md"
#define DEFINITIONS SOURCE_DIR "/lua/definitions/moonrank.lua"

/* Frees `wanted`. */
static void assert_file_has(const char *path, mr_buffer *wanted)
{
    mr_error err;
    char *text = mr_read_file(path, 1 << 20, NULL, &err);
    ck_assert_msg(text != NULL, "%s", err.text);
    if (!strstr(text, mr_buffer_text(wanted))) {
        fputs(mr_buffer_text(wanted), stderr);
        ck_abort_msg("%s lacks the text above", path);
    }
    free(text);
    mr_buffer_clear(wanted);
}

START_TEST(both_have_every_field_of_ctx)
{
    mr_buffer line = {0};
    mr_put_format(&line, "\n| `%s` | ", mr_ctx_names[_i]);
    assert_file_has(MANUAL, &line);
    line = (mr_buffer){0};
    mr_put_format(&line, "\n---@field %s integer", mr_ctx_names[_i]);
    assert_file_has(DEFINITIONS, &line);
}
END_TEST

START_TEST(the_manual_has_every_shipped_policy)
{
    for (const mr_shipped_policy *policy = mr_shipped_policies; policy->name; policy++) {
        mr_buffer line = {0};
        mr_put_format(&line, "\n| `%s` | ", policy->name);
        assert_file_has(SOURCE_DIR "/docs/policies.md", &line);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, both_have_every_field_of_ctx, 0, MR_CTX_COUNT);
    tcase_add_test(tests, the_manual_has_every_shipped_policy);
}
