#include "replay/log/log.h"

#include "formats/values/scan.h"
#include "replay/log/parser.h"
#include "util/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_BYTES = 1 << 16 };

static const mr_skip_reason reasons[MR_SKIP_COUNT] = {
    [MR_SKIP_NO_SUBMIT_TIME] = {"no_submit_time", "had no submit time", 0},
    [MR_SKIP_NEVER_STARTED] = {"never_started", "never started", 0},
    [MR_SKIP_UNFINISHED] = {"unfinished", "had not ended", 0},
    [MR_SKIP_NO_RUN_TIME] = {"no_run_time", "had no run time", 0},
    [MR_SKIP_NO_CPUS] = {"no_cpus", "had no CPU count", 0},
    [MR_SKIP_TOO_WIDE] = {"too_wide", "had more CPUs than the machine", 0},
    [MR_SKIP_NO_TIME_LIMIT] = {"no_time_limit", "had no time limit", 0},
    [MR_SKIP_REPEATED] = {"repeated", "repeated an earlier row", 0},
    [MR_SKIP_ARRAY_RANGE] = {"array_range", "stood for a range of array tasks", 0},
};
_Static_assert(MR_SKIP_COUNT <= MR_SKIP_REASONS_MAX, "a log can hold every reason");

static bool has_job_id_column(const char *line, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strncasecmp(line + i, "job", 3) == 0 &&
            strncasecmp(line + i + 3 + strspn(line + i + 3, " _"), "id", 2) == 0)
            return true;
    }
    return false;
}

/* Tells the format by the first line that is a comment of SWF, has a pipe, or begins with a number.
 */
static int read_either_format(mr_log_parser *parser, mr_error *err)
{
    const char *name = mr_input_name(parser->input);
    char *bytes;
    size_t length;
    if (mr_input_peek(parser->input, SAMPLE_BYTES, &bytes, &length, err) < 0)
        return -1;
    const char *line = bytes + strspn(bytes, " \t\r\n");
    if (!*line)
        return mr_fail(err, MR_EINVAL, "%s: the log is empty", name);
    bool names_job_id = false;
    for (; *line; line += strspn(line, " \t\r\n")) {
        size_t size = strcspn(line, "\r\n");
        if (*line != ';' && memchr(line, '|', size))
            return mr_read_sacct(parser, parser->options->columns, err);
        if ((*line == ';' || mr_is_digit(*line)) && !names_job_id)
            return mr_read_swf(parser, err);
        names_job_id |= has_job_id_column(line, size);
        line += size;
    }
    if (names_job_id)
        return mr_read_sacct(parser, NULL, err);
    return mr_fail(err, MR_EINVAL,
                   "%s: not a job log: expected Standard Workload Format or the output of sacct -P",
                   name);
}

static void list_reasons(const mr_log_parser *parser)
{
    mr_job_log *log = parser->log;
    for (size_t i = 0; i < MR_SKIP_COUNT; i++) {
        if (!parser->skipped[i])
            continue;
        log->reasons[log->reason_count] = reasons[i];
        log->reasons[log->reason_count++].count = parser->skipped[i];
        log->skipped += parser->skipped[i];
    }
}

/* Logs how many jobs were skipped and why, and fails if all of them were. */
static int report_skipped(const mr_log_parser *parser, mr_error *err)
{
    const mr_job_log *log = parser->log;
    const char *name = mr_input_name(parser->input);
    if (!log->skipped)
        return log->count ? 0 : mr_fail(err, MR_EINVAL, "%s: the log has no jobs", name);
    mr_buffer why = {0};
    for (size_t i = 0; i < log->reason_count; i++)
        mr_put_format(&why, "%s%zu %s", i ? ", " : "", log->reasons[i].count,
                      log->reasons[i].meaning);
    if (parser->skipped[MR_SKIP_NO_TIME_LIMIT] > log->count)
        mr_put(&why, "; --use-run-times takes a job's run time as its limit");
    if (parser->skipped[MR_SKIP_TOO_WIDE] > log->count)
        mr_put(&why, "; --cpus sets the machine's size");
    if (log->count)
        mr_note(parser->options->log, parser->options->log_data, "%s: skipped %zu of %zu jobs: %s",
                name, log->skipped, log->skipped + log->count, mr_buffer_text(&why));
    else
        mr_set_error(err, MR_EINVAL, "%s: no job can be replayed: %s", name, mr_buffer_text(&why));
    mr_buffer_clear(&why);
    return log->count ? 0 : -1;
}

