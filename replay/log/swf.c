/* Standard Workload Format: comments that begin with a semicolon, and a line of numbers for each
 * job, in which -1 is unknown. */
#include "formats/values/scan.h"
#include "formats/values/units.h"
#include "replay/log/parser.h"
#include "replay/log/swf_fields.h"

#include <math.h>
#include <string.h>

enum {
    JOB,
    SUBMIT,
    WAIT,
    RUN,
    ALLOCATED,
    CPU_TIME,
    USED_MEMORY,
    REQUESTED,
    LIMIT,
    MEMORY, /* KiB for each processor. */
    STATUS,
    USER,
    GROUP,
    APPLICATION,
    QUEUE,
    PARTITION,
    PRECEDING_JOB,
    THINK_TIME,
    FIELD_COUNT,
};

static const struct {
    size_t field;
    const char *name;
} numbers[] = {
    {JOB, "job number"},
    {SUBMIT, "submit time"},
    {WAIT, "wait time"},
    {RUN, "run time"},
    {ALLOCATED, "allocated processors"},
    {REQUESTED, "requested processors"},
    {LIMIT, "requested time"},
    {MEMORY, "requested memory"},
};

typedef struct {
    mr_log_parser *parser;
    int64_t max_procs;
    int64_t max_nodes;
    mr_time start;
    size_t width;          /* The fields of the first job; 0 until it has come. */
    bool lists_jobs_twice; /* Each job that ran in parts has a summary line as well. */
    int64_t last_summary;  /* The number of the last job that had a line for its whole run. */
} swf_reader;

static int read_any_value(const char *text, int64_t *value, mr_error *err)
{
    double number;
    if (mr_parse_integer(text, value, NULL) == 0)
        number = (double)*value;
    else if (mr_parse_number(text, &number, err) < 0)
        return -1;
    if (fabs(number) > (double)MR_LOG_VALUE_MAX)
        return mr_reject_value(err, text, "in range: expected at most 100000000000");
    /* Rounding is away from zero, so that half a second is still a run time. */
    *value = (int64_t)(number < 0 ? floor(number) : ceil(number));
    return 0;
}

static inline int read_value(const char *text, int64_t *value, mr_error *err)
{
    const char *rest = text;
    bool is_negative = mr_scan_char(&rest, '-');
    if (!mr_scan_digits(&rest, value) || *rest || *value > MR_LOG_VALUE_MAX)
        return read_any_value(text, value, err);
    *value = is_negative ? -*value : *value;
    return 0;
}

/* Reads a header comment such as "MaxProcs: 128", where a remark may follow the number. */
static int read_comment(swf_reader *swf, char *comment, mr_error *err)
{
    const struct {
        const char *label;
        int64_t *value;
    } headers[] = {{"MaxProcs", &swf->max_procs},
                   {"MaxNodes", &swf->max_nodes},
                   {"UnixStartTime", &swf->start}};
    char *colon = strchr(comment, ':');
    if (!colon)
        return 0;
    *colon = '\0';
    const char *label = mr_trim(comment);
    char *value = mr_trim(colon + 1);
    char *remark = value + strcspn(value, " \t");
    if (!mr_is_digit(remark[strspn(remark, " \t")])) /* Or "1 024" would be read as 1. */
        *remark = '\0';
    if (mr_same_word(label, "Generated"))
        swf->parser->log->is_generated = !mr_same_word(value, "no");
    if (mr_same_word(label, "Preemption"))
        swf->lists_jobs_twice = mr_same_word(value, "double");
    for (size_t i = 0; i < MR_COUNT(headers); i++) {
        if (!*value || !mr_same_word(label, headers[i].label))
            continue;
        if (read_value(value, headers[i].value, err) < 0)
            return mr_fail_at(err, "%s", headers[i].label);
        *headers[i].value = MR_MAX(*headers[i].value, 0);
    }
    return 0;
}

/* Returns the nodes that so many CPUs fill, or 0 if the header has no node count. */
static int64_t nodes_for(const swf_reader *swf, int64_t cpus)
{
    if (!swf->max_nodes)
        return 0;
    int64_t per_node = MR_MAX(swf->max_procs / swf->max_nodes, 1);
    return (cpus + per_node - 1) / per_node;
}

