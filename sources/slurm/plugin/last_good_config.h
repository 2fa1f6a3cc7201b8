/* A copy of the plugin's parameters and of every file that they refer to, so that the last good
 * policies survive a restart. It is stored as moonrank.config: a version line and then, for each
 * entry, a line with the lengths of its name and its content, the name, the content, and a
 * newline. */
#pragma once

#include "formats/io/input.h"
#include "util/intern.h"

#define MR_CONFIG_COPY_FILE "moonrank.config"

/* Start from a zeroed struct. */
typedef struct {
    mr_symbols names;
    char **texts; /* Indexed by symbol in `names`. */
    size_t capacity;
    bool was_read;    /* The copy was read from moonrank.config. */
    bool has_changed; /* The copy differs from what was last saved. */
} mr_config_copy;

void mr_config_copy_clear(mr_config_copy *copy);

int mr_config_copy_put(mr_config_copy *copy, const char *name, const char *text, mr_error *err);
/* Returns the content stored under `name`, or NULL. */
const char *mr_config_copy_get(const mr_config_copy *copy, const char *name);
/* Returns whether `whole` has every entry of `part`, with the same content. */
bool mr_config_copy_covers(const mr_config_copy *whole, const mr_config_copy *part);

/* Returns a file reader. If the copy came from disk, it reads from the copy. Otherwise it reads
 * real files and adds them to the copy. */
mr_file_reader mr_config_copy_reader(mr_config_copy *copy);

/* Fails with MR_ENOENT if the directory has no moonrank.config. */
int mr_config_copy_read(mr_config_copy *copy, const char *dir, mr_error *err);
int mr_config_copy_save(mr_config_copy *copy, const char *dir, mr_error *err);
