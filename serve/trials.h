/* Answers the requests for /api/v1/starts that need trials in the model: one at a time, on a thread
 * of its own, at a limited rate. It remembers the latest answers. */
#pragma once

#include "util/os/cpu_budget.h"
#include "util/os/task.h"
#include "web/forecasts.h"

enum { MR_ANSWERS_KEPT = 64 };

typedef struct {
    mr_buffer key; /* The query's strings, each with a NUL. Empty if the slot is free. */
    mr_buffer reply;
    mr_error failure;
} mr_trial_answer;

typedef struct {
    mr_task task;
    mr_cpu_budget *budget;
    const mr_start_forecast *forecast; /* These three are the task's. */
    mr_starts_query query;
    mr_trial_answer next;

    mr_trial_answer answers[MR_ANSWERS_KEPT];
    size_t answered;
    double quota_used_until; /* On the monotonic clock. */
} mr_trials;

/* Opens zeroed trials, which need closing even after a failure. */
int mr_trials_open(mr_trials *trials, mr_cpu_budget *budget, mr_error *err);
void mr_trials_close(mr_trials *trials);

/* Writes the answer if there is one, or else begins to work it out. `forecast` must then last until
 * the trial is collected or cancelled. */
mr_trial_state mr_trials_ask(mr_trials *trials, const mr_start_forecast *forecast,
                             const mr_starts_query *query, mr_buffer *reply, mr_error *err);
/* Call this when the task's `done_fd` is readable. */
void mr_trials_collect(mr_trials *trials);
void mr_trials_cancel(mr_trials *trials);
/* Drops the answers, since there is a newer forecast. */
void mr_trials_forget(mr_trials *trials);
