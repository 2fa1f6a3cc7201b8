#include "conf/document.h"

#include "formats/io/input.h"
#include "formats/io/text.h"
#include "formats/values/scan.h"
#include "util/intern.h"

/* Text copied from a web page has these where YAML needs spaces. */

/* ---- Syntax errors -------------------------------------------------------------------------- */

/* Steps over one character, and says whether it ends a line as libyaml counts them. */
static bool pass_line_end(const char **at)
{
    enum { NEXT_LINE = 0x85, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    uint32_t character = mr_utf8_next(at);
    return character == '\n' || (character == '\r' && **at != '\n') || character == NEXT_LINE ||
           character == LINE_SEPARATOR || character == PARAGRAPH_SEPARATOR;
}

static size_t line_of_offset(const mr_document *document, size_t offset)
{
    size_t line = 1;
    for (const char *at = document->text; *at && at < document->text + offset;)
        line += pass_line_end(&at);
    return line;
}

static const char *start_of_line(const mr_document *document, size_t line)
{
    const char *start = document->text;
    while (*start && line > 1)
        line -= pass_line_end(&start);
    return start;
}

static int reject_syntax(const mr_document *document, const yaml_parser_t *parser, mr_error *err)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return mr_fail_memory(err);
    if (parser->error == YAML_READER_ERROR)
        return mr_reject_line(err, document, line_of_offset(document, parser->problem_offset),
                              "%s: expected text saved as UTF-8", parser->problem);

    /* An unclosed quote or bracket shows only at the end of the file, where nothing is wrong. */
    size_t line = parser->problem_mark.line + 1;
    size_t opened = parser->context ? parser->context_mark.line + 1 : line;
    if (!*start_of_line(document, line))
        line = opened;

    const char *start = start_of_line(document, line);
    char source[128];
    snprintf(source, sizeof source, "%.*s", (int)strcspn(start, "\r\n"), start);
    mr_excerpt_text shown = mr_excerpt(mr_trim(source));
    if (start[strspn(start, " ")] == '\t')
        return mr_reject_line(err, document, line, "'%s' is indented with a tab: use spaces",
                              shown.text);
    if (strncmp(parser->problem, "mapping values", strlen("mapping values")) == 0)
        return mr_reject_line(
            err, document, line,
            "'%s' continues the value before it: check the indentation and the line "
            "above, or put a value that holds ': ' in quotes",
            shown.text);
    if (opened != line)
        return mr_reject_line(err, document, line, "'%s' is not valid YAML: %s %s from line %zu",
                              shown.text, parser->problem, parser->context, opened);
    return mr_reject_line(err, document, line, "'%s' is not valid YAML: %s", shown.text,
                          parser->problem);
}

/* ---- Events: what would be slow or misread if it reached the later steps -------------------- */

typedef struct {
    size_t documents;
    size_t depth;
} progress;

static int check_value_event(const yaml_event_t *event, const yaml_char_t *tag, progress *at,
                             mr_error *err)
{
    bool scalar = event->type == YAML_SCALAR_EVENT;
    if (tag)
        return mr_fail(err, MR_EINVAL, "the tag '%s' is not supported: remove it, or use quotes",
                       mr_excerpt((const char *)tag).text);
    if (at->documents > 1 && (!scalar || event->data.scalar.length))
        return mr_fail(err, MR_EINVAL, "a second document follows '---': expected only one");
    if (scalar && strlen((const char *)event->data.scalar.value) != event->data.scalar.length)
        return mr_fail(err, MR_EINVAL, "'%s' is followed by a NUL character: remove it",
                       mr_excerpt((const char *)event->data.scalar.value).text);
    if (scalar && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        strstr((const char *)event->data.scalar.value, MR_NO_BREAK_SPACE))
        return mr_fail(err, MR_EINVAL,
                       "'%s' holds a no-break space: use an ordinary one, or quotes",
                       mr_excerpt((const char *)event->data.scalar.value).text);
    if (!scalar && ++at->depth > MR_DOCUMENT_MAX_DEPTH)
        return mr_fail(err, MR_ELIMIT, "lists and mappings may nest at most %d deep",
                       MR_DOCUMENT_MAX_DEPTH);
    return 0;
}

static int check_event(const yaml_event_t *event, progress *at, mr_error *err)
{
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        at->documents++;
        return 0;
    case YAML_ALIAS_EVENT:
        return mr_fail(err, MR_EINVAL, "the alias '*%s' is not supported: write the value out",
                       mr_excerpt((const char *)event->data.alias.anchor).text);
    case YAML_SCALAR_EVENT:
        return check_value_event(event, event->data.scalar.tag, at, err);
    case YAML_SEQUENCE_START_EVENT:
        return check_value_event(event, event->data.sequence_start.tag, at, err);
    case YAML_MAPPING_START_EVENT:
        return check_value_event(event, event->data.mapping_start.tag, at, err);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        at->depth--;
        return 0;
    default:
        return 0;
    }
}

static int check_events(mr_document *document, yaml_parser_t *parser, mr_error *err)
{
    progress at = {0};
    for (bool more = true; more;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return reject_syntax(document, parser, err);
        int result = check_event(&event, &at, err);
        size_t line = event.start_mark.line + 1;
        more = event.type != YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (result < 0)
            return mr_fail_line(err, document, line);
    }
    return 0;
}

/* ---- The tree ------------------------------------------------------------------------------- */

static int convert(mr_document *document, int index, mr_node *node, mr_error *err);

