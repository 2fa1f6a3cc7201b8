/* The doctor's checks for write-back: the right to update jobs, the state directory and the rate.
 */
#include "sources/slurm/doctor/facts.h"
#include "sources/slurm/jobs/job.h"
#include "sources/slurm/write_back/manual_values.h"
#include "sources/slurm/write_back/rate_limit.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The commands that read Slurm run together, and make about so many requests. */
enum { REQUESTS_FOR_A_READING = 10 };

void mr_check_operator(mr_doctor *doctor)
{
    const char *user = doctor->user;
    if (doctor->is_operator) {
        mr_diagnose(doctor, MR_DOCTOR_OK, "User %s may set site factors.", user);
    } else if (doctor->operator_failure.code) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The AdminLevel of user %s cannot be read: %s.", user,
                    doctor->operator_failure.text);
        mr_advise(doctor, "Make `sacctmgr show user %s` work. It needs a running slurmdbd.", user);
    } else if (!doctor->cluster.has_dbd) {
        mr_diagnose(
            doctor, MR_DOCTOR_FAILED,
            "User %s may not set site factors, and without slurmdbd there are no operators.", user);
        mr_advise(doctor, "Run write-back as root or as SlurmUser.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_FAILED,
                    "User %s is not an operator, so may not set site factors.", user);
        mr_advise(doctor,
                  "Run `sacctmgr modify user %s set AdminLevel=Operator` as root. If Slurm does "
                  "not know the user yet, first run `sacctmgr add user %s Account=root`.",
                  user, user);
    }
}

void mr_check_other_writer(mr_doctor *doctor)
{
    const mr_cluster *cluster = &doctor->cluster;
    mr_lock_holder holder = mr_state_file_lock_holder(mr_state_file_dir(cluster, doctor->config));
    if (mr_slurm_plugin_name(cluster->site_plugin)) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "%s sets the site factors, and only one writer may.",
                    cluster->site_plugin);
        mr_advise(doctor, "To use write-back instead, take PrioritySiteFactorPlugin out of "
                          "slurm.conf, and restart slurmctld.");
    } else if (*holder.text) {
        mr_diagnose(doctor, MR_DOCTOR_OK,
                    "A writer is running (%s), so a second would be rejected.", holder.text);
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "Slurm has no site factor plugin.");
    }
}

/* Write-back creates a missing directory, but not its parent. Returns 0, or the errno value. */
static int why_unwritable(const char *directory, struct statfs *file_system)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", directory);
    struct stat status;
    const char *existing = lstat(path, &status) < 0 && errno == ENOENT ? dirname(path) : path;
    if (stat(existing, &status) < 0)
        return errno;
    if (!S_ISDIR(status.st_mode))
        return ENOTDIR;
    return access(existing, W_OK | X_OK) < 0 || statfs(existing, file_system) < 0 ? errno : 0;
}

static void reject_directory(mr_doctor *doctor, const char *directory, int failure)
{
    mr_diagnose(doctor, MR_DOCTOR_FAILED, "User %s cannot keep the state file in %s: %s.",
                doctor->user, directory, strerror(failure));
    if (directory == doctor->cluster.state_directory)
        mr_advise(doctor, "An earlier writer has used StateSaveLocation. Run write-back as "
                          "SlurmUser, or first run `moonrank slurm clear` as that user.");
    else
        mr_advise(doctor,
                  "Run `install -d -o %s %s` as root, or set slurm.state_dir to a directory that "
                  "this user can write.",
                  doctor->user, directory);
}

void mr_check_state_directory(mr_doctor *doctor)
{
    const char *directory = mr_state_file_dir(&doctor->cluster, doctor->config);
    struct statfs file_system = {0};
    int failure = why_unwritable(directory, &file_system);
    mr_state_file state = {0};
    mr_error err;
    if (failure) {
        reject_directory(doctor, directory, failure);
    } else if (mr_state_file_read(&state, directory, &err) < 0) {
        mr_diagnose(doctor, MR_DOCTOR_FAILED, "The state file cannot be read: %s.", err.text);
        mr_advise(doctor, "Mend the file or its permissions. Do not delete it, or the points that "
                          "jobs have now will count as set by hand.");
    } else if (file_system.f_type == TMPFS_MAGIC) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "%s is in memory, so a reboot would lose the state file, and points would then "
                    "count twice.",
                    directory);
        mr_advise(doctor, "Set slurm.state_dir to a directory on a disk.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "Write-back can keep its state file in %s.", directory);
    }
    mr_state_file_clear(&state);
}

void mr_check_write_rate(mr_doctor *doctor)
{
    mr_slurm_rate_limit limit = mr_rate_limit_of(&doctor->cluster);
    double wanted = mr_config_slurm(doctor->config)->write_rate;
    double rate = limit.applies ? fmin(limit.write_rate, wanted) : wanted;
    mr_time seconds = (mr_time)ceil((double)doctor->ready_jobs / rate);
    if (rate < wanted) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "Slurm's rate limit (rl_enable) holds write-back to %g updates a second, so "
                    "updating every ready job would take %s.",
                    rate, mr_format_duration_human(seconds).text);
        mr_advise(doctor, "Run write-back as root or as SlurmUser, who are exempt, or raise "
                          "rl_refill_rate in SlurmctldParameters.");
    } else if (limit.applies && limit.bucket_size < REQUESTS_FOR_A_READING) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "Slurm's rate limit allows %g requests at once, which will delay each reading.",
                    limit.bucket_size);
        mr_advise(doctor, "Raise rl_bucket_size in SlurmctldParameters to %d or more.",
                  REQUESTS_FOR_A_READING);
    } else if (seconds > doctor->calc_period) {
        mr_diagnose(doctor, MR_DOCTOR_WARNING,
                    "At %g updates a second, updating all %zu ready jobs would take %s, which is "
                    "longer than calc_period.",
                    rate, doctor->ready_jobs, mr_format_duration_human(seconds).text);
        mr_advise(doctor, "Raise slurm.write_rate, or raise slurm.dead_band so that fewer jobs "
                          "need an update, or use the plugin.");
    } else {
        mr_diagnose(doctor, MR_DOCTOR_OK, "Write-back may send %g updates a second, and %s.", rate,
                    limit.applies      ? "Slurm's rate limit allows that"
                    : limit.is_enabled ? "this user is exempt from Slurm's rate limit"
                                       : "Slurm has no rate limit");
    }
}
