#include "formats/job_file/table.h"

#include "formats/io/slurm_rows.h"
#include "formats/job_file/states.h"
#include "formats/values/locale_numbers.h"
#include "formats/values/scan.h"

#include <stdlib.h>

struct mr_job_file_table {
    const mr_job_table_reader *reader;
    mr_job_parser *parser;
    mr_table_reader rows;
    const mr_table_row *row; /* The current one. */
    /* The columns that have names, in the order of reading: the state comes first, since the
     * other cells of a finished job do not matter to a queue. */
    struct {
        uint32_t cell;
        uint32_t column;
    } plan[MR_COLUMNS_MAX];
    size_t plan_length;
    mr_symbols plain_names;
    bool has_jobs; /* Some row is a job, and not a step of one. */

    bool is_slurm;    /* The id column has one of Slurm's names. Only then is the rest used. */
    bool has_amounts; /* A column says what jobs held, or has a TRES list. */
    size_t id_cell;
    size_t
        slurm_cells[MR_SLURM_COLUMN_COUNT]; /* Each column's cell plus 1, or 0 if it is absent. */
    mr_column_shape shapes[MR_COLUMNS_MAX];
};

/* ---- The header ---------------------------------------------------------------------------- */

bool mr_header_has_field(const mr_table_row *header, const char *name)
{
    const mr_field *field = mr_job_column_named(name).field;
    for (size_t i = 0; i < header->count; i++) {
        if (mr_job_column_named(header->cells[i]).field == field)
            return true;
    }
    return false;
}

bool mr_job_table_has(const mr_job_file_table *table, mr_slurm_column column)
{
    return table->slurm_cells[column] != 0;
}

/* A command that was pasted with its output names the columns too, but is not the header. */
static bool is_command(const mr_table_row *row)
{
    static const char *const commands[] = {"squeue", "sacct"};
    for (size_t i = 0; i < row->count; i++) {
        for (size_t j = 0; j < MR_COUNT(commands); j++) {
            const char *found = strstr(row->cells[i], commands[j]);
            if (found && strchr(" ", found[strlen(commands[j])]))
                return true;
        }
    }
    return false;
}

static bool is_job_header(void *data, const mr_table_row *row)
{
    (void)data;
    return row->count > 1 && !is_command(row) &&
           (mr_header_has_field(row, "id") || mr_header_has_field(row, "submit"));
}

/* Slurm prints its tables with pipes, spells the id's column in its own way, and quotes nothing. */
static void detect_slurm(mr_job_file_table *table, const mr_table_row *header)
{
    bool is_verbatim = false, has_free_form = false;
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i];
        mr_job_column column = mr_job_column_named(name);
        table->is_slurm |= MR_COLUMN_SETS(&column, id) && column.alias;
        is_verbatim |= mr_same_word(name, "JobID") || mr_same_word(name, "JobIDRaw");
        table->shapes[i] = mr_slurm_column_shape(name);
        has_free_form |= table->shapes[i].is_free_form;
    }
    for (size_t i = header->count; table->is_slurm && i > 0; i--) {
        mr_slurm_column column = mr_find_slurm_column(header->cells[i - 1]);
        if (column < MR_SLURM_COLUMN_COUNT)
            table->slurm_cells[column] = i;
        table->has_amounts |= column >= MR_COLUMN_ALLOC_CPUS && column <= MR_COLUMN_REQ_TRES;
    }
    table->rows.unquoted = is_verbatim && header->separator == '|' && !header->has_quotes;
    table->rows.shapes = table->rows.unquoted && has_free_form ? table->shapes : NULL;
}

/* If two columns set one field, as sacct's JobID and JobIDRaw do, the less preferred becomes an
 * extra. */
static int resolve_same_field(mr_job_parser *parser, mr_job_column *column, mr_error *err)
{
    for (mr_job_column *other = parser->columns; column->field && other < column; other++) {
        if (other->field != column->field)
            continue;
        if (other->alias == column->alias)
            return mr_reject_repeated_column(column, err);
        bool other_wins = !other->alias || (column->alias && other->alias < column->alias);
        (other_wins ? column : other)->field = NULL;
        return mr_job_parser_count_extra(parser, err);
    }
    return 0;
}

