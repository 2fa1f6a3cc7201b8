#include "web/snapshot/counters.h"

static void thin(mr_counter_history *history)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        if (i % 2 == 0 || i >= history->count / 2)
            history->samples[kept++] = history->samples[i];
    }
    history->count = kept;
}

void mr_counter_history_add(mr_counter_history *history, double at, const mr_counters *counters)
{
    if (history->count == MR_COUNTER_SAMPLES_MAX)
        thin(history);
    history->samples[history->count++] =
        (mr_counter_sample){at, counters->nsubmitted, counters->nready};
}
