/* The queues of the rules, and the dotted names that make them a tree. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "util/error.h"

#include <moonrank/rules.h>

#define MR_ROOT_QUEUE      "root"
#define MR_QUEUE_DEPTH_MAX 32   /* Parts of a name, "root" included. */
#define MR_QUEUE_NAME_MAX  1024 /* Bytes. */
/* The limit keeps the sum along any path exact, even in JSON. */
#define MR_QUEUE_OFFSET_MAX INT64_C(1000000000000)

/* Rejects a name that is not a path from "root". */
int mr_check_queue_name(const char *name, mr_error *err);
/* A queue's ancestors have prefixes of its name, so these calls take a name's length. This one
 * returns the length of the parent's name, or 0 if there is no parent. */
size_t mr_parent_queue_length(const char *name, size_t length);
/* Whether the queue `name` is the one named by `length` bytes of `ancestor`, or lies below it. */
bool mr_queue_is_within(const char *name, const char *ancestor, size_t length);

/* Whether any queue is configured, which turns the tree on. */
bool mr_rules_have_queues(const mr_rules *rules);

typedef struct {
    mr_queue given;    /* Its name is NULL if only queues below it are configured. */
    const char *child; /* The name of some configured queue below it, or NULL. */
} mr_queue_rule;

/* Never returns NULL: a queue that is not configured has an entry of zeros. */
const mr_queue_rule *mr_rules_queue_entry(const mr_rules *rules, const char *name, size_t length);

/* Returns what a queue shows its parent when the highest priority within it is `priority`. */
static inline int64_t mr_queue_shows(int64_t offset, bool fence, int64_t priority)
{
    return offset + (fence ? 0 : priority);
}