static int plan_column(mr_job_file_table *table, const mr_table_row *header, size_t cell,
                       mr_error *err)
{
    mr_job_parser *parser = table->parser;
    size_t known = parser->names.count;
    mr_job_column *column = mr_job_parser_column(parser, header->cells[cell], err);
    if (!column)
        return -1;
    if (parser->names.count == known) /* squeue -o %all prints JOBID and GROUP twice. */
        return table->rows.unquoted || table->reader->is_log
                   ? 0
                   : mr_reject_repeated_column(column, err);
    if (resolve_same_field(parser, column, err) < 0)
        return -1;
    if (MR_COLUMN_SETS(column, id))
        table->id_cell = cell;
    size_t position = table->plan_length++;
    if (MR_COLUMN_SETS(column, state)) {
        table->plan[position] = table->plan[0];
        position = 0;
    }
    table->plan[position].cell = (uint32_t)cell;
    table->plan[position].column = (uint32_t)known;
    return 0;
}

/* Also names an extra in lower case, so that a policy finds it however the header spells it. */
static int add_plain_name(mr_job_file_table *table, mr_job_column *column, mr_error *err)
{
    mr_job_parser *parser = table->parser;
    char *plain = strdup(column->is_reason ? MR_EXTRA_REASON : column->name);
    if (!plain)
        return mr_fail_memory(err);
    for (char *at = plain; *at; at++)
        *at = mr_plain_letter(*at);
    bool is_taken = mr_symbols_find(&parser->names, plain) != MR_NONE ||
                    mr_symbols_find(&table->plain_names, plain) != MR_NONE;
    uint32_t symbol = is_taken ? 0 : mr_symbols_add(&table->plain_names, plain);
    free(plain);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    column->plain_name = symbol ? mr_symbols_text(&table->plain_names, symbol) : NULL;
    return 0;
}

static int add_plain_names(mr_job_file_table *table, mr_error *err)
{
    const mr_job_parser *parser = table->parser;
    for (size_t i = 0; i < parser->names.count; i++) {
        bool is_within_limit = parser->extra_count + table->plain_names.count < MR_FILE_EXTRAS_MAX;
        if (is_within_limit && !parser->columns[i].field &&
            add_plain_name(table, &parser->columns[i], err) < 0)
            return -1;
    }
    return 0;
}

static int on_header(void *data, const mr_table_row *header, mr_error *err)
{
    mr_job_file_table *table = data;
    detect_slurm(table, header);
    if (table->reader->check_header(table, header, err) < 0)
        return -1;
    table->parser->is_aligned = header->separator == ' ';
    for (size_t cell = 0; cell < header->count; cell++) {
        if (*header->cells[cell] && plan_column(table, header, cell, err) < 0)
            return -1;
    }
    return add_plain_names(table, err);
}

/* ---- Cells --------------------------------------------------------------------------------- */

/* In aligned output, sacct cuts a value that is wider than its column and ends it with a plus. */
static int reject_if_cut(const mr_job_file_table *table, const char *name, const char *cell,
                         mr_error *err)
{
    if (table->row->separator != ' ' || !*cell || cell[strlen(cell) - 1] != '+')
        return 0;
    return mr_fail(err, MR_EINVAL, "%s: '%s' is cut short to fit its column: use sacct -P",
                   mr_excerpt(name).text, mr_excerpt(cell).text);
}

static int set_cell(const mr_job_file_table *table, const mr_job_column *column, const char *cell,
                    mr_error *err)
{
    mr_job_builder *builder = &table->parser->builder;
    char separator = table->row->separator;
    if (separator == ' ' && column->field && !MR_COLUMN_SETS(column, state) &&
        !MR_COLUMN_SETS(column, name) && reject_if_cut(table, column->name, cell, err) < 0)
        return -1;
    /* With semicolons, a cell such as 1.500G could parse without an error and yet be wrong. */
    if ((separator != ';' || !strchr(cell, '.')) &&
        mr_job_builder_set(builder, column, cell, err) == 0)
        return 0;
    mr_short_text plain;
    bool is_number = column->field && column->field->type != MR_TYPE_TEXT;
    int respelt = is_number ? mr_respell_number(cell, separator, &plain, err) : 0;
    if (respelt < 0)
        return mr_fail_at(err, "%s", mr_excerpt(column->name).text);
    if (respelt && mr_job_builder_set(builder, column, plain.text, NULL) == 0)
        return 0;
    return mr_job_builder_set(builder, column, cell, err);
}

