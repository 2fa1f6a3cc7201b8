#include "engine/fairshare/assoc_tree.h"
#include "tests/engine/rules_fixture.h"
#include "tests/support/random.h"

#include <math.h>
#include <stdio.h>

#define HALF_LIFE 1000
#define DEFERS    MR_PARENT_SHARES

static mr_rules *rules_for(mr_fairshare algorithm)
{
    mr_settings settings = mr_settings_defaults();
    settings.fairshare = algorithm;
    settings.decay_half_life = HALF_LIFE;
    return rules_with(settings);
}

static double factor_at(mr_rules *rules, const char *account, const char *user, mr_time now)
{
    mr_shares *shares = finalize(rules);
    uint32_t index = mr_shares_find(shares, account, user, NULL);
    ck_assert_uint_ne(index, 0);
    mr_shares_update(shares, now);
    return mr_shares_factors(shares)[index];
}

typedef struct {
    const char *user; /* NULL: the row is an account, and `account` its name. */
    const char *account;
    const char *parent;
    int64_t shares;
    double usage;
    double want;
} member;

#define ACCOUNT(name, parent, shares)                                                              \
    {                                                                                              \
        NULL, name, parent, shares, 0, 0                                                           \
    }
#define USER(name, account, shares, usage, want)                                                   \
    {                                                                                              \
        name, account, NULL, shares, usage, want                                                   \
    }

static const struct {
    mr_fairshare algorithm;
    member members[9];
} trees[] = {
    /* Every user of the better-off account comes after every user of the other. */
    {MR_FAIR_TREE,
     {ACCOUNT("a", "", 1), ACCOUNT("b", "", 1), USER("a1", "a", 1, 0, 0.5),
      USER("a2", "a", 1, 100, 0.25), USER("b1", "b", 1, 60, 0.75), USER("b2", "b", 3, 30, 1)}},
    /* Users tie, with shares or without, and the next rank is skipped. */
    {MR_FAIR_TREE,
     {USER("u1", "root", 1, 10, 1), USER("u2", "root", 2, 20, 1), USER("u3", "root", 0, 0, 0.5),
      USER("u4", "root", 0, 5, 0.5)}},
    /* Of tied accounts the last goes first, and the other's best user ties with its worst. */
    {MR_FAIR_TREE,
     {ACCOUNT("a", "", 1), ACCOUNT("b", "", 1), USER("a1", "a", 1, 0, 0.75),
      USER("a2", "a", 0, 0, 0.25), USER("b1", "b", 1, 0, 1), USER("b2", "b", 0, 0, 0.75)}},
    /* A user ties with the best user of a tied account. */
    {MR_FAIR_TREE,
     {ACCOUNT("a", "", 1), USER("u", "root", 1, 30, 1), USER("a1", "a", 1, 10, 1),
      USER("a2", "a", 1, 20, 1 / 3.0)}},
    /* A user with parent shares leads its account; the users of such an account compete above. */
    {MR_FAIR_TREE,
     {ACCOUNT("a", "", 1), ACCOUNT("via", "a", DEFERS), USER("a1", "a", DEFERS, 999, 1),
      USER("a2", "a", 1, 20, 0.5), USER("v1", "via", 1, 10, 0.75), USER("v2", "via", 1, 30, 0.25)}},
    /* Usage that no user explains still counts against the account. */
    {MR_FAIR_TREE,
     {{NULL, "a", "", 1, 100, 0},
      ACCOUNT("b", "", 1),
      USER("a1", "a", 1, 1, 0.5),
      USER("b1", "b", 1, 50, 1)}},
    /* a has half the shares and half the usage. a1: (1/2 + 0) / (1/8); a2: (0 + 1/2 * 3/4) / (3/8).
     */
    {MR_CLASSIC,
     {ACCOUNT("a", "", 1), USER("u", "root", 1, 50, 0.5), USER("a1", "a", 1, 50, 0.0625),
      USER("a2", "a", 3, 0, 0.5), USER("a3", "a", DEFERS, 0, 0.5), USER("a4", "a", 0, 0, 0)}},
    {MR_CLASSIC,
     {ACCOUNT("via", "", DEFERS), USER("v1", "via", 1, 10, 0.0625), USER("v2", "via", 3, 0, 1),
      USER("v3", "via", DEFERS, 0, 0.5)}},
    {MR_CLASSIC, {USER("u1", "root", 0, 0, 0), USER("u2", "root", 0, 9, 0)}},
    {MR_CLASSIC, {USER("u1", "root", 1, 0, 1)}},
    /* a is at 2. a1 is at 3/2 within it, which gives 3. a2, at 1/2, leans the other way:
     * 2 * (1/2) ^ (1 / (1 + (5 ln 2)^2)) = 1.896243. */
    {MR_DEPTH_OBLIVIOUS,
     {ACCOUNT("a", "", 1), USER("u", "root", 1, 0, 1), USER("a1", "a", 1, 75, 0.125),
      USER("a2", "a", 1, 25, 0.268642), USER("a3", "a", DEFERS, 0, 0.25)}},
    {MR_DEPTH_OBLIVIOUS, {ACCOUNT("a", "", 0), USER("a1", "a", 1, 5, 0)}},
};

