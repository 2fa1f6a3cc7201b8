#include "sched/nodes/node_set.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum { SETS = 6 };

static mr_node_set random_set(mr_arena *arena, size_t size, uint64_t *seed)
{
    mr_node_set set = mr_nodes_new(arena, size);
    ck_assert_ptr_nonnull(set.words);
    for (size_t i = 0; i < size; i++)
        set.words[i] = random_below(seed, 2) ? random_next(seed) : 0;
    return set;
}

START_TEST(every_version_agrees_with_the_plain_loops)
{
    const mr_set_loops *loops = mr_set_loops_up_to((mr_isa)_i);
    mr_arena arena = {0};
    for (uint64_t size = 1, seed = 1; size <= 40; size++) {
        mr_node_set got = random_set(&arena, size, &seed), want = mr_nodes_new(&arena, size);
        mr_node_set other = random_set(&arena, size, &seed);
        mr_nodes_copy(want, got);
        mr_nodes_intersect(want, other);
        ck_assert_uint_eq(loops->count_common(got.words, other.words, size), mr_nodes_count(want));

        const uint64_t *others[SETS];
        size_t count = random_below(&seed, SETS + 1);
        mr_nodes_copy(want, got);
        for (size_t i = 0; i < count; i++) {
            other = random_set(&arena, size, &seed);
            others[i] = other.words;
            mr_nodes_subtract(want, other);
        }
        loops->subtract_all(got.words, size, others, count);
        ck_assert_mem_eq(got.words, want.words, size * sizeof *got.words);
    }
    mr_arena_clear(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_version_agrees_with_the_plain_loops, 0, MR_ISA_COUNT);
}
