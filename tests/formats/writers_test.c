#include "formats/io/csv_writer.h"
#include "formats/io/json_writer.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <math.h>

START_TEST(json_is_valid_whatever_the_text)
{
    mr_buffer out = {0};
    mr_json_writer json = {.out = &out, .line_depth = 1};
    mr_json_begin_object(&json, NULL);
    mr_json_string(&json, "a", "\"\\\n\x1b</é\xff\xed\xa0\x80");
    mr_json_begin_array(&json, "b");
    mr_json_number(&json, NULL, 0.1);
    mr_json_number(&json, NULL, INFINITY);
    mr_json_integer(&json, NULL, INT64_MIN);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    ck_assert_str_eq(mr_buffer_text(&out),
                     "{\n  \"a\": \"\\\"\\\\\\n\\u001b\\u003c/é\\ufffd\\ufffd\\ufffd\\ufffd\",\n"
                     "  \"b\": [0.1, null, -9223372036854775808]\n}\n");
    mr_buffer_clear(&out);
}
END_TEST

START_TEST(csv_text_stays_text)
{
    mr_buffer out = {0};
    mr_csv_writer csv = {.out = &out};
    mr_csv_text(&csv, "=1+1");
    mr_csv_text(&csv, " @x");
    mr_csv_text(&csv, "a,\"b\"");
    mr_csv_text(&csv, "\x1b");
    mr_csv_integer(&csv, -5);
    mr_csv_number(&csv, NAN);
    mr_csv_end_row(&csv);
    ck_assert_str_eq(mr_buffer_text(&out),
                     "\"'=1+1\",\"' @x\",\"a,\"\"b\"\"\"," MR_REPLACEMENT ",-5,\n");
    mr_buffer_clear(&out);
}
END_TEST

START_TEST(numbers_are_put_as_they_are_formatted)
{
    mr_buffer out = {0}, slow = {0};
    uint64_t seed = 1;
    for (int64_t i = 0; i < 20000; i++) {
        int64_t whole = i < 2000 ? i - 1000 : (int64_t)random_next(&seed) >> i % 64;
        double number = (double)whole / (i % 3 ? 1 : 8);
        mr_put_integer(&out, whole);
        mr_put_number(&out, number);
        mr_put_format(&slow, "%s%s", mr_format_integer(whole).text, mr_format_number(number).text);
    }
    ck_assert(strcmp(mr_buffer_text(&out), mr_buffer_text(&slow)) == 0);
    mr_buffer_clear(&slow);
    mr_buffer_clear(&out);
}
END_TEST

START_TEST(a_failed_write_is_reported)
{
    char room[4] = "";
    mr_buffer out = {.file = fmemopen(room, sizeof room, "r")};
    mr_error err;
    mr_put(&out, "text");
    ck_assert_int_eq(mr_buffer_flush(&out, &err), -1);
    ck_assert_int_eq(err.code, MR_EIO);
    fclose(out.file);
    mr_buffer_clear(&out);
}
END_TEST

START_TEST(text_fits_a_terminal)
{
    mr_buffer out = {0};
    ck_assert_uint_eq(mr_display_width("e\xcc\x81日本\n"), 6);
    ck_assert_uint_eq(mr_put_fitted(&out, "\x1b日本語", 5), 4);
    ck_assert_str_eq(mr_buffer_text(&out), MR_REPLACEMENT "日…");
    mr_buffer_clear(&out);
}
END_TEST

START_TEST(only_a_near_name_is_suggested)
{
    static const char *const names[] = {"user", "wait", "time_limit"};
    ck_assert_pstr_eq(mr_nearest_name("wiat", names, 3), "wait");
    ck_assert_pstr_eq(mr_nearest_name("TimeLimit", names, 3), "time_limit");
    ck_assert_ptr_null(mr_nearest_name("colour", names, 3));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, json_is_valid_whatever_the_text);
    tcase_add_test(tests, csv_text_stays_text);
    tcase_add_test(tests, numbers_are_put_as_they_are_formatted);
    tcase_add_test(tests, a_failed_write_is_reported);
    tcase_add_test(tests, text_fits_a_terminal);
    tcase_add_test(tests, only_a_near_name_is_suggested);
}
