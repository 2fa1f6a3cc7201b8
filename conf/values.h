/* The parsers for each type of value in a configuration. All are strict: a value is understood
 * whole, or rejected. */
#pragma once

#include "conf/flags.h"
#include "conf/keys.h"

/* These keep to the key's range. For a number, an end of int64_t's range means no bound. */
mr_value_parser mr_conf_integer;
mr_value_parser mr_conf_number;
mr_value_parser mr_conf_duration;
mr_value_parser mr_conf_shares; /* An integer, or "parent". */
/* A duration, or a bare number in the unit that Slurm reads. -1 is allowed if the range has it. */
mr_value_parser mr_conf_seconds;
mr_value_parser mr_conf_minutes;

/* These two only check the text. "unlimited" lifts the limit. */
mr_value_parser mr_conf_count_limit;
mr_value_parser mr_conf_tres_limit;

mr_value_parser mr_conf_switch; /* A boolean, stored as an integer. */
mr_value_parser mr_conf_boolean;
mr_value_parser mr_conf_bytes;
mr_value_parser mr_conf_text;
mr_value_parser mr_conf_name;    /* A string that is not empty and has no invisible characters. */
mr_value_parser mr_conf_address; /* HOST:PORT or unix:PATH. */
mr_value_parser mr_conf_prefix;
mr_value_parser mr_conf_absolute_path;
mr_value_parser mr_conf_version;
mr_value_parser mr_conf_fairshare;
mr_value_parser mr_conf_tres;
mr_value_parser mr_conf_tres_weights;

/* For MR_OPEN keys. On failure these may point value->node at the part that is wrong. */
mr_value_parser mr_conf_mapping;
mr_value_parser mr_conf_hosts;
mr_value_parser mr_conf_ips;
mr_value_parser mr_conf_domains;
mr_value_parser mr_conf_unix_names; /* Of users or groups. */
mr_value_parser mr_conf_flags;      /* Bit i of as.integer stands for mr_priority_flags[i]. */

/* Names with commas between them, for a message. A zeroed list is empty. */
typedef struct {
    char text[320];
} mr_name_list;
void mr_name_list_add(mr_name_list *list, const char *name);

/* For a message: "a list", "a mapping", or a scalar in quotes. */
typedef struct {
    char text[80];
} mr_node_text;
mr_node_text mr_describe_node(const mr_node *node);
