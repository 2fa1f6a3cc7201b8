#include "formats/job_file/job_file.h"

#include "formats/io/text.h"
#include "formats/job_file/table.h"

static int require_column(const mr_table_row *header, const char *name, mr_error *err)
{
    if (mr_header_has_field(header, name))
        return 0;
    const char *nearest = mr_nearest_name(name, header->cells, header->count);
    if (nearest)
        return mr_fail(err, MR_EINVAL, "the header has no column '%s': is '%s' meant to be it?",
                       name, mr_excerpt(nearest).text);
    return mr_fail(
        err, MR_EINVAL,
        "the header, which begins '%s', has no column '%s': expected at least id and "
        "submit, with commas, semicolons, tabs or pipes between them; from Slurm, use %s",
        mr_excerpt(header->cells[0]).text, name, MR_PIPES_ADVICE);
}

static int check_header(const mr_job_file_table *table, const mr_table_row *header, mr_error *err)
{
    (void)table;
    return require_column(header, "id", err) < 0 ? -1 : require_column(header, "submit", err);
}

static int take_job(void *parser, const mr_job_file_table *table, mr_job_builder *builder,
                    mr_error *err)
{
    (void)table;
    mr_job *job = &builder->job;
    job->cpus = job->cpus < 0 ? 1 : job->cpus;
    job->nodes = job->nodes < 0 ? 1 : job->nodes;
    return mr_job_parser_deliver(parser, err);
}

static int read_by_content(mr_job_parser *parser, mr_input *input, mr_error *err)
{
    char *start;
    size_t length;
    if (mr_input_peek(input, 4096, &start, &length, err) < 0)
        return -1;
    start += strspn(start, " \t\r\n");
    if (*start == '{' || *start == '[')
        return mr_read_job_json(parser, input, err);
    if (strncmp(start, "JobId=", strlen("JobId=")) == 0)
        return mr_fail(
            err, MR_EINVAL,
            "%s: the output of scontrol show job is not a job file: use squeue --json, %s",
            parser->name, MR_PIPES_ADVICE);
    mr_job_table_reader table = {
        .check_header = check_header, .take_job = take_job, .data = parser};
    return mr_read_job_table(parser, input, &table, err);
}

int mr_read_jobs(mr_input *input, const mr_job_reader *reader, mr_error *err)
{
    mr_job_parser parser = {.reader = reader, .name = mr_input_name(input)};
    int status = read_by_content(&parser, input, err);
    if (status == 0)
        status = mr_job_parser_log_notes(&parser, err);
    mr_job_parser_clear(&parser);
    return status;
}

int mr_read_job_file(const char *path, const mr_job_reader *reader, mr_error *err)
{
    mr_input *input = mr_input_open(path, err);
    int status = input ? mr_read_jobs(input, reader, err) : -1;
    mr_input_close(input);
    return status;
}
