#include "formats/io/json_writer.h"

#include "formats/io/text.h"
#include "formats/values/units.h"

#include <math.h>

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<';
}

static void put_string(mr_buffer *out, const char *text)
{
    mr_put_char(out, '"');
    for (;;) {
        const char *start = text;
        while (is_plain(*text))
            text++;
        mr_put_bytes(out, start, (size_t)(text - start));
        if (!*text)
            break;
        start = text;
        uint32_t character = mr_utf8_next(&text);
        if (character == '"' || character == '\\')
            mr_put_format(out, "\\%c", *start);
        else if (character == '\n')
            mr_put(out, "\\n");
        else if (character == '<' || character == 0xFFFD || mr_is_control(character))
            mr_put_format(out, "\\u%04x", character);
        else
            mr_put_bytes(out, start, (size_t)(text - start));
    }
    mr_put_char(out, '"');
}

static void new_line(mr_json_writer *json)
{
    mr_put_char(json->out, '\n');
    mr_put_repeated(json->out, ' ', (size_t)2 * json->depth);
}

static void begin_value(mr_json_writer *json, const char *key)
{
    if (json->follows_value)
        mr_put_char(json->out, ',');
    if (json->depth > 0 && json->depth <= json->line_depth)
        new_line(json);
    else if (json->follows_value)
        mr_put_char(json->out, ' ');
    if (key) {
        put_string(json->out, key);
        mr_put_char(json->out, ':');
        mr_put_char(json->out, ' ');
    }
    json->follows_value = true;
}

static void put_literal(mr_json_writer *json, const char *key, const char *literal)
{
    begin_value(json, key);
    mr_put(json->out, literal);
}

static void begin_container(mr_json_writer *json, const char *key, const char *bracket)
{
    put_literal(json, key, bracket);
    json->depth++;
    json->follows_value = false;
}

static void end_container(mr_json_writer *json, char bracket)
{
    json->depth--;
    if (json->follows_value && json->depth < json->line_depth)
        new_line(json);
    mr_put_char(json->out, bracket);
    json->follows_value = json->depth > 0;
    if (json->depth == 0)
        mr_put_char(json->out, '\n');
}

void mr_json_begin_object(mr_json_writer *json, const char *key)
{
    begin_container(json, key, "{");
}

void mr_json_end_object(mr_json_writer *json)
{
    end_container(json, '}');
}

void mr_json_begin_array(mr_json_writer *json, const char *key)
{
    begin_container(json, key, "[");
}

void mr_json_end_array(mr_json_writer *json)
{
    end_container(json, ']');
}

void mr_json_string(mr_json_writer *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        put_string(json->out, text);
    else
        mr_put(json->out, "null");
}

void mr_json_integer(mr_json_writer *json, const char *key, int64_t value)
{
    begin_value(json, key);
    mr_put_integer(json->out, value);
}

void mr_json_number(mr_json_writer *json, const char *key, double value)
{
    begin_value(json, key);
    if (isfinite(value))
        mr_put_number(json->out, value);
    else
        mr_put(json->out, "null");
}

void mr_json_boolean(mr_json_writer *json, const char *key, bool value)
{
    put_literal(json, key, value ? "true" : "false");
}

void mr_json_null(mr_json_writer *json, const char *key)
{
    put_literal(json, key, "null");
}

void mr_json_optional(mr_json_writer *json, const char *key, bool present, int64_t value)
{
    if (present)
        mr_json_integer(json, key, value);
    else
        mr_json_null(json, key);
}

void mr_json_take_string(mr_json_writer *json, const char *key, mr_buffer *text)
{
    mr_json_string(json, key, mr_buffer_text(text));
    mr_buffer_finish_scratch(json->out, text);
}
