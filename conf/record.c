#include "conf/record.h"

#include "conf/structure_check.h"
#include "formats/io/text.h"
#include "util/array.h"
#include "util/intern.h"

#include <cyaml/cyaml.h>

/* libcyaml's description of one table of keys, whose data is an array of mr_conf_value. */
typedef struct mr_schema {
    struct mr_schema *next; /* The top table's schema comes first. */
    cyaml_schema_value_t mapping;
    cyaml_schema_field_t fields[];
} mr_schema;

static const cyaml_config_t cyaml_settings = {
    .mem_fn = cyaml_mem,
    .log_level = CYAML_LOG_ERROR,
    .flags = CYAML_CFG_NO_ALIAS,
};

/* ---- The schema ----------------------------------------------------------------------------- */

/* Every scalar is a string here: libcyaml reads 1e6 as 1, and any misspelt boolean as true. */
static cyaml_schema_field_t field_for(const mr_key *key, size_t index, const mr_schema *inner)
{
    size_t base = index * sizeof(mr_conf_value);
    size_t member = inner ? offsetof(mr_conf_value, members) : offsetof(mr_conf_value, text);
    cyaml_schema_field_t field = {.key = key->name, .data_offset = (uint32_t)(base + member)};
    if (inner && key->shape == MR_LIST) {
        field.count_offset = (uint32_t)(base + offsetof(mr_conf_value, entry_count));
        field.count_size = sizeof(uint32_t);
        field.value.type = CYAML_SEQUENCE;
        field.value.flags = CYAML_FLAG_POINTER_NULL_STR;
        field.value.data_size = inner->mapping.data_size;
        field.value.sequence.entry = &inner->mapping;
        field.value.sequence.max = CYAML_UNLIMITED;
    } else if (inner) {
        field.value = inner->mapping;
        field.value.flags = CYAML_FLAG_POINTER_NULL_STR;
    } else if (key->shape == MR_SCALAR) {
        field.value = (cyaml_schema_value_t){
            CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED)};
    } else {
        field.value.type = CYAML_IGNORE;
    }
    field.value.flags |= CYAML_FLAG_OPTIONAL;
    return field;
}

/* Links the new schema in at `link`, and those of its sections and lists after it. */
static const mr_schema *add_schema(mr_schema **link, const mr_key *keys)
{
    size_t count = mr_key_count(keys);
    mr_schema *schema = calloc(1, sizeof *schema + (count + 1) * sizeof *schema->fields);
    if (!schema)
        return NULL;
    schema->next = *link;
    *link = schema;
    schema->mapping.type = CYAML_MAPPING;
    schema->mapping.data_size = (uint32_t)(count * sizeof(mr_conf_value));
    schema->mapping.mapping.fields = schema->fields;
    for (size_t i = 0; i < count; i++) {
        const mr_schema *inner = keys[i].keys ? add_schema(&schema->next, keys[i].keys) : NULL;
        if (keys[i].keys && !inner)
            return NULL;
        schema->fields[i] = field_for(&keys[i], i, inner);
    }
    return schema;
}

/* ---- Looking things up ---------------------------------------------------------------------- */

const mr_conf_value *mr_record_value(mr_record record, const char *name)
{
    if (!record.values)
        return NULL;
    const mr_conf_value *value = &record.values[mr_find_key(record.keys, name) - record.keys];
    return value->node ? value : NULL;
}

mr_record mr_record_section(mr_record record, const char *name)
{
    const mr_conf_value *value = mr_record_value(record, name);
    const mr_key *keys = mr_find_key(record.keys, name)->keys;
    return value ? (mr_record){keys, value->members, value->node} : (mr_record){.keys = keys};
}

bool mr_record_entry(mr_record record, const char *name, size_t index, mr_record *entry)
{
    const mr_conf_value *list = mr_record_value(record, name);
    if (!list || index >= list->entry_count)
        return false;
    const mr_key *keys = mr_find_key(record.keys, name)->keys;
    *entry =
        (mr_record){keys, list->members + index * mr_key_count(keys), &list->node->items[index]};
    return true;
}

void mr_record_store(mr_record record, void *structure)
{
    for (size_t i = 0; record.values && record.keys[i].name; i++) {
        const mr_key *key = &record.keys[i];
        if (key->shape == MR_SECTION)
            mr_record_store(mr_record_section(record, key->name), structure);
        else if (record.values[i].node)
            memcpy((char *)structure + key->offset, &record.values[i].as, key->size);
    }
}

/* ---- Parsing -------------------------------------------------------------------------------- */

static int parse_record(const mr_document *document, mr_record record, mr_error *err);

