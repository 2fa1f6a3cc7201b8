/* Each row is converted to the record that `squeue --json` would print, so that one reader decides
 * what Slurm's values mean. */
#include "sources/slurm/jobs/squeue_fields.h"

#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

#define DELIMITER_LENGTH 17 /* "#" and 64 bits. Having one "#", it cannot overlap itself. */

/* From this release OverSubscribe is NO for an ordinary job too, so Exclusive takes its place. */
#define HAS_EXCLUSIVE 2605

typedef enum {
    PLAIN,   /* Slurm's own word or number. */
    COUNT,   /* A number, or one of many ways to say none. */
    TASKS,   /* One task of an array, or a list of them. */
    LIMIT,   /* A duration. */
    SHARING, /* From OverSubscribe or Exclusive. */
    /* The kinds below are free text, and end in the delimiter. */
    NAME,     /* Always has a value. */
    TEXT,     /* "(null)" means empty. */
    RESOURCE, /* "N/A" means empty. */
    REASON,
} column_kind;

enum { ID_COLUMN, TASKS_COLUMN };

static const struct {
    const char *field;
    const char *key; /* In the JSON record. */
    column_kind kind;
} columns[] = {
    [ID_COLUMN] = {"JobID", "job_id", PLAIN},
    [TASKS_COLUMN] = {"ArrayTaskID", "array_task_string", TASKS},
    {"ArrayJobID", "array_job_id", COUNT},
    {"State", "job_state", PLAIN},
    {"PriorityLong", "priority", PLAIN},
    {"Nice", "nice", PLAIN},
    {"SubmitTime", "submit_time", PLAIN},
    {"AccrueTime", "accrue_time", COUNT},
    {"EligibleTime", "eligible_time", COUNT},
    {"StartTime", "start_time", COUNT},
    {"Deadline", "deadline", COUNT},
    {"TimeLimit", "time_limit", LIMIT},
    {"RestartCnt", "restart_cnt", COUNT},
    {"NumTasks", "tasks", COUNT},
    {"cpus-per-task", "cpus_per_task", COUNT},
    {"NTPerNode", "tasks_per_node", COUNT},
    {"NTPerCore", "tasks_per_core", COUNT},
    {"Threads", "threads_per_core", COUNT},
    {"MinCpus", "minimum_cpus_per_node", COUNT},
    {"NumNodes", "node_count", COUNT},
    {"MaxNodes", "max_nodes", COUNT},
    {"NumCPUs", "cpus", COUNT},
    {"OverSubscribe", "shared", SHARING},
    {"tres-alloc", "tres_req_str", RESOURCE}, /* The request, until the job runs. */
    {"tres-per-job", "tres_per_job", RESOURCE},
    {"tres-per-node", "tres_per_node", RESOURCE},
    {"tres-per-task", "tres_per_task", RESOURCE},
    {"cpus-per-tres", "cpus_per_tres", RESOURCE},
    {"Reason", "state_reason", REASON},
    {"Dependency", "dependency", TEXT},
    {"Partition", "partition", TEXT},
    {"UserName", "user_name", TEXT},
    {"GroupName", "group_name", TEXT},
    {"Account", "account", TEXT},
    {"QOS", "qos", TEXT},
    {"Reservation", "resv_name", TEXT},
    {"Feature", "features", TEXT},
    {"Licenses", "licenses", TEXT},
    {"WCKey", "wckey", TEXT},
    {"Comment", "comment", TEXT},
    {"admin_comment", "admin_comment", TEXT},
    {"Name", "name", NAME},
    {"HetJobID", "het_job_id", COUNT},
    {"HetJobOffset", "het_job_offset", COUNT},
    {"Requeue", "requeue", PLAIN},
    {"NodeList", "nodes", PLAIN},
    {"ReqNodes", "required_nodes", PLAIN},
    /* Add new columns here. The listing of an older snapshot simply ends before them. */
};

#define COLUMN_COUNT   MR_COUNT(columns)
#define FEWEST_COLUMNS 42 /* The oldest snapshots end with Name. */

static bool is_free_text(size_t column)
{
    return columns[column].kind >= NAME;
}

