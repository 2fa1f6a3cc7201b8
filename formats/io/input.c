#include "formats/io/input.h"

#include "util/array.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK = 1 << 16, MIB = 1 << 20, FILE_GIB_MAX = 16, REPEATED_MIB_MAX = 64 };

struct mr_input {
    char *name;
    gzFile file;
    bool ended; /* Nothing is left beyond `bytes`. */
    char *bytes;
    size_t start; /* What is unread lies from here to `end`, with a NUL after it. */
    size_t end;
    size_t capacity;
    size_t line;
    uint64_t total;      /* Bytes read, after gunzip. */
    size_t repeated_mib; /* Consecutive MiB that only repeated themselves. */
};

void mr_input_close(mr_input *input)
{
    if (!input)
        return;
    if (input->file)
        gzclose(input->file);
    free(input->bytes);
    free(input->name);
    free(input);
}

static int check_stream(const mr_input *input, mr_error *err)
{
    int cause = errno;
    int status;
    gzerror(input->file, &status);
    switch (status) {
    case Z_OK:
        return 0;
    case Z_MEM_ERROR:
        return mr_fail_memory(err);
    case Z_ERRNO:
        return mr_fail(err, MR_EIO, "%s: cannot read it: %s", input->name, strerror(cause));
    case Z_BUF_ERROR:
        return mr_fail(err, MR_EIO, "%s: the gzip data is cut short", input->name);
    default:
        return mr_fail(err, MR_EIO, "%s: the gzip data is damaged", input->name);
    }
}

/* Adds the `length` bytes after `end` to the unread input, unless they contain a NUL. */
static int append_checked(mr_input *input, size_t length, mr_error *err)
{
    if (memchr(input->bytes + input->end, '\0', length))
        return mr_fail(err, MR_EINVAL,
                       "%s: holds NUL bytes, as UTF-16 and binary files do: expected UTF-8 text, "
                       "as from Excel's \"CSV UTF-8\" or PowerShell's Out-File -Encoding utf8",
                       input->name);
    input->end += length;
    input->bytes[input->end] = '\0';
    return 0;
}

static int check_size(const mr_input *input, uint64_t size, mr_error *err)
{
    if (size > (uint64_t)FILE_GIB_MAX << 30)
        return mr_fail(err, MR_ELIMIT, "%s: the file is larger than the limit of %d GiB",
                       input->name, FILE_GIB_MAX);
    return 0;
}

/* An endless stream or a gzip bomb would take minutes to reach the size limit. But it repeats
 * itself, which no list of jobs does, and one block in each MiB is enough to show that. */
static int check_block(mr_input *input, const char *block, mr_error *err)
{
    input->total += BLOCK;
    if (input->total % MIB)
        return 0;
    bool repeats = memmem(block + 1, BLOCK - 1, block, BLOCK / 2);
    input->repeated_mib = repeats ? input->repeated_mib + 1 : 0;
    if (input->repeated_mib > REPEATED_MIB_MAX)
        return mr_fail(
            err, MR_ELIMIT,
            "%s: the same text repeats for longer than the limit of %d MiB: is it endless?",
            input->name, REPEATED_MIB_MAX);
    return check_size(input, input->total, err);
}

static int read_more(mr_input *input, mr_error *err)
{
    if (input->start) {
        input->end -= input->start;
        memmove(input->bytes, input->bytes + input->start, input->end + 1);
        input->start = 0;
    }
    if (MR_RESERVE(input->bytes, input->capacity, input->end + BLOCK + 1, err) < 0)
        return -1;
    int length = gzread(input->file, input->bytes + input->end, BLOCK);
    if (check_stream(input, err) < 0)
        return -1;
    input->ended = length < BLOCK;
    if (!input->ended && check_block(input, input->bytes + input->end, err) < 0)
        return -1;
    return append_checked(input, (size_t)MR_MAX(length, 0), err);
}

static int open_stream(mr_input *input, const char *path, mr_error *err)
{
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return mr_fail(err, errno == ENOENT ? MR_ENOENT : MR_EIO, "%s: cannot open it: %s",
                       input->name, strerror(errno));
    input->file = gzdopen(fd, "rb");
    if (!input->file) {
        close(fd);
        return mr_fail_memory(err);
    }
    struct stat facts;
    if (fstat(fd, &facts) == 0 && check_size(input, (uint64_t)facts.st_size, err) < 0)
        return -1;
    return read_more(input, err);
}

