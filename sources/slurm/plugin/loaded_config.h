/* One loaded configuration: from the plugin's parameters, or from the last good copy. */
#ifndef MR_SOURCES_SLURM_PLUGIN_LOADED_CONFIG_H
#define MR_SOURCES_SLURM_PLUGIN_LOADED_CONFIG_H

#include "sources/slurm/plugin/last_good_config.h"
#include "sources/slurm/plugin/params.h"

typedef struct {
    mr_config_copy copy;
    mr_file_reader files;
    mr_plugin_params params;
    mr_config *config;
    mr_rules *rules; /* Only its site factors; NULL once an engine has taken them. */
} mr_loaded_config;

/* Both run the policies' `init` and examples. `log` gets what they print. On failure: NULL. */
mr_loaded_config *mr_loaded_config_load(const char *params, mr_log log, mr_error *err);
mr_loaded_config *mr_loaded_config_restore(const char *directory, mr_log log, mr_error *err);
/* Accepts NULL. Its policies must have been freed, or still be its own. */
void mr_loaded_config_free(mr_loaded_config *loaded);

/* Whether the folder has a last good copy, and it is of another configuration. */
bool mr_loaded_config_is_untried(const mr_loaded_config *loaded, const char *directory);

#endif
