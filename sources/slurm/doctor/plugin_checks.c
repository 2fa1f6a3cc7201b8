/* The doctor's checks for the plugin: its file, its lines in slurm.conf, its policies and state. */
#include "engine/site_factors/cluster_state.h"
#include "sources/load.h"
#include "sources/slurm/accounting/past_jobs.h"
#include "sources/slurm/doctor/facts.h"
#include "sources/slurm/doctor/plugin_file.h"
#include "sources/slurm/jobs/job.h"
#include "sources/slurm/plugin/params.h"
#include "sources/slurm/write_back/manual_values.h"
#include "sources/slurm/write_back/rate_limit.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLUGIN_FILE "site_factor_moonrank.so"
/* Slurm's own plugin, which shows the release that the next restart will run. */
#define SLURMS_FILE "priority_multifactor.so"
#define ELSEWHERE   "Run `moonrank slurm doctor --for plugin` as root on each controller."

/* Goes by the modes of the file and its directories, so it does not know of access control lists.
 */
static bool may_slurm_read(const mr_doctor *doctor, const char *given)
{
    uid_t id = mr_slurm_user_id(&doctor->cluster);
    char user[MR_USER_NAME_MAX], path[PATH_MAX];
    if (id == 0 || !realpath(given, path))
        return true;
    mr_unix_user_name(id, user);
    struct stat status;
    for (mode_t needed = S_IROTH; *path && stat(path, &status) == 0; needed = S_IXOTH) {
        int shift = status.st_uid == id ? 6 : mr_is_in_unix_group(user, status.st_gid) ? 3 : 0;
        if (!(status.st_mode >> shift & needed))
            return false;
        *strrchr(path, '/') = '\0';
    }
    return true;
}

static void warn_of_unreadable(mr_doctor *doctor, const char *path)
{
    mr_diagnose(doctor, MR_DOCTOR_WARNING, "By its permissions, SlurmUser %s cannot read %s.",
                mr_or_empty(doctor->cluster.slurm_user), path);
    mr_advise(doctor, "Let that user read the file, and enter every directory above it.");
}

/* ---- The file ------------------------------------------------------------------------------- */

/* Slurm takes a plugin from the first directory of PluginDir that has it. */
static bool find_plugin(const mr_doctor *doctor, const char *file, char path[PATH_MAX])
{
    for (const char *at = doctor->plugin_directories; *at; at += strspn(at, ":")) {
        size_t length = strcspn(at, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", (int)length, at, file);
        if (access(path, F_OK) == 0)
            return true;
        at += length;
    }
    return false;
}

/* During an upgrade this differs from the release of the running controller. */
static uint32_t installed_version(const mr_doctor *doctor)
{
    char path[PATH_MAX];
    mr_plugin_identity slurms;
    return find_plugin(doctor, SLURMS_FILE, path) &&
                   mr_read_plugin_identity(path, &slurms, NULL) == 0
               ? slurms.version
               : doctor->version;
}

static void judge_plugin(mr_doctor *doctor, const char *path, const mr_plugin_identity *plugin)
{
    uint32_t installed = installed_version(doctor);
    mr_short_text built_for = mr_format_slurm_version(plugin->version);
    if (strcmp(plugin->type, MR_PLUGIN_TYPE) != 0) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "%s is the plugin %s.", path, plugin->type);
        mr_advise(doctor, "Replace it with moonrank's plugin.");
    } else if (plugin->version != installed) {
        mr_short_text wanted = mr_format_slurm_version(installed);
        mr_diagnose(doctor, MR_DOCTOR_FAILED,
                    "%s was built for Slurm %s, so slurmctld %s will not start with it.", path,
                    built_for.text, wanted.text);
        mr_advise(doctor,
                  "Run `moonrank-build-plugin` on the source of Slurm %s, and install the result "
                  "before slurmctld restarts.",
                  wanted.text);
    } else if (!may_slurm_read(doctor, path)) {
        warn_of_unreadable(doctor, path);
    } else if (plugin->version != doctor->version) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "%s matches the installed Slurm %s, but the controller runs %s.", path,
                    built_for.text, mr_format_slurm_version(doctor->version).text);
        mr_advise(doctor, "Restart slurmctld to finish the upgrade.");
    } else if (strcmp(plugin->name, MR_PLUGIN_NAME) != 0) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING, "%s is '%s', but this command is moonrank %s.", path,
                    plugin->name, MR_VERSION);
        mr_advise(doctor, "Build the plugin from this version, so that both score jobs alike.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "%s was built for Slurm %s.", path, built_for.text);
    }
}

