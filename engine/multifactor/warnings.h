/* Says, once each, which of the names that jobs use the rules do not know. */
#ifndef MR_ENGINE_MULTIFACTOR_WARNINGS_H
#define MR_ENGINE_MULTIFACTOR_WARNINGS_H

#include "engine/multifactor/rules.h"
#include "util/intern.h"

typedef struct {
    mr_log log;
    void *data;
    mr_symbols given;
} mr_warnings;

/* For one row of `job`, in the partition of that name. There is a log. */
void mr_warn_of_unknowns(mr_warnings *warnings, const mr_rules *rules, const mr_job *job,
                         const char *partition, const mr_rule_indices *indices);

#endif
