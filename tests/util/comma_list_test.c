#include "tests/support/suite.h"
#include "util/buffer.h"
#include "util/comma_list.h"

static const struct {
    const char *list;
    const char *items;
    const char *words;
} lists[] = {
    {NULL, "", ""},
    {" , ,", "", ""},
    {"a", "[a]", "[a]"},
    {" debug , gpu,,big ,", "[debug][gpu][big]", "[debug][gpu][big]"},
    {"two words,x", "[two words][x]", "[two][words][x]"},
};

START_TEST(a_list_is_split)
{
    mr_buffer items = {0}, words = {0};
    MR_FOR_EACH_ITEM (item, lists[_i].list)
        mr_put_format(&items, "[%.*s]", (int)item.length, item.start);
    MR_FOR_EACH_WORD (word, lists[_i].list)
        mr_put_format(&words, "[%.*s]", (int)word.length, word.start);
    ck_assert_str_eq(mr_buffer_text(&items), lists[_i].items);
    ck_assert_str_eq(mr_buffer_text(&words), lists[_i].words);
    mr_buffer_clear(&items);
    mr_buffer_clear(&words);
}
END_TEST

START_TEST(only_a_whole_item_is_found)
{
    ck_assert_uint_eq(mr_position_in_list("gpus, gp , gpu", "gpu"), 2);
    ck_assert_uint_eq(mr_position_in_list("a,b", "a,b"), SIZE_MAX);
    ck_assert_uint_eq(mr_position_in_list("a,", ""), SIZE_MAX);
    ck_assert_uint_eq(mr_position_in_list("", ""), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, a_list_is_split, lists);
    tcase_add_test(tests, only_a_whole_item_is_found);
}