const char *mr_job_table_cell(const mr_job_file_table *table, mr_slurm_column column)
{
    return table->slurm_cells[column] ? table->row->cells[table->slurm_cells[column] - 1] : "";
}

const char *mr_job_table_named(const mr_job_file_table *table, const char *name)
{
    for (size_t i = 0; i < table->plan_length; i++) {
        const char *cell = table->row->cells[table->plan[i].cell];
        if (mr_same_word(table->parser->columns[table->plan[i].column].name, name))
            return cell == mr_ambiguous_cell ? "" : cell;
    }
    return "";
}

static int reject_cell(const mr_job_file_table *table, mr_slurm_column column, mr_error *err)
{
    const char *name = mr_slurm_column_name(column);
    return reject_if_cut(table, name, mr_job_table_cell(table, column), err) < 0
               ? -1
               : mr_fail_at(err, "%s", name);
}

int mr_job_table_number(const mr_job_file_table *table, mr_slurm_column column, int64_t *value,
                        mr_error *err)
{
    const char *cell = mr_job_table_cell(table, column);
    mr_short_text plain;
    *value = -1;
    if (!*cell || mr_is_missing_word(cell) || mr_parse_slurm_cell(column, cell, value, err) == 0 ||
        (mr_respell_number(cell, table->row->separator, &plain, err) > 0 &&
         mr_parse_slurm_cell(column, plain.text, value, NULL) == 0))
        return 0;
    return reject_cell(table, column, err);
}

int mr_job_table_amount(const mr_job_file_table *table, mr_tres_kind kind, int64_t *amount,
                        mr_error *err)
{
    int64_t found = -1;
    if (kind == MR_TRES_CPU || kind == MR_TRES_NODE) {
        bool is_cpu = kind == MR_TRES_CPU;
        if (mr_job_table_number(table, is_cpu ? MR_COLUMN_ALLOC_CPUS : MR_COLUMN_ALLOC_NODES,
                                &found, err) < 0 ||
            (found <= 0 && mr_job_table_number(table, is_cpu ? MR_COLUMN_NCPUS : MR_COLUMN_NNODES,
                                               &found, err) < 0))
            return -1;
    }
    for (mr_slurm_column list = MR_COLUMN_ALLOC_TRES; list <= MR_COLUMN_REQ_TRES && found <= 0;
         list++) {
        const char *cell = mr_job_table_cell(table, list);
        if (*cell && !mr_is_missing_word(cell) && mr_parse_tres_amount(cell, kind, &found, err) < 0)
            return reject_cell(table, list, err);
    }
    *amount = found > 0 ? found : *amount;
    return 0;
}

/* ---- Rows ---------------------------------------------------------------------------------- */

/* A step is 4711.batch or 4711_3.0, but not 88.pbs1. Other schedulers number tasks as 4711.1, so
 * that form is a step only if the separator, a column or an earlier step points to sacct. */
static bool is_step(const mr_job_file_table *table, const char *id)
{
    char separator = table->row->separator;
    while (mr_is_digit(*id) || *id == '_' || *id == '+')
        id++;
    if (!mr_scan_char(&id, '.'))
        return false;
    if (mr_is_digit(*id))
        return separator == '|' || separator == ' ' || table->parser->steps ||
               table->reader->is_log || mr_job_table_has(table, MR_COLUMN_ELAPSED) ||
               mr_job_table_has(table, MR_COLUMN_ELAPSED_RAW);
    return strcmp(id, "batch") == 0 || strcmp(id, "extern") == 0 ||
           strcmp(id, "interactive") == 0 || (separator == ' ' && strchr(id, '+'));
}

/* Whether a job cannot do without this column. It can without extras and comments. */
static bool is_essential(const mr_job_column *column)
{
    return mr_find_slurm_column(column->name) < MR_SLURM_COLUMN_COUNT ||
           MR_COLUMN_SETS(column, name) ||
           (column->field && !mr_slurm_column_shape(column->name).is_free_form);
}

