#include "conf/edit.h"
#include "tests/support/suite.h"

static const mr_yaml_place age = {{"priority", "weights", "age"}, 0};
static const mr_yaml_place cap = {{"site_factors", "params", "cap"}, 1};

static const struct {
    const mr_yaml_place *place;
    const char *before;
    const char *after;
} cases[] = {
    {&age, "", "priority: {weights: {age: 7}}\n"},
    {&age, "# none", "# none\npriority: {weights: {age: 7}}\n"},
    {&age, "---\n", "---\n\npriority: {weights: {age: 7}}\n"},
    {&age, "{}", "{priority: {weights: {age: 7}}}"},
    {&age, "version: 1 # one\n\n# end", "version: 1 # one\npriority: {weights: {age: 7}}\n\n# end"},
    {&age, "priority: # later\n", "priority: {weights: {age: 7}} # later\n"},
    {&age, "priority: ~", "priority: {weights: {age: 7}}"},
    {&age, "priority: {weights: {qos: 1,}}", "priority: {weights: {qos: 1, age: 7,}}"},
    {&age, "priority:\r\n  weights:\r\n    qos: 1\r\n",
     "priority:\r\n  weights:\r\n    qos: 1\r\n    age: 7\r\n"},
    {&age, "\xEF\xBB\xBF# \xC3\xA5\xE2\x82\xAC\r\npriority: {weights: {\"age\": '100'}} # kept",
     "\xEF\xBB\xBF# \xC3\xA5\xE2\x82\xAC\r\npriority: {weights: {\"age\": 7}} # kept"},
    {&cap, "site_factors:\n- name: a\n- formula: |\n    1\n\n- name: c\n",
     "site_factors:\n- name: a\n- formula: |\n    1\n  params: {cap: 7}\n\n- name: c\n"},
    {&cap, "site_factors:\n- name: a\n- params:\n    t:\n    - 1\nweb: {}\n",
     "site_factors:\n- name: a\n- params:\n    t:\n    - 1\n    cap: 7\nweb: {}\n"},
};

START_TEST(only_the_value_changes)
{
    mr_buffer text = {0};
    mr_error err;
    mr_put(&text, cases[_i].before);
    assert_ok(mr_edit_yaml("site.yaml", &text, cases[_i].place, "7", &err), &err);
    ck_assert_str_eq(mr_buffer_text(&text), cases[_i].after);
    mr_buffer_clear(&text);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, only_the_value_changes, cases);
}
