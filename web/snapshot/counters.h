/* A time series of the queue's counters for the page's chart, in a fixed amount of memory. */
#pragma once

#include <moonrank/engine.h>

#define MR_COUNTER_SAMPLES_MAX 2048

typedef struct {
    double at; /* On the monotonic clock. */
    size_t nsubmitted;
    size_t nready;
} mr_counter_sample;

/* A zeroed one is empty. */
typedef struct {
    mr_counter_sample samples[MR_COUNTER_SAMPLES_MAX];
    size_t count;
} mr_counter_history;

/* When the series is full, its older half is thinned, so older samples are further apart. */
void mr_counter_history_add(mr_counter_history *history, double at, const mr_counters *counters);
