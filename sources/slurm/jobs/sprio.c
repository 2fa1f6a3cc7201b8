#include "sources/slurm/jobs/sprio.h"

#include "formats/io/text.h"
#include "formats/values/units.h"

#include <string.h>

#define MAX_COLUMNS 32

/* FACTOR plus an mr_builtin is that factor's points. */
typedef enum { UNUSED, ID, PARTITION, PRIORITY, SITE, NICE, TRES, SIZE, FACTOR } role;
#define ROLE_COUNT (FACTOR + MR_TRES)

/* Where two columns have one heading, they come in this order. */
static const struct {
    const char *name;
    role role;
} headings[] = {
    {"JOBID", ID},
    {"PARTITION", PARTITION},
    {"PRIORITY", PRIORITY},
    {"SITE", SITE},
    {"AGE", FACTOR + MR_AGE},
    {"ASSOC", FACTOR + MR_ASSOC},
    {"FAIRSHARE", FACTOR + MR_FAIRSHARE},
    {"JOBSIZE", FACTOR + MR_JOB_SIZE},
    {"PARTITION", FACTOR + MR_PARTITION},
    {"PARTITION_PRIO", FACTOR + MR_PARTITION},
    {"QOS", FACTOR + MR_QOS},
    {"NICE", NICE},
    {"TRES", TRES},
    {"JOBSIZE", SIZE},
};

typedef struct {
    bool piped;
    size_t count; /* 0 until the header has been read. */
    role roles[MAX_COLUMNS];
    const char *names[MAX_COLUMNS];
} layout;

/* Returns how many cells the line has, which may be more than were stored. */
static size_t split(char *line, bool piped, const char *cells[MAX_COLUMNS])
{
    size_t count = 0;
    for (char *cell; (cell = strsep(&line, piped ? "|" : " \t"));) {
        if ((piped || *cell) && count++ < MAX_COLUMNS)
            cells[count - 1] = mr_trim(cell);
    }
    return count;
}

static int read_header(layout *columns, char *line, mr_error *err)
{
    const char *cells[MAX_COLUMNS];
    bool seen[ROLE_COUNT] = {0};
    columns->piped = strchr(line, '|') != NULL;
    size_t count = split(line, columns->piped, cells);
    columns->count = MR_MIN(count, MAX_COLUMNS);
    for (size_t column = 0; column < columns->count; column++) {
        for (size_t i = 0; i < MR_COUNT(headings); i++) {
            if (!mr_same_word(cells[column], headings[i].name) || seen[headings[i].role])
                continue;
            columns->roles[column] = headings[i].role;
            columns->names[column] = headings[i].name;
            seen[headings[i].role] = true;
            break;
        }
    }
    if (seen[ID] && seen[PRIORITY] && seen[SITE])
        return 0;
    return mr_fail(err, MR_EINVAL, "no header with JOBID, PRIORITY and SITE: expected `%s`",
                   MR_SPRIO_COMMAND);
}

static int read_cell(role kind, const char *text, mr_sprio_row *row, mr_error *err)
{
    if (kind == ID)
        row->id = text;
    else if (kind == PARTITION)
        row->partition = text;
    else if (kind == TRES)
        row->tres = text;
    else if (kind == PRIORITY)
        return mr_parse_integer_in(text, 0, INT64_MAX, &row->priority, err);
    else if (kind == SITE)
        return mr_parse_integer_in(text, INT32_MIN, MR_SITE_MAX, &row->site, err);
    else if (kind == NICE)
        return mr_parse_integer(text, &row->nice, err);
    else if (kind == SIZE)
        return mr_parse_number(text, &row->size, err);
    else if (kind >= FACTOR)
        return mr_parse_integer(text, &row->points[kind - FACTOR], err);
    return 0;
}

static bool shows_a_factor(const mr_sprio_row *row)
{
    bool shows = row->site || row->nice || *row->tres;
    for (size_t i = 0; i < MR_COUNT(row->points); i++)
        shows |= row->points[i] != 0;
    return shows;
}

static int read_row(const layout *columns, char *line, mr_sprio_row *row, mr_error *err)
{
    const char *cells[MAX_COLUMNS];
    size_t count = split(line, columns->piped, cells);
    bool blank_tres =
        !columns->piped && count + 1 == columns->count && columns->roles[count] == TRES;
    if (count != columns->count && !blank_tres)
        return mr_fail(err, MR_EINVAL, "the row has %zu columns: expected the header's %zu", count,
                       columns->count);
    *row = (mr_sprio_row){.id = "", .partition = "", .tres = "", .size = -1};
    for (size_t column = 0; column < count; column++) {
        if (read_cell(columns->roles[column], cells[column], row, err) < 0)
            return mr_fail_at(err, "%s", columns->names[column]);
    }
    if (row->site < -MR_SITE_MAX) {
        row->kind = MR_SPRIO_GARBLED;
        row->site = 0;
    } else if (!shows_a_factor(row)) {
        row->kind = MR_SPRIO_NO_FACTORS;
    }
    return 0;
}

int mr_read_sprio(mr_input *input, mr_sprio_sink sink, void *data, mr_error *err)
{
    layout columns = {0};
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        mr_sprio_row row;
        if (!*(line = mr_trim(line)))
            continue;
        if (!columns.count)
            status = read_header(&columns, line, err);
        else if ((status = read_row(&columns, line, &row, err)) == 0)
            status = sink(data, &row, err);
        if (status < 0)
            return mr_fail_at(err, "%s:%zu", mr_input_name(input), mr_input_line_number(input));
    }
    return status;
}
