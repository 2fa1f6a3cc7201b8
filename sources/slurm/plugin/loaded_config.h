/* Loads a configuration with its policies, from the plugin's parameters or from the last good
 * copy. */
#pragma once

#include "sources/slurm/plugin/last_good_config.h"
#include "sources/slurm/plugin/params.h"

typedef struct {
    mr_config_copy copy;
    mr_file_reader files;
    mr_plugin_params params;
    mr_config *config;
    mr_rules *rules; /* Holds only the site factors. NULL once an engine has taken the rules. */
} mr_loaded_config;

/* Both functions run the policies' `init` and examples, send what those print to `log`, and return
 * NULL on failure. */
mr_loaded_config *mr_loaded_config_load(const char *params, mr_log log, mr_error *err);
mr_loaded_config *mr_loaded_config_restore(const char *dir, mr_log log, mr_error *err);
/* Accepts NULL. If an engine has taken the rules, it must have freed them already. */
void mr_loaded_config_free(mr_loaded_config *loaded);

/* Returns whether the directory has a last good copy that differs from this configuration. */
bool mr_loaded_config_is_untried(const mr_loaded_config *loaded, const char *dir);
