/* For `tune`: lists the numbers and durations of a configuration that may be varied, and writes the
 * file with other values for them. */
#pragma once

#include "conf/config.h"
#include "conf/edit.h"
#include "formats/values/units.h"

typedef enum { MR_TUNABLE_WHOLE, MR_TUNABLE_NUMBER, MR_TUNABLE_DURATION } mr_tunable_kind;

typedef struct {
    const char *name; /* As in "age", "xfactor.weight" or "xfactor.min_time". */
    mr_tunable_kind kind;
    double value; /* A duration is in seconds. Infinite if unlimited; NaN if there is none. */
    mr_yaml_place place;
} mr_tunable;

typedef struct {
    mr_tunable *items;
    size_t count;
    size_t capacity;
    mr_symbols texts;
} mr_tunables;

/* `tunables` is zeroed, and must be cleared even after a failure. It opens each policy.
 * `below` has the values of the settings that the configuration does not give. */
int mr_list_tunables(const mr_config *config, const mr_settings *below, mr_tunables *tunables,
                     mr_error *err);
void mr_tunables_clear(mr_tunables *tunables);

int mr_parse_tunable(mr_tunable_kind kind, const char *text, double *value, mr_error *err);
mr_short_text mr_format_tunable(mr_tunable_kind kind, double value);

/* Returns the same configuration with the values of `tunables`, or NULL on failure. */
mr_config *mr_config_vary(const mr_config *config, const mr_tunable *tunables, size_t count,
                          mr_error *err);
/* Puts the file's text in an empty buffer, with the paths that it needs if it is saved as `path`.
 */
int mr_config_copy_text(const mr_config *config, const char *path, mr_buffer *text, mr_error *err);