/* Files that were joined each bring a header, and so may a file that --columns describes. */
static int check_repeated_header(const mr_job_file_table *table, mr_error *err)
{
    for (size_t i = 0; i < table->plan_length; i++) {
        const mr_job_column *column = &table->parser->columns[table->plan[i].column];
        const char *title = table->row->cells[table->plan[i].cell];
        if (!mr_same_name(title, column->name) && is_essential(column))
            return mr_fail(
                err, MR_EINVAL,
                "this header has '%s' where %s was expected: a file has one set of columns",
                mr_excerpt(title).text, mr_excerpt(column->name).text);
    }
    return 0;
}

static int read_cell(const mr_job_file_table *table, const mr_job_column *column, const char *cell,
                     mr_error *err)
{
    bool is_wanted = column->field || !table->reader->is_log;
    if (cell != mr_ambiguous_cell)
        return is_wanted ? set_cell(table, column, cell, err) : 0;
    if (is_essential(column))
        return mr_fail(err, MR_EINVAL,
                       "pipes in a job's own text leave it unclear where %s is: put the job's name "
                       "last in the format, and leave out SubmitLine, Comment and other free text",
                       mr_excerpt(column->name).text);
    table->parser->ambiguous += is_wanted;
    return 0;
}

/* sacct --duplicates lists each earlier attempt of a job as REQUEUED or RESIZING. */
static int end_earlier_attempt(const mr_job_file_table *table, mr_job *job, mr_error *err)
{
    const char *state = mr_job_table_cell(table, MR_COLUMN_STATE);
    if (mr_lower(*state) != 'r' ||
        (!mr_same_word(state, "REQUEUED") && !mr_same_word(state, "RESIZING")))
        return 0;
    int64_t end;
    if (mr_job_table_number(table, MR_COLUMN_END, &end, err) < 0)
        return -1;
    bool has_elapsed = mr_job_table_has(table, MR_COLUMN_ELAPSED) ||
                       mr_job_table_has(table, MR_COLUMN_ELAPSED_RAW);
    if (mr_job_table_has(table, MR_COLUMN_END) ? end >= 0 : has_elapsed)
        job->state = MR_FINISHED;
    return 0;
}

/* sacct's Reason is the last one that ever applied, so its Eligible time says whether a job still
 * waits for something other than its turn. */
static void apply_eligible_time(const mr_job_file_table *table, mr_job_builder *builder)
{
    const char *cell = mr_job_table_cell(table, MR_COLUMN_ELIGIBLE);
    mr_job *job = &builder->job;
    if (!builder->pending || !*cell)
        return;
    bool has_obstacle = mr_state_for_reason(builder->reason) != MR_READY;
    if (!has_obstacle && job->eligible == MR_NEVER) {
        builder->pending = false;
        job->state = MR_BLOCKED;
        job->start = 0;
    } else if (has_obstacle && mr_is_digit(*cell) && job->eligible <= table->parser->reader->now) {
        builder->reason = "";
        for (size_t i = 0; i < job->extra_count; i++) {
            if (strcmp(builder->extra[i].name, MR_EXTRA_REASON) == 0)
                builder->extra[i].value = "";
        }
    }
}

/* Without a TRES list, squeue has a job's GPUs only as they were requested. */
static void apply_squeue_requests(const mr_job_file_table *table, mr_job *job)
{
    if (job->gpus <= 0)
        job->gpus = mr_count_requested_gpus(mr_job_table_cell(table, MR_COLUMN_TRES_PER_JOB));
    const char *per_node = mr_job_table_cell(table, MR_COLUMN_TRES_PER_NODE);
    if (job->gpus <= 0 && __builtin_mul_overflow(mr_count_requested_gpus(per_node),
                                                 MR_MAX(job->nodes, 1), &job->gpus))
        job->gpus = INT64_MAX;
    char first_digit = *mr_job_table_cell(table, MR_COLUMN_MIN_MEMORY);
    table->parser->lacks_memory_total |=
        job->memory <= 0 && mr_is_digit(first_digit) && first_digit != '0';
}

