#include "formats/io/json_reader.h"

#include "formats/io/text.h"
#include "util/arena.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* An array or object that is still open. */
typedef struct {
    mr_json *value;
    const mr_json **tail; /* Where its next member goes. */
    size_t line;
    bool holds_records; /* Its items go to the sink instead. */
} frame;

/* yajl does not check its allocations, so a failed one jumps out of it and we free what it held. */
typedef struct {
    void *blocks[16];
    jmp_buf escape;
} parser_memory;

typedef struct {
    const mr_json_reader *reader;
    mr_input *input;
    mr_error *err;
    yajl_handle parser;
    parser_memory memory;

    frame open[MR_JSON_DEPTH_MAX];
    size_t depth;
    const char *key;
    mr_arena outer;  /* Holds the outermost value. */
    mr_arena inner;  /* Holds the current item of an array of records. */
    mr_arena *arena; /* Whichever is being filled. */
    bool wraps_list;

    const char *chunk;
    size_t counted; /* `line` is right for this much of the chunk. */
    size_t line;
    size_t quiet; /* Bytes parsed since the last value, give or take a chunk. */
} json_stream;

const mr_json *mr_json_get(const mr_json *object, const char *key)
{
    if (!object || object->type != MR_JSON_OBJECT)
        return NULL;
    const mr_json *member = object->first;
    while (member && (*member->key != *key || strcmp(member->key, key) != 0))
        member = member->next;
    return member;
}

const char *mr_json_type_name(mr_json_type type)
{
    static const char *const names[] = {"null",     "a boolean", "a number",
                                        "a string", "an array",  "an object"};
    return names[type];
}

int mr_json_reject_errors(void *data, const mr_json_record *wrapper, mr_error *err)
{
    (void)data;
    const mr_json *errors = mr_json_get(wrapper->object, "errors");
    if (!errors || !errors->first)
        return 0;
    const mr_json *said = errors->first->first ? errors->first->first : errors->first;
    while (said->next && (said->type != MR_JSON_STRING || !*said->text))
        said = said->next;
    return mr_fail(err, MR_EINVAL, "the program that wrote this reported an error: '%s'",
                   mr_excerpt(said->text).text);
}

static void *parser_realloc(void *data, void *old, size_t size)
{
    parser_memory *memory = data;
    for (size_t i = 0; i < MR_COUNT(memory->blocks); i++) {
        void *block = memory->blocks[i] == old ? realloc(old, size) : NULL;
        if (block)
            return memory->blocks[i] = block;
        if (memory->blocks[i] == old)
            break;
    }
    longjmp(memory->escape, 1);
}

static void *parser_malloc(void *data, size_t size)
{
    return parser_realloc(data, NULL, size);
}

static void parser_free(void *data, void *block)
{
    parser_memory *memory = data;
    for (size_t i = 0; i < MR_COUNT(memory->blocks); i++) {
        if (memory->blocks[i] == block)
            memory->blocks[i] = NULL;
    }
    free(block);
}

static size_t count_lines_to(json_stream *s, size_t offset)
{
    while (s->chunk && s->counted < offset) {
        const char *newline = memchr(s->chunk + s->counted, '\n', offset - s->counted);
        s->counted = newline ? (size_t)(newline + 1 - s->chunk) : offset;
        s->line += newline != NULL;
    }
    return s->line;
}

static size_t current_line(json_stream *s)
{
    return count_lines_to(s, yajl_get_bytes_consumed(s->parser));
}

/* Puts the file and line before the error. Returns false, which makes yajl stop. */
static bool stop_at(json_stream *s, size_t line)
{
    mr_prefix_error(s->err, "%s:%zu", mr_input_name(s->input), line);
    return false;
}

#define REJECT(s, code, ...)                                                                       \
    (mr_set_error((s)->err, code, __VA_ARGS__), stop_at(s, current_line(s)))

