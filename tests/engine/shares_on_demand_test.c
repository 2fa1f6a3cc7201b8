/* Factors that are computed on demand, beside those of a tree that computes them all. */
#include "engine/fairshare/assoc_tree.h"
#include "tests/engine/rules_fixture.h"
#include "tests/support/random.h"

#include <stdio.h>

enum { ACCOUNTS_MAX = 12, USERS = 30, STEPS = 300, JOBS_MAX = 8 };

typedef struct {
    char text[16];
} name;

static name account_name(uint32_t number)
{
    name made = {"root"};
    if (number)
        snprintf(made.text, sizeof made.text, "a%u", number);
    return made;
}

/* Half of the trees have only ordinary shares, and few different ones, so that levels tie. */
static mr_rules *random_tree(mr_fairshare algorithm, uint64_t seed, uint32_t users[USERS])
{
    static const int64_t shares[] = {1, 1, 1, 2, 3, 0, MR_PARENT_SHARES};
    static const mr_time half_lives[] = {0, 1, 100, 100000};
    size_t kinds = random_below(&seed, 2) ? MR_COUNT(shares) : 4;
    mr_settings settings = mr_settings_defaults();
    settings.fairshare = algorithm;
    settings.decay_half_life = RANDOM_ITEM(&seed, half_lives);
    mr_rules *rules = rules_with(settings);
    uint32_t accounts = random_below(&seed, ACCOUNTS_MAX);
    for (uint32_t i = 1; i <= accounts; i++)
        set_association(rules,
                        an_account(account_name(i).text, account_name(random_below(&seed, i)).text,
                                   shares[random_below(&seed, kinds)]));
    for (uint32_t i = 0; i < USERS; i++) {
        name user, account = account_name(random_below(&seed, accounts + 1));
        snprintf(user.text, sizeof user.text, "u%u", i);
        double usage = random_below(&seed, 8) ? 0 : 1 + random_below(&seed, 3);
        set_association(rules,
                        a_user(user.text, account.text, shares[random_below(&seed, kinds)], usage));
        users[i] = mr_shares_find(mr_rules_shares(rules), account.text, user.text, NULL);
    }
    finalize(rules);
    return rules;
}

typedef struct {
    uint32_t user; /* 0 if no job runs in this place. */
    double rate;
} job;

/* Stops the job, or starts it for one of the users, or now and then sets that user's usage. */
static job change_usage(mr_shares *shares, job old, const uint32_t *users, uint64_t seed,
                        mr_time now)
{
    static const double rates[] = {1, 1, 2, 0.1};
    job fresh = {users[random_below(&seed, 1 + random_below(&seed, USERS))],
                 RANDOM_ITEM(&seed, rates)};
    if (random_below(&seed, 50) == 0)
        mr_shares_accumulator(shares, fresh.user, now)->usage = random_below(&seed, 3);
    if (old.user) {
        mr_shares_stop(shares, old.user, old.rate, now);
        return (job){0};
    }
    mr_shares_start(shares, fresh.user, fresh.rate, now);
    return fresh;
}

static void compare_factors(mr_fairshare algorithm, uint64_t seed)
{
    static const mr_time gaps[] = {0, 0, 0, 1, 1, 7, 60, 400};
    uint32_t users[USERS];
    mr_rules *fast_rules = random_tree(algorithm, seed, users);
    mr_rules *slow_rules = random_tree(algorithm, seed, users);
    mr_shares *fast = mr_rules_shares(fast_rules), *slow = mr_rules_shares(slow_rules);
    ck_assert_int_eq(mr_shares_compute_on_demand(fast, NULL), 0);
    job jobs[JOBS_MAX] = {0};
    uint64_t state = seed;
    for (mr_time step = 0, now = 0; step < STEPS; step++, now += RANDOM_ITEM(&state, gaps)) {
        job *changed = &RANDOM_ITEM(&state, jobs);
        change_usage(fast, *changed, users, state, now);
        *changed = change_usage(slow, *changed, users, state, now);
        if (random_below(&state, 3)) {
            mr_shares_update(fast, now);
            mr_shares_update(slow, now);
        }
        for (int query = 0; query < 3; query++) {
            uint32_t asked = random_below(&state, USERS), user = users[asked];
            mr_shares_require(fast, users, &asked, 1);
            double got = mr_shares_factors(fast)[user], want = mr_shares_factors(slow)[user];
            if (got != want)
                ck_abort_msg("seed %d, step %d: %a, not %a", (int)seed, (int)step, got, want);
        }
    }
    mr_rules_free(fast_rules);
    mr_rules_free(slow_rules);
}

START_TEST(factors_on_demand_are_the_same_to_the_last_bit)
{
    for (uint64_t seed = 0; seed < (_i == MR_FAIR_TREE ? SEED_COUNT(600) : SEED_COUNT(40)); seed++)
        compare_factors((mr_fairshare)_i, seed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, factors_on_demand_are_the_same_to_the_last_bit, MR_FAIR_TREE,
                        MR_DEPTH_OBLIVIOUS + 1);
}
