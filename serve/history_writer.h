/* Records each published snapshot in the history file, on a thread of its own, so that a slow or
 * full disk holds up nothing else. Passes that end while it is busy are merged into the next. */
#pragma once

#include "sched/forecast/forecast.h"
#include "serve/history/recorder.h"
#include "util/os/task.h"
#include "web/web.h"

typedef struct {
    const char *cause;
    mr_recorded_forecast forecast;
} mr_copied_start;

/* What the history needs of a forecast. It is a copy, since the thread may outlast the forecast. */
typedef struct {
    mr_symbols ids;
    mr_copied_start *starts; /* By the symbol of the id. */
    size_t capacity;
} mr_copied_starts;

typedef struct {
    mr_task task;
    mr_recorder *recorder;
    mr_history_source source; /* For the routes. */
    mr_error warning;         /* MR_OK while the file is being written. */
    bool is_behind;           /* There is a newer snapshot than the one that is being recorded. */

    /* These belong to the thread while it runs. */
    mr_publisher *publisher;
    const mr_web_snapshot *snapshot;
    mr_copied_starts starts;
    mr_time forget_before;
    mr_error result;
} mr_history_writer;

/* Returns NULL on failure. Borrows `path`. */
mr_history_writer *mr_history_writer_open(const char *path, mr_error *err);
/* Records the last snapshot, and waits. Call it before the web server stops. Accepts NULL. */
void mr_history_writer_finish(mr_history_writer *writer);
/* Call it after the web server has stopped, since the routes use `source`. Accepts NULL. */
void mr_history_writer_close(mr_history_writer *writer);

/* Records the newest snapshot, with the latest forecast, which may be NULL. If the thread is busy,
 * it only sets `is_behind`. */
void mr_history_writer_begin(mr_history_writer *writer, mr_publisher *publisher,
                             const mr_start_forecast *forecast, mr_time retention);
/* Waits for the thread. Returns whether `warning` has changed. */
bool mr_history_writer_end(mr_history_writer *writer);
