/* What every moonrank header shares. These rules hold for each call that does not say otherwise.
 *
 * Errors:  a call that takes `err` can fail, and no other can. It then returns -1 or NULL and fills
 *          `err`, unless that is NULL. MR_EINVAL and MR_ENOMEM are always possible. The library
 *          never prints or exits.
 * NULL:    a NULL string is an empty one, and a NULL structure is MR_EINVAL. A handle or cursor
 *          must not be NULL, nor an array whose capacity is above 0.
 * Threads: there is no global state. One thread at a time may use a handle, even to read it; calls
 *          that take no handle are safe anywhere. Callbacks run in the thread of the call that
 *          needs them, and must return: no longjmp, no exception.
 * Growth:  a program runs with any later library of the same soname. That may add functions, enum
 *          values, and fields at the end of two kinds of structure: those that begin with `size`,
 *          and those that only come back by pointer. All other structures are fixed.
 * Defaults: a structure that begins with `size` starts from its inline _defaults() function. Where
 *          that cannot be called, as through a foreign-function interface, its exported _init()
 *          function writes the same defaults into the `size` bytes that the caller has.
 */
#ifndef MOONRANK_BASE_H
#define MOONRANK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define MR_BEGIN_DECLS extern "C" {
#define MR_END_DECLS }
#define MR_ENUM_BASE : unsigned /* So that the values of later versions are in range. */
#else
#define MR_BEGIN_DECLS
#define MR_END_DECLS
#define MR_ENUM_BASE
#endif
/* clang-format on */

#define MR_API __attribute__((visibility("default")))

#define MR_VERSION "0.1.0"

/* Copies a structure that begins with `size` from the library, to change it and pass it back. Plain
 * assignment would keep the library's size, which may be more than this program has room for. */
#define MR_ASSIGN(ours, theirs) ((ours) = *(theirs), (ours).size = sizeof(ours))

MR_BEGIN_DECLS

/* Seconds: a Unix time or a duration. */
typedef int64_t mr_time;

#define MR_UNSET     INT64_MIN /* Not given: the field's default applies. */
#define MR_UNLIMITED INT64_MAX /* A duration without end. */
#define MR_NEVER     INT64_MAX /* A time that does not come. */

#define MR_PRIORITY_MAX UINT32_MAX
/* Site points, `manual` and `nice` lie within plus or minus this. */
#define MR_SITE_MAX 2147483645

typedef enum mr_code MR_ENUM_BASE {
    MR_OK,
    MR_EINVAL,  /* A bad value, file or argument. */
    MR_ENOMEM,  /* Out of memory. */
    MR_ENOENT,  /* No such job, partition or file. */
    MR_EEXIST,  /* The id or name is taken. */
    MR_ESTATE,  /* The job's state does not allow it. */
    MR_EIO,     /* Reading or writing failed. */
    MR_ELIMIT,  /* Past a stated limit. */
    MR_EPOLICY, /* A site factor failed. */
} mr_code;

/* Rejects -fshort-enums, which would move the fields of every structure that holds an enum. */
typedef char mr_enums_are_ints[sizeof(mr_code) == sizeof(int) ? 1 : -1];

/* A code for programs; the place, the cause and the fix for people. */
typedef struct mr_error {
    mr_code code;
    char text[508];
} mr_error;

/* Borrows one line of text, without a newline. It must not call back into the library. */
typedef void (*mr_log)(void *data, const char *message);

/* The version of the library that is running, to compare with MR_VERSION. Static text. */
MR_API const char *mr_version(void);

MR_END_DECLS

#endif
