/* A YAML file as a tree of nodes that know their lines. It has no aliases, tags or repeated keys.
 */
#pragma once

#include "lua/policy.h"

#include <yaml.h>

#define MR_DOCUMENT_MAX_MIB   32
#define MR_DOCUMENT_MAX_DEPTH 32

typedef struct {
    char *path;
    char *text; /* The file's bytes, and a NUL. */
    size_t length;
    yaml_document_t yaml; /* Owns the nodes' strings. */
    mr_node *nodes;
    size_t node_count;
    const mr_node *root; /* NULL if the file is empty or only comments. */
} mr_document;

/* `document` is zeroed, and must be cleared even after a failure. If `text` is not NULL, it is
 * parsed in place of the file's content. */
int mr_document_read(mr_document *document, const char *path, const char *text, mr_error *err);
void mr_document_clear(mr_document *document);

/* Whether it is YAML's null: nothing, ~ or null, without quotes. */
bool mr_node_is_null(const mr_node *node);

/* Puts the file and line before the error that is there, and gives -1. */
#define mr_fail_line(err, document, line)                                                          \
    mr_fail_at(err, "%s:%zu", (document)->path, (size_t)(line))
/* Like mr_fail, with the file and line before the message. */
#define mr_reject_line(err, document, line, ...)                                                   \
    (mr_set_error(err, MR_EINVAL, __VA_ARGS__), mr_fail_line(err, document, line))
