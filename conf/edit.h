/* Changes one value in a YAML file's text, and leaves every other byte as it is. */
#pragma once

#include "util/buffer.h"

/* Where a value is, as in {{"site_factors", "params", "cap"}, 2}. */
typedef struct {
    const char *keys[4]; /* From the top, then NULL. */
    size_t entry;        /* The index, where a key leads to a list. That entry must exist. */
} mr_yaml_place;

/* Replaces the value, or adds it with the keys that are missing. `value` is YAML. `text` is that
 * of a valid configuration, in UTF-8, and `path` is for messages. */
int mr_edit_yaml(const char *path, mr_buffer *text, const mr_yaml_place *place, const char *value,
                 mr_error *err);
