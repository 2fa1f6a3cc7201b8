#include "conf/config_internal.h"

static const mr_feed_config feed_defaults = {.align_clocks = true, .remember = 86400};
static const mr_history_config history_defaults = {.retention = (mr_time)30 * 86400};
static const mr_forecast_config forecast_defaults = {.cpu_share = 0.25, .history = 604800};
static const mr_slurm_config slurm_defaults = {
    .timeout = 60, .write_rate = 200, .dead_band_percent = 1};

static int find_directory(mr_config *config, const char *path, mr_error *err)
{
    const char *slash = strrchr(path, '/');
    if (slash && !(config->directory = strndup(path, slash == path ? 1 : (size_t)(slash - path))))
        return mr_fail_memory(err);
    return 0;
}

mr_config *mr_config_read(const char *path, mr_error *err)
{
    return mr_config_parse(path, NULL, NULL, err);
}

mr_config *mr_config_parse(const char *path, const char *text, const mr_file_reader *files,
                           mr_error *err)
{
    if (!path || !*path) {
        mr_set_error(err, MR_EINVAL, "the configuration's path is empty");
        return NULL;
    }
    if (strcmp(mr_or_empty(strrchr(path, '.')), ".lua") == 0) {
        mr_set_error(err, MR_EINVAL,
                     "%s is a policy: expected a YAML configuration, which can name it as "
                     "site_factors: [{policy: %s}]",
                     path, path);
        return NULL;
    }
    mr_config *config = calloc(1, sizeof *config);
    if (!config) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    config->files = files;
    if (find_directory(config, path, err) < 0 ||
        mr_document_read(&config->document, path, text, err) < 0 ||
        mr_records_load(&config->records, &config->document, err) < 0 ||
        mr_check_settings(config, err) < 0 || mr_read_site_factors(config, err) < 0 ||
        mr_read_web(config, err) < 0) {
        mr_config_free(config);
        return NULL;
    }
    config->history = history_defaults;
    mr_record_store(mr_record_section(config->records.top, "history"), &config->history);
    config->feed = feed_defaults;
    mr_record_store(mr_record_section(config->records.top, "feed"), &config->feed);
    config->forecast = forecast_defaults;
    mr_record_store(mr_record_section(config->records.top, "forecast"), &config->forecast);
    config->slurm = slurm_defaults;
    mr_record_store(mr_record_section(config->records.top, "slurm"), &config->slurm);
    return config;
}

void mr_config_free(mr_config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->factor_count; i++)
        free(config->factors[i].derived_name);
    mr_records_clear(&config->records);
    mr_document_clear(&config->document);
    mr_symbols_clear(&config->texts);
    free(config->directory);
    free(config);
}

const char *mr_config_path(const mr_config *config)
{
    return config->document.path;
}

mr_record mr_config_record(const mr_config *config)
{
    return config->records.top;
}

const mr_document *mr_config_document(const mr_config *config)
{
    return &config->document;
}

const mr_web_config *mr_config_web(const mr_config *config)
{
    return &config->web;
}

const mr_history_config *mr_config_history(const mr_config *config)
{
    return config ? &config->history : &history_defaults;
}

const mr_feed_config *mr_config_feed(const mr_config *config)
{
    return config ? &config->feed : &feed_defaults;
}

const mr_forecast_config *mr_config_forecast(const mr_config *config)
{
    return config ? &config->forecast : &forecast_defaults;
}

const mr_slurm_config *mr_config_slurm(const mr_config *config)
{
    return config ? &config->slurm : &slurm_defaults;
}

MR_DEFINE_INIT(mr_options, options)

int mr_adopt_options(mr_options *ours, const mr_options *theirs, mr_error *err)
{
    *ours = mr_options_defaults();
    return theirs ? mr_adopt(ours, theirs, "mr_options", err) : 0;
}

int mr_config_apply(const mr_config *config, mr_rules *rules, const mr_options *options,
                    mr_error *err)
{
    if (mr_config_apply_builtin(config, rules, options, err) < 0)
        return -1;
    return mr_apply_site_factors(config, rules, options, err);
}

bool mr_config_is_empty(const mr_config *config)
{
    return !config->document.root;
}

int mr_rules_load(mr_rules *rules, const char *path, const mr_options *options, mr_error *err)
{
    mr_config *config = mr_config_read(path, err);
    if (!config)
        return -1;
    int result = mr_config_apply(config, rules, options, err);
    mr_config_free(config);
    return result;
}

static mr_rules *make_rules(const char *path, const mr_options *options, mr_error *err)
{
    mr_rules *rules = mr_rules_new(err);
    if (!rules || (options->prepare && options->prepare(options->prepare_data, rules, err) < 0) ||
        mr_rules_load(rules, path, options, err) < 0) {
        mr_rules_free(rules);
        return NULL;
    }
    return rules;
}

mr_engine *mr_open(const char *path, const mr_options *options, mr_error *err)
{
    mr_options ours;
    if (mr_adopt_options(&ours, options, err) < 0)
        return NULL;
    mr_rules *rules = make_rules(path, &ours, err);
    mr_engine *engine = rules ? mr_engine_new(rules, err) : NULL;
    if (engine)
        mr_set_log(engine, ours.log, ours.log_data);
    return engine;
}

int mr_reload_file(mr_engine *engine, const char *path, const mr_options *options, mr_time now,
                   mr_error *err)
{
    mr_options ours;
    if (mr_adopt_options(&ours, options, err) < 0)
        return -1;
    mr_rules *rules = make_rules(path, &ours, err);
    return rules ? mr_reload(engine, rules, now, err) : -1;
}
