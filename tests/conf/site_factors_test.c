/* From a file to the points that a job gets. */
#include "lua/policy.h"
#include "tests/conf/fixture.h"

#include <sys/stat.h>

static mr_engine *open_engine(const char *path, const mr_options *options)
{
    mr_error err;
    mr_engine *engine = mr_open(path, options, &err);
    ck_assert_msg(engine != NULL, "%s", err.text);
    return engine;
}

/* Scores a job of 8 nodes and one minute that has waited an hour. */
static const mr_explanation *explain_a_job(mr_engine *engine)
{
    mr_error err;
    mr_job job = mr_job_defaults();
    job.id = "1";
    job.submit = 1000;
    job.time_limit = 60;
    job.nodes = job.cpus = 8;
    job.account = "physics";
    assert_ok(mr_submit(engine, &job, 1000, &err), &err);
    mr_pass(engine, 4600);
    const mr_explanation *why = mr_explain(engine, "1", NULL, &err);
    ck_assert_msg(why != NULL, "%s", err.text);
    return why;
}

static const struct {
    const char *yaml;
    const char *name;
    int32_t points;
    uint32_t priority;
} cases[] = {
    {"site_factors: [{policy: xfactor}]", "xfactor", 6, 6},
    {"site_factors: [{name: x, policy: xfactor, weight: 0.5, params: {min_time: 1m}}]", "x", 30,
     30},
    {"site_factors: [{policy: xfactor, weight: 1000, max: 2500, params: }]", "xfactor", 2500, 2500},
    {"site_factors: [{policy: xfactor, weight: -10, min: -25}]", "xfactor", -25, 1},
    {"site_factors: [{policy: xfactor, shadow: true}]", "xfactor", 6, 1},
    {"site_factors: [{name: w, formula: 'job.nodes >= 8 and 5000 or 0'}]", "w", 5000, 5000},
    {"site_factors: [{name: b, formula: 'p.boost[job.account][2]',"
     " params: {boost: {maths: [], physics: [1, 70]}}}]",
     "b", 70, 70},
};

START_TEST(an_entry_gives_its_points)
{
    write_text(CONFIG_PATH, cases[_i].yaml);
    mr_engine *engine = open_engine(CONFIG_PATH, NULL);
    const mr_explanation *why = explain_a_job(engine);
    ck_assert_uint_eq(why->site_part_count, 1);
    ck_assert_str_eq(why->site_parts[0]->name, cases[_i].name);
    ck_assert_int_eq(why->site_parts[0]->points, cases[_i].points);
    ck_assert_uint_eq(why->priority, cases[_i].priority);
    mr_engine_free(engine);
}
END_TEST

START_TEST(the_shipped_example_is_native_unless_asked_not_to_be)
{
    mr_options options = mr_options_defaults();
    options.interpret = _i;
    mr_engine *engine = open_engine(SOURCE_DIR "/conf/xfactor.yaml", &options);
    ck_assert_uint_eq(explain_a_job(engine)->priority, 6000);
    ck_assert(mr_get_factor_status(engine, 0)->native == !options.interpret);
    mr_engine_free(engine);
}
END_TEST

START_TEST(a_path_is_relative_to_the_file)
{
    ck_assert_int_eq(mkdir("etc", 0700), 0);
    write_text("mine.lua", "return { score = function() return 1 end }");
    write_text("etc/mine.lua", "return { score = function() return 42 end }");
    write_text("etc/site.yaml", "site_factors: [{policy: mine.lua}]");
    mr_engine *engine = open_engine("etc/site.yaml", NULL);
    const mr_explanation *why = explain_a_job(engine);
    ck_assert_str_eq(why->site_parts[0]->name, "mine");
    ck_assert_uint_eq(why->priority, 42);
    mr_engine_free(engine);
}
END_TEST

