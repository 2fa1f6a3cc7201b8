#include "serve/write_back.h"

#include "formats/io/text.h"

#include <math.h>
#include <stdlib.h>

/* A value that an administrator sets between our poll and our write is lost, so Slurm is polled
 * again after this long. */
#define BATCH_SECONDS 30

static void send_batch(void *data)
{
    mr_write_back *back = data;
    mr_site_writer_send(&back->writer, back->task.cancel_fd, &back->send_result);
}

mr_write_back *mr_write_back_open(const mr_serve_options *options, mr_error *err)
{
    mr_write_back *back = calloc(1, sizeof *back);
    if (!back) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    back->options = options;
    back->writer = (mr_site_writer){.role = "serve --write-back", .dry_run = options->dry_run};
    if (mr_task_open(&back->task, send_batch, back, err) == 0)
        return back;
    mr_write_back_close(back);
    return NULL;
}

void mr_write_back_close(mr_write_back *back)
{
    if (!back)
        return;
    mr_task_close(&back->task);
    mr_site_writer_close(&back->writer);
    free(back);
}

/* Only changes are logged. */
static void set_warning(mr_write_back *back, const mr_error *now)
{
    const mr_options *library = &back->options->library;
    mr_error warning = *now;
    if (now->code != MR_OK)
        mr_prefix_error(&warning, "Slurm does not get these points");
    if (now->code == MR_OK && back->warning.code != MR_OK)
        mr_note(library->log, library->log_data, "writing back again");
    else if (now->code != MR_OK && strcmp(warning.text, back->warning.text) != 0)
        mr_note(library->log, library->log_data, "%s", warning.text);
    back->warning = warning;
}

int mr_write_back_separate_manual(mr_write_back *back, mr_engine *jobs, const mr_source *source,
                                  const mr_config *config, mr_error *err)
{
    back->may_send = mr_site_writer_separate_manual(&back->writer, jobs, source, config, err) == 0;
    if (!back->may_send && back->has_begun)
        set_warning(back, err);
    return back->may_send ? 0 : -1;
}

void mr_write_back_begin(mr_write_back *back, mr_engine *engine)
{
    mr_site_writer *writer = &back->writer;
    mr_error err = {.code = MR_OK};
    if (!back->may_send)
        return;
    back->may_send = false;
    back->has_begun = true;
    back->send_result = err;
    if (mr_site_writer_prepare(writer, engine, false, BATCH_SECONDS, &err) == 0) {
        if (writer->dry_run)
            back->options->print(back->options->print_data, writer->commands.bytes);
        else if (writer->plan.count)
            mr_task_start(&back->task);
    }
    if (!back->task.busy)
        set_warning(back, &err);
}

double mr_write_back_end(mr_write_back *back)
{
    if (!back->task.busy)
        return INFINITY;
    bool was_cancelled = mr_task_cancel(&back->task);
    if (back->send_result.code == MR_ESTATE)
        return MR_RETRY_SECONDS;
    if (!was_cancelled)
        set_warning(back, &back->send_result);
    return back->send_result.code == MR_OK && back->writer.plan.postponed ? 0 : INFINITY;
}
