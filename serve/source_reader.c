#include "serve/source_reader.h"

#include "formats/io/text.h"
#include "serve/watch.h"
#include "sources/load.h"

enum { NOTES_MAX = 1000 };

void mr_poll_result_clear(mr_poll_result *result)
{
    mr_source_close(result->source);
    mr_engine_free(result->jobs);
    result->source = NULL;
    result->jobs = NULL;
}

static void read_source(void *data)
{
    mr_source_reader *reader = data;
    mr_poll_result *result = &reader->result;
    result->source = mr_source_open(&reader->spec, &result->err);
    if (!result->source || !(result->jobs = mr_load_jobs(result->source, &result->err)))
        mr_poll_result_clear(result);
}

int mr_source_reader_open(mr_source_reader *reader, const mr_serve_options *options, mr_error *err)
{
    *reader = (mr_source_reader){.options = options};
    return mr_task_open(&reader->task, read_source, reader, err);
}

void mr_source_reader_close(mr_source_reader *reader)
{
    mr_task_close(&reader->task);
    mr_poll_result_clear(&reader->result);
    mr_past_jobs_clear(&reader->history_cache);
    mr_symbols_clear(&reader->notes);
}

bool mr_source_reader_is_behind(const mr_source_reader *reader)
{
    const mr_serve_options *options = reader->options;
    return !options->feed_path && (options->source_kind->is_live ||
                                   mr_fingerprint(options->source_path) != reader->fingerprint);
}

static void log_once(void *data, const char *message)
{
    mr_source_reader *reader = data;
    if (mr_symbols_find(&reader->notes, message) != MR_NONE)
        return;
    if (reader->notes.count == NOTES_MAX)
        mr_symbols_clear(&reader->notes);
    mr_symbols_add(&reader->notes, message);
    mr_note(reader->options->library.log, reader->options->library.log_data, "%s", message);
}

void mr_source_reader_begin(mr_source_reader *reader, const mr_config *config)
{
    const mr_serve_options *options = reader->options;
    reader->spec = mr_source_spec_for(options->source_kind, options->source_path, config);
    reader->spec.cancel_fd = reader->task.cancel_fd;
    reader->spec.needs = reader->needs;
    reader->spec.history_cache = &reader->history_cache;
    reader->spec.log = log_once;
    reader->spec.log_data = reader;
    reader->fingerprint = mr_fingerprint(options->source_path);
    mr_task_start(&reader->task);
}

mr_poll_result mr_source_reader_collect(mr_source_reader *reader)
{
    mr_task_join(&reader->task);
    mr_poll_result result = reader->result;
    reader->result = (mr_poll_result){0};
    return result;
}
