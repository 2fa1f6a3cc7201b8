#include "sources/slurm/doctor/doctor.h"

#include "sources/slurm/doctor/facts.h"

#include <stdarg.h>
#include <unistd.h>

enum {
    READERS = MR_USE_WATCH | MR_USE_WRITE_BACK,
    WRITERS = MR_USE_WRITE_BACK | MR_USE_PLUGIN,
    EVERY_USE = READERS | WRITERS,
};

static const struct {
    const char *name;
    unsigned uses;
    mr_doctor_check *run;
} checks[] = {
    {"controller", EVERY_USE, mr_check_controller},
    {"release", EVERY_USE, mr_check_release},
    {"commands", READERS, mr_check_commands},
    {"private_data", READERS, mr_check_private_data},
    {"queue", READERS, mr_check_queue},
    {"configuration", EVERY_USE, mr_check_configuration},
    {"priority_type", WRITERS, mr_check_priority_type},
    {"operator", MR_USE_WRITE_BACK, mr_check_operator},
    {"other_writer", MR_USE_WRITE_BACK, mr_check_other_writer},
    {"state_directory", MR_USE_WRITE_BACK, mr_check_state_directory},
    {"write_rate", MR_USE_WRITE_BACK, mr_check_write_rate},
    {"accounting", MR_USE_PLUGIN, mr_check_accounting},
    {"plugin_file", MR_USE_PLUGIN, mr_check_plugin_file},
    {"plugin_setting", MR_USE_PLUGIN, mr_check_plugin_setting},
    {"plugin_policies", MR_USE_PLUGIN, mr_check_plugin_policies},
    {"plugin_state", MR_USE_PLUGIN, mr_check_plugin_state},
};
_Static_assert(MR_COUNT(checks) <= MR_DOCTOR_CHECKS_MAX, "a report has a place for each check");

void mr_diagnose(mr_doctor *doctor, mr_doctor_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(doctor->finding->text, sizeof doctor->finding->text, format, values);
    va_end(values);
    doctor->finding->status = status;
}

void mr_advise(mr_doctor *doctor, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(doctor->finding->advice, sizeof doctor->finding->advice, format, values);
    va_end(values);
}

void mr_run_doctor(const mr_config *config, mr_doctor_report *report)
{
    mr_doctor doctor = {.config = config,
                        .run_options =
                            mr_slurm_run_options((double)mr_config_slurm(config)->timeout, -1)};
    mr_unix_user_name(geteuid(), doctor.user);
    report->count = 0;
    for (size_t i = 0; i < MR_COUNT(checks); i++) {
        doctor.finding = &report->findings[report->count];
        *doctor.finding = (mr_doctor_finding){.check = checks[i].name, .uses = checks[i].uses};
        checks[i].run(&doctor);
        report->count += *doctor.finding->text != '\0';
        if (report->findings[0].status == MR_DOCTOR_FAILED)
            break;
    }
    report->has_plugin = mr_names_our_plugin(&doctor);
    mr_source_close(doctor.source);
    mr_buffer_clear(&doctor.settings);
    mr_cluster_clear(&doctor.cluster);
}
