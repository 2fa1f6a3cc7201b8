/* `moonrank slurm doctor`: checks whether this user, on this machine, can watch the live cluster,
 * write back to it, or have it run the plugin. It changes nothing. */
#pragma once

#include "conf/config.h"

/* The ways to use moonrank with Slurm, as bits. */
enum { MR_USE_WATCH = 1 << 0, MR_USE_WRITE_BACK = 1 << 1, MR_USE_PLUGIN = 1 << 2 };

#define MR_DOCTOR_CHECKS_MAX 20

typedef enum { MR_DOCTOR_OK, MR_DOCTOR_WARNING, MR_DOCTOR_FAILED } mr_doctor_status;

/* The result of one check. Its sentences may quote Slurm's output, for the caller to escape. */
typedef struct {
    const char *check;
    unsigned uses; /* Those that a failure rules out. */
    mr_doctor_status status;
    char text[1024];
    char advice[1024]; /* What to do about it. It is empty if the status is OK. */
} mr_doctor_finding;

typedef struct {
    mr_doctor_finding findings[MR_DOCTOR_CHECKS_MAX];
    size_t count;
    bool has_plugin; /* The controller or slurm.conf names moonrank's plugin. */
} mr_doctor_report;

/* Runs every check that applies, or only the first if the controller does not answer. `config` may
 * be NULL. */
void mr_run_doctor(const mr_config *config, mr_doctor_report *report);
