#include "engine/jobs/change_log.h"

#include "util/array.h"

#include <stdlib.h>
#include <string.h>

enum { CAPACITY_MIN = 64 };

int mr_change_log_reserve(mr_change_log *log, uint32_t slots, mr_error *err)
{
    uint32_t capacity = MR_MAX(slots / 4, CAPACITY_MIN);
    if (capacity <= log->capacity)
        return 0;
    if (MR_RESIZE(log->rows, capacity, err) < 0)
        return -1;
    log->capacity = capacity;
    log->first = MR_MAX(log->first, 1);
    return 0;
}

void mr_change_log_clear(mr_change_log *log)
{
    free(log->rows);
}

static void drop_older_half(mr_change_log *log)
{
    uint32_t dropped = log->count / 2;
    log->count -= dropped;
    log->first += dropped;
    memmove(log->rows, log->rows + dropped, log->count * sizeof *log->rows);
}

void mr_change_log_add(mr_change_log *log, uint32_t row)
{
    if (log->count == log->capacity)
        drop_older_half(log);
    log->rows[log->count++] = row;
}

void mr_change_log_add_all(mr_change_log *log)
{
    log->first = mr_change_log_position(log) + 1;
    log->count = 0;
}

const uint32_t *mr_change_log_since(const mr_change_log *log, uint64_t position, uint32_t *count)
{
    if (!log->rows || position < log->first)
        return NULL;
    *count = (uint32_t)(mr_change_log_position(log) - position);
    return log->rows + (position - log->first);
}
