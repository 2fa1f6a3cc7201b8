/* Vectors of LANES doubles, for functions built with the attribute TARGET. */
#include <math.h>

#define INLINE static inline __attribute__((always_inline)) TARGET

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t mask __attribute__((vector_size(LANES * sizeof(int64_t))));
typedef int32_t whole_vector __attribute__((vector_size(LANES * sizeof(int32_t))));

#if LANES == 8
#define X86(name)       _mm512_##name##_pd
#define EACH_LANE(item) item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7)
#elif LANES == 4
#define X86(name)       _mm256_##name##_pd
#define EACH_LANE(item) item(0), item(1), item(2), item(3)
#else
#define X86(name)       _mm_##name##_pd
#define EACH_LANE(item) item(0), item(1)
#endif

INLINE vector load(const double *from)
{
    vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE void store(double *to, vector a)
{
    memcpy(to, &a, sizeof a);
}

INLINE vector broadcast(double a)
{
#define SAME(lane) a
    return (vector){EACH_LANE(SAME)};
}

/* The gather instructions are slower than single loads on many CPUs. */
INLINE vector gather(const double *from, const uint32_t *indices)
{
#define INDEXED(lane) from[indices[lane]]
    return (vector){EACH_LANE(INDEXED)};
}

INLINE vector choose(vector condition, vector a, vector b)
{
    return (vector)(((mask)condition & (mask)a) | (~(mask)condition & (mask)b));
}

INLINE vector magnitude(vector a)
{
    return (vector)((mask)a & INT64_MAX);
}

#ifdef __x86_64__
#include <immintrin.h>

/* These instructions give their second operand on a tie or NaN. */
#define smaller(a, b)  X86(min)(b, a)
#define larger(a, b)   X86(max)(b, a)
#define square_root(a) X86(sqrt)(a)
#else
#define smaller(a, b) choose((vector)((b) < (a)), b, a)
#define larger(a, b)  choose((vector)((a) < (b)), b, a)

INLINE vector square_root(vector a)
{
#define ROOT(lane)    sqrt(a[lane])
    return (vector){EACH_LANE(ROOT)};
}
#endif

INLINE vector round_down(vector a)
{
#if LANES > 2
    return X86(floor)(a);
#else
    /* SSE2 cannot round, but adding 2^52 pushes the fraction out of any smaller number. */
    vector big = broadcast(MR_EXACT_LIMIT / 2);
    mask sign = (mask)a & INT64_MIN;
    vector nearest = (vector)((mask)(magnitude(a) + big - big) | sign);
    vector below = choose((vector)(a < nearest), nearest - 1, nearest);
    return choose((vector)(magnitude(a) < big), below, a);
#endif
}

/* Truncates each lane. GCC 8, which is the compiler of RHEL 8, has no built-in function for that.
 */
INLINE whole_vector to_whole(vector a)
{
#if defined __clang__ || __GNUC__ >= 9
    return __builtin_convertvector(a, whole_vector);
#else
    whole_vector whole;
    for (size_t lane = 0; lane < LANES; lane++)
        whole[lane] = (int32_t)a[lane];
    return whole;
#endif
}
