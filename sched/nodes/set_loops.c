#include "sched/nodes/set_loops.h"

#ifdef __x86_64__
#define WITH_AVX512 __attribute__((target("avx512f,avx512vpopcntdq")))
#else
#define WITH_AVX512
#endif

static MR_ALWAYS_INLINE size_t count_common(const uint64_t *a, const uint64_t *b, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < mr_padded_words(size); i++)
        count += (size_t)__builtin_popcountll(a[i] & b[i]);
    return count;
}

/* Each block stays in registers while the other sets go by. */
/* NOLINTBEGIN(bugprone-macro-parentheses): attributes cannot stand in parentheses. */
#define DEFINE_LOOPS(name, attributes, vector_bytes)                                               \
    attributes static size_t count_common_##name(const uint64_t *a, const uint64_t *b,             \
                                                 size_t size)                                      \
    {                                                                                              \
        return count_common(a, b, size);                                                           \
    }                                                                                              \
    attributes static void subtract_all_##name(uint64_t *words, size_t size,                       \
                                               const uint64_t *const *others, size_t count)        \
    {                                                                                              \
        typedef uint64_t vector __attribute__((vector_size(vector_bytes), aligned(8), may_alias)); \
        enum { VECTORS = MR_SET_BLOCK_WORDS * sizeof(uint64_t) / sizeof(vector) };                 \
        for (size_t at = 0; at < size; at += MR_SET_BLOCK_WORDS) {                                 \
            vector taken[VECTORS] = {0};                                                           \
            for (size_t i = 0; i < count; i++) {                                                   \
                for (size_t k = 0; k < VECTORS; k++)                                               \
                    taken[k] |= ((const vector *)(others[i] + at))[k];                             \
            }                                                                                      \
            for (size_t k = 0; k < VECTORS; k++)                                                   \
                ((vector *)(words + at))[k] &= ~taken[k];                                          \
        }                                                                                          \
    }                                                                                              \
    static const mr_set_loops name = {count_common_##name, subtract_all_##name};
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LOOPS(baseline, , 16)
DEFINE_LOOPS(avx2, MR_WITH_AVX2, 32)
DEFINE_LOOPS(avx512, WITH_AVX512, 64)

static bool counts_bits_in_avx512(void)
{
#ifdef __x86_64__
    return mr_isa_is_supported(MR_ISA_AVX512) && __builtin_cpu_supports("avx512vpopcntdq");
#else
    return false;
#endif
}

const mr_set_loops *mr_set_loops_up_to(mr_isa widest)
{
    if (widest >= MR_ISA_AVX512 && counts_bits_in_avx512())
        return &avx512;
    return widest >= MR_ISA_AVX2 && mr_isa_is_supported(MR_ISA_AVX2) ? &avx2 : &baseline;
}
