#include "tests/bench/collisions.h"

#include "tests/bench/bench.h"
#include "tests/support/random.h"
#include "util/hash.h"

#include <stdlib.h>

enum { BLOCK = 4, LOW_BITS = (1 << 20) - 1, LUA_SHORT_STRING = 40, LUA_SEEDS = 200 };

static void fill_with_letters(char *text, size_t length, uint64_t seed)
{
    seed = random_next(&seed);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('a' + random_below(&seed, 26));
}

static void random_names(bench_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fill_with_letters(names[i].text, LUA_SHORT_STRING, i);
}

/* Where two blocks take a hash to the same state, each choice between them doubles the names. */
static void choose_block(bench_name *names, size_t count, size_t bit, const char *one,
                         const char *other)
{
    size_t length = strlen(one);
    for (size_t i = 0; i < count; i++)
        memcpy(names[i].text + bit * length, i >> bit & 1 ? one : other, length);
}

static void from_pair(bench_name *names, size_t count, const char *one, const char *other)
{
    for (size_t bit = 0; bit < BENCH_FLOOD_BITS; bit++)
        choose_block(names, count, bit, one, other);
}

static void against_times_31(bench_name *names, size_t count)
{
    from_pair(names, count, "Aa", "BB");
}

static void against_times_33(bench_name *names, size_t count)
{
    from_pair(names, count, "Ez", "FY");
}

static uint32_t fnv1a(uint32_t state, const char *text)
{
    for (; *text; text++)
        state = (state ^ (unsigned char)*text) * 16777619U;
    return state;
}

/* Its low bits, which choose the bucket, depend on no higher ones. */
static void against_fnv1a(bench_name *names, size_t count)
{
    uint32_t state = 2166136261U;
    for (size_t bit = 0; bit < BENCH_FLOOD_BITS; bit++) {
        char(*seen)[BLOCK + 1] = bench_alloc(LOW_BITS + 1, sizeof *seen);
        char block[BLOCK + 1] = "";
        for (uint64_t trial = 0;; trial++) {
            fill_with_letters(block, BLOCK, trial);
            char *rival = seen[fnv1a(state, block) & LOW_BITS];
            if (*rival && strcmp(rival, block) != 0) {
                choose_block(names, count, bit, rival, block);
                break;
            }
            memcpy(rival, block, sizeof block);
        }
        state = fnv1a(state, block);
        free(seen);
    }
}

/* They would all start in the first sixty-fourth of the table, and so make one long run. */
static void against_guessed_seed(bench_name *names, size_t count)
{
    for (uint64_t trial = 0, made = 0; made < count; trial++) {
        fill_with_letters(names[made].text, 16, trial);
        made += mr_hash(names[made].text, 16, 1) % (4 * BENCH_FLOOD_MAX) < BENCH_FLOOD_MAX / 16;
    }
}

/* Lua 5.4 takes a string's bytes from the last to the first. */
static uint32_t lua_hash(uint32_t state, const char pair[2])
{
    for (int i = 1; i >= 0; i--)
        state ^= (state << 5) + (state >> 2) + (unsigned char)pair[i];
    return state;
}

/* Its seed is unknown, so this takes the two blocks that collide under the most seeds. */
static void against_lua(bench_name *names, size_t count)
{
    static const char alphabet[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char best[2][3] = {"aa", "ab"};
    unsigned most = 0;
    for (uint64_t seed = 1, trial = 0; trial < 100000; trial++) {
        char pairs[2][3] = {""};
        for (size_t i = 0; i < 4; i++)
            pairs[i / 2][i % 2] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        unsigned collisions = 0;
        for (unsigned i = 0; i < LUA_SEEDS; i++) {
            uint32_t state = (uint32_t)random_next(&seed);
            collisions += lua_hash(state, pairs[0]) == lua_hash(state, pairs[1]);
        }
        if (collisions > most && strcmp(pairs[0], pairs[1]) != 0) {
            most = collisions;
            memcpy(best, pairs, sizeof best);
        }
    }
    from_pair(names, count, best[0], best[1]);
}

const bench_flood bench_floods[] = {
    {"random", random_names},
    {"times 31, as in Java", against_times_31},
    {"times 33, as in djb2", against_times_33},
    {"FNV-1a", against_fnv1a},
    {"ours, with a guessed seed", against_guessed_seed},
    {"Lua's, whatever its seed", against_lua},
    {0},
};
