/* Filling in an mr_error, and the few macros that every module uses. */
#pragma once

#include <moonrank/base.h>

#include <string.h>

#define MR_COUNT(array)          (sizeof(array) / sizeof *(array))
#define MR_PRINTF(format, first) __attribute__((__format__(printf, format, first)))
#define MR_ALWAYS_INLINE         inline __attribute__((always_inline))
#define MR_MIN(a, b)             ((a) < (b) ? (a) : (b))
#define MR_MAX(a, b)             ((a) > (b) ? (a) : (b))

enum { MR_CACHE_LINE = 64 }; /* Bytes. */

/* No slot, symbol or index. */
#define MR_NONE UINT32_MAX

void mr_set_error(mr_error *err, mr_code code, const char *format, ...) MR_PRINTF(3, 4);
void mr_prefix_error(mr_error *err, const char *format, ...) MR_PRINTF(2, 3);

static inline int mr_failed(void)
{
    return -1;
}

/* These fill `err` unless it is NULL, and return -1. As macros they let analysers see that. */
#define mr_fail(err, code, ...) (mr_set_error(err, code, __VA_ARGS__), mr_failed())
#define mr_fail_memory(err)     mr_fail(err, MR_ENOMEM, "out of memory")
/* Puts a place and ": " before the error that is already there. */
#define mr_fail_at(err, ...) (mr_prefix_error(err, __VA_ARGS__), mr_failed())

/* Copies a caller's structure, which begins with its size, over the defaults in `ours`. */
int mr_adopt(void *ours, const void *theirs, const char *type, mr_error *err);

/* Copies the first `size` bytes of `defaults` into a caller's structure, and records that size. */
int mr_init_from(void *theirs, size_t size, const void *defaults, const char *type, mr_error *err);
/* Defines the exported TYPE_init, from the inline TYPE_defaults. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define MR_DEFINE_INIT(type, name)                                                                 \
    int type##_init(type *name, size_t size, mr_error *err)                                        \
    {                                                                                              \
        const type defaults = type##_defaults();                                                   \
        return mr_init_from(name, size, &defaults, #type, err);                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const char *mr_or_empty(const char *text)
{
    return text ? text : "";
}

/* NULL counts as the empty string. */
static inline bool mr_same_text(const char *a, const char *b)
{
    return strcmp(mr_or_empty(a), mr_or_empty(b)) == 0;
}
