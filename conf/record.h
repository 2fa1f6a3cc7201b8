/* The values of a YAML document, loaded by libcyaml as strings and then parsed by the types that
 * conf/keys.c gives their keys. */
#pragma once

#include "conf/document.h"
#include "conf/keys.h"

/* The whole file, a section, or one entry of a list. */
typedef struct {
    const mr_key *keys;
    mr_conf_value *values; /* By key. NULL if the section is absent or empty. */
    const mr_node *node;
} mr_record;

typedef struct {
    struct mr_schema *schemas;
    mr_record top;
} mr_records;

/* Starts from zeroed records, which need clearing even after a failure. They borrow `document`. */
int mr_records_load(mr_records *records, const mr_document *document, mr_error *err);
void mr_records_clear(mr_records *records);

struct mr_config;
/* These are for the code outside conf/ that applies a configuration's keys to the cluster. */
mr_record mr_config_record(const struct mr_config *config);
const mr_document *mr_config_document(const struct mr_config *config);

/* In these, `name` must be in the record's table. */

/* NULL if the file does not give that key. */
const mr_conf_value *mr_record_value(mr_record record, const char *name);
mr_record mr_record_section(mr_record record, const char *name);
/* Sets `entry` to entry `index` of that list. False past the last. */
bool mr_record_entry(mr_record record, const char *name, size_t index, mr_record *entry);

/* Stores each value that is given, in the record or its sections, in the table's structure. */
void mr_record_store(mr_record record, void *structure);
