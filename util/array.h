/* Growing heap arrays, with the size checked for overflow. */
#pragma once

#include "util/error.h"

/* Reallocates the array whose address is `array`. On failure: -1, and the array is unchanged. */
int mr_resize(void *array, size_t count, size_t item_size, mr_error *err);
#define MR_RESIZE(array, count, err) mr_resize(&(array), count, sizeof *(array), err)

/* Like mr_resize, but only if `needed` exceeds `*capacity`. It grows by half, zeroing new items. */
int mr_reserve(void *array, size_t *capacity, size_t needed, size_t item_size, mr_error *err);
#define MR_RESERVE(array, capacity, needed, err)                                                   \
    mr_reserve(&(array), &(capacity), needed, sizeof *(array), err)