static mr_rules *plant(int which)
{
    mr_rules *rules = rules_for(trees[which].algorithm);
    for (const member *row = trees[which].members; row->account; row++) {
        mr_association association = a_user(row->user, row->account, row->shares, row->usage);
        association.parent = row->parent;
        set_association(rules, association);
    }
    return rules;
}

START_TEST(factors_are_as_worked_out)
{
    mr_rules *rules = plant(_i);
    for (const member *row = trees[_i].members; row->account; row++) {
        if (row->user)
            ck_assert_double_eq_tol(factor_at(rules, row->account, row->user, 0), row->want, 1e-6);
    }
    mr_rules_free(rules);
}
END_TEST

START_TEST(factors_stay_finite_as_usage_dies_away)
{
    mr_rules *rules = plant(_i);
    mr_shares *shares = finalize(rules);
    for (mr_time halvings = 0; halvings <= 2000; halvings += 10) {
        mr_shares_update(shares, halvings * HALF_LIFE);
        for (const member *row = trees[_i].members; row->account; row++) {
            double factor =
                mr_shares_factors(shares)[mr_shares_find(shares, row->account, row->user, "")];
            ck_assert(factor >= 0 && factor <= 1);
        }
    }
    mr_rules_free(rules);
}
END_TEST

START_TEST(dampening_divides_the_exponent)
{
    mr_rules *rules = plant(6);
    mr_settings settings = *mr_rules_settings(rules);
    settings.dampening = 4;
    set_settings(rules, settings);
    ck_assert_double_eq(factor_at(rules, "a", "a1", 0), 0.5);
    mr_rules_free(rules);
}
END_TEST

/* Two users with equal shares, so that a factor of f means -log2(f) / 2 of all usage. */
static mr_rules *pair(double usage_a, double usage_b)
{
    mr_rules *rules = rules_for(MR_CLASSIC);
    set_association(rules, a_user("a", "root", 1, usage_a));
    set_association(rules, a_user("b", "root", 1, usage_b));
    return rules;
}

static double part_used_by_a(mr_rules *rules, mr_time now)
{
    return -log2(factor_at(rules, "root", "a", now)) / 2;
}

