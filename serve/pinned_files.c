#include "serve/pinned_files.h"

#include <stdlib.h>
#include <string.h>

static char *read_locked(mr_config_copy *copy, const char *path, size_t limit, mr_error *err)
{
    const char *known = mr_config_copy_get(copy, path);
    char *text = known ? strdup(known) : mr_read_file(path, limit, NULL, err);
    if (known && !text)
        (void)mr_fail_memory(err);
    if (known || !text || mr_config_copy_put(copy, path, text, err) == 0)
        return text;
    free(text);
    return NULL;
}

static char *read_pinned(void *data, const char *path, size_t limit, mr_error *err)
{
    mr_pinned_files *files = data;
    pthread_mutex_lock(&files->lock);
    char *text = read_locked(&files->copy, path, limit, err);
    pthread_mutex_unlock(&files->lock);
    return text;
}

mr_pinned_files *mr_pinned_files_new(mr_error *err)
{
    mr_pinned_files *files = malloc(sizeof *files);
    if (files)
        *files = (mr_pinned_files){{read_pinned, files}, .lock = PTHREAD_MUTEX_INITIALIZER};
    else
        (void)mr_fail_memory(err);
    return files;
}

void mr_pinned_files_free(mr_pinned_files *files)
{
    if (files)
        mr_config_copy_clear(&files->copy);
    free(files);
}
