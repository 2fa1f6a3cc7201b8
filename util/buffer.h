/* An output buffer, which either grows in memory or drains to a stream. A failure is remembered and
 * later writes do nothing, so that callers check once, at the end.
 *
 *     mr_buffer out = {.file = stdout};    or    mr_buffer out = {0};
 */
#pragma once

#include "util/error.h"

#include <stdio.h>

typedef struct {
    FILE *file; /* NULL: all the text stays in `bytes`. */
    char *bytes;
    size_t length; /* Set it to 0 to use the buffer again. */
    size_t capacity;
    int failure; /* An errno value, or 0. */
} mr_buffer;

void mr_put_bytes(mr_buffer *out, const void *bytes, size_t length);
void mr_put(mr_buffer *out, const char *text);
void mr_put_repeated(mr_buffer *out, char byte, size_t count);
void mr_put_format(mr_buffer *out, const char *format, ...) MR_PRINTF(2, 3);
void mr_put_integer(mr_buffer *out, int64_t value);

static inline void mr_put_char(mr_buffer *out, char byte)
{
    if (!out->failure && out->length + 1 < out->capacity)
        out->bytes[out->length++] = byte;
    else
        mr_put_repeated(out, byte, 1);
}

/* Returns the text so far, which ends with a NUL and is valid until the next write. Never NULL. */
const char *mr_buffer_text(mr_buffer *out);
/* Writes what is pending to the stream, if there is one. Returns -1 if anything has failed. */
int mr_buffer_flush(mr_buffer *out, mr_error *err);
/* Frees the buffer, without flushing it. The stream stays open. */
void mr_buffer_clear(mr_buffer *out);
/* Frees a scratch buffer whose text has gone to `out`, which takes over any failure that it had. */
void mr_buffer_finish_scratch(mr_buffer *out, mr_buffer *scratch);