static inline void *take(json_stream *s, size_t size)
{
    s->quiet = 0;
    if (s->arena->total + size > MR_JSON_RECORD_MAX) {
        REJECT(s, MR_ELIMIT, "the record needs more than the limit of %u MiB",
               MR_JSON_RECORD_MAX >> 20);
        return NULL;
    }
    void *memory = mr_arena_take(s->arena, size);
    if (!memory)
        mr_fail_memory(s->err);
    return memory;
}

static const char *copy_text(json_stream *s, const void *text, size_t length)
{
    const char *bytes = text;
    bool has_nul = memchr(bytes, '\0', length);
    char *copy = take(s, (has_nul ? strlen(MR_REPLACEMENT) * length : length) + 1);
    if (!copy)
        return NULL;
    char *end = has_nul ? copy : mempcpy(copy, bytes, length);
    for (size_t i = 0; has_nul && i < length; i++)
        end = bytes[i] ? mempcpy(end, bytes + i, 1) : stpcpy(end, MR_REPLACEMENT);
    *end = '\0';
    return copy;
}

static mr_json *add_value(json_stream *s, mr_json_type type, const char *text)
{
    frame *parent = s->depth ? &s->open[s->depth - 1] : NULL;
    if (parent ? parent->holds_records && type != MR_JSON_OBJECT : type < MR_JSON_ARRAY) {
        REJECT(s, MR_EINVAL, "found %s: expected an object", mr_json_type_name(type));
        return NULL;
    }
    mr_json *value = text ? take(s, sizeof *value) : NULL;
    if (!value)
        return NULL;
    *value = (mr_json){.type = type, .key = s->key, .text = text};
    s->key = "";
    if (parent && !parent->holds_records) {
        *parent->tail = value;
        parent->tail = &value->next;
    }
    return value;
}

static int open_container(json_stream *s, mr_json_type type)
{
    if (s->depth == MR_JSON_DEPTH_MAX)
        return REJECT(s, MR_ELIMIT, "values are nested deeper than the limit of %d",
                      MR_JSON_DEPTH_MAX);
    mr_json *value = add_value(s, type, "");
    if (!value)
        return false;
    bool is_list = type == MR_JSON_ARRAY && s->depth == 1 && s->reader->list &&
                   strcmp(value->key, s->reader->list) == 0;
    bool holds_records = is_list || (type == MR_JSON_ARRAY && s->depth == 0);
    s->wraps_list |= is_list;
    if (holds_records)
        s->arena = &s->inner;
    size_t line = s->depth <= 2 ? current_line(s) : 0; /* No record lies deeper. */
    s->open[s->depth++] = (frame){value, &value->first, line, holds_records};
    return true;
}

static int close_container(void *data)
{
    json_stream *s = data;
    const frame *closed = &s->open[--s->depth];
    if (closed->holds_records)
        s->arena = &s->outer;
    if (s->depth > 0 && !closed[-1].holds_records)
        return true;
    mr_json_sink sink = s->depth == 0 && s->wraps_list ? s->reader->wrapper : s->reader->record;
    mr_json_record record = {closed->value, closed->line};
    if (sink && !closed->holds_records && sink(s->reader->data, &record, s->err) < 0)
        return stop_at(s, record.line);
    mr_arena_reset(s->arena);
    s->wraps_list &= s->depth > 0;
    return true;
}

static int on_null(void *data)
{
    return add_value(data, MR_JSON_NULL, "") != NULL;
}

static int on_boolean(void *data, int value)
{
    return add_value(data, MR_JSON_BOOLEAN, value ? "true" : "false") != NULL;
}

static int on_number(void *data, const char *text, size_t length)
{
    return add_value(data, MR_JSON_NUMBER, copy_text(data, text, length)) != NULL;
}

static int on_string(void *data, const unsigned char *text, size_t length)
{
    return add_value(data, MR_JSON_STRING, copy_text(data, text, length)) != NULL;
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
    json_stream *s = data;
    s->key = copy_text(s, text, length);
    return s->key != NULL;
}

