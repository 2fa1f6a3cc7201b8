#include "sources/slurm/plugin/params.h"

#include "conf/document.h"
#include "formats/io/text.h"
#include "formats/values/units.h"

#include <inttypes.h>
#include <stdlib.h>

#define TIME_BUDGET_MAX 10.0

/* The ranges are those that SchedMD's plugin accepts. */
static const struct {
    const char *name;
    int64_t max;
} xfactor_params[] = {
    {"xfactor_min_time", 129600},
    {"xfactor_max", INT64_C(1) << 31},
    {"xfactor_weight", INT64_C(1) << 31},
};

static int read_path(char to[PATH_MAX], const char *path, const char *example, mr_error *err)
{
    if (*path != '/' || strlen(path) >= PATH_MAX)
        return mr_fail(err, MR_EINVAL, "'%s' is not an absolute path: expected one such as %s",
                       mr_excerpt(path).text, example);
    memcpy(to, path, strlen(path) + 1);
    return 0;
}

static int read_time_budget(mr_plugin_params *params, char *text, mr_error *err)
{
    mr_excerpt_text given = mr_excerpt(text);
    char *unit = text + strspn(text, "0123456789.");
    double scale = mr_same_word(unit, "ms") ? 0.001 : mr_same_word(unit, "s") ? 1 : 0, number;
    *unit = '\0';
    if (mr_parse_number(text, &number, NULL) < 0 || number * scale < 0.001 ||
        number * scale > TIME_BUDGET_MAX)
        return mr_fail(err, MR_EINVAL, "'%s' is not a time from 1ms to %gs, with its unit",
                       given.text, TIME_BUDGET_MAX);
    params->time_budget = number * scale;
    return 0;
}

static int read_value(mr_plugin_params *params, const char *name, char *value, mr_error *err)
{
    if (mr_same_word(name, "config"))
        return read_path(params->config, value, "/etc/slurm/moonrank.yaml", err);
    if (mr_same_word(name, "sacct"))
        return read_path(params->sacct, value, "/usr/bin/sacct", err);
    if (mr_same_word(name, "time_budget"))
        return read_time_budget(params, value, err);
    for (size_t i = 0; i < MR_COUNT(xfactor_params); i++) {
        if (mr_same_word(name, xfactor_params[i].name))
            return mr_parse_integer_in(value, 1, xfactor_params[i].max, &params->xfactor[i], err);
    }
    return mr_fail(
        err, MR_EINVAL,
        "there is no such parameter: expected config, sacct, time_budget, xfactor_min_time, "
        "xfactor_max or xfactor_weight");
}

static int read_items(mr_plugin_params *params, char *list, mr_error *err)
{
    for (char *item; (item = strsep(&list, ","));) {
        const char *name = mr_trim(strsep(&item, "="));
        if (!item && *name)
            return mr_fail(err, MR_EINVAL, "'%s' has no value: expected NAME=VALUE",
                           mr_excerpt(name).text);
        if (item && read_value(params, name, mr_trim(item), err) < 0)
            return mr_fail_at(err, "%s", mr_excerpt(name).text);
    }
    bool has_xfactor = params->xfactor[0] || params->xfactor[1] || params->xfactor[2];
    if (has_xfactor && *params->config)
        return mr_fail(err, MR_EINVAL,
                       "config and xfactor parameters exclude each other: name the policy "
                       "slurm_xfactor in the configuration");
    if (!has_xfactor && !*params->config)
        return mr_fail(err, MR_EINVAL,
                       "no policy is named: expected config=FILE, or xfactor_weight=N");
    return 0;
}

int mr_plugin_params_read(const char *text, mr_plugin_params *params, mr_error *err)
{
    *params = (mr_plugin_params){.time_budget = MR_DEFAULT_TIME_BUDGET};
    char *list = strdup(mr_or_empty(text));
    int result = list ? read_items(params, list, err) : mr_fail_memory(err);
    free(list);
    return result < 0 ? mr_fail_at(err, MR_PLUGIN_PARAMS) : 0;
}

static mr_config *xfactor_config(const mr_plugin_params *params, mr_error *err)
{
    mr_buffer yaml = {0};
    mr_put(&yaml, "site_factors: [{name: xfactor, policy: slurm_xfactor, params: {");
    for (size_t i = 0; i < MR_COUNT(xfactor_params); i++) {
        if (params->xfactor[i])
            mr_put_format(&yaml, "%s: %" PRId64 ", ", xfactor_params[i].name, params->xfactor[i]);
    }
    mr_put(&yaml, "}}]\n");
    const char *text = mr_buffer_text(&yaml);
    mr_config *config =
        mr_buffer_flush(&yaml, err) < 0 ? NULL : mr_config_parse(MR_PLUGIN_PARAMS, text, NULL, err);
    mr_buffer_clear(&yaml);
    return config;
}

mr_config *mr_plugin_params_config(const mr_plugin_params *params, const mr_file_reader *files,
                                   mr_error *err)
{
    if (!*params->config)
        return xfactor_config(params, err);
    char *text = mr_read_file_with(files, params->config, (size_t)MR_DOCUMENT_MAX_MIB << 20, err);
    mr_config *config = text ? mr_config_parse(params->config, text, files, err) : NULL;
    free(text);
    return config;
}
