/* Reads a file or standard input, gzipped or not, without its UTF-8 byte order mark. Errors begin
 * with the file's name. Truncated gzip data, NUL bytes and UTF-16 are errors. */
#ifndef MR_FORMATS_IO_INPUT_H
#define MR_FORMATS_IO_INPUT_H

#include "util/error.h"

#define MR_LINE_MAX (16U << 20) /* Bytes in a line, or in a row of a table. */

typedef struct mr_input mr_input;

/* "-" is standard input. On failure: NULL, with MR_ENOENT if there is no such file. */
mr_input *mr_input_open(const char *path, mr_error *err);
/* Reads a copy of `length` bytes, which are not gzipped. `name` stands for them in errors. */
mr_input *mr_input_from_memory(const char *name, const void *bytes, size_t length, mr_error *err);
void mr_input_close(mr_input *input); /* Accepts NULL. */

/* The path, or "standard input". */
const char *mr_input_name(const mr_input *input);

/* The next three set `bytes` to memory that the caller may change, which lasts until the next call
 * on `input`. They give 1, or 0 at the end, or -1. */

/* The next piece, of any size. */
int mr_input_chunk(mr_input *input, char **bytes, size_t *length, mr_error *err);
/* The next line, without its LF, CRLF or CR, and with a NUL after it. `length` may be NULL. */
int mr_input_line(mr_input *input, char **bytes, size_t *length, mr_error *err);
/* At least `wanted` bytes, unless the file ends first. They remain to be read. */
int mr_input_peek(mr_input *input, size_t wanted, char **bytes, size_t *length, mr_error *err);

/* Of the line that mr_input_line gave last, from 1. */
size_t mr_input_line_number(const mr_input *input);

/* A whole file of at most `limit` bytes, with a NUL after it, for the caller to free. `length` may
 * be NULL. On failure: NULL. */
char *mr_read_file(const char *path, size_t limit, size_t *length, mr_error *err);

/* Stands in for the file system, so that files can be recorded or served from a copy. */
typedef struct {
    char *(*read)(void *data, const char *path, size_t limit, mr_error *err); /* As above. */
    void *data;
} mr_file_reader;

/* `files` may be NULL. */
static inline char *mr_read_file_with(const mr_file_reader *files, const char *path, size_t limit,
                                      mr_error *err)
{
    return files ? files->read(files->data, path, limit, err)
                 : mr_read_file(path, limit, NULL, err);
}

#endif
