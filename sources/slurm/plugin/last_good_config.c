#include "sources/slurm/plugin/last_good_config.h"

#include "formats/values/scan.h"
#include "util/array.h"
#include "util/os/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER    "moonrank-config 1\n"
#define BYTES_MAX ((size_t)1 << 30)

void mr_config_copy_clear(mr_config_copy *copy)
{
    for (size_t i = 0; i < copy->capacity; i++)
        free(copy->texts[i]);
    free((void *)copy->texts);
    mr_symbols_clear(&copy->names);
}

/* Takes ownership of `text`, which is NULL if allocating it failed. */
static int store(mr_config_copy *copy, const char *name, size_t length, char *text, mr_error *err)
{
    uint32_t symbol = MR_NONE;
    if (text && MR_RESERVE(copy->texts, copy->capacity, mr_symbols_end(&copy->names) + 1, err) == 0)
        symbol = mr_symbols_add_bytes(&copy->names, name, length);
    if (symbol == MR_NONE) {
        free(text);
        return mr_fail_memory(err);
    }
    copy->has_changed |= !copy->texts[symbol] || strcmp(copy->texts[symbol], text) != 0;
    free(copy->texts[symbol]);
    copy->texts[symbol] = text;
    return 0;
}

int mr_config_copy_put(mr_config_copy *copy, const char *name, const char *text, mr_error *err)
{
    return store(copy, name, strlen(name), strdup(text), err);
}

const char *mr_config_copy_get(const mr_config_copy *copy, const char *name)
{
    uint32_t symbol = mr_symbols_find(&copy->names, name);
    return symbol < copy->capacity ? copy->texts[symbol] : NULL;
}

bool mr_config_copy_covers(const mr_config_copy *whole, const mr_config_copy *part)
{
    for (uint32_t symbol = 1; symbol < mr_symbols_end(&part->names); symbol++) {
        const char *text = mr_config_copy_get(whole, mr_symbols_text(&part->names, symbol));
        if (!text || strcmp(text, part->texts[symbol]) != 0)
            return false;
    }
    return true;
}

static char *read_from_copy(void *data, const char *path, size_t limit, mr_error *err)
{
    (void)limit; /* The limit was enforced when the copy was made. */
    const char *copied = mr_config_copy_get(data, path);
    char *text = copied ? strdup(copied) : NULL;
    if (!copied)
        mr_set_error(err, MR_ENOENT, "%s is not in " MR_CONFIG_COPY_FILE, path);
    else if (!text)
        (void)mr_fail_memory(err);
    return text;
}

static char *read_and_copy(void *data, const char *path, size_t limit, mr_error *err)
{
    struct stat status; /* Reading a pipe could block for ever. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        mr_set_error(err, MR_EINVAL, "%s: expected an ordinary file", path);
        return NULL;
    }
    char *text = mr_read_file(path, limit, NULL, err);
    if (text && mr_config_copy_put(data, path, text, err) < 0) {
        free(text);
        return NULL;
    }
    return text;
}

mr_file_reader mr_config_copy_reader(mr_config_copy *copy)
{
    return (mr_file_reader){copy->was_read ? read_from_copy : read_and_copy, copy};
}

static int read_texts(mr_config_copy *copy, const char *at, const char *end, mr_error *err)
{
    if (strncmp(at, HEADER, strlen(HEADER)) != 0)
        return mr_fail(err, MR_EINVAL, "it is damaged, or from a newer moonrank");
    for (at += strlen(HEADER); at < end;) {
        int64_t name, text;
        if (!mr_scan_digits(&at, &name) || !mr_scan_char(&at, ' ') || !mr_scan_digits(&at, &text) ||
            !mr_scan_char(&at, '\n') || name > end - at || text >= end - at - name)
            return mr_fail(err, MR_EINVAL, "it is damaged");
        if (store(copy, at, (size_t)name, strndup(at + name, (size_t)text), err) < 0)
            return -1;
        at += name + text + 1;
    }
    return 0;
}

int mr_config_copy_read(mr_config_copy *copy, const char *dir, mr_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MR_CONFIG_COPY_FILE, dir);
    size_t length;
    char *bytes = mr_read_file(path, BYTES_MAX, &length, err);
    if (!bytes)
        return -1;
    int result = read_texts(copy, bytes, bytes + length, err);
    free(bytes);
    copy->was_read = true;
    copy->has_changed = false;
    return result < 0 ? mr_fail_at(err, "%s", path) : 0;
}

/* The copy is private, as the files that it holds may be. */
int mr_config_copy_save(mr_config_copy *copy, const char *dir, mr_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MR_CONFIG_COPY_FILE, dir);
    mr_buffer out = {0};
    mr_put(&out, HEADER);
    for (uint32_t symbol = 1; symbol < mr_symbols_end(&copy->names); symbol++) {
        const char *name = mr_symbols_text(&copy->names, symbol), *text = copy->texts[symbol];
        mr_put_format(&out, "%zu %zu\n%s%s\n", strlen(name), strlen(text), name, text);
    }
    int result = mr_save_file(path, &out, S_IRUSR | S_IWUSR, err);
    mr_buffer_clear(&out);
    copy->has_changed = result < 0;
    return result;
}
