#include "util/array.h"

#include <stdlib.h>
#include <string.h>

int mr_resize(void *array, size_t count, size_t item_size, mr_error *err)
{
    void *items;
    size_t bytes;
    memcpy(&items, array, sizeof items);
    if (__builtin_mul_overflow(count, item_size, &bytes) ||
        !(items = realloc(items, bytes ? bytes : 1)))
        return mr_fail_memory(err);
    memcpy(array, &items, sizeof items);
    return 0;
}

int mr_reserve(void *array, size_t *capacity, size_t needed, size_t item_size, mr_error *err)
{
    if (needed <= *capacity)
        return 0;
    size_t grown = MR_MAX(needed, *capacity + *capacity / 2 + 8);
    if (mr_resize(array, grown, item_size, err) < 0)
        return -1;
    char *items;
    memcpy(&items, array, sizeof items);
    memset(items + *capacity * item_size, 0, (grown - *capacity) * item_size);
    *capacity = grown;
    return 0;
}
