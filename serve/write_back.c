#include "serve/write_back.h"

#include "formats/io/text.h"
#include "util/os/clock.h"

#include <math.h>
#include <stdlib.h>

/* A value that an administrator sets between our poll and our write is lost, so Slurm is polled
 * again after this long. */
#define BATCH_SECONDS     30
#define RETRY_SECONDS_MAX 16
/* However short the period, a batch may go on for as long as it takes to get past so many stalls.
 */
#define STALLS_PER_BATCH 4

#define NOTE(back, ...)                                                                            \
    mr_note((back)->options->library.log, (back)->options->library.log_data, __VA_ARGS__)

static void send_batch(void *data)
{
    mr_write_back *back = data;
    mr_site_writer_send(&back->writer, back->task.cancel_fd);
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

/* A warning is logged only if its cause is new, and not whenever a count in it changes. */
static void warn(mr_write_back *back, const mr_error *warning, const char *cause)
{
    if (back->warning.code == MR_OK || strcmp(cause, back->logged.text) != 0)
        NOTE(back, "%s", warning->text);
    mr_set_error(&back->logged, warning->code, "%s", cause);
    back->warning = *warning;
}

static void warn_of_failure(mr_write_back *back, const mr_error *err)
{
    mr_error warning = *err;
    mr_prefix_error(&warning, "Slurm does not get these points");
    warn(back, &warning, err->text);
}

/* Warns of the jobs that did not fit in the batch or, if there are none, ends any warning. */
static void warn_of_backlog(mr_write_back *back)
{
    const mr_site_writer *writer = &back->writer;
    mr_error warning = {.code = MR_OK};
    if (writer->plan.postponed) {
        mr_set_error(&warning, MR_ELIMIT,
                     "write-back is behind: %zu jobs wait for their points, at the %g updates a "
                     "second that %s allows",
                     mr_site_writer_behind(writer), writer->settings.write_rate,
                     writer->is_rate_limited ? "Slurm's rate limit" : "slurm.write_rate");
        warn(back, &warning, "behind");
    } else if (back->warning.code != MR_OK) {
        NOTE(back, "writing back again, and up to date");
        back->warning = warning;
    }
}

static void update_status(mr_write_back *back)
{
    const mr_site_writer *writer = &back->writer;
    mr_web_write_back *status = &back->status;
    if (writer->is_rate_limited &&
        (!status->rate_limited || status->rate != writer->settings.write_rate))
        NOTE(back, MR_RATE_LIMIT_NOTE, writer->settings.write_rate);
    status->rate = writer->settings.write_rate;
    status->rate_limited = writer->is_rate_limited;
    status->written += writer->sent.counts[MR_WRITE_DONE];
    status->refused += mr_count_failed(&writer->sent);
    status->behind = mr_site_writer_behind(writer);
    status->skipped = writer->plan.skipped + writer->sent.counts[MR_WRITE_SKIPPED];
    if (status->skipped && !back->has_noted_scrontab)
        NOTE(back, MR_SCRONTAB_NOTE);
    back->has_noted_scrontab |= status->skipped > 0;
}

void mr_write_back_note_poll(mr_write_back *back, const mr_error *failure)
{
    back->may_send = failure->code == MR_OK;
    if (!back->may_send)
        warn_of_failure(back, failure);
}

static void print_batch(mr_write_back *back)
{
    const mr_write_plan *plan = &back->writer.plan;
    mr_buffer commands = {0};
    mr_put_writes(&commands, plan->writes, plan->count);
    back->options->print(back->options->print_data, mr_buffer_text(&commands));
    mr_buffer_clear(&commands);
    if (!plan->count && !back->was_idle)
        NOTE(back, "there is nothing to write");
    back->was_idle = !plan->count;
}

void mr_write_back_begin(mr_write_back *back, mr_engine *engine)
{
    mr_site_writer *writer = &back->writer;
    mr_error err;
    if (!back->may_send)
        return;
    back->may_send = false;
    back->has_begun = true;
    if (mr_site_writer_prepare(writer, engine, false, BATCH_SECONDS, &err) < 0) {
        warn_of_failure(back, &err);
        return;
    }
    update_status(back);
    bool sends = writer->plan.count && !writer->dry_run;
    /* An earlier warning stands until this batch has shown whether its cause is gone. */
    if (!sends || back->warning.code == MR_OK)
        warn_of_backlog(back);
    if (writer->dry_run)
        print_batch(back);
    back->began_at = mr_monotonic_seconds();
    if (sends)
        mr_task_start(&back->task);
}

bool mr_write_back_needs_time(const mr_write_back *back)
{
    if (!back->task.busy)
        return false;
    double seconds = STALLS_PER_BATCH * mr_stall_seconds((double)back->writer.settings.timeout);
    return mr_monotonic_seconds() < back->began_at + seconds;
}

double mr_write_back_end(mr_write_back *back)
{
    if (!back->task.busy)
        return INFINITY;
    const mr_send_result *sent = &back->writer.sent;
    bool was_cancelled = mr_task_cancel(&back->task);
    update_status(back);
    mr_error err;
    if (mr_site_writer_check(&back->writer, &err) < 0)
        warn(back, &err, sent->reason.text);
    else if (!was_cancelled)
        warn_of_backlog(back);
    bool is_slow = sent->counts[MR_WRITE_UNANSWERED] || sent->counts[MR_WRITE_PUT_OFF];
    back->retry_seconds =
        is_slow ? fmin(fmax(2 * back->retry_seconds, MR_RETRY_SECONDS), RETRY_SECONDS_MAX) : 0;
    if (sent->counts[MR_WRITE_DONE] && back->status.behind > mr_count_failed(sent))
        return 0;
    return is_slow ? back->retry_seconds : INFINITY;
}
