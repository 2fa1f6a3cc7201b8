#include "conf/tunables.h"

#include "conf/config_internal.h"
#include "formats/io/json_writer.h"
#include "util/array.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>

/* ---- Values --------------------------------------------------------------------------------- */

static double seconds_of(mr_time duration)
{
    return duration == MR_UNLIMITED ? INFINITY : (double)duration;
}

int mr_parse_tunable(mr_tunable_kind kind, const char *text, double *value, mr_error *err)
{
    if (kind == MR_TUNABLE_NUMBER)
        return mr_parse_number(text, value, err);
    int64_t whole;
    if ((kind == MR_TUNABLE_WHOLE ? mr_parse_integer_in(text, 0, UINT32_MAX, &whole, err)
                                  : mr_parse_duration(text, MR_BARE_REJECTED, &whole, err)) < 0)
        return -1;
    *value = seconds_of(whole);
    return 0;
}

mr_short_text mr_format_tunable(mr_tunable_kind kind, double value)
{
    if (isnan(value))
        return (mr_short_text){"-"};
    if (kind == MR_TUNABLE_DURATION)
        return mr_format_duration(value < (double)MR_UNLIMITED ? (mr_time)value : MR_UNLIMITED);
    return mr_format_number(value);
}

/* ---- Listing -------------------------------------------------------------------------------- */

static int add_tunable(mr_tunables *tunables, mr_tunable tunable, mr_error *err)
{
    if (mr_symbols_keep(&tunables->texts, &tunable.name, err) == MR_NONE ||
        MR_RESERVE(tunables->items, tunables->capacity, tunables->count + 1, err) < 0)
        return -1;
    tunables->items[tunables->count++] = tunable;
    return 0;
}

static int list_builtin(const mr_config *config, mr_settings settings, mr_tunables *tunables,
                        mr_error *err)
{
    mr_record_store(mr_record_section(config->records.top, "priority"), &settings);
    for (mr_builtin factor = 0; factor < MR_TRES; factor++) {
        const char *name = mr_builtin_name(factor);
        mr_yaml_place place = {.keys = {"priority", "weights", name}};
        if (add_tunable(tunables,
                        (mr_tunable){name, MR_TUNABLE_WHOLE, settings.weights[factor], place},
                        err) < 0)
            return -1;
    }
    const char *const names[] = {"max_age", "decay_half_life"};
    const mr_time durations[] = {settings.max_age, settings.decay_half_life};
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        mr_yaml_place place = {.keys = {"priority", names[i]}};
        mr_tunable tunable = {names[i], MR_TUNABLE_DURATION, seconds_of(durations[i]), place};
        if (add_tunable(tunables, tunable, err) < 0)
            return -1;
    }
    return 0;
}

static int add_parameter(mr_tunables *tunables, const char *factor, size_t index,
                         const mr_policy_param *param, mr_error *err)
{
    bool is_duration = strcmp(param->type, "duration") == 0;
    if (!is_duration && strcmp(param->type, "number") != 0)
        return 0;
    char name[256];
    snprintf(name, sizeof name, "%s.%s%s", factor,
             strcmp(param->name, "weight") == 0 ? "params." : "", param->name);
    mr_tunable tunable = {name,
                          is_duration ? MR_TUNABLE_DURATION : MR_TUNABLE_NUMBER,
                          NAN,
                          {{"site_factors", "params", param->name}, index}};
    if (mr_parse_tunable(tunable.kind, param->value_text, &tunable.value, NULL) < 0 &&
        *param->value_text)
        tunable.value = *param->value_text == '-' ? -INFINITY : INFINITY;
    if (mr_symbols_keep(&tunables->texts, &tunable.place.keys[2], err) == MR_NONE)
        return -1;
    return add_tunable(tunables, tunable, err);
}

static int list_factor(const mr_config *config, size_t index, mr_tunables *tunables, mr_error *err)
{
    const mr_site_factor *factor = mr_config_factor(config, index);
    mr_policy *policy = mr_config_open_policy(config, index, NULL, err);
    if (!policy)
        return -1;
    char name[256];
    snprintf(name, sizeof name, "%s.weight", factor->name);
    mr_yaml_place place = {{"site_factors", "weight"}, index};
    int result =
        add_tunable(tunables, (mr_tunable){name, MR_TUNABLE_NUMBER, factor->weight, place}, err);
    const mr_policy_info *info = mr_policy_describe(policy);
    for (size_t i = 0; i < info->param_count && result == 0; i++)
        result = add_parameter(tunables, factor->name, index, &info->params[i], err);
    mr_policy_free(policy);
    return result;
}

