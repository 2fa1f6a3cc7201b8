#include "serve/history_writer.h"

#include "serve/history/reader.h"
#include "util/array.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

static mr_time or_zero(mr_time time)
{
    return time == MR_NEVER ? 0 : time;
}

/* Without memory, the remaining jobs are recorded without a forecast. */
static void copy_starts(mr_copied_starts *copy, const mr_start_forecast *forecast)
{
    mr_symbols_clear(&copy->ids);
    if (!forecast || MR_RESERVE(copy->starts, copy->capacity, forecast->count + 1, NULL) < 0)
        return;
    for (size_t i = 0; i < forecast->count; i++) {
        const mr_job_start *job = &forecast->starts[i];
        uint32_t symbol = mr_symbols_add(&copy->ids, job->id);
        if (symbol == MR_NONE)
            return;
        copy->starts[symbol] = (mr_copied_start){
            mr_cause_name(job->cause.code),
            {or_zero(job->start.expected), or_zero(job->start.early), or_zero(job->start.late),
             or_zero(forecast->input.notes[job->job].slurm_start)}};
    }
}

static void add_forecast(const void *data, const char *id, mr_history_sample *sample)
{
    const mr_copied_starts *copy = data;
    uint32_t symbol = mr_symbols_find(&copy->ids, id);
    if (symbol == MR_NONE)
        return;
    sample->cause = copy->starts[symbol].cause;
    sample->forecast = copy->starts[symbol].forecast;
}

static void record(void *data)
{
    mr_history_writer *writer = data;
    mr_recorded_pass pass = {.index = &writer->snapshot->index,
                             .forget_before = writer->forget_before,
                             .add_forecast = add_forecast,
                             .data = &writer->starts};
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
    mr_symbols_clear(&writer->starts.ids);
    free(writer->starts.starts);
    free(writer);
}

void mr_history_writer_begin(mr_history_writer *writer, mr_publisher *publisher,
                             const mr_start_forecast *forecast, mr_time retention)
{
    writer->is_behind = writer->task.busy;
    if (writer->is_behind)
        return;
    copy_starts(&writer->starts, forecast);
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
