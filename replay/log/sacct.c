/* Turns the rows of sacct's output, as formats/job_file/table.h reads them, into logged jobs. */
#include "formats/job_file/states.h"
#include "formats/job_file/table.h"
#include "formats/values/scan.h"
#include "replay/log/parser.h"

typedef struct {
    mr_log_parser *parser;
    mr_symbols attempts; /* Keys of the attempts seen so far, so that dumps may overlap. */
    mr_buffer attempt;
    mr_symbols clusters;
} sacct_reader;

/* Returns the name of a column that a replay needs and the header lacks, or NULL. */
static const char *missing_column(const mr_job_file_table *table, const mr_table_row *header)
{
    if (!mr_header_has_field(header, "id"))
        return "JobID";
    if (!mr_header_has_field(header, "submit"))
        return "Submit";
    if (!mr_job_table_has(table, MR_COLUMN_ELAPSED_RAW) &&
        !mr_job_table_has(table, MR_COLUMN_ELAPSED) &&
        !(mr_job_table_has(table, MR_COLUMN_START) && mr_job_table_has(table, MR_COLUMN_END)))
        return "Elapsed";
    if (!mr_header_has_field(header, "cpus") && !mr_job_table_has(table, MR_COLUMN_ALLOC_CPUS) &&
        !mr_job_table_has(table, MR_COLUMN_ALLOC_TRES) &&
        !mr_job_table_has(table, MR_COLUMN_REQ_TRES))
        return "NCPUS";
    return NULL;
}

static int check_header(const mr_job_file_table *table, const mr_table_row *header, mr_error *err)
{
    const char *missing = missing_column(table, header);
    if (header->line && !mr_header_has_field(header, "id") &&
        !mr_header_has_field(header, "submit"))
        return mr_fail(err, MR_EINVAL,
                       "this is not a header of sacct: name its %zu columns with --columns, as "
                       "in --columns JobID,User,Submit,...",
                       header->count);
    if (missing)
        return mr_fail(err, MR_EINVAL, "a replay needs the column %s: add it to sacct's --format",
                       missing);
    return 0;
}

/* The times of one attempt of a job. Each is -1 if the row lacks it. */
typedef struct {
    mr_time submit;
    mr_time start;
    mr_time end;
    mr_time elapsed;
} attempt_times;

static int read_times(const mr_job_file_table *table, const mr_job *job, attempt_times *times,
                      mr_error *err)
{
    bool has_start = job->start || mr_is_digit(*mr_job_table_cell(table, MR_COLUMN_START));
    *times = (attempt_times){MR_MAX(job->submit, -1), has_start ? job->start : -1, -1, -1};
    /* A job file's bare time limit is in seconds, but sacct prints none: a spreadsheet made it. */
    if (!strchr(mr_job_table_cell(table, MR_COLUMN_TIME_LIMIT), ':') &&
        mr_job_table_number(table, MR_COLUMN_TIME_LIMIT, &(int64_t){0}, err) < 0)
        return -1;
    if (mr_job_table_number(table, MR_COLUMN_END, &times->end, err) < 0 ||
        mr_job_table_number(table, MR_COLUMN_ELAPSED_RAW, &times->elapsed, err) < 0)
        return -1;
    return times->elapsed < 0 ? mr_job_table_number(table, MR_COLUMN_ELAPSED, &times->elapsed, err)
                              : 0;
}

/* Returns MR_SKIP_COUNT for a job that has run and ended. */
static mr_skip reason_to_skip(const mr_job_file_table *table, const mr_job_builder *builder,
                              const attempt_times *times)
{
    mr_state state = builder->job.state;
    bool has_state = state != MR_READY || builder->pending;
    if ((has_state && state != MR_RUNNING && state != MR_FINISHED) ||
        (mr_job_table_has(table, MR_COLUMN_START) && times->start < 0))
        return MR_SKIP_NEVER_STARTED;
    if (state == MR_RUNNING ||
        (!has_state && mr_job_table_has(table, MR_COLUMN_END) && times->end < 0))
        return MR_SKIP_UNFINISHED;
    return strchr(builder->job.id, '[') ? MR_SKIP_ARRAY_RANGE : MR_SKIP_COUNT;
}

/* Returns 1 if this attempt of this job has come before, 0 if not, or -1. */
static int is_repeat(sacct_reader *sacct, const char *id, const char *cluster,
                     const attempt_times *times, mr_error *err)
{
    mr_buffer *key = &sacct->attempt;
    size_t known = mr_symbols_end(&sacct->attempts);
    key->length = 0;
    mr_put_bytes(key, &times->submit, sizeof times->submit);
    mr_put_bytes(key, &times->start, sizeof times->start);
    mr_put(key, id);
    mr_put_char(key, '|');
    mr_put(key, cluster);
    uint32_t symbol =
        key->failure ? MR_NONE : mr_symbols_add_bytes(&sacct->attempts, key->bytes, key->length);
    return symbol == MR_NONE ? mr_fail_memory(err) : symbol < known;
}