void mr_check_plugin_file(mr_doctor *doctor)
{
    char path[PATH_MAX];
    mr_plugin_identity plugin;
    mr_error err;
    bool is_found = find_plugin(doctor, PLUGIN_FILE, path);
    if (!mr_is_on_controller(doctor) && !is_found) {
        mr_diagnose(doctor, mr_names_our_plugin(doctor) ? MR_DOCTOR_WARNING : MR_DOCTOR_FAILED,
                    "This machine is not a controller, and has no " PLUGIN_FILE " to check.");
        mr_advise(doctor, ELSEWHERE);
    } else if (!is_found) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, PLUGIN_FILE " is not in PluginDir, which is %s.",
                    doctor->plugin_directories);
        mr_advise(
            doctor,
            "Run `moonrank-build-plugin` on the source of Slurm %s, and copy the result there.",
            mr_format_slurm_version(installed_version(doctor)).text);
    } else if (mr_read_plugin_identity(path, &plugin, &err) < 0) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The plugin cannot be read: %s.", err.text);
        mr_advise(doctor, "Install it again, readable by all.");
    } else {
        judge_plugin(doctor, path, &plugin);
    }
}

/* ---- The settings and the policies ---------------------------------------------------------- */

void mr_check_plugin_setting(mr_doctor *doctor)
{
    const char *other = doctor->cluster.site_plugin;
    mr_plugin_params params;
    mr_error err;
    if (!mr_names_our_plugin(doctor)) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "PrioritySiteFactorPlugin is %s.",
                    mr_slurm_plugin_name(other) ? other : "not set");
        mr_advise(doctor,
                  "Once the plugin is installed, set PrioritySiteFactorPlugin=" MR_PLUGIN_TYPE
                  " and " MR_PLUGIN_PARAMS "=config=FILE in slurm.conf, and restart "
                  "slurmctld.");
    } else if (mr_plugin_params_read(doctor->plugin_parameters, &params, &err) < 0) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The plugin rejects its parameters: %s.", err.text);
        mr_advise(doctor, "Mend that line of slurm.conf, and run `scontrol reconfigure`.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "Slurm is set to load the plugin with %s.",
                    doctor->plugin_parameters);
    }
}

/* Notes the first of the configuration's files that SlurmUser cannot read. */
typedef struct {
    const mr_doctor *doctor;
    char unreadable[PATH_MAX];
} file_watcher;

static char *read_and_watch(void *data, const char *path, size_t limit, mr_error *err)
{
    file_watcher *watcher = data;
    if (!*watcher->unreadable && !may_slurm_read(watcher->doctor, path))
        snprintf(watcher->unreadable, sizeof watcher->unreadable, "%s", path);
    return mr_read_file(path, limit, NULL, err);
}

static void judge_rules(mr_doctor *doctor, const mr_rules *rules, const mr_plugin_params *params,
                        const char *unreadable)
{
    mr_needs needs = mr_rules_needs(rules);
    bool runs_sacct = mr_needs_past_jobs(needs);
    const char *need =
        mr_need_names[mr_has_need(needs, MR_NEED_HISTORY) ? MR_NEED_HISTORY : MR_NEED_BYPASSED];
    if (runs_sacct && !doctor->cluster.has_dbd) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED,
                    "A policy needs '%s', which the plugin cannot know without slurmdbd.", need);
        mr_advise(doctor,
                  "Set up slurmdbd, or take that policy out of the plugin's configuration.");
    } else if (runs_sacct && *params->sacct && mr_is_on_controller(doctor) &&
               access(params->sacct, X_OK) < 0) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "A policy needs '%s', but %s cannot be run: %s.",
                    need, params->sacct, strerror(errno));
        mr_advise(doctor, "Give the path of sacct as sacct=FILE in " MR_PLUGIN_PARAMS ".");
    } else if (*unreadable) {
        warn_of_unreadable(doctor, unreadable);
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "The plugin's policies load.");
    }
}