/* The slow twin decays and charges second by second, by the midpoint rule. */
START_TEST(usage_follows_a_second_by_second_model)
{
    uint64_t seed = (uint64_t)_i;
    double usage[2] = {5000, 100};
    mr_rules *rules = pair(usage[0], usage[1]);
    mr_shares *shares = finalize(rules);
    uint32_t users[2] = {mr_shares_find(shares, "root", "a", ""),
                         mr_shares_find(shares, "root", "b", "")};
    double rates[8] = {0}; /* Job j is user j % 2's. */
    mr_time now = 1700000000;
    mr_shares_update(shares, now);
    for (int step = 0; step < 300; step++) {
        for (mr_time until = now + random_below(&seed, 200); now < until; now++) {
            usage[0] *= exp2(-1.0 / HALF_LIFE);
            usage[1] *= exp2(-1.0 / HALF_LIFE);
            for (size_t job = 0; job < MR_COUNT(rates); job++)
                usage[job % 2] += rates[job] * exp2(-0.5 / HALF_LIFE);
        }
        uint32_t job = random_below(&seed, MR_COUNT(rates));
        if (rates[job] > 0) {
            mr_shares_stop(shares, users[job % 2], rates[job], now);
            rates[job] = 0;
        } else {
            rates[job] = 0.1 + random_below(&seed, 100) / 7.0;
            mr_shares_start(shares, users[job % 2], rates[job], now);
        }
        if (random_below(&seed, 4) == 0)
            ck_assert_double_eq_tol(part_used_by_a(rules, now), usage[0] / (usage[0] + usage[1]),
                                    1e-7);
    }
    mr_rules_free(rules);
}
END_TEST

START_TEST(without_decay_usage_adds_up_and_time_never_runs_back)
{
    mr_rules *rules = pair(0, 300);
    mr_settings settings = *mr_rules_settings(rules);
    settings.decay_half_life = 0;
    set_settings(rules, settings);
    mr_shares *shares = finalize(rules);
    mr_shares_start(shares, mr_shares_find(shares, "root", "a", ""), 2, 1000);
    ck_assert_double_eq_tol(part_used_by_a(rules, 1050), 0.25, 1e-12);
    ck_assert_double_eq_tol(part_used_by_a(rules, 900), 0.25, 1e-12);
    mr_rules_free(rules);
}
END_TEST

START_TEST(stopped_jobs_leave_no_rate_behind)
{
    mr_rules *rules = pair(0, 0);
    mr_shares *shares = finalize(rules);
    uint32_t a = mr_shares_find(shares, "root", "a", "");
    mr_shares_start(shares, a, 0.1, 0);
    mr_shares_start(shares, a, 0.2, 0);
    mr_shares_stop(shares, a, 0.1, 0);
    mr_shares_stop(shares, a, 0.2, 0);
    ck_assert_double_eq(factor_at(rules, "root", "a", 5000), 1);
    mr_rules_free(rules);
}
END_TEST

START_TEST(usage_is_inherited_unless_configured_anew)
{
    mr_rules *old = pair(600, 0);
    mr_shares_update(finalize(old), 0);
    mr_rules *fresh = pair(600, 900);
    mr_shares_inherit(finalize(fresh), mr_rules_shares(old), HALF_LIFE);
    ck_assert_double_eq_tol(part_used_by_a(fresh, HALF_LIFE), 300.0 / 1200, 1e-12);
    mr_rules_free(old);
    mr_rules_free(fresh);
}
END_TEST

START_TEST(a_stated_factor_holds_until_its_inputs_change)
{
    mr_rules *rules = pair(10, 10);
    mr_association stated = a_user("a", "root", 1, 10);
    stated.stated_factor = 0.4;
    set_association(rules, stated);
    ck_assert_double_eq(factor_at(rules, "root", "a", 100), 0.4);
    ck_assert_double_eq(factor_at(rules, "root", "a", 101), 0.5);

    set_association(rules, a_user("b", "root", 1, 30));
    ck_assert_double_eq_tol(factor_at(rules, "root", "a", 100), sqrt(0.5), 1e-12);

    set_association(rules, stated);
    mr_settings settings = *mr_rules_settings(rules);
    settings.fairshare = MR_FAIR_TREE;
    set_settings(rules, settings);
    ck_assert_double_eq(factor_at(rules, "root", "a", 100), 1);
    mr_rules_free(rules);
}
END_TEST

