/* The output of `sacct -P`: which columns there are, and what a row says of a job. */
#include "formats/io/slurm_rows.h"
#include "formats/job_file/slurm_columns.h"
#include "formats/values/scan.h"
#include "replay/log/parser.h"

#include <stdlib.h>
#include <string.h>

/* Where several say the same thing, they are neighbours, the best first. */
typedef enum {
    JOB_ID,
    JOB_ID_RAW,
    SUBMIT,
    ELIGIBLE,
    START,
    END,
    ELAPSED_RAW,
    ELAPSED,
    LIMIT,
    LIMIT_RAW,
    ALLOC_CPUS,
    NCPUS,
    REQ_CPUS,
    ALLOC_NODES,
    NNODES,
    REQ_NODES,
    ALLOC_TRES,
    REQ_TRES,
    REQ_MEM,
    STATE,
    CLUSTER,
    USER,
    UID,
    GROUP,
    GID,
    ACCOUNT,
    QOS,
    PARTITION,
    JOB_NAME,
    FIELD_COUNT,
} field;

/* 17, 17_3, 17_[1-9%2] or 17+1; a step adds .0 or .batch. */
static bool is_id(const char *cell)
{
    size_t digits = strspn(cell, "0123456789");
    return digits && strchr("_+.", cell[digits]) && !strchr(cell, ' ');
}

static bool is_time(const char *cell)
{
    return *cell && mr_sacct_time(cell, &(int64_t){0}, NULL) == 0;
}

static bool is_duration(const char *cell)
{
    return mr_sacct_duration(cell, &(int64_t){0}, NULL) == 0;
}

static bool is_count_or_empty(const char *cell)
{
    return mr_sacct_count(cell, &(int64_t){0}, NULL) == 0;
}

static bool is_count(const char *cell)
{
    return *cell && is_count_or_empty(cell);
}

static bool is_tres(const char *cell)
{
    return mr_tres_check(cell, NULL) == 0;
}

