/* Prints the results of `moonrank check`, one policy at a time. */
#pragma once

#include "cli/options.h"
#include "formats/io/json_writer.h"
#include "lua/policy.h"

#include <moonrank/engine.h>

/* Fill in the first four members, and leave the rest zero. */
typedef struct {
    mr_terminal *terminal;
    mr_output_format format;
    bool shows_kernels;
    mr_engine *queue; /* A cluster's jobs after a pass with these policies, or NULL. */

    mr_json_writer json;
    const char *name; /* Of the current policy. */
    mr_finding last_kind;
    bool native;
    size_t policies;
    size_t failed;
    size_t unloadable; /* Among those that failed. */
    size_t warnings;
} mr_check_report;

void mr_begin_check_report(mr_check_report *report);
/* Checks the policy and prints the findings. `factor` may be NULL. */
void mr_report_policy(mr_check_report *report, const char *name, const mr_policy *policy,
                      const mr_site_factor *factor);
void mr_report_unloadable(mr_check_report *report, const char *name, const mr_error *err);
/* Prints the summary, and returns whether all policies passed. */
bool mr_end_check_report(mr_check_report *report, const char *subject);