/* Before slurm.conf names a configuration, the one that the doctor was given stands in for it. */
static bool find_parameters(const mr_doctor *doctor, mr_plugin_params *params)
{
    mr_error err;
    if (mr_names_our_plugin(doctor))
        return mr_plugin_params_read(doctor->plugin_parameters, params, &err) == 0;
    *params = (mr_plugin_params){0};
    return doctor->config && realpath(mr_config_path(doctor->config), params->config);
}

void mr_check_plugin_policies(mr_doctor *doctor)
{
    mr_plugin_params params;
    if (!find_parameters(doctor, &params))
        return;
    if (!doctor->source ||
        (*params.config && access(params.config, R_OK) < 0 &&
         !(mr_is_on_controller(doctor) && mr_is_root_or_slurm_user(&doctor->cluster)))) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "The plugin's policies were not tried, because user %s cannot read %s here.",
                    doctor->user, doctor->source ? params.config : "the queue");
        mr_advise(doctor, ELSEWHERE);
        return;
    }
    mr_error err;
    mr_options options = mr_options_defaults();
    file_watcher watcher = {.doctor = doctor};
    mr_file_reader files = {read_and_watch, &watcher};
    mr_config *config = mr_plugin_params_config(&params, &files, &err);
    mr_rules *rules = config ? mr_load_rules(doctor->source, config, &options, &err) : NULL;
    if (rules) {
        judge_rules(doctor, rules, &params, watcher.unreadable);
    } else {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The plugin's policies do not load: %s.", err.text);
        mr_advise(doctor, "Mend them. A running plugin keeps its last good policies until then.");
    }
    mr_rules_free(rules);
    mr_config_free(config);
}

/* ---- The state ------------------------------------------------------------------------------ */

/* Returns the directory of a state file from write-back that the plugin would not find, or NULL. */
static const char *find_stranded_state(const mr_doctor *doctor)
{
    const char *directory = mr_state_file_dir(&doctor->cluster, doctor->config);
    const char *slurms = mr_or_empty(doctor->cluster.state_directory);
    if (mr_has_state_file(slurms))
        return NULL;
    if (mr_has_state_file(directory))
        return directory;
    return mr_has_state_file(MR_DEFAULT_STATE_DIRECTORY) ? MR_DEFAULT_STATE_DIRECTORY : NULL;
}

void mr_check_plugin_state(mr_doctor *doctor)
{
    const char *slurms = mr_or_empty(doctor->cluster.state_directory);
    if (mr_names_our_plugin(doctor) && access(slurms, X_OK) < 0)
        return; /* From here, a state file elsewhere may be only a copy of the plugin's. */
    const char *stranded = find_stranded_state(doctor);
    mr_lock_holder holder = mr_state_file_lock_holder(slurms);
    if (strncmp(holder.text, MR_PLUGIN_TYPE, strlen(MR_PLUGIN_TYPE)) == 0) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "The plugin is running (%s).", holder.text);
    } else if (*holder.text) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "Another writer holds the lock in %s (%s).", slurms,
                    holder.text);
        mr_advise(doctor, "Stop that writer. The plugin then takes over its state file.");
    } else if (stranded) {
        mr_diagnose(
            doctor, MR_DOCTOR_FAILED,
            "Write-back has a state file in %s, where the plugin does not look, so its points "
            "would count twice.",
            stranded);
        mr_advise(doctor, "Before slurm.conf names the plugin, stop write-back, and run `moonrank "
                          "slurm clear` as its user and with its configuration.");
    } else if (mr_names_our_plugin(doctor)) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING, "The plugin has not taken its lock in %s.", slurms);
        mr_advise(doctor, "Restart slurmctld if it has run since before slurm.conf named the "
                          "plugin. If a job has been submitted since, look for " MR_PLUGIN_TYPE
                          " in its log.");
    }
}
