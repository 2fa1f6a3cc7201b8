#include "sources/slurm/doctor/facts.h"

#include "formats/values/scan.h"
#include "sources/slurm/cluster/command_output.h"
#include "sources/slurm/import/conf_file.h"
#include "sources/slurm/plugin/params.h"
#include "sources/slurm/write_back/rate_limit.h"

#include <libgen.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

int mr_doctor_run(const mr_doctor *doctor, const char *const *argv, mr_buffer *output,
                  mr_error *err)
{
    mr_run run = {.argv = argv};
    bool failed = mr_run_all(&run, 1, &doctor->run_options, err) < 0 || mr_run_check(&run, err) < 0;
    *output = run.output;
    run.output = (mr_buffer){0};
    mr_run_clear(&run);
    return failed ? -1 : 0;
}

mr_item mr_find_setting(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (; *text; text = strchrnul(text, '\n'), text += *text != '\0') {
        if (strncasecmp(text, key, length) != 0)
            continue;
        const char *value = text + length + strspn(text + length, "[0123456789] ");
        if (*value++ != '=')
            continue;
        value += strspn(value, " ");
        mr_item item = {value, strcspn(value, "\n")};
        return mr_item_is(item, "(null)") ? (mr_item){value, 0} : item;
    }
    return (mr_item){text, 0};
}

/* Slurm names a controller by its short host name, perhaps with an address in brackets. */
bool mr_is_on_controller(mr_doctor *doctor)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    size_t length = strcspn(host, ".");
    mr_item name = {mr_buffer_text(&doctor->settings), 0};
    while ((name = mr_find_setting(name.start + name.length, "SlurmctldHost")).length) {
        if (strcspn(name.start, ".(\n") == length && strncasecmp(name.start, host, length) == 0)
            return true;
    }
    return false;
}

bool mr_names_our_plugin(const mr_doctor *doctor)
{
    return strcmp(mr_or_empty(doctor->cluster.site_plugin), MR_PLUGIN_TYPE) == 0;
}

uint32_t mr_parse_slurm_version(const char *text)
{
    uint32_t version = 0;
    text += strcspn(text, "0123456789");
    for (int part = 0; part < 3; part++) {
        int64_t number;
        if ((part && !mr_scan_char(&text, '.')) || !mr_scan_digits(&text, &number) ||
            number > UINT8_MAX)
            return 0;
        version = version << 8 | (uint32_t)number;
    }
    return version;
}

mr_short_text mr_format_slurm_version(uint32_t version)
{
    mr_short_text out = {"(unknown release)"};
    if (version)
        snprintf(out.text, sizeof out.text, "%u.%02u.%u", version >> 16, version >> 8 & UINT8_MAX,
                 version & UINT8_MAX);
    return out;
}

static int keep_setting(mr_doctor *doctor, const char *key, const char **kept, mr_error *err)
{
    mr_item value = mr_find_setting(mr_buffer_text(&doctor->settings), key);
    uint32_t symbol = mr_symbols_add_bytes(&doctor->cluster.texts, value.start, value.length);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    *kept = mr_symbols_text(&doctor->cluster.texts, symbol);
    return 0;
}

static int read_settings(mr_doctor *doctor, mr_error *err)
{
    if (mr_doctor_run(doctor, MR_WORDS("scontrol", "show", "config"), &doctor->settings, err) < 0)
        return -1;
    const char *text = mr_buffer_text(&doctor->settings);
    mr_input *input = mr_input_from_memory(mr_slurm_output_origin(MR_OUTPUT_CONFIG), text,
                                           doctor->settings.length, err);
    bool failed = !input || mr_read_slurm_config(&doctor->cluster, input, err) < 0 ||
                  keep_setting(doctor, "PluginDir", &doctor->plugin_directories, err) < 0 ||
                  keep_setting(doctor, MR_PLUGIN_PARAMS, &doctor->plugin_parameters, err) < 0;
    mr_input_close(input);
    doctor->version =
        mr_parse_slurm_version(mr_item_string(mr_find_setting(text, "SLURM_VERSION")).text);
    return failed ? -1 : 0;
}

static int take_plugin_keys(void *data, const mr_pair *pairs, size_t count, mr_error *err)
{
    mr_doctor *doctor = data;
    for (const mr_pair *pair = pairs; pair < pairs + count; pair++) {
        const char **kept =
            mr_same_word(pair->name, "PluginDir")                  ? &doctor->plugin_directories
            : mr_same_word(pair->name, MR_PLUGIN_PARAMS)           ? &doctor->plugin_parameters
            : mr_same_word(pair->name, "PrioritySiteFactorPlugin") ? &doctor->cluster.site_plugin
                                                                   : NULL;
        const char *value = pair->value;
        if (kept && mr_cluster_keep(&doctor->cluster, &value, err) < 0)
            return -1;
        if (kept)
            *kept = value;
    }
    return 0;
}

/* If slurm.conf cannot be read from here, the controller's values stay. */
static void read_slurm_conf(mr_doctor *doctor)
{
    mr_error err;
    char directory[PATH_MAX];
    const char *path = mr_slurm_conf_path(&doctor->cluster);
    snprintf(directory, sizeof directory, "%s", path);
    mr_slurm_conf_reader reader = {take_plugin_keys, doctor, .dir = dirname(directory)};
    mr_input *input = mr_input_open(path, &err);
    if (input)
        mr_read_slurm_conf(input, &reader, &err);
    mr_input_close(input);
}

static void read_admin_level(mr_doctor *doctor)
{
    doctor->is_operator = mr_is_root_or_slurm_user(&doctor->cluster);
    if (doctor->is_operator || !doctor->cluster.has_dbd)
        return;
    mr_buffer output = {0};
    char name[sizeof "Name=" + sizeof doctor->user];
    snprintf(name, sizeof name, "Name=%s", doctor->user);
    if (mr_doctor_run(doctor, MR_WORDS("sacctmgr", "-nP", "show", "user", name, "format=Admin"),
                      &output, &doctor->operator_failure) == 0) {
        const char *level = mr_buffer_text(&output);
        doctor->is_operator = strstr(level, "Operator") || strstr(level, "Administrator");
    }
    mr_buffer_clear(&output);
}

int mr_gather_facts(mr_doctor *doctor, mr_error *err)
{
    if (read_settings(doctor, err) < 0)
        return -1;
    read_slurm_conf(doctor);
    read_admin_level(doctor);
    return 0;
}