static int copy_bytes(mr_input *input, const void *bytes, size_t length, mr_error *err)
{
    if (MR_RESERVE(input->bytes, input->capacity, length + 1, err) < 0)
        return -1;
    if (length)
        memcpy(input->bytes, bytes, length);
    input->ended = true;
    return append_checked(input, length, err);
}

static mr_input *new_input(const char *name, mr_error *err)
{
    mr_input *input = calloc(1, sizeof *input);
    if (input && (input->name = strdup(name)))
        return input;
    free(input);
    mr_fail_memory(err);
    return NULL;
}

static mr_input *finish_opening(mr_input *input, int status)
{
    if (status < 0) {
        mr_input_close(input);
        return NULL;
    }
    if (strncmp(input->bytes, "\xEF\xBB\xBF", 3) == 0)
        input->start = 3;
    return input;
}

mr_input *mr_input_open(const char *path, mr_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    mr_input *input = new_input(standard ? "standard input" : path, err);
    return input ? finish_opening(input, open_stream(input, standard ? NULL : path, err)) : NULL;
}

mr_input *mr_input_from_memory(const char *name, const void *bytes, size_t length, mr_error *err)
{
    mr_input *input = new_input(name, err);
    return input ? finish_opening(input, copy_bytes(input, bytes, length, err)) : NULL;
}

const char *mr_input_name(const mr_input *input)
{
    return input->name;
}

size_t mr_input_line_number(const mr_input *input)
{
    return input->line;
}

int mr_input_peek(mr_input *input, size_t wanted, char **bytes, size_t *length, mr_error *err)
{
    while (input->end - input->start < wanted && !input->ended) {
        if (read_more(input, err) < 0)
            return -1;
    }
    *bytes = input->bytes + input->start;
    *length = input->end - input->start;
    return *length > 0;
}

int mr_input_chunk(mr_input *input, char **bytes, size_t *length, mr_error *err)
{
    int status = mr_input_peek(input, 1, bytes, length, err);
    if (status > 0) {
        *length = MR_MIN(*length, BLOCK);
        input->start += *length;
    }
    return status;
}

int mr_input_line(mr_input *input, char **bytes, size_t *length, mr_error *err)
{
    size_t size = 0;
    for (;;) {
        size += strcspn(input->bytes + input->start + size, "\r\n");
        if (size > MR_LINE_MAX)
            return mr_fail(err, MR_ELIMIT, "%s:%zu: the line is longer than the limit of %u MiB",
                           input->name, input->line + 1, MR_LINE_MAX >> 20);
        if (input->ended || input->start + size + 1 < input->end) /* A CR needs the next byte. */
            break;
        if (read_more(input, err) < 0)
            return -1;
    }
    if (input->start == input->end)
        return 0;
    char *line = input->bytes + input->start;
    input->start += size + (line[size] != '\0') + (line[size] == '\r' && line[size + 1] == '\n');
    input->line++;
    line[size] = '\0';
    *bytes = line;
    if (length)
        *length = size;
    return 1;
}

static char *take_whole(mr_input *input, size_t limit, size_t *length, mr_error *err)
{
    char *bytes;
    size_t size;
    if (mr_input_peek(input, limit < SIZE_MAX ? limit + 1 : limit, &bytes, &size, err) < 0)
        return NULL;
    if (size > limit) {
        mr_set_error(err, MR_ELIMIT, "%s: the file is larger than the limit of %zu bytes",
                     input->name, limit);
        return NULL;
    }
    char *whole = memmove(input->bytes, bytes, size + 1);
    input->bytes = NULL;
    if (length)
        *length = size;
    return whole;
}

char *mr_read_file(const char *path, size_t limit, size_t *length, mr_error *err)
{
    mr_input *input = mr_input_open(path, err);
    char *whole = input ? take_whole(input, limit, length, err) : NULL;
    mr_input_close(input);
    return whole;
}
