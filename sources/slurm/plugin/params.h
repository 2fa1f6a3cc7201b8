/* Parses PrioritySiteFactorParameters. docs/reference/slurm-plugin.md lists the parameters. */
#pragma once

#include "conf/config.h"
#include "formats/io/input.h"

#include <limits.h>

#define MR_PLUGIN_NAME         "moonrank " MR_VERSION " site factor"
#define MR_PLUGIN_TYPE         "site_factor/moonrank"
#define MR_PLUGIN_PARAMS       "PrioritySiteFactorParameters"
#define MR_DEFAULT_TIME_BUDGET 0.05

typedef struct {
    char config[PATH_MAX]; /* An absolute path, or "" if the xfactor parameters are used. */
    char sacct[PATH_MAX];  /* An absolute path, or "" for the one in PATH. */
    int64_t xfactor[3]; /* xfactor_min_time, xfactor_max and xfactor_weight; 0 where not given. */
    double time_budget; /* In seconds. */
} mr_plugin_params;

/* `text` may be NULL. It must name a configuration or an xfactor parameter, and not both. */
int mr_plugin_params_read(const char *text, mr_plugin_params *params, mr_error *err);

/* Returns the configuration that the parameters stand for, or NULL on failure. The configuration
 * and its policies read files through `files`, which may be NULL. */
mr_config *mr_plugin_params_config(const mr_plugin_params *params, const mr_file_reader *files,
                                   mr_error *err);