/* A value at a time, to be sorted by both. */
typedef struct {
    mr_time time;
    int64_t value;
} moment;

static int compare_moments(const void *left, const void *right)
{
    const moment *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

/* The error gives the peak of CPUs in use as a hint only, because a machine is seldom full. */
static int reject_unknown_size(const mr_job_log *log, const char *name, mr_error *err)
{
    moment *changes = NULL;
    if (MR_RESIZE(changes, 2 * log->count, err) < 0)
        return -1;
    size_t count = 0;
    for (const mr_logged_job *job = log->jobs; job < log->jobs + log->count; job++) {
        if (job->recorded_wait < 0)
            continue;
        changes[count++] = (moment){job->submit + job->recorded_wait, job->cpus};
        changes[count++] = (moment){job->submit + job->recorded_wait + job->run, -job->cpus};
    }
    qsort(changes, count, sizeof *changes, compare_moments);
    int64_t busy = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        busy += changes[i].value;
        most = MR_MAX(most, busy);
    }
    free(changes);
    char hint[64] = "";
    if (most)
        snprintf(hint, sizeof hint, " (at its busiest, %" PRId64 " were in use)", most);
    return mr_fail(err, MR_EINVAL,
                   "%s: the log does not say how many CPUs the machine has%s: give --cpus N, or "
                   "cluster.cpus in the configuration",
                   name, hint);
}

static bool is_in_order(const mr_job_log *log)
{
    for (size_t i = 1; i < log->count; i++) {
        if (log->jobs[i].submit < log->jobs[i - 1].submit)
            return false;
    }
    return true;
}

static int sort_by_submit_time(mr_job_log *log, mr_error *err)
{
    moment *order = NULL;
    mr_logged_job *sorted = NULL;
    if (MR_RESIZE(order, log->count, err) < 0 || MR_RESIZE(sorted, log->count, err) < 0) {
        free(order);
        return -1;
    }
    for (size_t i = 0; i < log->count; i++)
        order[i] = (moment){log->jobs[i].submit, (int64_t)i};
    qsort(order, log->count, sizeof *order, compare_moments);
    for (size_t i = 0; i < log->count; i++)
        sorted[i] = log->jobs[order[i].value];
    free(order);
    free(log->jobs);
    log->jobs = sorted;
    log->capacity = log->count;
    return 0;
}

static int finish(const mr_log_parser *parser, mr_error *err)
{
    mr_job_log *log = parser->log;
    list_reasons(parser);
    if (log->count && !log->cpus)
        return reject_unknown_size(log, mr_input_name(parser->input), err);
    if (report_skipped(parser, err) < 0)
        return -1;
    if (parser->made_up_limits)
        mr_note(parser->options->log, parser->options->log_data,
                "--use-run-times gave %zu of %zu jobs their run time as their limit: that is a "
                "perfect estimate, which flatters backfilling",
                parser->made_up_limits, log->count);
    return is_in_order(log) ? 0 : sort_by_submit_time(log, err);
}

int mr_read_job_log_from(mr_input *input, const mr_log_options *options, mr_job_log *log,
                         mr_error *err)
{
    mr_log_parser parser = {.input = input, .options = options, .log = log};
    log->cpus = options->cpus;
    int status = read_either_format(&parser, err) == 0 ? finish(&parser, err) : -1;
    free(parser.id_uses);
    return status;
}

int mr_read_job_log(const char *path, const mr_log_options *options, mr_job_log *log, mr_error *err)
{
    mr_input *input = mr_input_open(path, err);
    int status = input ? mr_read_job_log_from(input, options, log, err) : -1;
    mr_input_close(input);
    return status;
}

void mr_job_log_clear(mr_job_log *log)
{
    free(log->jobs);
    mr_symbols_clear(&log->texts);
    mr_arena_clear(&log->ids);
    *log = (mr_job_log){0};
}
