/* The types that a key may have. All are strict: a value is understood whole, or refused. */
#ifndef MR_CONF_VALUES_H
#define MR_CONF_VALUES_H

#include "conf/flags.h"
#include "conf/keys.h"

/* These keep to the key's range. For a number, an end of int64_t's range means no bound. */
mr_value_parser mr_integer_value;
mr_value_parser mr_number_value;
mr_value_parser mr_duration_value;
mr_value_parser mr_shares_value; /* An integer, or "parent". */

mr_value_parser mr_boolean_value;
mr_value_parser mr_bytes_value;
mr_value_parser mr_text_value;
mr_value_parser mr_name_value;    /* Text that is not empty and hides nothing. */
mr_value_parser mr_address_value; /* HOST:PORT. */
mr_value_parser mr_version_value;
mr_value_parser mr_fairshare_value;
mr_value_parser mr_tres_value;
mr_value_parser mr_tres_weights_value;

/* For open keys. One that fails may point value->node at the part that is to blame. */
mr_value_parser mr_mapping_value;
mr_value_parser mr_flags_value; /* Bit i of as.integer stands for mr_priority_flags[i]. */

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

#endif
