#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *mr_version(void)
{
    return MR_VERSION;
}

void mr_set_error(mr_error *err, mr_code code, const char *format, ...)
{
    if (!err)
        return;
    char text[sizeof err->text]; /* An argument may be the error's own text. */
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    err->code = code;
    memcpy(err->text, text, strlen(text) + 1);
}

void mr_prefix_error(mr_error *err, const char *format, ...)
{
    if (!err)
        return;
    char place[sizeof err->text];
    va_list args;
    va_start(args, format);
    vsnprintf(place, sizeof place, format, args);
    va_end(args);
    mr_set_error(err, err->code, "%s: %s", place, err->text);
}

int mr_adopt(void *ours, const void *theirs, const char *type, mr_error *err)
{
    if (!theirs)
        return mr_fail(err, MR_EINVAL, "%s is NULL: start from %s_defaults()", type, type);
    size_t our_size = *(const size_t *)ours;
    size_t their_size = *(const size_t *)theirs;
    if (their_size <= sizeof(size_t))
        return mr_fail(err, MR_EINVAL, "%s has no size: start from %s_defaults()", type, type);
    if (their_size > our_size)
        return mr_fail(err, MR_EINVAL, "%s comes from a newer header than this library (%s)", type,
                       MR_VERSION);
    memcpy(ours, theirs, their_size);
    *(size_t *)ours = our_size;
    return 0;
}

int mr_init_from(void *theirs, size_t size, const void *defaults, const char *type, mr_error *err)
{
    size_t our_size = *(const size_t *)defaults;
    if (!theirs)
        return mr_fail(err, MR_EINVAL, "%s is NULL: pass the address of one", type);
    if (size <= sizeof size || size > our_size || size % sizeof size)
        return mr_fail(err, MR_EINVAL,
                       "%s cannot have %zu bytes: in this library (%s) it has %zu, and older "
                       "ones have fewer fields",
                       type, size, MR_VERSION, our_size);
    memcpy(theirs, defaults, size);
    memcpy(theirs, &size, sizeof size);
    return 0;
}
