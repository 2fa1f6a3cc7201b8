/* What the doctor's checks share. A check is a function that records one finding, or none if it
 * does not apply. doctor.c lists them in order, and later ones use what earlier ones have read. */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/command.h"
#include "sources/slurm/doctor/doctor.h"
#include "sources/source.h"
#include "util/os/unix_users.h"

typedef struct {
    const mr_config *config; /* May be NULL. */
    mr_run_options run_options;
    char user[MR_USER_NAME_MAX]; /* Who runs the checks. */
    mr_doctor_finding *finding;  /* That of the check under way. */

    mr_cluster cluster; /* Only its settings are read. */
    mr_buffer settings; /* The output of `scontrol show config`. */
    uint32_t version;   /* The controller's, as mr_parse_slurm_version returns it. */
    bool is_operator;
    mr_error operator_failure; /* Why the user's AdminLevel is not known. */

    /* These are from slurm.conf where it sets them, since that is what a restart will use. */
    const char *plugin_directories;
    const char *plugin_parameters;

    mr_source *source; /* NULL if the queue cannot be read. */
    size_t ready_jobs;
    mr_time calc_period;
} mr_doctor;

/* Records the finding of the check under way. One that is not OK must be given advice too. */
void mr_diagnose(mr_doctor *doctor, mr_doctor_status status, const char *format, ...)
    MR_PRINTF(3, 4);
void mr_advise(mr_doctor *doctor, const char *format, ...) MR_PRINTF(2, 3);

typedef void mr_doctor_check(mr_doctor *doctor);

/* cluster_checks.c */
mr_doctor_check mr_check_controller, mr_check_release, mr_check_commands, mr_check_priority_type,
    mr_check_accounting;
/* reading_checks.c */
mr_doctor_check mr_check_private_data, mr_check_queue, mr_check_configuration;
/* write_back_checks.c */
mr_doctor_check mr_check_operator, mr_check_other_writer, mr_check_state_directory,
    mr_check_write_rate;
/* plugin_checks.c */
mr_doctor_check mr_check_plugin_setting, mr_check_plugin_file, mr_check_plugin_policies,
    mr_check_plugin_state;
