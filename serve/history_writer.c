#include "serve/history_writer.h"

#include "serve/history/reader.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

static void record(void *data)
{
    mr_history_writer *writer = data;
    mr_recorded_pass pass = {.index = &writer->snapshot->index,
                             .forget_before = writer->forget_before};
    writer->result = (mr_error){.code = MR_OK};
    /* While the source fails, its jobs are out of date, and say nothing about the present. */
    if (writer->snapshot->info.status.source_error)
        writer->result = writer->warning;
    else if (mr_record_pass(writer->recorder, &pass, &writer->result) < 0)
        mr_prefix_error(&writer->result, "history is not being saved");
    mr_publisher_release(writer->publisher, writer->snapshot);
}

mr_history_writer *mr_history_writer_open(const char *path, mr_error *err)
{
    mr_history_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    writer->source = (mr_history_source){path, mr_history_read_job, mr_history_read_outcomes};
    signal(SIGXFSZ, SIG_IGN); /* A limit on the file's size is then a full disk like any other. */
    if (mr_task_open(&writer->task, record, writer, err) == 0 &&
        (writer->recorder = mr_recorder_open(path, err)))
        return writer;
    mr_history_writer_close(writer);
    return NULL;
}

void mr_history_writer_finish(mr_history_writer *writer)
{
    if (!writer || !writer->task.busy)
        return;
    mr_task_join(&writer->task);
    if (writer->is_behind) {
        writer->snapshot = mr_publisher_acquire(writer->publisher);
        record(writer);
    }
}

void mr_history_writer_close(mr_history_writer *writer)
{
    if (!writer)
        return;
    mr_task_close(&writer->task);
    mr_recorder_close(writer->recorder);
    free(writer);
}

void mr_history_writer_begin(mr_history_writer *writer, mr_publisher *publisher, mr_time retention)
{
    writer->is_behind = writer->task.busy;
    if (writer->is_behind)
        return;
    writer->publisher = publisher;
    writer->snapshot = mr_publisher_acquire(publisher);
    /* Scoring for a time in the future must not delete the past. */
    mr_time now = MR_MIN(writer->snapshot->queue.now, (mr_time)time(NULL));
    writer->forget_before = retention < now ? now - retention : 0;
    mr_task_start(&writer->task);
}

bool mr_history_writer_end(mr_history_writer *writer)
{
    mr_task_join(&writer->task);
    bool has_changed = (writer->result.code == MR_OK) != (writer->warning.code == MR_OK);
    writer->warning = writer->result;
    return has_changed;
}
