#include "sources/slurm/jobs/priorities.h"

#include "util/array.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char text[512];
} row_key;

static row_key key_of(const char *id, const char *partition)
{
    row_key key;
    snprintf(key.text, sizeof key.text, "%s %s", id, partition);
    return key;
}

int mr_slurm_priorities_add(mr_slurm_priorities *all, const char *id, const char *partition,
                            int64_t priority, mr_error *err)
{
    if (MR_RESERVE(all->values, all->capacity, mr_symbols_end(&all->keys) + 1, err) < 0)
        return -1;
    uint32_t symbol = mr_symbols_add(&all->keys, key_of(id, partition).text);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    if (priority > all->values[symbol])
        all->values[symbol] = (uint32_t)MR_MIN(priority, UINT32_MAX);
    return 0;
}

uint32_t mr_slurm_priorities_find(const void *all, const char *id, const char *partition)
{
    const mr_slurm_priorities *priorities = all;
    uint32_t symbol = mr_symbols_find(&priorities->keys, key_of(id, partition).text);
    if (symbol == MR_NONE)
        symbol = mr_symbols_find(&priorities->keys, key_of(id, "").text);
    return symbol == MR_NONE ? 0 : priorities->values[symbol];
}

void mr_slurm_priorities_clear(mr_slurm_priorities *all)
{
    mr_symbols_clear(&all->keys);
    free(all->values);
    *all = (mr_slurm_priorities){0};
}
