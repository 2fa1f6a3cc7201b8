#include "serve/source_reader.h"

#include "formats/io/text.h"
#include "serve/watch.h"
#include "sources/load.h"

enum { NOTES_MAX = 1000 };

static void clear_result(void *data)
{
    mr_poll_result *result = data;
    mr_source_close(result->source);
    result->source = NULL;
    mr_job_changes_clear(&result->changes);
}

/* If write-back is no longer possible, the daemon goes on in read-only mode. */
static int separate_manual(const mr_source_reader *reader, mr_poll_result *result)
{
    mr_write_back *back = reader->write_back;
    mr_engine *jobs = result->changes.jobs;
    mr_error *failure = &result->write_back_error;
    if (back && mr_site_writer_separate_manual(&back->writer, jobs, result->source, reader->config,
                                               failure) == 0) {
        failure->code = MR_OK;
        return 0;
    }
    if (back && !back->has_begun) {
        result->err = *failure;
        return -1;
    }
    return mr_load_separate_manual(result->source, reader->config, jobs, 0, &result->err);
}

/* Separating manual values and following a scheduler's order both need all jobs at once. */
static int read_jobs(const mr_source_reader *reader, mr_poll_result *result)
{
    const mr_source *source = result->source;
    const mr_source_ops *kind = source->spec.kind;
    mr_job_changes *changes = &result->changes;
    if (reader->publisher && kind->jobs && !kind->separate_manual && !kind->follow)
        return mr_read_changed_jobs(source, reader->publisher, changes, &result->err);
    if (!(changes->jobs = mr_load_jobs(source, &result->err)) ||
        separate_manual(reader, result) < 0)
        return -1;
    return reader->publisher ? mr_compare_all_jobs(source, reader->publisher, changes, &result->err)
                             : 0;
}

static void read_source(void *data)
{
    mr_source_reader *reader = data;
    mr_poll_result *result = &reader->result;
    result->source = mr_source_open(&reader->spec, &result->err);
    if (!result->source || read_jobs(reader, result) < 0)
        clear_result(result);
}

int mr_source_reader_open(mr_source_reader *reader, const mr_serve_options *options,
                          mr_write_back *write_back, mr_error *err)
{
    *reader = (mr_source_reader){.options = options, .write_back = write_back};
    if (mr_task_open(&reader->task, read_source, reader, err) < 0)
        return -1;
    return mr_task_open(&reader->disposal, clear_result, &reader->spent, err);
}

void mr_source_reader_close(mr_source_reader *reader)
{
    mr_task_close(&reader->task);
    mr_task_close(&reader->disposal);
    clear_result(&reader->result);
    mr_config_free(reader->replaced_config);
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

void mr_source_reader_begin(mr_source_reader *reader, const mr_config *config,
                            mr_publisher *publisher)
{
    const mr_serve_options *options = reader->options;
    reader->config = config;
    reader->publisher = publisher;
    reader->spec = mr_source_spec_for(options->source_kind, options->source_path, config);
    reader->spec.cancel_fd = reader->task.cancel_fd;
    reader->spec.needs = reader->needs;
    reader->spec.history_cache = &reader->history_cache;
    reader->spec.log = log_once;
    reader->spec.log_data = reader;
    reader->fingerprint = mr_fingerprint(options->source_path);
    mr_task_start(&reader->task);
}

void mr_source_reader_free_config(mr_source_reader *reader, mr_config *config)
{
    if (config && reader->task.busy && config == reader->config)
        reader->replaced_config = config;
    else
        mr_config_free(config);
}

mr_poll_result mr_source_reader_collect(mr_source_reader *reader)
{
    mr_task_join(&reader->task);
    mr_config_free(reader->replaced_config);
    reader->replaced_config = NULL;
    mr_poll_result result = reader->result;
    reader->result = (mr_poll_result){0};
    return result;
}

void mr_source_reader_discard(mr_source_reader *reader, mr_poll_result *result)
{
    if (reader->disposal.busy)
        mr_task_join(&reader->disposal);
    reader->spent = *result;
    reader->spent.source = mr_source_detach(result->source);
    mr_task_start(&reader->disposal);
}