START_TEST(limits_reach_the_policy)
{
    write_text("slow.lua", "return { score = function(job)\n"
                           "  local n = 0 for _ = 1, 20000 do n = n + 1 end return n end }");
    write_text(CONFIG_PATH,
               "site_factors:\n"
               "- {name: free, policy: slow.lua}\n"
               "- {name: tight, policy: slow.lua, limits: {job_instructions: 5000}}\n");
    mr_engine *engine = open_engine(CONFIG_PATH, NULL);
    const mr_explanation *why = explain_a_job(engine);
    ck_assert_int_eq(why->site_parts[0]->points, 20000);
    ck_assert_ptr_nonnull(why->site_parts[1]->error);
    mr_engine_free(engine);

    mr_error err;
    write_text("big.lua",
               "local s = ('x'):rep(4 << 20) return { score = function() return #s end }");
    mr_rules_free(load(NULL, "site_factors: [{policy: big.lua, limits: {memory: 64M}}]"));
    write_text(CONFIG_PATH, "site_factors: [{policy: big.lua, limits: {memory: 1M}}]");
    ck_assert_ptr_null(mr_open(CONFIG_PATH, NULL, &err));
    assert_contains(err.text, "memory");
}
END_TEST

START_TEST(a_failed_example_stops_a_load_but_not_a_check)
{
    mr_error err;
    write_text("wrong.lua", "return { score = function() return 1 end,\n"
                            "  examples = { { job = {}, want = 2 } } }");
    write_text(CONFIG_PATH, "site_factors:\n- policy: xfactor\n- policy: wrong.lua\n");
    ck_assert_ptr_null(mr_open(CONFIG_PATH, NULL, &err));
    assert_contains(err.text, "site.yaml:3: site factor 'wrong': ");
    assert_contains(err.text, "example");

    mr_config *config = mr_config_read(CONFIG_PATH, &err);
    ck_assert_str_eq(mr_config_factor(config, 1)->name, "wrong");
    ck_assert_ptr_null(mr_config_factor(config, 2));
    mr_policy *policy = mr_config_open_policy(config, 1, NULL, &err);
    ck_assert_msg(policy != NULL, "%s", err.text);
    mr_config_free(config);
    ck_assert_int_eq(mr_policy_run_examples(policy, &err), -1);
    mr_policy_free(policy);
}
END_TEST

START_TEST(one_configuration_makes_many_rules_that_outlive_it)
{
    mr_error err;
    write_text(CONFIG_PATH, "priority: {max_age: 2h, weights: {age: 100}}\n"
                            "site_factors: [{policy: xfactor, params: {min_time: 20m}}]");
    mr_config *config = mr_config_read(CONFIG_PATH, &err);
    mr_rules *rules[] = {mr_rules_new(NULL), mr_rules_new(NULL)};
    for (size_t i = 0; i < MR_COUNT(rules); i++)
        assert_ok(mr_config_apply(config, rules[i], NULL, &err), &err);
    mr_config_free(config);
    for (size_t i = 0; i < MR_COUNT(rules); i++) {
        mr_engine *engine = mr_engine_new(rules[i], &err);
        ck_assert_uint_eq(explain_a_job(engine)->priority, 53);
        mr_engine_free(engine);
    }
}
END_TEST

START_TEST(options_without_a_size_are_rejected)
{
    mr_error err;
    ck_assert_ptr_null(mr_open(SOURCE_DIR "/conf/xfactor.yaml", &(mr_options){0}, &err));
    assert_contains(err.text, "mr_options_defaults()");
}
END_TEST

void add_tests(TCase *tests)
{
    add_scratch_directory(tests);
    add_table_test(tests, an_entry_gives_its_points, cases);
    tcase_add_loop_test(tests, the_shipped_example_is_native_unless_asked_not_to_be, 0, 2);
    tcase_add_test(tests, a_path_is_relative_to_the_file);
    tcase_add_test(tests, limits_reach_the_policy);
    tcase_add_test(tests, a_failed_example_stops_a_load_but_not_a_check);
    tcase_add_test(tests, one_configuration_makes_many_rules_that_outlive_it);
    tcase_add_test(tests, options_without_a_size_are_rejected);
}
