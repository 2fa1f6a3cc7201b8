/* The subcommands of `moonrank`. Each has a file in this directory, and cli/main.c lists them. */
#pragma once

#include "cli/options.h"

extern const mr_command mr_rank_command;
extern const mr_command mr_explain_command;
extern const mr_command mr_when_command;
extern const mr_command mr_user_command;
extern const mr_command mr_check_command;
extern const mr_command mr_diff_command;
extern const mr_command mr_serve_command;
extern const mr_command mr_replay_command;
extern const mr_command mr_tune_command;
extern const mr_command mr_slurm_doctor_command;
extern const mr_command mr_slurm_capture_command;
extern const mr_command mr_slurm_import_command;
extern const mr_command mr_slurm_verify_command;
extern const mr_command mr_slurm_clear_command;
