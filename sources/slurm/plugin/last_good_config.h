/* A copy of the plugin's parameters and of every file that they led to, by name. It is the file
 * moonrank.config: a line with the version, then for each text a line with the lengths of its name
 * and of itself, the two, and a newline. */
#ifndef MR_SOURCES_SLURM_PLUGIN_LAST_GOOD_CONFIG_H
#define MR_SOURCES_SLURM_PLUGIN_LAST_GOOD_CONFIG_H

#include "formats/io/input.h"
#include "util/intern.h"

#define MR_CONFIG_COPY_FILE "moonrank.config"

/* Start from a zeroed one. */
typedef struct {
    mr_symbols names;
    char **texts; /* By symbol. */
    size_t capacity;
    bool was_read;    /* From disk. */
    bool has_changed; /* Since it was last saved. */
} mr_config_copy;

void mr_config_copy_clear(mr_config_copy *copy);

int mr_config_copy_put(mr_config_copy *copy, const char *name, const char *text, mr_error *err);
/* NULL if it has no such text. */
const char *mr_config_copy_get(const mr_config_copy *copy, const char *name);
/* Whether `whole` has every text of `part`. */
bool mr_config_copy_covers(const mr_config_copy *whole, const mr_config_copy *part);

/* A copy that was read from disk serves its own texts. Any other reads real files and adds them. */
mr_file_reader mr_config_copy_reader(mr_config_copy *copy);

/* MR_ENOENT if the folder has none. */
int mr_config_copy_read(mr_config_copy *copy, const char *directory, mr_error *err);
int mr_config_copy_save(mr_config_copy *copy, const char *directory, mr_error *err);

#endif