/* Adds the values of the entry's identifying keys, as one symbol. */
static uint32_t add_identity(mr_symbols *identities, mr_symbols *texts, mr_record entry)
{
    uint32_t identity = 0;
    for (size_t i = 0; entry.keys[i].name; i++) {
        if (!entry.keys[i].identifies || !entry.values[i].text)
            continue;
        uint32_t chain[] = {identity, mr_symbols_add(texts, entry.values[i].text)};
        if (chain[1] == MR_NONE)
            return MR_NONE;
        identity = mr_symbols_add_bytes(identities, chain, sizeof chain);
        if (identity == MR_NONE)
            return MR_NONE;
    }
    return identity;
}

typedef struct {
    mr_symbols texts;
    mr_symbols identities;
    size_t *lines; /* By identity's symbol: the line of the entry that has it, or 0. */
    size_t capacity;
} seen_entries;

static int reject_repeat(const mr_document *document, const mr_key *list, mr_record entry,
                         seen_entries *seen, mr_error *err)
{
    const mr_conf_value *name =
        mr_find_key(entry.keys, "name") ? mr_record_value(entry, "name") : NULL;
    if (!name)
        return 0;
    uint32_t identity = add_identity(&seen->identities, &seen->texts, entry);
    if (identity == MR_NONE || MR_RESERVE(seen->lines, seen->capacity, identity + 1, err) < 0)
        return mr_fail_memory(err);
    if (seen->lines[identity])
        return mr_reject_line(err, document, name->node->line,
                              "%s: '%s' is already on line %zu: give each one once", list->name,
                              mr_excerpt(name->text).text, seen->lines[identity]);
    seen->lines[identity] = name->node->line;
    return 0;
}

static int parse_list(const mr_document *document, mr_record record, const mr_key *key,
                      mr_error *err)
{
    seen_entries seen = {0};
    mr_record entry;
    int result = 0;
    for (size_t i = 0; result == 0 && mr_record_entry(record, key->name, i, &entry); i++) {
        if (parse_record(document, entry, err) < 0 ||
            reject_repeat(document, key, entry, &seen, err) < 0)
            result = -1;
    }
    mr_symbols_clear(&seen.texts);
    mr_symbols_clear(&seen.identities);
    free(seen.lines);
    return result;
}

static int parse_value(const mr_document *document, mr_record record, const mr_node *node,
                       mr_error *err)
{
    const mr_key *key = mr_find_key(record.keys, node->key);
    mr_conf_value *value = &record.values[key - record.keys];
    value->node = node;
    if (key->shape == MR_SECTION)
        return parse_record(document, mr_record_section(record, key->name), err);
    if (key->shape == MR_LIST)
        return parse_list(document, record, key, err);
    if (key->parse(key, value, err) < 0)
        return mr_fail_at(err, "%s:%zu: %s", document->path, value->node->line, key->name);
    return 0;
}

static int parse_record(const mr_document *document, mr_record record, mr_error *err)
{
    for (size_t i = 0; record.values && i < record.node->count; i++) {
        if (parse_value(document, record, &record.node->items[i], err) < 0)
            return -1;
    }
    return 0;
}

int mr_records_load(mr_records *records, const mr_document *document, mr_error *err)
{
    records->top = (mr_record){.keys = mr_top_keys, .node = document->root};
    if (!document->root)
        return 0;
    if (mr_check_structure(document, err) < 0)
        return -1;
    if (!add_schema(&records->schemas, mr_top_keys))
        return mr_fail_memory(err);
    records->schemas->mapping.flags = CYAML_FLAG_POINTER;

    cyaml_data_t *values = NULL;
    cyaml_err_t status =
        cyaml_load_data((const uint8_t *)document->text, document->length, &cyaml_settings,
                        &records->schemas->mapping, &values, NULL);
    /* libyaml has already read these bytes twice, so it too can only have run out of memory. */
    if (status == CYAML_ERR_OOM || status == CYAML_ERR_LIBYAML_PARSER ||
        status == CYAML_ERR_LIBYAML_PARSER_INIT)
        return mr_fail_memory(err);
    if (status != CYAML_OK)
        return mr_fail(err, MR_EINVAL, "%s: %s", document->path, cyaml_strerror(status));
    records->top.values = values;
    return parse_record(document, records->top, err);
}

void mr_records_clear(mr_records *records)
{
    if (records->top.values)
        cyaml_free(&cyaml_settings, &records->schemas->mapping, records->top.values, 0);
    while (records->schemas) {
        mr_schema *next = records->schemas->next;
        free(records->schemas);
        records->schemas = next;
    }
}