static bool is_state(const char *cell)
{
    return strspn(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >= strlen("FAILED");
}

static const struct {
    const char *name;
    bool (*fits)(const char *cell);
    mr_sacct_parser parse;
} fields[FIELD_COUNT] = {
    [JOB_ID] = {"JobID", is_id, NULL},
    [JOB_ID_RAW] = {"JobIDRaw", is_id, NULL},
    [SUBMIT] = {"Submit", is_time, mr_sacct_time},
    [ELIGIBLE] = {"Eligible", is_time, mr_sacct_time},
    [START] = {"Start", is_time, mr_sacct_time},
    [END] = {"End", is_time, mr_sacct_time},
    [ELAPSED_RAW] = {"ElapsedRaw", is_count, mr_sacct_count},
    [ELAPSED] = {"Elapsed", is_duration, mr_sacct_duration},
    [LIMIT] = {"Timelimit", is_duration, mr_sacct_duration},
    [LIMIT_RAW] = {"TimelimitRaw", is_count_or_empty, mr_sacct_minutes},
    [ALLOC_CPUS] = {"AllocCPUS", is_count, mr_sacct_count},
    [NCPUS] = {"NCPUS", is_count, mr_sacct_count},
    [REQ_CPUS] = {"ReqCPUS", is_count, mr_sacct_count},
    [ALLOC_NODES] = {"AllocNodes", is_count, mr_sacct_count},
    [NNODES] = {"NNodes", is_count, mr_sacct_count},
    [REQ_NODES] = {"ReqNodes", is_count, mr_sacct_count},
    [ALLOC_TRES] = {"AllocTRES", is_tres, NULL},
    [REQ_TRES] = {"ReqTRES", is_tres, NULL},
    [REQ_MEM] = {"ReqMem", NULL, NULL},
    [STATE] = {"State", is_state, NULL},
    [CLUSTER] = {"Cluster", NULL, NULL},
    [USER] = {"User", NULL, NULL},
    [UID] = {"UID", is_count_or_empty, NULL},
    [GROUP] = {"Group", NULL, NULL},
    [GID] = {"GID", is_count_or_empty, NULL},
    [ACCOUNT] = {"Account", NULL, NULL},
    [QOS] = {"QOS", NULL, NULL},
    [PARTITION] = {"Partition", NULL, NULL},
    [JOB_NAME] = {"JobName", NULL, NULL},
};

static const char *const free_texts[] = {
    "AdminComment", "Comment", "Constraints", "Container",     "Extra", "JobName", "Licenses",
    "StdErr",       "StdIn",   "StdOut",      "SystemComment", "WCKey", "WorkDir", "SubmitLine"};

typedef struct {
    mr_log_parser *parser;
    mr_sacct_layout layout;
    size_t places[FIELD_COUNT]; /* A field's column, plus 1; 0 if it has none. */
    mr_symbols attempts;        /* Those seen, so that dumps may overlap. */
    mr_buffer attempt;
    mr_symbols clusters;
    size_t steps;
    size_t jobs;
} sacct_reader;

static bool has(const sacct_reader *sacct, field first, field last)
{
    while (first <= last && !sacct->places[first])
        first++;
    return first <= last;
}

static int take_column(sacct_reader *sacct, const char *name, mr_error *err)
{
    mr_sacct_layout *layout = &sacct->layout;
    if (layout->count == MR_COLUMNS_MAX)
        return mr_fail(err, MR_ELIMIT, "there are over %d columns", MR_COLUMNS_MAX);
    mr_sacct_column *column = &layout->columns[layout->count++];
    for (size_t i = 0; i < MR_COUNT(free_texts); i++)
        column->is_free |= mr_same_name(name, free_texts[i]);
    for (field i = 0; i < FIELD_COUNT; i++) {
        if (mr_same_name(name, fields[i].name)) {
            column->fits = fields[i].fits;
            sacct->places[i] = layout->count;
        }
    }
    return 0;
}

/* `names` has `separator` between them, and each may have a width, as in JobName%30. */
static int take_columns(sacct_reader *sacct, char *names, const char *separator, mr_error *err)
{
    for (char *name; (name = strsep(&names, separator));) {
        name[strcspn(name, "%")] = '\0';
        if (take_column(sacct, name, err) < 0)
            return -1;
    }
    return 0;
}

/* NULL if there is all that a replay needs. */
static const char *missing_column(const sacct_reader *sacct)
{
    if (!has(sacct, JOB_ID, JOB_ID_RAW))
        return "JobID";
    if (!has(sacct, SUBMIT, SUBMIT))
        return "Submit";
    if (!has(sacct, ELAPSED_RAW, ELAPSED) && !(has(sacct, START, START) && has(sacct, END, END)))
        return "Elapsed";
    if (!has(sacct, ALLOC_CPUS, REQ_CPUS) && !has(sacct, ALLOC_TRES, REQ_TRES))
        return "NCPUS";
    return NULL;
}

static int take_given_columns(sacct_reader *sacct, const char *given, mr_error *err)
{
    char *names = strdup(given);
    int status = names ? take_columns(sacct, names, ",", err) : mr_fail_memory(err);
    free(names);
    if (status == 0 && missing_column(sacct))
        status = mr_fail(err, MR_EINVAL, "a replay needs the column %s", missing_column(sacct));
    return status < 0 ? mr_fail_at(err, "--columns") : 0;
}

static int require_columns(const sacct_reader *sacct, mr_error *err)
{
    if (!missing_column(sacct))
        return 0;
    return mr_fail(err, MR_EINVAL, "a replay needs the column %s: add it to sacct's --format",
                   missing_column(sacct));
}

/* Unlike a title, which may come before the header. */
static bool has_two_cells(const char *line)
{
    const char *rest = strchr(line + strspn(line, " \t|"), '|');
    return rest && rest[strspn(rest, " \t|")];
}

static int read_header(sacct_reader *sacct, mr_error *err)
{
    mr_input *input = sacct->parser->input;
    char *line;
    int status;
    do
        status = mr_input_line(input, &line, NULL, err);
    while (status > 0 && !has_two_cells(line));
    if (status <= 0)
        return status ? -1 : mr_fail(err, MR_EINVAL, "%s: the log is empty", mr_input_name(input));
    if (*line == '"')
        status = mr_fail(err, MR_EINVAL, "the cells are in quotes: keep sacct's output as it is");
    else if (take_columns(sacct, line, "|", err) < 0)
        status = -1;
    else if (!has(sacct, JOB_ID, REQ_TRES))
        status = mr_fail(err, MR_EINVAL,
                         "this is not a header of sacct: name its %zu columns with --columns, as "
                         "in --columns JobID,User,Submit,...",
                         sacct->layout.count);
    else
        status = require_columns(sacct, err);
    return status < 0 ? mr_fail_at(err, "%s:%zu", mr_input_name(input), mr_input_line_number(input))
                      : 0;
}

/* A job's row, by field. What the log lacks is empty, or -1. */
typedef struct {
    const char *texts[FIELD_COUNT];
    int64_t values[FIELD_COUNT];
} job_row;

static int read_field(const sacct_reader *sacct, const char *const *cells, field which,
                      job_row *row, mr_error *err)
{
    const char *text = sacct->places[which] ? cells[sacct->places[which] - 1] : "";
    if (!text)
        return mr_fail(err, MR_EINVAL,
                       "pipes in a job's own text leave it unclear where %s is: run sacct with "
                       "JobName last, and without SubmitLine, Comment and other free text",
                       fields[which].name);
    row->texts[which] = text;
    if (fields[which].parse && fields[which].parse(text, &row->values[which], err) < 0)
        return mr_fail_at(err, "%s", fields[which].name);
    return 0;
}

static int64_t best_value(const job_row *row, field first, field last)
{
    while (first < last && row->values[first] <= 0)
        first++;
    return row->values[first];
}

static const char *best_text(const job_row *row, field first, field last)
{
    return row->texts[*row->texts[first] ? first : last];
}

/* Takes from the TRES lists what no column has told. */
static int fill_from_tres(const job_row *row, mr_tres_kind kind, int64_t *amount, mr_error *err)
{
    for (field list = ALLOC_TRES; list <= REQ_TRES && *amount <= 0; list++) {
        if (mr_sacct_resource(row->texts[list], kind, amount, err) < 0)
            return mr_fail_at(err, "%s", fields[list].name);
    }
    return 0;
}

/* What the job held counts before what it asked for: that is what others could not have. */
static int read_resources(const job_row *row, mr_logged_job *job, mr_error *err)
{
    job->cpus = best_value(row, ALLOC_CPUS, NCPUS);
    job->nodes = best_value(row, ALLOC_NODES, NNODES);
    if (fill_from_tres(row, MR_TRES_CPU, &job->cpus, err) < 0 ||
        fill_from_tres(row, MR_TRES_NODE, &job->nodes, err) < 0 ||
        fill_from_tres(row, MR_TRES_GPU, &job->gpus, err) < 0)
        return -1;
    job->cpus = job->cpus > 0 ? job->cpus : row->values[REQ_CPUS];
    job->nodes = job->nodes > 0 ? job->nodes : row->values[REQ_NODES];
    if (mr_sacct_memory(row->texts[REQ_MEM], job->cpus, job->nodes, &job->memory, err) < 0)
        return mr_fail_at(err, "%s", fields[REQ_MEM].name);
    return fill_from_tres(row, MR_TRES_MEMORY, &job->memory, err);
}

/* A job that was held or had a dependency joins the queue when it became eligible. */
static void read_times(const job_row *row, mr_logged_job *job)
{
    const int64_t *values = row->values;
    job->submit = values[SUBMIT];
    if (job->submit >= 0 && values[ELIGIBLE] > job->submit &&
        (values[START] < 0 || values[ELIGIBLE] <= values[START]))
        job->submit = values[ELIGIBLE];
    job->recorded_wait = values[START] < 0 ? -1 : values[START] - job->submit;
    job->run = values[ELAPSED_RAW] >= 0 ? values[ELAPSED_RAW] : values[ELAPSED];
    if (job->run < 0 && values[START] >= 0)
        job->run = values[END] - values[START];
    job->time_limit = best_value(row, LIMIT, LIMIT_RAW);
}

static mr_skip reason_to_skip(const sacct_reader *sacct, const job_row *row)
{
    const char *state = row->texts[STATE];
    if (mr_same_word(state, "PENDING") || (sacct->places[START] && row->values[START] < 0))
        return MR_SKIP_NEVER_STARTED;
    if (mr_same_word(state, "RUNNING") || mr_same_word(state, "SUSPENDED") ||
        (!*state && sacct->places[END] && row->values[END] < 0))
        return MR_SKIP_UNFINISHED;
    return strchr(row->texts[JOB_ID], '[') ? MR_SKIP_ARRAY_RANGE : MR_SKIP_COUNT;
}

/* Gives 1 if this attempt of this job has come before, or 0, or -1. */
static int is_repeat(sacct_reader *sacct, const job_row *row, const char *id, mr_error *err)
{
    mr_buffer *key = &sacct->attempt;
    size_t known = mr_symbols_end(&sacct->attempts);
    key->length = 0;
    mr_put_bytes(key, &row->values[SUBMIT], sizeof *row->values);
    mr_put_bytes(key, &row->values[START], sizeof *row->values);
    mr_put(key, id);
    mr_put_char(key, '|');
    mr_put(key, row->texts[CLUSTER]);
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

static int offer_job(sacct_reader *sacct, const job_row *row, mr_error *err)
{
    mr_logged_job job = {.id = best_text(row, JOB_ID, JOB_ID_RAW),
                         .user = best_text(row, USER, UID),
                         .group = best_text(row, GROUP, GID),
                         .account = row->texts[ACCOUNT],
                         .qos = row->texts[QOS],
                         .partition = row->texts[PARTITION],
                         .name = row->texts[JOB_NAME]};
    mr_skip reason = reason_to_skip(sacct, row);
    int repeats = reason == MR_SKIP_COUNT ? is_repeat(sacct, row, job.id, err) : 0;
    if (repeats < 0 || note_cluster(sacct, row->texts[CLUSTER], err) < 0)
        return -1;
    if (repeats || reason != MR_SKIP_COUNT) {
        sacct->parser->skipped[repeats ? MR_SKIP_REPEATED : reason]++;
        return 0;
    }
    read_times(row, &job);
    if (read_resources(row, &job, err) < 0)
        return -1;
    return mr_offer_logged_job(sacct->parser, job, job.cpus, err);
}

/* Dumps that were joined each bring one, and so may a dump that --columns describes. */
static int check_header(const sacct_reader *sacct, const char *const *cells, mr_error *err)
{
    for (field i = 0; i < FIELD_COUNT; i++) {
        const char *title = sacct->places[i] ? mr_or_empty(cells[sacct->places[i] - 1]) : NULL;
        if (title && !mr_same_name(title, fields[i].name))
            return mr_fail(
                err, MR_EINVAL,
                "this header has '%s' where %s was expected: a log has one set of columns",
                mr_excerpt(title).text, fields[i].name);
    }
    return 0;
}

static int read_row(void *data, const char *const *cells, mr_error *err)
{
    sacct_reader *sacct = data;
    job_row row;
    field id_field = sacct->places[JOB_ID] ? JOB_ID : JOB_ID_RAW;
    if (read_field(sacct, cells, id_field, &row, err) < 0)
        return -1;
    const char *id = row.texts[id_field];
    if (mr_same_name(id, fields[id_field].name))
        return check_header(sacct, cells, err);
    if (!is_id(id))
        return mr_fail(err, MR_EINVAL, "%s: '%s' is not a job id: expected one such as 17 or 17_3",
                       fields[id_field].name, mr_excerpt(id).text);
    if (id[strcspn(id, ".[")] == '.') {
        sacct->steps++;
        return 0;
    }
    sacct->jobs++;
    for (field i = 0; i < FIELD_COUNT; i++) {
        if (read_field(sacct, cells, i, &row, err) < 0)
            return -1;
    }
    return offer_job(sacct, &row, err);
}

static int read_piped(sacct_reader *sacct, mr_error *err)
{
    const char *given = sacct->parser->options->columns;
    if ((given ? take_given_columns(sacct, given, err) : read_header(sacct, err)) < 0)
        return -1;
    return mr_read_sacct_rows(sacct->parser->input, &sacct->layout, err);
}

static int take_sheet_header(void *sacct, const mr_table_row *header, mr_error *err)
{
    if (header->count == 1)
        return mr_fail(err, MR_EINVAL, "sacct cuts values to align them: run it again with -P");
    for (size_t i = 0; i < header->count; i++) {
        if (take_column(sacct, header->cells[i], err) < 0)
            return -1;
    }
    return require_columns(sacct, err);
}

static int take_sheet_row(void *sacct, const mr_table_row *row, mr_error *err)
{
    return read_row(sacct, row->cells, err);
}

static int read_log(sacct_reader *sacct, bool has_pipes, mr_error *err)
{
    mr_input *input = sacct->parser->input;
    mr_table_reader sheet = {.header = take_sheet_header, .row = take_sheet_row, .data = sacct};
    if ((has_pipes ? read_piped(sacct, err) : mr_read_table(input, &sheet, err)) < 0)
        return -1;
    if (sacct->steps && !sacct->jobs)
        return mr_fail(err, MR_EINVAL,
                       "%s: it has %zu job step%s and no jobs: run sacct with --allocations",
                       mr_input_name(input), sacct->steps, sacct->steps == 1 ? "" : "s");
    return 0;
}

int mr_read_sacct(mr_log_parser *parser, bool has_pipes, mr_error *err)
{
    sacct_reader sacct = {.parser = parser, .layout = {.sink = read_row, .data = &sacct}};
    int status = read_log(&sacct, has_pipes, err);
    mr_symbols_clear(&sacct.attempts);
    mr_symbols_clear(&sacct.clusters);
    mr_buffer_clear(&sacct.attempt);
    return status;
}