static void size_machine(const swf_reader *swf)
{
    mr_job_log *log = swf->parser->log;
    if (!log->cpus)
        log->cpus = swf->max_procs ? swf->max_procs : swf->max_nodes;
    log->nodes = log->cpus == swf->max_procs ? swf->max_nodes : nodes_for(swf, log->cpus);
}

static const char *name_in(const char *field)
{
    return field[0] == '-' && field[1] == '1' && !field[2] ? NULL : field;
}

static int add_job(const swf_reader *swf, const char *const *fields, const int64_t *values,
                   mr_error *err)
{
    int64_t cpus = values[REQUESTED] > 0 ? values[REQUESTED] : values[ALLOCATED];
    double memory = (double)values[MEMORY] * (double)cpus / 1024;
    mr_logged_job job = {
        .submit = values[SUBMIT] < 0 ? -1 : swf->start + values[SUBMIT],
        .run = values[RUN],
        .time_limit = values[LIMIT],
        .recorded_wait = values[WAIT],
        .cpus = cpus,
        .nodes = nodes_for(swf, cpus),
        .memory = memory > 0 ? (int64_t)fmin(ceil(memory), (double)MR_LOG_VALUE_MAX) : 0,
        .id = fields[JOB],
        .user = name_in(fields[USER]),
        .group = name_in(fields[GROUP]),
        .account = name_in(fields[GROUP]),
        .qos = name_in(fields[QUEUE]),
        .partitions = name_in(fields[PARTITION]),
        .application = name_in(fields[APPLICATION]),
    };
    return mr_add_logged_job(swf->parser, job, MR_MAX(cpus, values[ALLOCATED]), err);
}

/* The statuses 2, 3 and 4 mark one part of a job that was checkpointed or swapped out. */
static bool is_partial_execution(const char *status)
{
    return *status >= '2' && *status <= '4' && !mr_is_digit(status[1]);
}

static int read_job(swf_reader *swf, char *line, size_t length, mr_error *err)
{
    const char *fields[FIELD_COUNT];
    size_t count = mr_split_swf_fields(line, length, fields, FIELD_COUNT);
    if (count < FIELD_COUNT)
        return mr_fail(err, MR_EINVAL,
                       "the line has %zu field%s: a job in Standard Workload Format has %d, with "
                       "blanks between them, and a comment begins with ';'%s",
                       count, count == 1 ? "" : "s", FIELD_COUNT,
                       swf->width ? "" : ". For Slurm's accounting, use sacct --parsable2");
    /* Some logs add fields of their own, but then to every line. */
    if (!swf->width) {
        swf->width = count;
        size_machine(swf);
    } else if (count != swf->width) {
        return mr_fail(err, MR_EINVAL, "the line has %zu fields, but the first job has %zu", count,
                       swf->width);
    }
    int64_t values[FIELD_COUNT] = {0};
    /* With a copy of the loop's branches for each field, the CPU learns the usual widths. */
#pragma GCC unroll 8
    for (size_t i = 0; i < MR_COUNT(numbers); i++) {
        size_t field = numbers[i].field;
        if (read_value(fields[field], &values[field], err) < 0)
            return mr_fail_at(err, "field %zu (%s)", field + 1, numbers[i].name);
    }
    if (!is_partial_execution(fields[STATUS]))
        swf->last_summary = values[JOB];
    else if (swf->lists_jobs_twice || swf->last_summary == values[JOB])
        return 0;
    return add_job(swf, fields, values, err);
}

int mr_read_swf(mr_log_parser *parser, mr_error *err)
{
    swf_reader swf = {.parser = parser, .last_summary = INT64_MIN};
    mr_input *input = parser->input;
    if (parser->options->columns)
        return mr_fail(err, MR_EINVAL, "%s: --columns is for sacct -P, and this log has no pipes",
                       mr_input_name(input));
    char *line;
    size_t length;
    int status;
    while ((status = mr_input_line(input, &line, &length, err)) > 0) {
        char *first = line + strspn(line, " \t");
        if (!*first)
            continue;
        if ((*first == ';' ? read_comment(&swf, first + 1, err)
                           : read_job(&swf, line, length, err)) < 0)
            return mr_fail_at(err, "%s:%zu", mr_input_name(input), mr_input_line_number(input));
    }
    return status;
}
