#include "sources/slurm/plugin/loaded_config.h"

#include <stdlib.h>

/* No configuration can raise these limits, which bound the controller's memory and the worker's
 * time. */
static const mr_policy_limits max_limits = {
    .memory = (size_t)1 << 30,
    .job_instructions = MR_DEFAULT_PASS_INSTRUCTIONS,
    .pass_instructions = (uint64_t)10 * MR_DEFAULT_PASS_INSTRUCTIONS,
    .round_seconds = 30,
};

void mr_loaded_config_free(mr_loaded_config *loaded)
{
    if (!loaded)
        return;
    mr_rules_free(loaded->rules);
    mr_config_free(loaded->config);
    mr_config_copy_clear(&loaded->copy);
    free(loaded);
}

static int open_policies(mr_loaded_config *loaded, mr_log log, mr_error *err)
{
    const char *params = mr_config_copy_get(&loaded->copy, MR_PLUGIN_PARAMS);
    loaded->files = mr_config_copy_reader(&loaded->copy);
    if (mr_plugin_params_read(params, &loaded->params, err) < 0 ||
        !(loaded->config = mr_plugin_params_config(&loaded->params, &loaded->files, err)) ||
        !(loaded->rules = mr_rules_new(err)))
        return -1;
    mr_config_cap_limits(loaded->config, &max_limits);
    mr_options options = mr_options_defaults();
    options.log = log;
    return mr_apply_site_factors(loaded->config, loaded->rules, &options, err);
}

static mr_loaded_config *load_with(int (*fill)(mr_config_copy *, const char *, mr_error *),
                                   const char *from, mr_log log, mr_error *err)
{
    mr_loaded_config *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        (void)mr_fail_memory(err);
    else if (fill(&loaded->copy, from, err) == 0 && open_policies(loaded, log, err) == 0)
        return loaded;
    mr_loaded_config_free(loaded);
    return NULL;
}

static int put_params(mr_config_copy *copy, const char *params, mr_error *err)
{
    return mr_config_copy_put(copy, MR_PLUGIN_PARAMS, mr_or_empty(params), err);
}

mr_loaded_config *mr_loaded_config_load(const char *params, mr_log log, mr_error *err)
{
    return load_with(put_params, params, log, err);
}

mr_loaded_config *mr_loaded_config_restore(const char *dir, mr_log log, mr_error *err)
{
    return load_with(mr_config_copy_read, dir, log, err);
}

bool mr_loaded_config_is_untried(const mr_loaded_config *loaded, const char *dir)
{
    mr_config_copy good = {0};
    mr_error err;
    bool differs =
        mr_config_copy_read(&good, dir, &err) == 0 && !mr_config_copy_covers(&good, &loaded->copy);
    mr_config_copy_clear(&good);
    return differs;
}
