#include "util/buffer.h"

#include "util/array.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_BLOCK = 1 << 16 };

static void drain(mr_buffer *out)
{
    errno = 0;
    if (!out->failure && out->length && fwrite(out->bytes, 1, out->length, out->file) < out->length)
        out->failure = errno ? errno : EIO;
    out->length = 0;
}

static bool grow(mr_buffer *out, size_t length)
{
    if (out->file)
        drain(out);
    size_t needed = MR_MAX(out->length + length + 1, out->file ? STREAM_BLOCK : 64U);
    if (!out->failure && MR_RESERVE(out->bytes, out->capacity, needed, NULL) < 0)
        out->failure = ENOMEM;
    return !out->failure;
}

/* Appends `length` bytes for the caller to fill, with space for a NUL after them; or NULL. */
static inline char *extend(mr_buffer *out, size_t length)
{
    if (out->failure || (length >= out->capacity - out->length && !grow(out, length)))
        return NULL;
    out->length += length;
    return out->bytes + out->length - length;
}

void mr_put_bytes(mr_buffer *out, const void *bytes, size_t length)
{
    char *space = length ? extend(out, length) : NULL;
    if (space)
        memcpy(space, bytes, length);
}

void mr_put(mr_buffer *out, const char *text)
{
    mr_put_bytes(out, text, strlen(text));
}

void mr_put_integer(mr_buffer *out, int64_t value)
{
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t digits = 1;
    for (uint64_t power = 10; power <= rest; power *= 10)
        digits++;
    if (value < 0)
        mr_put_char(out, '-');
    for (char *space = extend(out, digits); space && digits; rest /= 10)
        space[--digits] = (char)('0' + rest % 10);
}

void mr_put_repeated(mr_buffer *out, char byte, size_t count)
{
    char *space = extend(out, count);
    if (space)
        memset(space, byte, count);
}

void mr_put_format(mr_buffer *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0) {
        out->failure = EOVERFLOW;
        return;
    }
    char *space = extend(out, (size_t)length);
    if (!space)
        return;
    va_start(args, format);
    vsnprintf(space, (size_t)length + 1, format, args);
    va_end(args);
}

const char *mr_buffer_text(mr_buffer *out)
{
    if (!out->bytes)
        return "";
    out->bytes[out->length] = '\0';
    return out->bytes;
}

int mr_buffer_flush(mr_buffer *out, mr_error *err)
{
    if (out->file) {
        drain(out);
        if (!out->failure && fflush(out->file) != 0)
            out->failure = errno;
    }
    if (out->failure == ENOMEM)
        return mr_fail_memory(err);
    if (out->failure)
        return mr_fail(err, MR_EIO, "cannot write the output: %s", strerror(out->failure));
    return 0;
}

void mr_buffer_clear(mr_buffer *out)
{
    free(out->bytes);
    *out = (mr_buffer){.file = out->file};
}

void mr_buffer_finish_scratch(mr_buffer *out, mr_buffer *scratch)
{
    if (!out->failure)
        out->failure = scratch->failure;
    mr_buffer_clear(scratch);
}
