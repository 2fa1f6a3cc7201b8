/* Writes the counters `nsubmitted` and `nready` over time, in the two forms that StarPU's tools
 * read: a Paje trace, and activity.data. */
#pragma once

#include "util/error.h"

#include <moonrank/engine.h>

typedef struct mr_trace mr_trace;

/* Borrows the paths, either of which may be NULL. Returns NULL on failure. */
mr_trace *mr_trace_open(const char *paje_path, const char *activity_path, mr_error *err);
/* `seconds` count from the start. A time before the last one counts as the last. */
void mr_trace_add(mr_trace *trace, double seconds, const mr_counters *counters);
/* Writes out all that was added, and fails if any write has. */
int mr_trace_flush(mr_trace *trace, mr_error *err);
/* Ends the trace at the last time added, and frees it. Accepts NULL. */
int mr_trace_close(mr_trace *trace, mr_error *err);