/* Takes what the fields' own columns have left open from Slurm's other columns. */
static int complete_slurm_job(const mr_job_file_table *table, mr_job_builder *builder,
                              mr_error *err)
{
    mr_job *job = &builder->job;
    job->user = job->user ? job->user : mr_job_table_cell(table, MR_COLUMN_UID);
    job->group = job->group ? job->group : mr_job_table_cell(table, MR_COLUMN_GID);
    if (job->memory <= 0)
        builder->memory_per = '\0';
    apply_eligible_time(table, builder);
    int64_t limit = -1;
    if (job->time_limit == MR_UNSET &&
        mr_job_table_number(table, MR_COLUMN_TIME_LIMIT_RAW, &limit, err) < 0)
        return -1;
    job->time_limit = limit >= 0 ? limit : job->time_limit;
    if (table->has_amounts &&
        ((job->cpus <= 0 && mr_job_table_amount(table, MR_TRES_CPU, &job->cpus, err) < 0) ||
         (job->nodes <= 0 && mr_job_table_amount(table, MR_TRES_NODE, &job->nodes, err) < 0) ||
         (job->gpus <= 0 && mr_job_table_amount(table, MR_TRES_GPU, &job->gpus, err) < 0) ||
         (job->memory <= 0 && mr_job_table_amount(table, MR_TRES_MEMORY, &job->memory, err) < 0)))
        return -1;
    apply_squeue_requests(table, job);
    return end_earlier_attempt(table, job, err);
}

static int build_job(const mr_job_file_table *table, mr_job_builder *builder, mr_error *err)
{
    mr_job_builder_begin(builder);
    builder->job.cpus = builder->job.nodes = -1;
    for (size_t i = 0; i < table->plan_length; i++) {
        if (read_cell(table, &table->parser->columns[table->plan[i].column],
                      table->row->cells[table->plan[i].cell], err) < 0)
            return -1;
        if (builder->job.state == MR_FINISHED && !table->reader->is_log)
            return 0;
    }
    return table->is_slurm ? complete_slurm_job(table, builder, err) : 0;
}

static int on_row(void *data, const mr_table_row *row, mr_error *err)
{
    mr_job_file_table *table = data;
    mr_job_builder *builder = &table->parser->builder;
    const char *id = row->cells[table->id_cell];
    table->row = row;
    if (table->is_slurm && is_step(table, id)) {
        table->parser->steps++;
        return 0;
    }
    if (table->is_slurm && mr_is_letter(*id) &&
        (mr_same_name(id, "JobID") || mr_same_name(id, "JobIDRaw")))
        return check_repeated_header(table, err);
    table->has_jobs = true;
    if (build_job(table, builder, err) < 0)
        return -1;
    return table->reader->take_job(table->reader->data, table, builder, err);
}

/* A spreadsheet's plain "CSV" is in a code page, and then a name with an accent matches no other.
 * The start of the file is enough to show that. */
static int check_encoding(mr_job_parser *parser, mr_input *input, mr_error *err)
{
    enum { SAMPLE_BYTES = 1 << 16, CHARACTER_MAX = 4 };
    char *bytes;
    size_t length;
    if (mr_input_peek(input, SAMPLE_BYTES + CHARACTER_MAX, &bytes, &length, err) < 0)
        return -1;
    for (const char *at = bytes; at < bytes + MR_MIN(length, SAMPLE_BYTES);) {
        const char *start = at;
        parser->has_invalid_utf8 |= mr_utf8_next(&at) > 0x7F && at == start + 1;
    }
    return 0;
}

int mr_read_job_table(mr_job_parser *parser, mr_input *input, const mr_job_table_reader *reader,
                      mr_error *err)
{
    mr_job_file_table table = {.reader = reader, .parser = parser};
    table.rows = (mr_table_reader){.header = on_header,
                                   .row = on_row,
                                   .data = &table,
                                   .is_header = is_job_header,
                                   .columns = reader->columns};
    int status =
        check_encoding(parser, input, err) < 0 ? -1 : mr_read_table(input, &table.rows, err);
    mr_symbols_clear(&table.plain_names);
    if (status == 0 && mr_job_builder_reject_days(&parser->builder, err) < 0)
        return mr_fail_at(err, "%s", parser->name);
    if (status == 0 && parser->steps && !table.has_jobs)
        return mr_fail(err, MR_EINVAL,
                       "%s: it has %zu job step%s and no jobs: run sacct with --allocations",
                       parser->name, parser->steps, parser->steps == 1 ? "" : "s");
    if (status == 0)
        mr_job_parser_log_table_notes(parser);
    return status;
}
