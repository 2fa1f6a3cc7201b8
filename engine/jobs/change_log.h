/* The change log: the rows whose jobs have lately arrived, changed or left. With it a queue
 * snapshot is brought up to date without a copy of every job. A zeroed log records nothing. */
#pragma once

#include "util/error.h"

/* A position counts the entries that were ever made. */
typedef struct {
    uint32_t *rows; /* A row may be there more than once. */
    uint32_t count;
    uint32_t capacity;
    uint64_t first; /* The position of rows[0]. It is never 0 in a log that records. */
} mr_change_log;

/* Starts the log, or lengthens it, so that it remembers changes to an eighth of `slots`. Beyond
 * that, copying everything is faster. */
int mr_change_log_reserve(mr_change_log *log, uint32_t slots, mr_error *err);
void mr_change_log_clear(mr_change_log *log);

void mr_change_log_add(mr_change_log *log, uint32_t row);
/* Records that any row may have changed. */
void mr_change_log_add_all(mr_change_log *log);

static inline uint64_t mr_change_log_position(const mr_change_log *log)
{
    return log->first + log->count;
}

/* Returns the `*count` entries from `position` on, or NULL if they are no longer all known. */
const uint32_t *mr_change_log_since(const mr_change_log *log, uint64_t position, uint32_t *count);
