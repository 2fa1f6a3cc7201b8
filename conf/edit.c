#include "conf/edit.h"

#include "conf/document.h"
#include "formats/io/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The bytes from `from` to `to` are replaced by `words`. */
typedef struct {
    mr_document document;
    size_t from;
    size_t to;
    mr_buffer words;
} edit;

/* libyaml counts characters, and not the byte order mark. */
static size_t offset_of(const edit *change, yaml_mark_t mark)
{
    const char *text = change->document.text;
    const char *at = strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? text + 3 : text;
    for (size_t i = 0; i < mark.index && *at; i++)
        mr_utf8_next(&at);
    return (size_t)(at - text);
}

static const yaml_node_t *node_at(edit *change, int index)
{
    return yaml_document_get_node(&change->document.yaml, index);
}

static const yaml_node_t *find_value(edit *change, const yaml_node_t *mapping, const char *key)
{
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        if (strcmp((const char *)node_at(change, pair->key)->data.scalar.value, key) == 0)
            return node_at(change, pair->value);
    }
    return NULL;
}

/* A block's own end lies past the comments that follow it, which belong to what comes next. */
static size_t end_of_content(edit *change, const yaml_node_t *node)
{
    if (node->type == YAML_MAPPING_NODE && node->data.mapping.style == YAML_BLOCK_MAPPING_STYLE)
        return end_of_content(change, node_at(change, node->data.mapping.pairs.top[-1].value));
    if (node->type == YAML_SEQUENCE_NODE && node->data.sequence.style == YAML_BLOCK_SEQUENCE_STYLE)
        return end_of_content(change, node_at(change, node->data.sequence.items.top[-1]));
    size_t end = offset_of(change, node->end_mark);
    while (end && strchr(" \t\r\n", change->document.text[end - 1]))
        end--;
    return end;
}

/* As in "params: {cap: 5}", and with braces around all that if `braced`. */
static void put_nested(mr_buffer *words, const char *const *keys, const char *value, bool braced)
{
    if (!*keys) {
        mr_put(words, value);
        return;
    }
    mr_put_format(words, "%s%s: ", braced ? "{" : "", *keys);
    put_nested(words, keys + 1, value, true);
    mr_put(words, braced ? "}" : "");
}

static const char *line_end(const edit *change)
{
    return strchr(change->document.text, '\r') ? "\r\n" : "\n";
}

static void add_pair(edit *change, const yaml_node_t *mapping, const char *const *keys,
                     const char *value)
{
    const yaml_node_pair_t *first = mapping->data.mapping.pairs.start;
    const yaml_node_pair_t *end = mapping->data.mapping.pairs.top;
    if (first == end) {
        change->from = offset_of(change, mapping->end_mark) - 1;
    } else if (mapping->data.mapping.style == YAML_FLOW_MAPPING_STYLE) {
        change->from = offset_of(change, node_at(change, end[-1].value)->end_mark);
        mr_put(&change->words, change->document.text[change->from - 1] == ':' ? " , " : ", ");
    } else {
        change->from = end_of_content(change, mapping);
        change->from += strcspn(change->document.text + change->from, "\r\n");
        mr_put(&change->words, line_end(change));
        mr_put_repeated(&change->words, ' ', node_at(change, first->key)->start_mark.column);
    }
    change->to = change->from;
    put_nested(&change->words, keys, value, false);
}

static void replace_scalar(edit *change, const yaml_node_t *scalar, const char *const *keys,
                           const char *value)
{
    change->from = offset_of(change, scalar->start_mark);
    change->to = MR_MAX(change->from, end_of_content(change, scalar));
    if (change->from == change->to)
        mr_put_char(&change->words, ' ');
    put_nested(&change->words, keys, value, true);
}

static void plan(edit *change, const mr_yaml_place *place, const char *value)
{
    const char *const *keys = place->keys;
    const yaml_node_t *node = yaml_document_get_root_node(&change->document.yaml);
    if (!node || node->start_mark.index == node->end_mark.index) {
        change->from = change->to = change->document.length;
        mr_put(&change->words, change->from ? line_end(change) : "");
        put_nested(&change->words, keys, value, false);
        mr_put(&change->words, line_end(change));
        return;
    }
    for (; node->type == YAML_MAPPING_NODE && *keys; keys++) {
        const yaml_node_t *inner = find_value(change, node, *keys);
        if (!inner) {
            add_pair(change, node, keys, value);
            return;
        }
        node = inner->type == YAML_SEQUENCE_NODE
                   ? node_at(change, inner->data.sequence.items.start[place->entry])
                   : inner;
    }
    replace_scalar(change, node, keys, value);
}

int mr_edit_yaml(const char *path, mr_buffer *text, const mr_yaml_place *place, const char *value,
                 mr_error *err)
{
    edit change = {0};
    int result = mr_document_read(&change.document, path, mr_buffer_text(text), err);
    if (result == 0) {
        plan(&change, place, value);
        text->length = change.from;
        mr_put(text, mr_buffer_text(&change.words));
        mr_put(text, change.document.text + change.to);
        result = change.words.failure || text->failure ? mr_fail_memory(err) : 0;
    }
    mr_buffer_clear(&change.words);
    mr_document_clear(&change.document);
    return result;
}