static int on_object(void *data)
{
    return open_container(data, MR_JSON_OBJECT);
}

static int on_array(void *data)
{
    return open_container(data, MR_JSON_ARRAY);
}

/* Returns the part of the line around the position where the parser stopped. */
static mr_excerpt_text text_near_error(const json_stream *s, size_t length)
{
    enum { REACH = 24 };
    size_t failure = MR_MIN(yajl_get_bytes_consumed(s->parser), length);
    size_t start = failure ? failure - 1 : 0, end = failure;
    while (start > 0 && failure - start < REACH && s->chunk[start - 1] != '\n')
        start--;
    while (end < length && end - failure < REACH && s->chunk[end] != '\n')
        end++;
    char text[2 * REACH + 1] = "";
    return mr_excerpt(mr_trim(memcpy(text, s->chunk + start, end - start)));
}

/* Turns yajl's status into an error. `length` is the chunk's, or 0 at the end of the input. */
static bool check_status(json_stream *s, yajl_status status, size_t length)
{
    if (status != yajl_status_error)
        return status == yajl_status_ok;
    char *message = (char *)yajl_get_error(s->parser, 0, NULL, 0);
    const char *cause = strchr(message, ':');
    mr_trim(message);
    if (!length)
        return REJECT(s, MR_EINVAL, "this is not valid JSON%s", mr_or_empty(cause));
    return REJECT(s, MR_EINVAL, "this is not valid JSON near '%s'%s",
                  text_near_error(s, length).text, mr_or_empty(cause));
}

static bool parse_chunk(json_stream *s, const char *bytes, size_t length)
{
    s->chunk = bytes;
    s->counted = 0;
    s->quiet += length;
    if (!check_status(s, yajl_parse(s->parser, (const unsigned char *)bytes, length), length))
        return false;
    count_lines_to(s, length);
    s->chunk = NULL;
    /* yajl reads an unfinished token again with every chunk, which is quadratic. */
    return s->quiet <= MR_JSON_TOKEN_MAX ||
           REJECT(s, MR_ELIMIT, "a value is longer than the limit of %u MiB",
                  MR_JSON_TOKEN_MAX >> 20);
}

static bool parse(json_stream *s)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = close_container,
        .yajl_start_array = on_array,
        .yajl_end_array = close_container,
    };
    yajl_alloc_funcs allocator = {parser_malloc, parser_realloc, parser_free, &s->memory};
    s->parser = yajl_alloc(&callbacks, &allocator, s);
    yajl_config(s->parser, yajl_allow_multiple_values, 1);
    yajl_config(s->parser, yajl_dont_validate_strings, 1); /* One odd name must not lose a queue. */
    char *bytes;
    size_t length;
    int status;
    while ((status = mr_input_chunk(s->input, &bytes, &length, s->err)) > 0) {
        if (!parse_chunk(s, bytes, length))
            return false;
    }
    if (status == 0 && s->depth > 0)
        return REJECT(s, MR_EINVAL, "the JSON is cut short: %s is still open",
                      mr_json_type_name(s->open[s->depth - 1].value->type));
    /* yajl_complete_parse overlooks an unfinished string after the last value; a newline ends it.
     */
    return status == 0 && parse_chunk(s, "\n", 1) &&
           check_status(s, yajl_complete_parse(s->parser), 0);
}

static int parse_guarded(json_stream *s)
{
    if (setjmp(s->memory.escape))
        return mr_fail_memory(s->err);
    return parse(s) ? 0 : -1;
}

int mr_read_json(mr_input *input, const mr_json_reader *reader, mr_error *err)
{
    json_stream s = {.reader = reader, .input = input, .err = err, .key = "", .line = 1};
    s.arena = &s.outer;
    int status = parse_guarded(&s);
    for (size_t i = 0; i < MR_COUNT(s.memory.blocks); i++)
        free(s.memory.blocks[i]);
    mr_arena_clear(&s.outer);
    mr_arena_clear(&s.inner);
    return status;
}
