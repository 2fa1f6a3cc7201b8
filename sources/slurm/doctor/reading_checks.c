/* The doctor's checks of what this user can read from Slurm, and of the configuration on that. */
#include "sources/load.h"
#include "sources/slurm/doctor/facts.h"
#include "sources/slurm/source.h"
#include "util/os/clock.h"

#define OPERATOR_ADVICE "Run moonrank as root, as SlurmUser, or as a user with AdminLevel=Operator."

/* Lists those of `kinds` that any PrivateData line of `settings` names. Returns whether there are
 * some. */
static bool list_private(mr_buffer *found, const char *settings, const char *kinds)
{
    MR_FOR_EACH_ITEM (kind, kinds) {
        mr_item value = {settings, 0};
        while ((value = mr_find_setting(value.start + value.length, "PrivateData")).length) {
            if (mr_list_has_any_case(mr_item_string(value).text, kind.start, kind.length)) {
                mr_put_format(found, "%s%.*s", found->length ? "," : "", (int)kind.length,
                              kind.start);
                break;
            }
        }
    }
    return found->length > 0;
}

/* slurmdbd.conf has a PrivateData of its own. sacctmgr prints it after that of slurm.conf. */
static bool list_private_in_accounting(mr_doctor *doctor, mr_buffer *found)
{
    mr_buffer output = {0};
    mr_error err;
    if (doctor->cluster.has_dbd &&
        mr_doctor_run(doctor, MR_WORDS("sacctmgr", "show", "config"), &output, &err) == 0)
        list_private(found, mr_or_empty(strstr(mr_buffer_text(&output), "SlurmDBD")),
                     "accounts,events,jobs,reservations,users");
    mr_buffer_clear(&output);
    return found->length > 0;
}

static void check_hidden_from_user(mr_doctor *doctor)
{
    const char *settings = mr_buffer_text(&doctor->settings);
    mr_buffer kinds = {0};
    if (list_private(&kinds, settings, "jobs,nodes,partitions,usage"))
        mr_diagnose(
            doctor, MR_DOCTOR_FAILED,
            "Slurm has PrivateData=%s, so user %s cannot see all that priorities depend on.",
            mr_buffer_text(&kinds), doctor->user);
    else if (list_private(&kinds, settings, "reservations"))
        mr_diagnose(
            doctor, MR_DOCTOR_WARNING,
            "Slurm has PrivateData=reservations, so forecasts will miss the reservations that "
            "user %s cannot see.",
            doctor->user);
    else if (list_private_in_accounting(doctor, &kinds))
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "slurmdbd has PrivateData=%s, so user %s sees only part of the accounting, and "
                    "fair share, forecasts or replays may be wrong.",
                    mr_buffer_text(&kinds), doctor->user);
    else
        mr_diagnose(doctor, MR_DOCTOR_OK, "Slurm shows every job to every user.");
    if (kinds.length)
        mr_advise(doctor, OPERATOR_ADVICE);
    mr_buffer_clear(&kinds);
}

static bool turns_anonymize_off(const mr_config *config)
{
    return config && mr_config_web(config)->says_anonymize &&
           !mr_config_web(config)->options.anonymize;
}

void mr_check_private_data(mr_doctor *doctor)
{
    if (!doctor->is_operator) {
        check_hidden_from_user(doctor);
    } else if (!doctor->cluster.has_private_jobs) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "User %s can see every job.", doctor->user);
    } else if (turns_anonymize_off(doctor->config)) {
        mr_diagnose(
            doctor, MR_DOCTOR_WARNING,
            "Slurm has PrivateData=jobs, but web.anonymize is false, so the page shows every "
            "name to whoever can reach it.");
        mr_advise(doctor,
                  "Remove web.anonymize, and list those who need names in web.staff_users.");
    } else {
        mr_diagnose(
            doctor, MR_DOCTOR_OK,
            "Slurm has PrivateData=jobs. User %s can see every job, and the page hides names.",
            doctor->user);
    }
}

/* Returns the queue after one pass under `config`, which may be NULL, or NULL on failure. */
static mr_engine *rank(mr_doctor *doctor, const mr_config *config, mr_error *err)
{
    mr_options options = mr_options_defaults();
    mr_time now = doctor->source->time;
    mr_engine *engine = mr_load_engine(doctor->source, config, &options, NULL, now, err);
    if (!engine)
        return NULL;
    mr_pass(engine, now);
    doctor->ready_jobs = mr_get_counters(engine)->nready;
    doctor->calc_period = mr_rules_settings(mr_engine_rules(engine))->calc_period;
    return engine;
}

void mr_check_queue(mr_doctor *doctor)
{
    mr_error err;
    mr_source_spec spec = mr_source_spec_for(&mr_slurm_live_source, NULL, doctor->config);
    double began = mr_monotonic_seconds();
    doctor->source = mr_source_open(&spec, &err);
    double seconds = mr_monotonic_seconds() - began;
    mr_engine *engine = doctor->source ? rank(doctor, NULL, &err) : NULL;
    if (!engine) {
        mr_source_close(doctor->source);
        doctor->source = NULL;
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The queue cannot be ranked: %s.", err.text);
        mr_advise(doctor,
                  "Mend any failure above first. `moonrank rank --slurm` repeats this one.");
        return;
    }
    size_t jobs = mr_get_counters(engine)->nsubmitted;
    bool is_slow = seconds > spec.timeout / 2;
    mr_diagnose(doctor, is_slow ? MR_DOCTOR_WARNING : MR_DOCTOR_OK,
                "Reading the queue of %zu job%s took %.1f s.", jobs, jobs == 1 ? "" : "s", seconds);
    if (is_slow)
        mr_advise(doctor, "Raise slurm.timeout, which is %g s, or a busier moment will exceed it.",
                  spec.timeout);
    mr_engine_free(engine);
}

static void judge_policies(mr_doctor *doctor, mr_engine *engine)
{
    const char *path = mr_config_path(doctor->config);
    size_t counted = 0;
    const mr_factor_status *factor;
    for (size_t i = 0; (factor = mr_get_factor_status(engine, i)); i++) {
        counted += !factor->shadow;
        if (!factor->errors)
            continue;
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The site factor '%s' fails for %zu job%s: %s.",
                    factor->name, factor->errors, factor->errors == 1 ? "" : "s",
                    mr_or_empty(factor->error));
        mr_advise(doctor, "Mend the policy. `moonrank rank --slurm -c %s` tries it again.", path);
        return;
    }
    const mr_settings *ours = mr_rules_settings(mr_engine_rules(engine));
    if (memcmp(ours->weights, doctor->cluster.settings.weights, sizeof ours->weights) != 0) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "%s overrides Slurm's weights, so moonrank shows another order than Slurm's.",
                    path);
        mr_advise(doctor, "Remove priority.weights, or set the same weights in slurm.conf.");
    } else if (!counted) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING, "%s has no site factor that gives points.", path);
        mr_advise(doctor, "Add one under site_factors, unless you only want to watch.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "The site factors of %s work for every job.", path);
    }
}

void mr_check_configuration(mr_doctor *doctor)
{
    mr_error err;
    if (!doctor->config || !doctor->source)
        return;
    mr_engine *engine = rank(doctor, doctor->config, &err);
    if (engine) {
        judge_policies(doctor, engine);
    } else {
        mr_diagnose(doctor, MR_DOCTOR_FAILED,
                    "The queue cannot be ranked with this configuration: %s.", err.text);
        mr_advise(
            doctor,
            "Mend the file that the error names. `moonrank check -c %s` says more about a policy.",
            mr_config_path(doctor->config));
    }
    mr_engine_free(engine);
}
