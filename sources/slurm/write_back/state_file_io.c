/* Reads and writes the state file: a line with the version and kind, then "ID MANUAL VALUE..."
 * lines. */
#include "formats/io/input.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/write_back/state_file.h"
#include "util/os/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_FILE  "moonrank.lock"
#define BYTES_MAX  ((size_t)1 << 30)
#define READABLE   0644 /* Read-only mode then needs no privileges. */
#define FIRST_WORD "moonrank-state "

static const char *const headers[] = {[MR_STATE_FILE_WITH_VALUES] = FIRST_WORD "1 with-values",
                                      [MR_STATE_FILE_MANUAL_ONLY] = FIRST_WORD "1 manual-only"};

typedef struct {
    char text[PATH_MAX];
} path;

static path path_of(const char *dir, const char *name)
{
    path joined;
    snprintf(joined.text, sizeof joined.text, "%s/%s", dir, name);
    return joined;
}

static int fail_at(const char *name, mr_error *err)
{
    return mr_fail(err, errno == ENOENT ? MR_ENOENT : MR_EIO, "%s: %s", name, strerror(errno));
}

static int read_header(mr_state_file *state, const char *line, mr_error *err)
{
    for (size_t kind = 0; kind < MR_COUNT(headers); kind++) {
        if (strcmp(line, headers[kind]) == 0) {
            state->kind = (mr_state_file_kind)kind;
            return 0;
        }
    }
    bool is_ours = strncmp(line, FIRST_WORD, strlen(FIRST_WORD)) == 0;
    return mr_fail(err, MR_EINVAL, "'%s' is not '%s': %s", mr_excerpt(line).text, headers[0],
                   is_ours ? "use the newer moonrank that wrote it" : "the file is damaged");
}

static int read_entry(mr_state_file *state, char *line, mr_error *err)
{
    int64_t numbers[2 + MR_STATE_ENTRY_VALUES];
    uint32_t count = 0;
    for (; line && count < MR_COUNT(numbers); count++) {
        if (mr_parse_integer_in(strsep(&line, " "), count ? -MR_SITE_MAX : 1,
                                count ? MR_SITE_MAX : UINT32_MAX, &numbers[count], err) < 0)
            return -1;
    }
    if (count < 2 || line)
        return mr_fail(err, MR_EINVAL, "expected an id, `manual` and up to %d values",
                       MR_STATE_ENTRY_VALUES);
    mr_state_entry entry = {(uint32_t)numbers[0], (int32_t)numbers[1], .value_count = count - 2};
    for (size_t i = 0; i < entry.value_count; i++)
        entry.values[i] = (int32_t)numbers[2 + i];
    return mr_state_file_put(state, &entry, err);
}

char *mr_state_file_text(const char *dir, mr_error *err)
{
    return mr_read_file(path_of(dir, MR_STATE_FILE_NAME).text, BYTES_MAX, NULL, err);
}

/* A last line without a newline is ignored: it was being appended, so Slurm never got its value. */
int mr_state_file_read(mr_state_file *state, const char *dir, mr_error *err)
{
    path file = path_of(dir, MR_STATE_FILE_NAME);
    if (access(file.text, F_OK) < 0 && errno == ENOENT)
        return 0;
    char *text = mr_state_file_text(dir, err), *rest = text;
    if (!text)
        return -1;
    size_t number = 1;
    int result = read_header(state, strsep(&rest, "\n"), err);
    for (char *line; result == 0 && (line = strsep(&rest, "\n")) && rest;) {
        number++;
        result = read_entry(state, line, err);
    }
    free(text);
    return result < 0 ? mr_fail_at(err, "%s:%zu", file.text, number) : 1;
}

static mr_lock_holder read_holder(int fd)
{
    char line[sizeof(mr_lock_holder)] = "";
    bool is_read = read(fd, line, sizeof line - 1) > 0;
    mr_lock_holder holder;
    snprintf(holder.text, sizeof holder.text, "%s", is_read ? mr_trim(line) : "unnamed");
    return holder;
}

/* flock has no way to ask, so a free lock is held for the moment until the file is closed. */
mr_lock_holder mr_state_file_lock_holder(const char *dir)
{
    mr_lock_holder holder = {""};
    int fd = open(path_of(dir, LOCK_FILE).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return holder;
    if (flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        holder = read_holder(fd);
    close(fd);
    return holder;
}

int mr_state_file_lock(const char *dir, const char *writer, mr_error *err)
{
    path file = path_of(dir, LOCK_FILE);
    int fd = open(file.text, O_RDWR | O_CREAT | O_CLOEXEC, READABLE);
    /* Root may have created the lock file, while the controller runs as SlurmUser. */
    if (fd < 0 && errno == EACCES && (fd = open(file.text, O_RDONLY | O_CLOEXEC)) < 0)
        errno = EACCES;
    if (fd < 0)
        return fail_at(file.text, err);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        if (ftruncate(fd, 0) == 0)
            dprintf(fd, "%s, process %d on %s\n", writer, getpid(), host);
        return fd;
    }
    if (errno != EWOULDBLOCK)
        fail_at(file.text, err);
    else
        mr_set_error(
            err, MR_EEXIST,
            "another writer sets this cluster's site factors (%s): stop it first. It holds %s",
            read_holder(fd).text, file.text);
    close(fd);
    return -1;
}

static void put_entries(mr_buffer *out, const mr_state_entry *entries, size_t count)
{
    for (const mr_state_entry *entry = entries; count--; entry++) {
        mr_put_integer(out, entry->id);
        for (size_t i = 0; i <= entry->value_count; i++) {
            mr_put_char(out, ' ');
            mr_put_integer(out, i ? entry->values[i - 1] : entry->manual);
        }
        mr_put_char(out, '\n');
    }
}

int mr_state_file_save(const mr_state_file *state, const char *dir, mr_error *err)
{
    mr_buffer out = {0};
    mr_put_format(&out, "%s\n", headers[state->kind]);
    put_entries(&out, state->entries, state->ids.count);
    int result = mr_save_file(path_of(dir, MR_STATE_FILE_NAME).text, &out, READABLE, err);
    mr_buffer_clear(&out);
    return result;
}

int mr_state_file_append(const char *dir, const mr_state_entry *entries, size_t count,
                         mr_error *err)
{
    mr_buffer out = {0};
    put_entries(&out, entries, count);
    int result = mr_append_file(path_of(dir, MR_STATE_FILE_NAME).text, &out, err);
    mr_buffer_clear(&out);
    return result;
}

int mr_state_file_remove(const char *dir, mr_error *err)
{
    path file = path_of(dir, MR_STATE_FILE_NAME);
    return unlink(file.text) < 0 && errno != ENOENT ? fail_at(file.text, err) : 0;
}
