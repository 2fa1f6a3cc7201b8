/* Each allocation fails in turn under a Lua policy. That may cost a job its points, if it is
 * flagged, but never gives it wrong ones. */
#include "lua/policy.h"
#include "tests/memory/life.h"

static const char source[] =
    "local by_user, by_project = { ann = 70, bob = 11 }, { p1 = 300, p4 = 900 }\n"
    "return {\n"
    "  params = { scale = 2 },\n"
    "  peers = { 'user', 'partition' },\n"
    "  update = function(p, ctx) by_user.cy = #('at ' .. ctx.now) end,\n"
    "  score = function(job, p)\n"
    "    return (by_user[job.user] or 1) + (by_project[job.extra.project] or 0)\n"
    "      + (job.application == 'app1' and 5000 or 0)\n"
    "      + job.wait * p.scale + 100 * job.peers.ready + job.peers.rank\n"
    "  end,\n"
    "}\n";

static mr_policy_options options = {.prefer_kernel = true}; /* The queues are short. */
static bool opens_at_risk;

static mr_policy *open_policy(void)
{
    if (opens_at_risk) {
        mr_policy *policy = RISK(mr_policy_open_text("test.lua", source, &options, &twins.err));
        if (policy)
            return policy;
        expect(ran_short() && strstr(twins.err.text, "memory"), twins.err.text);
    }
    return mr_policy_open_text("test.lua", source, &options, &twins.err);
}

static void add_policy(mr_rules *rules)
{
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "test";
    mr_policy *policy = open_policy();
    expect(policy != NULL, twins.err.text);
    opens_at_risk = false; /* The subject's comes first. */
    mr_scorer scorer = mr_policy_scorer(policy);
    expect(mr_rules_add_scorer(rules, &factor, &scorer, &twins.err) == 0, twins.err.text);
}

static void scene_of_opening(void)
{
    opens_at_risk = true;
    begin_twins(2);
    expect(mr_get_factor_status(twins.subject, 0)->native == !options.interpret, "its mode");
    end_twins();
}

static void (*const scenes[])(void) = {
    scenario_short_lifecycle, scenario_garbage_collection, scenario_replace_rules, scenario_what_if,
    scene_of_opening,
};

static void play_scenes(bool interpret, shortage kind)
{
    options.interpret = interpret;
    add_policies = add_policy;
    for (size_t i = 0; i < MR_COUNT(scenes); i++) {
        if (!interpret || scenes[i] != scene_of_opening) /* Only a pass compiles. */
            fail_each_allocation(scenes[i], kind);
    }
}

START_TEST(a_native_policy_gives_right_points_or_flagged_ones)
{
    play_scenes(false, _i);
}
END_TEST

START_TEST(an_interpreted_policy_gives_right_points_or_flagged_ones)
{
    play_scenes(true, _i);
}
END_TEST

void add_tests(TCase *tests)
{
    add_shortage_test(tests, a_native_policy_gives_right_points_or_flagged_ones);
    add_shortage_test(tests, an_interpreted_policy_gives_right_points_or_flagged_ones);
}
