/* Reads a file or standard input, gzipped or not, without its UTF-8 byte order mark. Errors begin
 * with the file's name. Truncated gzip data, NUL bytes and UTF-16 are errors. */
#pragma once

#include "util/error.h"

#define MR_LINE_MAX (16U << 20) /* Bytes in a line, or in a row of a table. */

typedef struct mr_input mr_input;

/* "-" is standard input. Returns NULL on failure, with MR_ENOENT if there is no such file. */
mr_input *mr_input_open(const char *path, mr_error *err);
/* Reads a copy of `length` bytes, which are not gzipped. Errors use `name` as the file's name. */
mr_input *mr_input_from_memory(const char *name, const void *bytes, size_t length, mr_error *err);
void mr_input_close(mr_input *input); /* Accepts NULL. */

/* Returns the path, or "standard input". */
const char *mr_input_name(const mr_input *input);

/* The next three set `bytes` to memory that the caller may change, which lasts until the next call
 * on `input`. They return 1, or 0 at the end, or -1. */

/* Reads the next chunk, which may be of any size. */
int mr_input_chunk(mr_input *input, char **bytes, size_t *length, mr_error *err);
/* Reads the next line, with a NUL in place of its LF, CRLF or CR. `length` may be NULL. */
int mr_input_line(mr_input *input, char **bytes, size_t *length, mr_error *err);
/* Looks at `wanted` bytes or more, unless the file ends first, without consuming them. */
int mr_input_peek(mr_input *input, size_t wanted, char **bytes, size_t *length, mr_error *err);

/* Returns the number, from 1, of the line that mr_input_line read last. */
size_t mr_input_line_number(const mr_input *input);

/* Reads a whole file of at most `limit` bytes into a string that the caller frees. `length` may be
 * NULL. Returns NULL on failure. */
char *mr_read_file(const char *path, size_t limit, size_t *length, mr_error *err);

/* Stands in for the file system, so that files can be recorded or served from a copy. */
typedef struct {
    char *(*read)(void *data, const char *path, size_t limit,
                  mr_error *err); /* Like mr_read_file. */
    void *data;
} mr_file_reader;

/* Reads through `files`, or from the file system if that is NULL. */
static inline char *mr_read_file_with(const mr_file_reader *files, const char *path, size_t limit,
                                      mr_error *err)
{
    return files ? files->read(files->data, path, limit, err)
                 : mr_read_file(path, limit, NULL, err);
}
