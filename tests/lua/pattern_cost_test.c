/* The counted cost of a match, against a matcher that backtracks and against Lua's own. */
#include "lua/sandbox/pattern_cost.h"

#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

static const char alphabet[] = "ab1_]";

/* Each class, and which of the alphabet it accepts. */
static const char *const classes[][2] = {
    {"a", "a"},      {"_", "_"},      {".", "ab1_]"}, {"%d", "1"},     {"%A", "1_]"},
    {"[a-b]", "ab"}, {"[^%w]", "_]"}, {"[]a]", "]a"}, {"[%]1]", "]1"}, {"%]", "]"},
};

typedef struct {
    const char *accepted;
    char repeat;
} element;

static bool backtrack(const element *e, const char *at, double *steps)
{
    if (!e->accepted)
        return true;
    ++*steps;
    bool fits = *at && strchr(e->accepted, *at);
    const element starred[] = {{e->accepted, '*'}, e[1], e[2], e[3], e[4], e[5], {0}};
    element again[16] = {{0}};
    memcpy(again, starred, sizeof starred);
    switch (e->repeat) {
    case '*':
        return (fits && backtrack(e, at + 1, steps)) || backtrack(e + 1, at, steps);
    case '-':
        return backtrack(e + 1, at, steps) || (fits && backtrack(e, at + 1, steps));
    case '+':
        return fits && backtrack(again, at + 1, steps);
    case '?':
        return (fits && backtrack(e + 1, at + 1, steps)) || backtrack(e + 1, at, steps);
    default:
        return fits && backtrack(e + 1, at + 1, steps);
    }
}

static double cost_of(mr_search_kind kind, const char *subject, const char *pattern)
{
    mr_search search = {kind, subject, strlen(subject), 0, pattern, strlen(pattern)};
    void *scratch = malloc(mr_match_scratch_size(&search));
    double cost = mr_match_cost(&search, scratch);
    free(scratch);
    return cost;
}

static bool lua_finds(lua_State *lua, const char *subject, const char *pattern)
{
    lua_settop(lua, 0);
    lua_getglobal(lua, "string");
    lua_getfield(lua, 1, "match");
    lua_pushstring(lua, subject);
    lua_pushstring(lua, pattern);
    lua_call(lua, 2, 1);
    return !lua_isnil(lua, -1);
}

START_TEST(the_count_is_that_of_a_backtracking_matcher)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    uint64_t random = 1;
    for (int round = 0; round < 5000; round++) {
        element elements[16] = {{0}};
        char pattern[64] = "(", subject[16] = "";
        for (uint64_t i = 0, count = 1 + random_below(&random, 5); i < count; i++) {
            const char *const *class = classes[random_below(&random, MR_COUNT(classes))];
            elements[i] = (element){class[1], "*+-?"[random_below(&random, 5)]};
            size_t used = strlen(pattern);
            snprintf(pattern + used, sizeof pattern - used, "%s%.1s%s", class[0],
                     &elements[i].repeat, i ? "" : ")");
        }
        for (uint64_t i = 0, length = random_below(&random, sizeof subject); i < length; i++)
            subject[i] = alphabet[random_below(&random, sizeof alphabet - 1)];

        double steps = 0;
        bool found = false;
        for (size_t at = 0; !found && at <= strlen(subject); at++) {
            found = backtrack(elements, subject + at, &steps);
            steps++;
        }
        mr_search search = {MR_SEARCH_FIRST, subject, strlen(subject), 0, pattern, strlen(pattern)};
        if (found != lua_finds(lua, subject, pattern) ||
            steps != cost_of(MR_SEARCH_FIRST, subject, pattern) ||
            steps > mr_rough_match_cost(&search))
            ck_abort_msg("'%s' on '%s' takes %g steps", pattern, subject, steps);
    }
    lua_close(lua);
}
END_TEST

static const struct {
    mr_search_kind kind;
    const char *pattern;
    bool is_affordable;
} long_subjects[] = {
    {MR_SEARCH_FIRST, "(.*) (.*) (.*) (.*) (.*)", true},
    {MR_SEARCH_FIRST, "^(%w+) (%w+) (%w+) (%w+) (%w+)$", true},
    {MR_SEARCH_FIRST, "%f[%w]%w+%s+%w+%s+%d", true},
    {MR_SEARCH_FIRST, "%b()%s*%w*", true},
    {MR_SEARCH_GMATCH, "%s*(%S+)%s*", true},
    {MR_SEARCH_GSUB, ".*", true},
    {MR_SEARCH_FIRST, "(.*) (.*) (.*) (.*)!", false},
    {MR_SEARCH_GSUB, "(.-) (.-) %1!", false},
    {MR_SEARCH_GMATCH, ".- .- .-$!", false},
};

START_TEST(a_long_subject_is_rejected_only_if_it_would_be_slow)
{
    char subject[1001] = "";
    for (size_t i = 0; i < sizeof subject - 1; i++)
        subject[i] = i % 4 == 3 ? ' ' : 'a';
    double cost = cost_of(long_subjects[_i].kind, subject, long_subjects[_i].pattern);
    ck_assert_msg(long_subjects[_i].is_affordable ? cost < 1e4 : cost > 1e6, "it costs %g", cost);
}
END_TEST

static const char *const malformed[] = {"%",   "[",   "[^", "[a",  "[%", "[a-", "%f",
                                        "%f[", "%fa", "%b", "%b(", "(",  "^",   ""};

START_TEST(a_malformed_pattern_is_read_within_its_bounds)
{
    char *pattern = strdup(malformed[_i]);
    ck_assert_double_lt(cost_of(MR_SEARCH_GSUB, "a[%", pattern), 100);
    free(pattern);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_count_is_that_of_a_backtracking_matcher);
    add_table_test(tests, a_long_subject_is_rejected_only_if_it_would_be_slow, long_subjects);
    add_table_test(tests, a_malformed_pattern_is_read_within_its_bounds, malformed);
}
