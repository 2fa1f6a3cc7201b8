/* PrioritySiteFactorParameters, as site_factor/moonrank reads it (docs/slurm-plugin.md). */
#ifndef MR_SOURCES_SLURM_PLUGIN_PARAMS_H
#define MR_SOURCES_SLURM_PLUGIN_PARAMS_H

#include "conf/config.h"
#include "formats/io/input.h"

#define MR_PLUGIN_TYPE         "site_factor/moonrank"
#define MR_PLUGIN_PARAMS       "PrioritySiteFactorParameters"
#define MR_DEFAULT_TIME_BUDGET 0.05

typedef struct {
    char config[4096];  /* An absolute path, or "" for SchedMD's xfactor. */
    int64_t xfactor[3]; /* Its min_time, max and weight; 0 where not given. */
    double time_budget; /* Seconds. */
} mr_plugin_params;

/* `text` may be NULL. It must name a configuration or an xfactor parameter, and not both. */
int mr_plugin_params_read(const char *text, mr_plugin_params *params, mr_error *err);

/* The configuration that they stand for, whose site factors are those that the plugin runs. It and
 * its policies read files through `files`, which may be NULL. On failure: NULL. */
mr_config *mr_plugin_params_config(const mr_plugin_params *params, const mr_file_reader *files,
                                   mr_error *err);

#endif
