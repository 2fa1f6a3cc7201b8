/* Parameters: from the configuration's text to typed values in `p`. */
#include "tests/lua/host_fixture.h"

static const char *declaring(const char *declaration, const char *truth)
{
    static char source[512];
    snprintf(source, sizeof source,
             "return { params = { limit = %s }, score = function(job, p) local v = p.limit "
             "return (%s) and 1 or 0 end }",
             declaration, truth);
    return source;
}

static void assert_true_in_lua(const char *declaration, const char *truth)
{
    start_text(declaring(declaration, truth));
    submit_many(1);
    ck_assert_int_eq(points_of("1"), 1);
}

static const struct {
    const char *declaration;
    const char *given; /* NULL: the default applies. */
    const char *truth;
} values[] = {
    {"1.5", "10", "v == 10 and math.type(v) == 'integer'"},
    {"1", "10.0", "v == 10 and math.type(v) == 'float'"},
    {"1", "1e6", "v == 1e6 and math.type(v) == 'float'"},
    {"1", "-010", "v == -10"},
    {"1", ".inf", "v == math.huge"},
    {"'a'", "10", "v == '10'"},
    {"true", "no", "v == false"},
    {"false", NULL, "v == false"},
    {"{ type = 'duration', default = '10m' }", NULL, "v == 600 and math.type(v) == 'integer'"},
    {"{ type = 'duration', default = 90 }", NULL, "v == 90"},
    {"{ type = 'duration' }", "1-0", "v == 86400"},
    {"{ type = 'duration' }", "0", "v == 0"},
    {"{ type = 'duration' }", "unlimited", "v == math.huge"},
    {"{ type = 'number' }", NULL, "v == nil"},
    {"{ default = 4, help = 'Four.' }", NULL, "v == 4"},
    {"{ physics = 5, default = 1 }", NULL, "v.physics == 5 and v.default == 1"},
};

START_TEST(a_value_takes_its_declared_type)
{
    mr_node *given = PARAMS(SCALAR("limit", values[_i].given));
    host.options.params = values[_i].given ? given : NULL;
    assert_true_in_lua(values[_i].declaration, values[_i].truth);
}
END_TEST

static const struct {
    const char *declaration;
    const char *key;
    const char *given;
    const char *error;
} rejections[] = {
    {"1", "limit", "12abc", "site.yaml:7: parameter 'limit': '12abc' is not"},
    {"1", "limit", "1,5", "'1,5' is not"},
    {"1", "limit", "nan", "'nan' is not"},
    {"1", "limit", "", "it has no value"},
    {"true", "limit", "flase", "'flase' is not"},
    {"{ type = 'duration' }", "limit", "10", "site.yaml:7: parameter 'limit': '10'"},
    {"{}", "limit", "5", "'5' is not a table"},
    {"{ type = 'file' }", "limit", "absent.csv", "absent.csv"},
    {"{ type = 'file' }", "limit", ".", "expected an ordinary CSV file"},
    {"1", "limt", "1", "site.yaml:7: test.lua has no parameter 'limt': did you mean 'limit'?"},
    {"1", "colour", "1", "has no parameter 'colour': expected limit"},
    {"{ type = 'date' }", "limit", "1", "test.lua: parameter 'limit': no type is called 'date'"},
    {"{ type = 'number', defualt = 1 }", "limit", "1", "did you mean 'default'?"},
    {"{ type = 'number', default = '1' }", "limit", "1", "the string '1' is not a number"},
    {"{ type = 'duration', default = 'soon' }", "limit", "1m", "'soon' is not"},
    {"print", "limit", "1", "no type is called 'function'"},
};

START_TEST(a_bad_value_or_declaration_is_rejected)
{
    host.options.params = PARAMS(SCALAR(rejections[_i].key, rejections[_i].given));
    assert_contains(rejection_of(declaring(rejections[_i].declaration, "true")),
                    rejections[_i].error);
}
END_TEST

