#include "serve/reader.h"

#include "formats/io/text.h"
#include "serve/watch.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { NOTES_MAX = 1000 };

int mr_source_reader_open(mr_source_reader *intake, const mr_serve_options *options, mr_error *err)
{
    *intake = (mr_source_reader){.options = options,
                                 .done_fd = eventfd(0, EFD_CLOEXEC),
                                 .cancel_fd = eventfd(0, EFD_CLOEXEC)};
    if (intake->done_fd < 0 || intake->cancel_fd < 0)
        return mr_fail(err, MR_EIO, "cannot make a descriptor: %s", strerror(errno));
    return 0;
}

static void discard(mr_poll_result *reading)
{
    mr_source_close(reading->source);
    mr_engine_free(reading->jobs);
    reading->source = NULL;
    reading->jobs = NULL;
}

void mr_source_reader_close(mr_source_reader *intake)
{
    if (intake->busy) {
        eventfd_write(intake->cancel_fd, 1);
        mr_poll_result reading = mr_source_reader_collect(intake);
        discard(&reading);
    }
    if (intake->options && intake->done_fd >= 0)
        close(intake->done_fd);
    if (intake->options && intake->cancel_fd >= 0)
        close(intake->cancel_fd);
    mr_symbols_clear(&intake->notes);
}

bool mr_source_reader_is_behind(const mr_source_reader *intake)
{
    if (intake->options->source_kind == MR_SOURCE_NONE)
        return false;
    return intake->options->source_kind == MR_SOURCE_LIVE ||
           mr_fingerprint(intake->options->source_path) != intake->fingerprint;
}

static void log_once(void *data, const char *message)
{
    mr_source_reader *intake = data;
    if (mr_symbols_find(&intake->notes, message) != MR_NONE)
        return;
    if (intake->notes.count == NOTES_MAX)
        mr_symbols_clear(&intake->notes);
    mr_symbols_add(&intake->notes, message);
    mr_note(intake->options->library.log, intake->options->library.log_data, "%s", message);
}

static void *read_source(void *data)
{
    mr_source_reader *intake = data;
    const mr_serve_options *options = intake->options;
    mr_poll_result *reading = &intake->reading;
    mr_error *err = &reading->err;
    reading->source = mr_source_open(options->source_kind, options->source_path, &intake->limits,
                                     log_once, intake, err);
    if (!reading->source || !(reading->jobs = mr_source_hold_jobs(reading->source, err)))
        discard(reading);
    eventfd_write(intake->done_fd, 1);
    return NULL;
}

void mr_source_reader_begin(mr_source_reader *intake, const mr_config *config)
{
    intake->limits = mr_source_limits(config);
    intake->limits.cancel_fd = intake->cancel_fd;
    intake->fingerprint = mr_fingerprint(intake->options->source_path);
    intake->reading = (mr_poll_result){0};
    intake->busy = pthread_create(&intake->thread, NULL, read_source, intake) == 0;
    if (!intake->busy)
        read_source(intake);
}

mr_poll_result mr_source_reader_collect(mr_source_reader *intake)
{
    eventfd_t count;
    eventfd_read(intake->done_fd, &count);
    if (intake->busy)
        pthread_join(intake->thread, NULL);
    intake->busy = false;
    return intake->reading;
}
