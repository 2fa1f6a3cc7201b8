/* A change to a job, as --try spells it and as a suggestion describes it. */
#pragma once

#include "explain/starts/wording.h"
#include "sched/forecast/suggestions.h"

/* Parses a list such as "time_limit=2h,nodes=4". */
int mr_parse_job_change(const char *text, mr_trial_change *change, mr_error *err);
/* Writes what mr_parse_job_change reads. */
void mr_put_job_change(mr_buffer *out, const mr_trial_change *change);
/* Writes the scontrol command that makes the change to a job. */
void mr_put_change_command(mr_buffer *out, const mr_start_forecast *forecast,
                           const mr_job_start *job, const mr_trial_change *change);
/* Writes a sentence such as "With a limit of 2 h it would start about 13:10." */
void mr_put_suggestion(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job,
                       const mr_tested_change *suggestion);