static mr_node *add_items(mr_document *document, mr_node *parent, ptrdiff_t count)
{
    mr_node *items = document->nodes + document->node_count;
    parent->items = items;
    parent->count = (size_t)count;
    document->node_count += parent->count;
    return items;
}

static int convert_sequence(mr_document *document, const yaml_node_t *yaml, mr_node *node,
                            mr_error *err)
{
    const yaml_node_item_t *indices = yaml->data.sequence.items.start;
    mr_node *items = add_items(document, node, yaml->data.sequence.items.top - indices);
    for (size_t i = 0; i < node->count; i++) {
        if (convert(document, indices[i], &items[i], err) < 0)
            return -1;
    }
    return 0;
}

static int reject_repeated_keys(const mr_document *document, const mr_node *mapping, mr_error *err)
{
    mr_symbols seen = {0};
    int result = 0;
    for (size_t i = 0; i < mapping->count && result == 0; i++) {
        /* With its NUL no key is empty, so that a new one gets symbol i + 1. */
        const mr_node *item = &mapping->items[i];
        uint32_t symbol = mr_symbols_add_bytes(&seen, item->key, strlen(item->key) + 1);
        if (symbol == MR_NONE)
            result = mr_fail_memory(err);
        else if (symbol <= i)
            result = mr_reject_line(err, document, item->line,
                                    "the key '%s' is already on line %zu: give it once",
                                    mr_excerpt(item->key).text, mapping->items[symbol - 1].line);
    }
    mr_symbols_clear(&seen);
    return result;
}

static int convert_mapping(mr_document *document, const yaml_node_t *yaml, mr_node *node,
                           mr_error *err)
{
    const yaml_node_pair_t *pairs = yaml->data.mapping.pairs.start;
    mr_node *items = add_items(document, node, yaml->data.mapping.pairs.top - pairs);
    for (size_t i = 0; i < node->count; i++) {
        mr_node key = {0};
        if (convert(document, pairs[i].key, &key, err) < 0 ||
            convert(document, pairs[i].value, &items[i], err) < 0)
            return -1;
        if (key.kind != MR_NODE_SCALAR)
            return mr_reject_line(err, document, key.line,
                                  "a list or a mapping is used as a key: expected a name");
        items[i].key = key.text;
        items[i].key_quoted = key.quoted;
        items[i].line = key.line;
    }
    return reject_repeated_keys(document, node, err);
}

static int convert(mr_document *document, int index, mr_node *node, mr_error *err)
{
    const yaml_node_t *yaml = yaml_document_get_node(&document->yaml, index);
    node->line = yaml->start_mark.line + 1;
    switch (yaml->type) {
    case YAML_SEQUENCE_NODE:
        node->kind = MR_NODE_SEQUENCE;
        return convert_sequence(document, yaml, node, err);
    case YAML_MAPPING_NODE:
        node->kind = MR_NODE_MAPPING;
        return convert_mapping(document, yaml, node, err);
    default:
        node->kind = MR_NODE_SCALAR;
        node->text = (const char *)yaml->data.scalar.value;
        node->quoted = yaml->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        return 0;
    }
}

static int load_tree(mr_document *document, yaml_parser_t *parser, mr_error *err)
{
    if (!yaml_parser_load(parser, &document->yaml))
        return reject_syntax(document, parser, err);
    if (!yaml_document_get_root_node(&document->yaml))
        return 0;
    size_t count = (size_t)(document->yaml.nodes.top - document->yaml.nodes.start);
    document->nodes = calloc(count, sizeof *document->nodes);
    if (!document->nodes)
        return mr_fail_memory(err);
    document->node_count = 1;
    if (convert(document, 1, document->nodes, err) < 0)
        return -1;
    document->root = mr_node_is_null(document->nodes) ? NULL : document->nodes;
    return 0;
}

static int with_parser(mr_document *document,
                       int (*step)(mr_document *, yaml_parser_t *, mr_error *), mr_error *err)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return mr_fail_memory(err);
    yaml_parser_set_input_string(&parser, (const unsigned char *)document->text, document->length);
    int result = step(document, &parser, err);
    yaml_parser_delete(&parser);
    return result;
}

/* A configuration must be there to be read again, so "-" is a file like any other. */
static char *read_text(const char *path, mr_error *err)
{
    return mr_read_file(strcmp(path, "-") == 0 ? "./-" : path, (size_t)MR_DOCUMENT_MAX_MIB << 20,
                        NULL, err);
}

int mr_document_read(mr_document *document, const char *path, const char *text, mr_error *err)
{
    document->path = strdup(path);
    if (!document->path || (text && !(document->text = strdup(text))))
        return mr_fail_memory(err);
    if (!text && !(document->text = read_text(path, err)))
        return -1;
    document->length = strlen(document->text);
    if (with_parser(document, check_events, err) < 0)
        return -1;
    return with_parser(document, load_tree, err);
}

void mr_document_clear(mr_document *document)
{
    yaml_document_delete(&document->yaml);
    free(document->nodes);
    free(document->text);
    free(document->path);
}

bool mr_node_is_null(const mr_node *node)
{
    if (node->kind != MR_NODE_SCALAR || node->quoted)
        return false;
    static const char *const spellings[] = {"", "~", "null", "Null", "NULL"};
    for (size_t i = 0; i < MR_COUNT(spellings); i++) {
        if (strcmp(node->text, spellings[i]) == 0)
            return true;
    }
    return false;
}