static int note_cluster(sacct_reader *sacct, const char *cluster, mr_error *err)
{
    const mr_log_parser *parser = sacct->parser;
    size_t known = sacct->clusters.count;
    if (mr_symbols_keep(&sacct->clusters, &cluster, err) == MR_NONE)
        return -1;
    if (known == 1 && sacct->clusters.count == 2)
        mr_note(parser->options->log, parser->options->log_data,
                "%s: jobs of the clusters '%s' and '%s' will share one machine; sacct -M picks one",
                mr_input_name(parser->input), mr_excerpt(mr_symbols_text(&sacct->clusters, 1)).text,
                mr_excerpt(cluster).text);
    return 0;
}

/* A job that was held or had a dependency joins the queue when it became eligible. */
static void set_times(mr_logged_job *logged, const mr_job *job, const attempt_times *times)
{
    bool was_delayed = times->submit >= 0 && job->eligible > times->submit &&
                       job->eligible != MR_NEVER &&
                       (times->start < 0 || job->eligible <= times->start);
    logged->submit = was_delayed ? job->eligible : times->submit;
    logged->recorded_wait = times->start < 0 ? -1 : times->start - logged->submit;
    logged->run =
        times->elapsed < 0 && times->start >= 0 ? times->end - times->start : times->elapsed;
    logged->time_limit = job->time_limit == MR_UNLIMITED ? -1 : job->time_limit;
}

static int add_job(sacct_reader *sacct, const mr_job_file_table *table, mr_job_builder *builder,
                   const attempt_times *times, mr_error *err)
{
    /* What the job held counts before what it asked for: that is what others could not have. */
    mr_job *job = &builder->job;
    if (mr_job_table_amount(table, MR_TRES_CPU, &job->cpus, err) < 0 ||
        mr_job_table_amount(table, MR_TRES_NODE, &job->nodes, err) < 0)
        return -1;
    job->nodes = MR_MAX(job->nodes, 1);
    mr_job_builder_total_memory(builder);
#define COPY_STRING(constant, member, ...) .member = job->member,
    mr_logged_job logged = {.id = job->id,
                            .cpus = job->cpus,
                            .nodes = job->nodes,
                            .gpus = job->gpus,
                            .memory = job->memory,
                            MR_GIVEN_TEXTS(COPY_STRING)};
    set_times(&logged, job, times);
    const int64_t amounts[] = {logged.run, logged.time_limit, job->cpus,
                               job->nodes, job->gpus,         job->memory};
    for (size_t i = 0; i < MR_COUNT(amounts); i++) {
        if (amounts[i] > MR_LOG_VALUE_MAX)
            return mr_fail(err, MR_EINVAL, "a duration or amount of %s is too large for a replay",
                           mr_format_integer(amounts[i]).text);
    }
    return mr_add_logged_job(sacct->parser, logged, logged.cpus, err);
}

static int take_job(void *data, const mr_job_file_table *table, mr_job_builder *builder,
                    mr_error *err)
{
    sacct_reader *sacct = data;
    mr_job *job = &builder->job;
    /* Unlike JobIDRaw, JobID names an array's task as users know it. */
    const char *id = mr_job_table_cell(table, MR_COLUMN_JOB_ID);
    job->id = *id ? id : mr_or_empty(job->id);
    if (!mr_is_slurm_job_id(job->id))
        return mr_reject_value(err, job->id, "a job id: expected one such as 17 or 17_3");
    attempt_times times;
    const char *cluster = mr_job_table_cell(table, MR_COLUMN_CLUSTER);
    if (read_times(table, job, &times, err) < 0 || note_cluster(sacct, cluster, err) < 0)
        return -1;
    mr_skip reason = reason_to_skip(table, builder, &times);
    int repeats = reason == MR_SKIP_COUNT ? is_repeat(sacct, job->id, cluster, &times, err) : 0;
    if (repeats < 0)
        return -1;
    if (!repeats && reason == MR_SKIP_COUNT)
        return add_job(sacct, table, builder, &times, err);
    sacct->parser->skipped[repeats ? MR_SKIP_REPEATED : reason]++;
    return 0;
}

int mr_read_sacct(mr_log_parser *parser, const char *columns, mr_error *err)
{
    sacct_reader sacct = {.parser = parser};
    parser->log->is_from_slurm = true;
    mr_job_reader notes = {.log = parser->options->log, .log_data = parser->options->log_data};
    mr_job_parser jobs = {.reader = &notes, .name = mr_input_name(parser->input)};
    mr_job_table_reader reader = {check_header, take_job, &sacct, columns, .is_log = true};
    int status = mr_read_job_table(&jobs, parser->input, &reader, err);
    mr_job_parser_clear(&jobs);
    mr_symbols_clear(&sacct.attempts);
    mr_symbols_clear(&sacct.clusters);
    mr_buffer_clear(&sacct.attempt);
    return status;
}