int mr_put_squeue_format(mr_buffer *out, int release, mr_error *err)
{
    uint64_t secret;
    if (getentropy(&secret, sizeof secret) < 0)
        return mr_fail(err, MR_EIO, "cannot get a random number: %s", strerror(errno));
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        bool is_replaced = columns[i].kind == SHARING && release >= HAS_EXCLUSIVE;
        mr_put_format(out, "%s%s:0", i ? "," : "", is_replaced ? "Exclusive" : columns[i].field);
        if (is_free_text(i))
            mr_put_format(out, "#%016" PRIx64, secret);
        else
            mr_put_char(out, '|');
    }
    return mr_buffer_flush(out, err);
}

typedef struct {
    const char *start;
    size_t length;
} span;

typedef struct {
    const char *next; /* The start of the next row. */
    const char *delimiter;
    size_t count; /* Of the columns that this listing has. */
    bool has_exclusive;
    mr_buffer row;   /* The cells of the current row, each ending in a NUL. */
    mr_buffer tasks; /* The tasks of the current row's array. */
    mr_short_text minutes;
    mr_json members[COLUMN_COUNT];
} parser;

static const char *find_delimiter(const char *text, const char *delimiter)
{
    while ((text = strchr(text, '#')) && strncmp(text, delimiter, DELIMITER_LENGTH) != 0)
        text++;
    return text;
}

/* Splits the next row into cells, and advances past it. */
static int split_row(parser *r, span cells[COLUMN_COUNT], mr_error *err)
{
    const char *text = r->next;
    /* The columns that an older listing lacks stay empty. */
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        cells[i] = (span){text, 0};
    for (size_t i = 0; i < r->count; i++) {
        const char *end =
            is_free_text(i) ? find_delimiter(text, r->delimiter) : text + strcspn(text, "|#\n");
        if (!end || (!is_free_text(i) && *end != '|'))
            return mr_fail(err, MR_EINVAL, "the row ends before %s: expected squeue's whole output",
                           columns[i].field);
        cells[i] = (span){text, (size_t)(end - text)};
        text = end + (is_free_text(i) ? DELIMITER_LENGTH : 1);
    }
    mr_scan_char(&text, '\r');
    if (!mr_scan_char(&text, '\n') && *text)
        return mr_fail(err, MR_EINVAL, "the row goes on after its last field");
    r->next = text;
    return 0;
}

static int read_header(parser *r, mr_error *err)
{
    span cells[COLUMN_COUNT];
    const char *header = r->next;
    size_t length = strcspn(r->next, "\r\n");
    r->delimiter = memchr(header, '#', length - MR_MIN(length, DELIMITER_LENGTH - 1));
    r->count = r->delimiter && strncmp(header, "JOBID|", strlen("JOBID|")) == 0 ? COLUMN_COUNT : 0;
    while (r->count >= FEWEST_COLUMNS && split_row(r, cells, NULL) < 0)
        r->count--;
    if (r->count < FEWEST_COLUMNS)
        return mr_fail(err, MR_EINVAL, "expected the header that `moonrank slurm capture` saves");
    r->has_exclusive = memmem(header, length, "|EXCLUSIVE|", strlen("|EXCLUSIVE|")) != NULL;
    return 0;
}

static int64_t task_in(span cell)
{
    int64_t task;
    mr_scan_digits(&cell.start, &task);
    return task;
}

/* Consumes the following rows that have this row's id, and lists all their tasks in r->tasks. */
static int gather_tasks(parser *r, const span *row, mr_error *err)
{
    span id = row[ID_COLUMN], cells[COLUMN_COUNT];
    r->tasks.length = 0;
    if (strncmp(r->next, id.start, id.length + 1) != 0)
        return 0;
    int64_t first = task_in(row[TASKS_COLUMN]), last = first;
    while (strncmp(r->next, id.start, id.length + 1) == 0) {
        if (split_row(r, cells, err) < 0)
            return -1;
        int64_t task = task_in(cells[TASKS_COLUMN]);
        if (task <= last)
            return mr_fail(err, MR_EINVAL, "job %.*s is listed twice", (int)id.length, id.start);
        if (task > last + 1) {
            mr_put_task_range(&r->tasks, first, last);
            first = task;
        }
        last = task;
    }
    mr_put_task_range(&r->tasks, first, last);
    return mr_buffer_flush(&r->tasks, err);
}

