/* Reads JSON one record at a time, so that memory does not grow with the file. The records are
 * objects: one after another (JSON Lines), in an array, or in a list inside an outer object. */
#pragma once

#include "formats/io/input.h"

#define MR_JSON_DEPTH_MAX  64
#define MR_JSON_TOKEN_MAX  (4U << 20)  /* Bytes in a string or a number. */
#define MR_JSON_RECORD_MAX (64U << 20) /* Bytes of memory for one record. */

typedef enum {
    MR_JSON_NULL,
    MR_JSON_BOOLEAN,
    MR_JSON_NUMBER,
    MR_JSON_STRING,
    MR_JSON_ARRAY,
    MR_JSON_OBJECT,
} mr_json_type;

typedef struct mr_json {
    mr_json_type type;
    const char *key;             /* In an object; else "". */
    const char *text;            /* A string, a number as written, "true" or "false"; else "". */
    const struct mr_json *first; /* Of an array's or object's members. */
    const struct mr_json *next;
} mr_json;

/* Returns the member with that key, or NULL. Accepts NULL and values that are not objects. */
const mr_json *mr_json_get(const mr_json *object, const char *key);
/* Returns a type's name for messages, such as "null", "a string" or "an array". */
const char *mr_json_type_name(mr_json_type type);

/* A record and its values last for one call of the sink. */
typedef struct {
    const mr_json *object;
    size_t line; /* The line where it begins, from 1. */
} mr_json_record;

/* Returns 0, or -1 with `err` set; the reader then puts "FILE:LINE: " before the error. */
typedef int (*mr_json_sink)(void *data, const mr_json_record *record, mr_error *err);

typedef struct {
    mr_json_sink record;
    /* NULL, or a key such as "jobs". If an outer object has an array of that name, the array's
     * items are the records. */
    const char *list;
    mr_json_sink wrapper; /* Receives that outer object last. May be NULL. */
    void *data;
} mr_json_reader;

/* A `wrapper` that rejects a reply which lists "errors", since its records may be incomplete. */
int mr_json_reject_errors(void *data, const mr_json_record *wrapper, mr_error *err);

/* Strings may hold bytes that are not UTF-8. An escaped NUL becomes U+FFFD. */
int mr_read_json(mr_input *input, const mr_json_reader *reader, mr_error *err);