START_TEST(a_table_is_any_yaml)
{
    mr_node list = GROUP(MR_NODE_SEQUENCE, "list", SCALAR(NULL, "1.5"), SCALAR(NULL, "inf"));
    mr_node table = GROUP(MR_NODE_MAPPING, "limit", SCALAR("64", "true"), SCALAR("none", "~"),
                          {.key = "65", .key_quoted = true, .text = "5", .quoted = true},
                          SCALAR("code", "007"), list);
    host.options.params = PARAMS(table);
    assert_true_in_lua("{}", "v[64] == true and v['65'] == '5' and v.none == nil and "
                             "v.code == '007' and v.list[1] == 1.5 and v.list[2] == 'inf'");
    ck_assert_str_eq(mr_policy_describe(host.policy)->params[0].value_text,
                     "{64: true, 65: 5, code: 007, list: [1.5, inf]}");
}
END_TEST

static const char *const tables[] = {
    "user,bonus,note\n1001,5,\nada,-2.5,\"a, b\"\n",
    "\xEF\xBB\xBFuser;bonus;note\r\n1001; 5;\r\n\r\nada;-2.5;a, b",
};

START_TEST(a_file_is_rows_by_their_first_cell)
{
    write_file("t.csv", tables[_i]);
    host.options.params = PARAMS(SCALAR("limit", "t.csv"));
    assert_true_in_lua("{ type = 'file' }",
                       "v['1001'].user == '1001' and v['1001'].bonus == 5 and not v['1001'].note "
                       "and v.ada.bonus == -2.5 and v.ada.note == 'a, b' and not v.user");
}
END_TEST

START_TEST(a_file_is_read_again_when_it_changes)
{
    host.options.interpret = _i;
    write_file("t.csv", "id,bonus\n1,5\n2,6\n");
    start_text("local rows return { params = { t = { type = 'file', default = 't.csv' } },"
               "init = function(p) rows = p.t end,"
               "score = function(job) return rows[job.id] and rows[job.id].bonus end }");
    submit_many(2);
    ck_assert_int_eq(points_of("2"), 6);
    write_file("t.csv", "id,bonus\n1,70\n");
    ck_assert_int_eq(points_of("1"), 70);
    ck_assert_int_eq(points_of("2"), 0);

    write_file("t.csv", "id,bonus\n1,8\n1,9\n");
    assert_contains(error_of("1"), "t.csv:3: '1' has a row already");
    ck_assert_int_eq(part_of("1")->points, 70);
    write_file("t.csv", "id,bonus\n1,8\n");
    ck_assert_int_eq(points_of("1"), 8);
}
END_TEST

START_TEST(a_policy_describes_itself)
{
    host.options.params = PARAMS(SCALAR("min_time", "90m"));
    start(mr_policy_open("xfactor", &host.options, &host.err));
    ck_assert_ptr_eq(mr_scorer_policy(mr_rules_scorer(mr_engine_rules(host.engine), 0)),
                     host.policy);
    const mr_policy_info *info = mr_policy_describe(host.policy);
    assert_contains(info->description, "Expansion factor");
    ck_assert_uint_eq(info->param_count, 3);
    ck_assert(!info->params[0].given && info->params[2].given);
    ck_assert_str_eq(info->params[2].name, "min_time");
    ck_assert_str_eq(info->params[2].type, "duration");
    ck_assert_str_eq(info->params[2].default_text, "10m");
    ck_assert_str_eq(info->params[2].value_text, "1h30m");

    mr_policy *same = mr_policy_open_text("copy.lua", info->source, NULL, &host.err);
    mr_policy *other = mr_policy_open("agetime", NULL, &host.err);
    ck_assert_str_eq(mr_policy_describe(same)->hash, info->hash);
    ck_assert_str_ne(mr_policy_describe(other)->hash, info->hash);
    mr_policy_free(same);
    mr_policy_free(other);
}
END_TEST

void add_tests(TCase *tests)
{
    use_host_fixture(tests);
    add_table_test(tests, a_value_takes_its_declared_type, values);
    add_table_test(tests, a_bad_value_or_declaration_is_rejected, rejections);
    tcase_add_test(tests, a_table_is_any_yaml);
    add_table_test(tests, a_file_is_rows_by_their_first_cell, tables);
    tcase_add_loop_test(tests, a_file_is_read_again_when_it_changes, 0, 2);
    tcase_add_test(tests, a_policy_describes_itself);
}