int mr_list_tunables(const mr_config *config, const mr_settings *below, mr_tunables *tunables,
                     mr_error *err)
{
    for (size_t i = 0; i < config->factor_count; i++) {
        if (list_factor(config, i, tunables, err) < 0)
            return -1;
    }
    return list_builtin(config, *below, tunables, err);
}

void mr_tunables_clear(mr_tunables *tunables)
{
    free(tunables->items);
    mr_symbols_clear(&tunables->texts);
}

/* ---- Other values --------------------------------------------------------------------------- */

mr_config *mr_config_vary(const mr_config *config, const mr_tunable *tunables, size_t count,
                          mr_error *err)
{
    const char *path = config->document.path;
    mr_buffer text = {0};
    mr_put(&text, config->document.text);
    int result = mr_buffer_flush(&text, err);
    for (size_t i = 0; i < count && result == 0; i++)
        result = mr_edit_yaml(path, &text, &tunables[i].place,
                              mr_format_tunable(tunables[i].kind, tunables[i].value).text, err);
    mr_config *varied =
        result == 0 ? mr_config_parse(path, mr_buffer_text(&text), config->files, err) : NULL;
    mr_buffer_clear(&text);
    return varied;
}

/* ---- Another directory -------------------------------------------------------------------------
 */

/* Finds the directory of `path`, as an absolute path that ends in a slash. */
static int find_directory(const char *path, char directory[PATH_MAX + 1], mr_error *err)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), directory))
        return mr_fail(err, MR_EIO, "the directory of %s: %s", path, strerror(errno));
    size_t length = strlen(directory);
    if (length > 1)
        memcpy(directory + length, "/", 2);
    return 0;
}

/* Writes the relative path between two directories, as in "../conf/". */
static void put_relative_path(mr_buffer *relative, const char *from, const char *to)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (const char *at = from + shared; *at; at++)
        mr_put(relative, *at == '/' ? "../" : "");
    mr_put(relative, to + shared);
}

static int redirect(const mr_config *config, const mr_yaml_place *place, const char *relative,
                    const char *target, mr_buffer *text, mr_error *err)
{
    if (*target == '/' || !*target)
        return 0;
    mr_buffer path = {0}, quoted = {0};
    mr_put_format(&path, "%s%s", relative, target);
    /* A JSON string is valid YAML. */
    mr_json_string(&(mr_json_writer){.out = &quoted}, NULL, mr_buffer_text(&path));
    int result = path.failure || quoted.failure ? mr_fail_memory(err)
                                                : mr_edit_yaml(config->document.path, text, place,
                                                               mr_buffer_text(&quoted), err);
    mr_buffer_clear(&path);
    mr_buffer_clear(&quoted);
    return result;
}

static int redirect_factor(const mr_config *config, size_t index, const char *relative,
                           mr_buffer *text, mr_error *err)
{
    mr_policy *policy = mr_config_open_policy(config, index, NULL, err);
    if (!policy)
        return -1;
    const char *source = config->factors[index].keys.policy;
    int result = 0;
    bool is_file = source && mr_policy_is_path(source);
    if (is_file)
        result = redirect(config, &(mr_yaml_place){{"site_factors", "policy"}, index}, relative,
                          source, text, err);
    const mr_policy_info *info = mr_policy_describe(policy);
    for (size_t i = 0; i < info->param_count && result == 0; i++) {
        const mr_policy_param *param = &info->params[i];
        mr_yaml_place place = {{"site_factors", "params", param->name}, index};
        /* A default is found from the policy's own directory, if it has one. */
        if (strcmp(param->type, "file") == 0 && (param->given || !is_file))
            result = redirect(config, &place, relative, param->value_text, text, err);
    }
    mr_policy_free(policy);
    return result;
}

int mr_config_copy_text(const mr_config *config, const char *path, mr_buffer *text, mr_error *err)
{
    char old_directory[PATH_MAX + 1], new_directory[PATH_MAX + 1];
    if (find_directory(config->document.path, old_directory, err) < 0 ||
        find_directory(path, new_directory, err) < 0)
        return -1;
    mr_buffer relative = {0};
    put_relative_path(&relative, new_directory, old_directory);
    mr_put(text, config->document.text);
    int result = relative.failure || text->failure ? mr_fail_memory(err) : 0;
    for (size_t i = 0; relative.length && i < config->factor_count && result == 0; i++)
        result = redirect_factor(config, i, mr_buffer_text(&relative), text, err);
    mr_buffer_clear(&relative);
    return result;
}
