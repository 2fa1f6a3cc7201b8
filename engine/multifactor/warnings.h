/* Warns, once for each name, of partitions, QOS and users that jobs have but the rules lack. */
#pragma once

#include "engine/multifactor/rules.h"
#include "util/intern.h"

typedef struct {
    mr_log log;
    void *data;
    mr_symbols given;
} mr_warnings;

/* Checks one row of `job`, in the partition of that name. `warnings->log` must be set. */
void mr_warn_of_unknowns(mr_warnings *warnings, const mr_rules *rules, const mr_job *job,
                         const char *partition, const mr_rule_indices *indices);
