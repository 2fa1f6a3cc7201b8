/* The layout of mr_rules, for the files that implement it. Other files use rules.h. */
#pragma once

#include "engine/multifactor/queue_rules.h"
#include "engine/multifactor/rules.h"
#include "engine/multifactor/tres.h"
#include "util/intern.h"

typedef struct {
    mr_partition given;
    mr_tres_weights billing;
    /* Derived by mr_rules_finalize. */
    double factor;
    double *totals; /* The partition's total of each weighted TRES. */
} mr_partition_entry;

typedef struct {
    mr_qos given;
    double factor; /* Derived by mr_rules_finalize. */
} mr_qos_entry;

struct mr_rules {
    mr_settings settings;
    mr_tres_weights tres_weights;
    mr_symbols texts; /* Owns the lists of resources. */

    mr_symbols partition_names; /* A name's symbol is its entry's index. */
    mr_partition_entry *partitions;
    size_t partition_capacity;

    mr_symbols qos_names;
    mr_qos_entry *qos;
    size_t qos_capacity;

    mr_symbols queue_names; /* Those of the configured queues, and of their ancestors. */
    mr_queue_rule *queues;
    size_t queue_capacity;
    bool has_queues;

    mr_shares *shares;
    mr_factors factors;
    bool finalized;
};

/* Derives what mr_fixed_factors needs from the partitions and QOS. */
int mr_derive_factors(mr_rules *rules, mr_error *err);
