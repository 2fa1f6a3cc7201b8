/* The doctor's checks of Slurm itself: the controller, its release, its commands and its setup. */
#include "sources/slurm/doctor/facts.h"

/* Releases, in the form of mr_cluster's. */
enum { OLDEST_KNOWN = 2205, NEWEST_KNOWN = 2605, RECALCULATES_WITHOUT_DBD = 2311 };

void mr_check_controller(mr_doctor *doctor)
{
    mr_error err;
    if (mr_gather_facts(doctor, &err) == 0) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "The controller of cluster '%s' answers user %s.",
                    mr_or_empty(doctor->cluster.name), doctor->user);
        return;
    }
    mr_diagnose(doctor, MR_DOCTOR_FAILED, "Slurm's settings cannot be read: %s.", err.text);
    mr_advise(doctor,
              "Make `scontrol show config` work for user %s on this machine. It needs "
              "Slurm's commands in PATH, slurm.conf, munge and a running controller.",
              doctor->user);
}

void mr_check_release(mr_doctor *doctor)
{
    int release = doctor->cluster.release;
    mr_short_text version = mr_format_slurm_version(doctor->version);
    if (release >= OLDEST_KNOWN && release <= NEWEST_KNOWN) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "The controller runs Slurm %s.", version.text);
        return;
    }
    mr_diagnose(doctor, MR_DOCTOR_WARNING,
                "The controller runs Slurm %s, and moonrank knows the releases %d.%02d to %d.%02d.",
                version.text, OLDEST_KNOWN / 100, OLDEST_KNOWN % 100, NEWEST_KNOWN / 100,
                NEWEST_KNOWN % 100);
    mr_advise(doctor, "Run `moonrank slurm verify` to see whether the priorities agree.");
}

/* Replaces the finding so far only with a worse one. */
static void check_command(mr_doctor *doctor, const char *name, bool is_required)
{
    mr_error err;
    mr_buffer output = {0};
    bool has_run = mr_doctor_run(doctor, MR_WORDS(name, "--version"), &output, &err) == 0;
    uint32_t version = mr_parse_slurm_version(mr_buffer_text(&output));
    mr_buffer_clear(&output);
    /* A site's wrapper may lack --version, and the check of the queue shows whether it works. */
    mr_doctor_status status =
        !has_run && is_required && err.code == MR_ENOENT ? MR_DOCTOR_FAILED : MR_DOCTOR_WARNING;
    if (status <= doctor->finding->status)
        return;
    if (!has_run) {
        mr_diagnose(doctor, status, "%s.", err.text);
        mr_advise(doctor, "Put Slurm's own %s in PATH. %s", name,
                  is_required ? "moonrank needs it to read the queue."
                              : "Without it, forecasts have no past jobs to learn from.");
    } else if (version >> 8 != doctor->version >> 8) {
        mr_diagnose(doctor, status, "%s is from Slurm %s, but the controller runs %s.", name,
                    mr_format_slurm_version(version).text,
                    mr_format_slurm_version(doctor->version).text);
        mr_advise(doctor, "Put the commands of the controller's release first in PATH, because "
                          "moonrank chooses their options by that release.");
    }
}

void mr_check_commands(mr_doctor *doctor)
{
    const mr_cluster *cluster = &doctor->cluster;
    const struct {
        const char *name;
        bool is_used;
        bool is_required;
    } commands[] = {
        {"scontrol", true, true},
        {"squeue", true, true},
        {"sprio", cluster->is_multifactor, true},
        {"sshare", cluster->has_dbd, true},
        {"sacctmgr", cluster->has_dbd, true},
        {"sacct", cluster->has_dbd, false},
    };
    mr_diagnose(doctor, MR_DOCTOR_OK, "Slurm's commands are in PATH, and match that release.");
    for (size_t i = 0; i < MR_COUNT(commands); i++) {
        if (commands[i].is_used)
            check_command(doctor, commands[i].name, commands[i].is_required);
    }
}

void mr_check_priority_type(mr_doctor *doctor)
{
    if (doctor->cluster.is_multifactor) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "PriorityType is priority/multifactor.");
        return;
    }
    mr_diagnose(
        doctor, MR_DOCTOR_FAILED, "PriorityType is %s, which ignores site factors.",
        mr_item_string(mr_find_setting(mr_buffer_text(&doctor->settings), "PriorityType")).text);
    mr_advise(doctor,
              "Set PriorityType=priority/multifactor in slurm.conf, and restart slurmctld.");
}

void mr_check_accounting(mr_doctor *doctor)
{
    if (doctor->cluster.has_dbd) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "The cluster has slurmdbd.");
    } else if (doctor->cluster.release >= RECALCULATES_WITHOUT_DBD) {
        mr_diagnose(doctor, MR_DOCTOR_OK,
                    "The cluster has no slurmdbd, which the plugin does not need in this release.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_FAILED,
                    "The cluster has no slurmdbd. Before 23.11, Slurm then never recalculates "
                    "priorities, so the plugin would score each job only once.");
        mr_advise(doctor, "Set up slurmdbd, upgrade Slurm, or use write-back instead.");
    }
}
