/* Prints forecast starts and their causes for people to read. */
#pragma once

#include "cli/output/terminal.h"
#include "explain/starts/starts_json.h"

/* Prints a row for each job that the query admits, up to its limit. Returns how many it admits. */
size_t mr_print_starts(mr_terminal *terminal, const mr_start_forecast *forecast,
                       const mr_starts_query *query);
/* Prints one job's cause in full, and then its start beside Slurm's estimate. */
void mr_print_cause_and_start(mr_terminal *terminal, const mr_start_forecast *forecast,
                              const mr_job_start *job);
/* Prints what the forecast rests on. */
void mr_print_forecast_notes(mr_terminal *terminal, const mr_start_forecast *forecast);
