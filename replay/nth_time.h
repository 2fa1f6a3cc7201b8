/* Finds a percentile of many times without sorting them. */
#pragma once

#include <moonrank/base.h>

/* Returns the time that would be at index `n`, which is below `count`, if they were sorted. It
 * reorders them. O(count). */
mr_time mr_nth_time(mr_time *times, size_t count, size_t n);