static bool is_count(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static int convert_limit(parser *r, mr_json *member, mr_error *err)
{
    mr_time seconds = MR_UNPRINTABLE_LIMIT;
    if (strcmp(member->text, "NOT_SET") == 0) {
        member->key = "";
        return 0;
    }
    if (strcmp(member->text, "INVALID") != 0 &&
        mr_parse_duration(member->text, MR_BARE_MINUTES, &seconds, err) < 0)
        return mr_fail_at(err, "TimeLimit");
    r->minutes = mr_format_integer(seconds / 60);
    member->text = seconds == MR_UNLIMITED ? "Infinity" : r->minutes.text;
    return 0;
}

/* Some reasons come with details, as in "ReqNodeNotAvail, UnavailableNodes:c01". */
static void cut_details(char *reason)
{
    char *end = reason + strcspn(reason, ", ");
    if (*end == ',')
        *end = '\0';
}

static int convert_cell(parser *r, size_t column, char *text, mr_error *err)
{
    mr_json *member = &r->members[column];
    *member = (mr_json){.type = MR_JSON_STRING,
                        .key = columns[column].key,
                        .text = text,
                        .next = column + 1 < r->count ? member + 1 : NULL};
    column_kind kind = columns[column].kind;
    if (kind == LIMIT)
        return convert_limit(r, member, err);
    if (kind == TASKS && r->tasks.length)
        member->text = mr_buffer_text(&r->tasks);
    else if (kind == TASKS && is_count(text))
        member->key = "array_task_id";
    else if (kind == COUNT && !mr_is_digit(*text))
        member->text = "0";
    else if (kind == COUNT && mr_is_letter(text[strlen(text) - 1]))
        member->type = MR_JSON_NULL; /* Rounded, as in "1K". */
    else if (kind == SHARING && r->has_exclusive)
        member->key = "exclusive";
    else if (kind == SHARING)
        member->text = strcmp(text, "NO") == 0 ? "none" : text;
    else if (kind == REASON)
        cut_details(text);
    else if (kind != NAME && kind != PLAIN && strcmp(text, kind == TEXT ? "(null)" : "N/A") == 0)
        member->text = "";
    return 0;
}

static int read_job(parser *r, mr_slurm_job_sink sink, void *data, mr_error *err)
{
    span cells[COLUMN_COUNT];
    const char *start = r->next;
    if (split_row(r, cells, err) < 0)
        return -1;
    r->row.length = 0;
    mr_put_bytes(&r->row, start, (size_t)(r->next - start));
    if (mr_buffer_flush(&r->row, err) < 0 || gather_tasks(r, cells, err) < 0)
        return -1;
    for (size_t i = 0; i < r->count; i++) {
        char *text = r->row.bytes + (cells[i].start - start);
        text[cells[i].length] = '\0';
        if (convert_cell(r, i, text, err) < 0)
            return -1;
    }
    /* For a job that is not in an array, squeue prints its own id as the array's. */
    if (!*r->members[TASKS_COLUMN].text)
        r->members[TASKS_COLUMN + 1].text = "0";
    mr_json record = {.type = MR_JSON_OBJECT, .key = "", .text = "", .first = r->members};
    return mr_read_squeue_record(&record, sink, data, err);
}

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

int mr_read_squeue_fields(const char *name, const char *text, mr_slurm_job_sink sink, void *data,
                          mr_error *err)
{
    parser r = {.next = text};
    const char *row = text;
    int status = read_header(&r, err);
    while (status == 0 && *(row = r.next))
        status = read_job(&r, sink, data, err);
    mr_buffer_clear(&r.row);
    mr_buffer_clear(&r.tasks);
    return status < 0 ? mr_fail_at(err, "%s:%zu", name, line_of(text, row)) : 0;
}
