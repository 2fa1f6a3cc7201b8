#include "formats/job_file/job_file.h"

#include "formats/job_file/parser.h"

#include <string.h>

static int read_by_content(mr_job_parser *parser, mr_input *input, mr_error *err)
{
    char *start;
    size_t length;
    if (mr_input_peek(input, 4096, &start, &length, err) < 0)
        return -1;
    start += strspn(start, " \t\r\n");
    if (*start == '{' || *start == '[')
        return mr_read_job_json(parser, input, err);
    return mr_read_job_table(parser, input, err);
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
