#include "tests/support/heap/heap.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_SANITIZER_HEAP
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HAS_SANITIZER_HEAP
#endif
#endif

/* Where the allocator that these functions replace can still be reached. */
#ifdef HAS_SANITIZER_HEAP
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t nmemb, size_t size);
void *REAL(realloc)(void *ptr, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *ptr);

/* These run before a sanitizer has started, so they must not be instrumented. */
#define BARE     __attribute__((no_sanitize("address", "thread", "undefined")))
#define REPLACES BARE __attribute__((visibility("default")))

/* Volatile, as compilers take it that malloc and free touch none of the program's variables. */
static volatile struct {
    shortage kind;
    long first_failure;
    long allocations;
    bool is_short;
} play;
static _Thread_local volatile bool at_risk;
static long live_blocks;

BARE static bool fails_now(void)
{
    if (!at_risk || (play.allocations++ != play.first_failure && !play.is_short))
        return false;
    play.is_short = play.kind != FAIL_ONCE;
    errno = ENOMEM;
    return true;
}

BARE static long add_blocks(long count)
{
    return __atomic_add_fetch(&live_blocks, count, __ATOMIC_SEQ_CST);
}

BARE static void *counted(void *block)
{
    add_blocks(block != NULL);
    return block;
}

REPLACES void *malloc(size_t size)
{
    return fails_now() ? NULL : counted(REAL(malloc)(size));
}

REPLACES void *calloc(size_t nmemb, size_t size)
{
    return fails_now() ? NULL : counted(REAL(calloc)(nmemb, size));
}

REPLACES void *aligned_alloc(size_t alignment, size_t size)
{
    return fails_now() ? NULL : counted(REAL(memalign)(alignment, size));
}

REPLACES void *realloc(void *ptr, size_t size)
{
    if (fails_now())
        return NULL;
    return ptr ? REAL(realloc)(ptr, size) : counted(REAL(malloc)(size));
}

REPLACES void free(void *ptr)
{
    add_blocks(-(ptr != NULL));
    REAL(free)(ptr);
}

/* A sanitizer's own versions of these two would go around malloc. */
REPLACES char *strndup(const char *string, size_t n)
{
    size_t length = strnlen(string, n);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, string, length) : NULL;
}

REPLACES char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

void begin_risk(void)
{
    at_risk = true;
}

void end_risk(void)
{
    at_risk = false;
    if (play.kind != FAIL_FOR_GOOD)
        play.is_short = false;
}

bool ran_short(void)
{
    return play.allocations > play.first_failure;
}

long failing_allocation(void)
{
    return play.first_failure;
}

void fail_allocation(long number, shortage kind)
{
    play.kind = kind;
    play.first_failure = number;
    play.allocations = 0;
    play.is_short = false;
}

static long blocks_left_by(void (*scene)(void), long first_failure)
{
    long before = add_blocks(0);
    fail_allocation(first_failure, play.kind);
    scene();
    return add_blocks(0) - before;
}

void fail_each_allocation(void (*scene)(void), shortage kind)
{
    play.kind = kind;
    blocks_left_by(scene, LONG_MAX); /* The C library keeps some blocks from their first use on. */
    ck_assert_int_gt(play.allocations, 0);
    for (long first_failure = 0; first_failure == 0 || ran_short(); first_failure++)
        expect(blocks_left_by(scene, first_failure) == 0, "a leak");
}
