/* What every moonrank header shares: times, errors and the version. */
#ifndef MOONRANK_BASE_H
#define MOONRANK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define MR_BEGIN_DECLS extern "C" {
#define MR_END_DECLS }
#else
#define MR_BEGIN_DECLS
#define MR_END_DECLS
#endif
/* clang-format on */

#define MR_API __attribute__((visibility("default")))

#define MR_VERSION "0.1.0"

MR_BEGIN_DECLS

/* Seconds: a Unix time or a duration. */
typedef int64_t mr_time;

#define MR_UNSET     INT64_MIN /* Not given: the field's default applies. */
#define MR_UNLIMITED INT64_MAX /* A duration without end. */
#define MR_NEVER     INT64_MAX /* A time that does not come. */

#define MR_PRIORITY_MAX UINT32_MAX
/* Site points, `manual` and `nice` lie within plus or minus this. */
#define MR_SITE_MAX 2147483645

typedef enum mr_code {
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

/* A code for programs; the place, the cause and the fix for people. */
typedef struct mr_error {
    mr_code code;
    char text[508];
} mr_error;

/* Receives one line of text, without a newline. It must not call back into the library. */
typedef void (*mr_log)(void *data, const char *message);

/* The version of the library that is running, to compare with MR_VERSION. */
MR_API const char *mr_version(void);

MR_END_DECLS

#endif
