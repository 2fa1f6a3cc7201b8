#include "serve/write_back.h"

#include "formats/io/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A number that an administrator sets between our reading and our write is lost, so Slurm is read
 * again after this long. */
#define ROUND_SECONDS 30

mr_write_back *mr_write_back_open(const mr_serve_options *options, mr_error *err)
{
    mr_write_back *back = calloc(1, sizeof *back);
    if (!back) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    back->options = options;
    back->writer = (mr_site_writer){.role = "serve --write-back", .dry_run = options->dry_run};
    back->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    back->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (back->done_fd >= 0 && back->cancel_fd >= 0)
        return back;
    mr_set_error(err, MR_EIO, "cannot make a descriptor: %s", strerror(errno));
    mr_write_back_close(back);
    return NULL;
}

void mr_write_back_close(mr_write_back *back)
{
    if (!back)
        return;
    mr_write_back_end(back);
    mr_site_writer_close(&back->writer);
    if (back->done_fd >= 0)
        close(back->done_fd);
    if (back->cancel_fd >= 0)
        close(back->cancel_fd);
    free(back);
}

/* Only changes are logged. */
static void set_trouble(mr_write_back *back, const mr_error *now)
{
    const mr_options *library = &back->options->library;
    mr_error trouble = *now;
    if (now->code != MR_OK)
        mr_prefix_error(&trouble, "Slurm does not get these points");
    if (now->code == MR_OK && back->trouble.code != MR_OK)
        mr_note(library->log, library->log_data, "writing back again");
    else if (now->code != MR_OK && strcmp(trouble.text, back->trouble.text) != 0)
        mr_note(library->log, library->log_data, "%s", trouble.text);
    back->trouble = trouble;
}

int mr_write_back_separate_manual(mr_write_back *back, mr_engine *jobs, const mr_source *source,
                                  const mr_config *config, mr_error *err)
{
    back->is_split = mr_site_writer_separate_manual(&back->writer, jobs, source, config, err) == 0;
    if (!back->is_split && back->has_begun)
        set_trouble(back, err);
    return back->is_split ? 0 : -1;
}

static void *send_round(void *data)
{
    mr_write_back *back = data;
    mr_site_writer_send(&back->writer, back->cancel_fd, &back->sent);
    eventfd_write(back->done_fd, 1);
    return NULL;
}

void mr_write_back_begin(mr_write_back *back, mr_engine *engine)
{
    mr_site_writer *writer = &back->writer;
    mr_error err = {.code = MR_OK};
    if (!back->is_split)
        return;
    back->is_split = false;
    back->has_begun = true;
    back->sent = err;
    if (mr_site_writer_prepare(writer, engine, false, ROUND_SECONDS, &err) == 0) {
        if (writer->dry_run)
            back->options->print(back->options->print_data, writer->commands.bytes);
        else if (writer->plan.count &&
                 !(back->busy = pthread_create(&back->thread, NULL, send_round, back) == 0))
            mr_set_error(&err, MR_ENOMEM, "cannot start a thread");
    }
    if (!back->busy)
        set_trouble(back, &err);
}

double mr_write_back_end(mr_write_back *back)
{
    if (!back->busy)
        return INFINITY;
    eventfd_t count;
    bool is_done = eventfd_read(back->done_fd, &count) == 0;
    eventfd_write(back->cancel_fd, 1);
    pthread_join(back->thread, NULL);
    eventfd_read(back->cancel_fd, &count);
    eventfd_read(back->done_fd, &count);
    back->busy = false;
    if (back->sent.code == MR_ESTATE)
        return MR_RETRY_SECONDS;
    if (is_done)
        set_trouble(back, &back->sent);
    return back->sent.code == MR_OK && back->writer.plan.postponed ? 0 : INFINITY;
}
