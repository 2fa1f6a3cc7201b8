/* Writes JSON that is always valid UTF-8, and safe in a terminal or an HTML script element.
 *
 *     mr_json_writer json = {.out = &out};
 *     mr_json_begin_object(&json, NULL);
 *     mr_json_integer(&json, "total", 1);
 *     mr_json_end_object(&json);
 *
 * `key` is NULL except in an object. A newline follows each outermost object or array. */
#pragma once

#include "util/buffer.h"

typedef struct {
    mr_buffer *out;
    unsigned line_depth; /* Values this deep or less begin a line; 2 suits {"jobs": [...]}. */
    unsigned depth;
    bool follows_value;
} mr_json_writer;

void mr_json_begin_object(mr_json_writer *json, const char *key);
void mr_json_end_object(mr_json_writer *json);
void mr_json_begin_array(mr_json_writer *json, const char *key);
void mr_json_end_array(mr_json_writer *json);

void mr_json_string(mr_json_writer *json, const char *key, const char *text); /* NULL: null. */
void mr_json_integer(mr_json_writer *json, const char *key, int64_t value);
void mr_json_number(mr_json_writer *json, const char *key, double value); /* Not finite: null. */
void mr_json_boolean(mr_json_writer *json, const char *key, bool value);
void mr_json_null(mr_json_writer *json, const char *key);
/* Writes `value` if it is present, and else null. */
void mr_json_optional(mr_json_writer *json, const char *key, bool present, int64_t value);
/* Writes the contents of the buffer `text` as a string, and frees the buffer. */
void mr_json_take_string(mr_json_writer *json, const char *key, mr_buffer *text);
