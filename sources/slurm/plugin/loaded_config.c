#include "sources/slurm/plugin/loaded_config.h"

#include <stdlib.h>

/* Whatever a configuration says, the controller keeps its memory and the worker comes back. */
static const mr_policy_limits most = {
    .memory = (size_t)1 << 30,
    .job_instructions = MR_DEFAULT_PASS_INSTRUCTIONS,
    .pass_instructions = (uint64_t)10 * MR_DEFAULT_PASS_INSTRUCTIONS,
    .round_seconds = 30,
};

void mr_loaded_config_free(mr_loaded_config *setup)
{
    if (!setup)
        return;
    mr_rules_free(setup->rules);
    mr_config_free(setup->config);
    mr_config_copy_clear(&setup->copy);
    free(setup);
}

static int open_policies(mr_loaded_config *setup, mr_log log, mr_error *err)
{
    const char *params = mr_config_copy_get(&setup->copy, MR_PLUGIN_PARAMS);
    setup->files = mr_config_copy_reader(&setup->copy);
    if (mr_plugin_params_read(params, &setup->params, err) < 0 ||
        !(setup->config = mr_plugin_params_config(&setup->params, &setup->files, err)) ||
        !(setup->rules = mr_rules_new(err)))
        return -1;
    mr_config_cap_limits(setup->config, &most);
    mr_options options = mr_options_defaults();
    options.log = log;
    return mr_apply_site_factors(setup->config, setup->rules, &options, err);
}

static mr_loaded_config *make(int (*fill)(mr_config_copy *, const char *, mr_error *),
                              const char *from, mr_log log, mr_error *err)
{
    mr_loaded_config *setup = calloc(1, sizeof *setup);
    if (!setup)
        (void)mr_fail_memory(err);
    else if (fill(&setup->copy, from, err) == 0 && open_policies(setup, log, err) == 0)
        return setup;
    mr_loaded_config_free(setup);
    return NULL;
}

static int put_params(mr_config_copy *copy, const char *params, mr_error *err)
{
    return mr_config_copy_put(copy, MR_PLUGIN_PARAMS, mr_or_empty(params), err);
}

mr_loaded_config *mr_loaded_config_load(const char *params, mr_log log, mr_error *err)
{
    return make(put_params, params, log, err);
}

mr_loaded_config *mr_loaded_config_restore(const char *folder, mr_log log, mr_error *err)
{
    return make(mr_config_copy_read, folder, log, err);
}

bool mr_loaded_config_is_untried(const mr_loaded_config *setup, const char *folder)
{
    mr_config_copy good = {0};
    mr_error err;
    bool differs = mr_config_copy_read(&good, folder, &err) == 0 &&
                   !mr_config_copy_covers(&good, &setup->copy);
    mr_config_copy_clear(&good);
    return differs;
}