#define MANY 100000

START_TEST(a_tree_may_be_very_deep)
{
    mr_rules *rules = rules_for((mr_fairshare)_i);
    char name[16] = "root";
    for (int depth = 0; depth < MANY; depth++) {
        char parent[16];
        memcpy(parent, name, sizeof name);
        snprintf(name, sizeof name, "a%d", depth);
        set_association(rules, an_account(name, parent, 1));
    }
    set_association(rules, a_user("deep", name, 1, 10));
    set_association(rules, a_user("idle", "root", 1, 0));
    ck_assert_double_eq(factor_at(rules, name, "deep", 0), _i == MR_FAIR_TREE ? 0.5 : 0.25);
    mr_rules_free(rules);
}
END_TEST

START_TEST(a_tree_may_be_very_wide)
{
    mr_rules *rules = rules_for((mr_fairshare)_i);
    set_association(rules, an_account("all", NULL, 1));
    for (int user = 0; user < MANY; user++) {
        char name[16];
        snprintf(name, sizeof name, "u%d", user);
        set_association(rules, a_user(name, "all", 1, user));
    }
    double ratio = 25000 / ((MANY - 1) / 2.0); /* Its usage over the mean. */
    const double want[] = {0.75, exp2(-(ratio + 1 - ratio / MANY)), exp2(-ratio)};
    ck_assert_double_eq_tol(factor_at(rules, "all", "u25000", 0), want[_i], 1e-9);
    mr_rules_free(rules);
}
END_TEST

START_TEST(factors_kept_within_a_second_are_those_computed_anew)
{
    mr_rules *rules = rules_for(MR_CLASSIC);
    static const char *const users[] = {"u1", "u2", "u3"};
    for (size_t i = 0; i < MR_COUNT(users); i++) {
        mr_association user = mr_association_defaults();
        user.account = "root";
        user.user = users[i];
        ck_assert_int_eq(mr_rules_set_association(rules, &user, NULL), 0);
    }
    mr_shares *shares = finalize(rules);
    uint64_t seed = 1;
    for (mr_time now = 0; now < 200; now += random_below(&seed, 4) == 0) {
        uint32_t user = mr_shares_find(shares, "root", RANDOM_ITEM(&seed, users), NULL);
        if (random_below(&seed, 4))
            mr_shares_start(shares, user, 1 + random_below(&seed, 9), now);
        else
            mr_shares_accumulator(shares, user, now)->usage = random_below(&seed, 1000);
        mr_shares_update(shares, now);
        double kept = mr_shares_factors(shares)[user];
        shares->is_current = false;
        mr_shares_update(shares, now);
        ck_assert_double_eq(kept, mr_shares_factors(shares)[user]);
    }
    mr_rules_free(rules);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, factors_kept_within_a_second_are_those_computed_anew);
    add_table_test(tests, factors_are_as_worked_out, trees);
    add_table_test(tests, factors_stay_finite_as_usage_dies_away, trees);
    tcase_add_test(tests, dampening_divides_the_exponent);
    tcase_add_loop_test(tests, usage_follows_a_second_by_second_model, 0, 5);
    tcase_add_test(tests, without_decay_usage_adds_up_and_time_never_runs_back);
    tcase_add_test(tests, stopped_jobs_leave_no_rate_behind);
    tcase_add_test(tests, usage_is_inherited_unless_configured_anew);
    tcase_add_test(tests, a_stated_factor_holds_until_its_inputs_change);
    tcase_add_loop_test(tests, a_tree_may_be_very_deep, MR_FAIR_TREE, MR_DEPTH_OBLIVIOUS + 1);
    tcase_add_loop_test(tests, a_tree_may_be_very_wide, MR_FAIR_TREE, MR_DEPTH_OBLIVIOUS + 1);
}
