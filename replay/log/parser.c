#include "replay/log/parser.h"

#include "engine/site_factors/view.h"
#include "util/array.h"
#include "util/buffer.h"

#include <string.h>

static mr_skip reason_to_skip(const mr_logged_job *job, int64_t most_cpus, int64_t machine)
{
    if (job->submit < 0)
        return MR_SKIP_NO_SUBMIT_TIME;
    if (job->run <= 0)
        return MR_SKIP_NO_RUN_TIME;
    if (job->cpus <= 0)
        return MR_SKIP_NO_CPUS;
    if (machine && most_cpus > machine)
        return MR_SKIP_TOO_WIDE;
    return job->time_limit <= 0 ? MR_SKIP_NO_TIME_LIMIT : MR_SKIP_COUNT;
}

/* Interns `*id`. Returns how often it has occurred so far, or 0 on failure. */
static uint32_t count_use(mr_log_parser *parser, const char **id, mr_error *err)
{
    uint32_t symbol = mr_symbols_keep(&parser->log->texts, id, err);
    if (symbol == MR_NONE ||
        MR_RESERVE(parser->id_uses, parser->id_capacity, (size_t)symbol + 1, err) < 0)
        return 0;
    return ++parser->id_uses[symbol];
}

/* Requeued jobs and wrapped counters repeat an id, so repeats are numbered: 17, 17#2, 17#3. */
static int number_repeated_id(mr_log_parser *parser, const char **id, mr_error *err)
{
    mr_buffer numbered = {0};
    uint32_t uses;
    while ((uses = count_use(parser, id, err)) > 1 && !numbered.failure) {
        numbered.length = 0;
        mr_put_format(&numbered, "%s#%u", *id, uses);
        *id = mr_buffer_text(&numbered);
    }
    int status = uses ? mr_buffer_flush(&numbered, err) : -1;
    mr_buffer_clear(&numbered);
    return status;
}

static bool is_rising(const mr_log_parser *parser, const char *id, size_t length)
{
    const mr_job_log *log = parser->log;
    if (!log->count || length != parser->last_id_length)
        return length > parser->last_id_length;
    return memcmp(id, log->jobs[log->count - 1].id, length) > 0;
}

/* Ids that only rise cannot repeat, so they are not counted until one fails to. */
static int keep_distinct_id(mr_log_parser *parser, const char **id, mr_error *err)
{
    mr_job_log *log = parser->log;
    size_t length = strlen(*id);
    if (!parser->id_uses && is_rising(parser, *id, length)) {
        char *copy = mr_arena_take(&log->ids, length + 1);
        if (!copy)
            return mr_fail_memory(err);
        *id = memcpy(copy, *id, length + 1);
        parser->last_id_length = length;
        return 0;
    }
    for (size_t i = 0, uncounted = parser->id_uses ? 0 : log->count; i < uncounted; i++) {
        if (!count_use(parser, &log->jobs[i].id, err))
            return -1;
    }
    return number_repeated_id(parser, id, err);
}

/* Unlike MR_RESERVE, this leaves the spare memory untouched, where it costs nothing. */
static int reserve_job(mr_job_log *log, mr_error *err)
{
    size_t capacity = 2 * log->capacity + 64;
    if (log->count < log->capacity)
        return 0;
    if (MR_RESIZE(log->jobs, capacity, err) < 0)
        return -1;
    log->capacity = capacity;
    return 0;
}

static int keep_first_partition(mr_job_log *log, const char **partition, mr_error *err)
{
    uint32_t symbol = mr_symbols_add_bytes(&log->texts, *partition, strcspn(*partition, ","));
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    *partition = mr_symbols_text(&log->texts, symbol);
    return 0;
}

int mr_add_logged_job(mr_log_parser *parser, mr_logged_job job, int64_t most_cpus, mr_error *err)
{
    mr_job_log *log = parser->log;
    bool makes_up_limit = job.time_limit <= 0 && parser->options->use_run_times;
    if (makes_up_limit)
        job.time_limit = job.run;
    mr_skip reason = reason_to_skip(&job, most_cpus, log->cpus);
    if (reason != MR_SKIP_COUNT) {
        parser->skipped[reason]++;
        return 0;
    }
    if (log->count == MR_SLOTS_MAX)
        return mr_fail(err, MR_ELIMIT, "there are more jobs than the limit of %d", MR_SLOTS_MAX);
    job.run = MR_MIN(job.run, job.time_limit);
    job.nodes = MR_MAX(job.nodes, 1);
    job.gpus = MR_MAX(job.gpus, 0);
    job.memory = MR_MAX(job.memory, 0);

#define STRING_ADDRESS(constant, member, ...) &job.member,
    const char **strings[] = {MR_GIVEN_TEXTS(STRING_ADDRESS)};
    for (size_t i = 0; i < MR_COUNT(strings); i++) {
        if (!*strings[i])
            *strings[i] = mr_symbols_text(&log->texts, 0);
        else if (mr_symbols_keep(&log->texts, strings[i], err) == MR_NONE)
            return -1;
    }
    if ((strchr(job.partitions, ',') && keep_first_partition(log, &job.partitions, err) < 0) ||
        keep_distinct_id(parser, &job.id, err) < 0 || reserve_job(log, err) < 0)
        return -1;
    log->jobs[log->count++] = job;
    parser->made_up_limits += makes_up_limit;
    return 0;
}
