#include "formats/job_file/slurm_columns.h"

#include "formats/job_file/columns.h"
#include "formats/job_file/states.h"
#include "formats/values/scan.h"
#include "util/comma_list.h"

#include <math.h>

/* Users and administrators choose what these hold. The last three names are squeue's. */
static const char *const free_form_columns[] = {
    "AdminComment", "Comment",    "Constraints", "Container", "Extra",         "JobName",
    "Licenses",     "StdErr",     "StdIn",       "StdOut",    "SystemComment", "WCKey",
    "WorkDir",      "SubmitLine", "Name",        "Command",   "Features"};

static int parse_clock(const char *cell, int64_t *value, mr_error *err)
{
    if (mr_parse_duration(cell, MR_BARE_REJECTED, value, NULL) < 0)
        return mr_reject_value(err, cell, "a duration: expected [DAYS-]HH:MM:SS");
    return 0;
}

static int parse_minutes(const char *cell, int64_t *value, mr_error *err)
{
    return mr_parse_duration(cell, MR_BARE_MINUTES, value, err);
}

bool mr_is_slurm_job_id(const char *cell)
{
    size_t digits = strspn(cell, "0123456789");
    return digits && strchr("_+.", cell[digits]) && !strchr(cell, ' ') &&
           cell[strlen(cell) - 1] != '+';
}

static bool is_time(const char *cell)
{
    return mr_is_missing_word(cell) || mr_parse_time(cell, &(int64_t){0}, NULL) == 0;
}

static bool is_duration(const char *cell)
{
    return !*cell || mr_is_missing_word(cell) || parse_clock(cell, &(int64_t){0}, NULL) == 0;
}

static bool is_minutes(const char *cell)
{
    return !mr_is_digit(*cell) ? is_duration(cell) : !cell[strspn(cell, "0123456789")];
}

static bool is_count(const char *cell)
{
    return mr_is_missing_word(cell) || mr_parse_count(cell, &(int64_t){0}, NULL) == 0;
}

static bool is_count_or_empty(const char *cell)
{
    return !*cell || is_count(cell);
}

static bool is_tres(const char *cell)
{
    return mr_is_missing_word(cell) || mr_tres_check(cell, NULL) == 0;
}

static bool is_state(const char *cell)
{
    return *cell != mr_lower(*cell) && mr_parse_state(cell, &(mr_state){0}, NULL) == 0;
}

static const struct {
    const char *name;
    bool (*fits)(const char *cell);
    int (*parse)(const char *cell, int64_t *value, mr_error *err);
    const char *squeue_name; /* NULL unless squeue has the column under another name. */
} columns[MR_SLURM_COLUMN_COUNT] = {
    [MR_COLUMN_JOB_ID] = {"JobID", mr_is_slurm_job_id, NULL, NULL},
    [MR_COLUMN_STATE] = {"State", is_state, NULL, NULL},
    [MR_COLUMN_ELIGIBLE] = {"Eligible", is_time, mr_parse_time, NULL},
    [MR_COLUMN_START] = {"Start", is_time, mr_parse_time, NULL},
    [MR_COLUMN_END] = {"End", is_time, mr_parse_time, NULL},
    [MR_COLUMN_ELAPSED_RAW] = {"ElapsedRaw", is_count, mr_parse_count, NULL},
    [MR_COLUMN_ELAPSED] = {"Elapsed", is_duration, parse_clock, NULL},
    [MR_COLUMN_TIME_LIMIT] = {"Timelimit", is_duration, parse_clock, NULL},
    [MR_COLUMN_TIME_LIMIT_RAW] = {"TimelimitRaw", is_minutes, parse_minutes, NULL},
    [MR_COLUMN_ALLOC_CPUS] = {"AllocCPUS", is_count, mr_parse_count, NULL},
    [MR_COLUMN_NCPUS] = {"NCPUS", is_count, mr_parse_count, NULL},
    [MR_COLUMN_ALLOC_NODES] = {"AllocNodes", is_count, mr_parse_count, NULL},
    [MR_COLUMN_NNODES] = {"NNodes", is_count, mr_parse_count, NULL},
    [MR_COLUMN_ALLOC_TRES] = {"AllocTRES", is_tres, NULL, "TRES_ALLOC"},
    [MR_COLUMN_REQ_TRES] = {"ReqTRES", is_tres, NULL, NULL},
    [MR_COLUMN_TRES_PER_JOB] = {"TRES_PER_JOB", NULL, NULL, NULL},
    [MR_COLUMN_TRES_PER_NODE] = {"TRES_PER_NODE", NULL, NULL, "GRES"},
    [MR_COLUMN_MIN_MEMORY] = {"MIN_MEMORY", NULL, NULL, NULL},
    [MR_COLUMN_CLUSTER] = {"Cluster", NULL, NULL, NULL},
    [MR_COLUMN_UID] = {"UID", is_count_or_empty, NULL, NULL},
    [MR_COLUMN_GID] = {"GID", is_count_or_empty, NULL, NULL},
};

static bool is_named(mr_slurm_column column, const char *name)
{
    const char *other = columns[column].squeue_name;
    return mr_same_name(name, columns[column].name) || (other && mr_same_name(name, other));
}

mr_slurm_column mr_find_slurm_column(const char *name)
{
    mr_slurm_column column = 0;
    while (column < MR_SLURM_COLUMN_COUNT && !is_named(column, name))
        column++;
    return column;
}

const char *mr_slurm_column_name(mr_slurm_column column)
{
    return columns[column].name;
}

mr_column_shape mr_slurm_column_shape(const char *name)
{
    mr_column_shape shape = {0};
    for (size_t i = 0; i < MR_COUNT(free_form_columns); i++)
        shape.is_free_form |= mr_same_name(name, free_form_columns[i]);
    mr_slurm_column known = mr_find_slurm_column(name);
    mr_job_column column = mr_job_column_named(name);
    if (known < MR_SLURM_COLUMN_COUNT)
        shape.fits = columns[known].fits;
    else if (MR_COLUMN_SETS(&column, id))
        shape.fits = mr_is_slurm_job_id;
    else if (MR_COLUMN_SETS(&column, state))
        shape.fits = is_state;
    else if (MR_COLUMN_SETS(&column, cpus) || MR_COLUMN_SETS(&column, nodes))
        shape.fits = is_count_or_empty;
    else if (column.field && column.field->unit == MR_UNIT_TIME)
        shape.fits = is_time;
    return shape;
}

int mr_parse_slurm_cell(mr_slurm_column column, const char *cell, int64_t *value, mr_error *err)
{
    return columns[column].parse(cell, value, err);
}

int mr_parse_tres_amount(const char *list, mr_tres_kind kind, int64_t *amount, mr_error *err)
{
    static const char typed_gpu[] = "gres/gpu:";
    double total = -1, by_type = -1;
    mr_tres item;
    int status;
    while ((status = mr_tres_next(&list, &item, err)) > 0) {
        if (item.kind == kind)
            total = item.value;
        else if (kind == MR_TRES_GPU && strncmp(item.name, typed_gpu, strlen(typed_gpu)) == 0)
            by_type = MR_MAX(by_type, 0) + item.value;
    }
    /* The caller's range check rejects an amount that had to be clamped. */
    *amount = (int64_t)ceil(fmax(fmin(total < 0 ? by_type : total, 2.0 * MR_AMOUNT_MAX), -1));
    return status;
}

int64_t mr_count_requested_gpus(const char *list)
{
    int64_t total = 0;
    MR_FOR_EACH_ITEM (item, list) {
        const char *name = item.start, *end = name + item.length, *last = end;
        if (strncmp(name, "gres:", 5) == 0 || strncmp(name, "gres/", 5) == 0)
            name += 5;
        if (strncmp(name, "gpu", 3) != 0 || (name + 3 != end && !strchr(":=", name[3])))
            continue;
        while (last > name && !strchr(":=", last[-1]))
            last--;
        int64_t count;
        bool has_count = mr_scan_digits(&last, &count) && last == end;
        total += has_count ? MR_MIN(count, (int64_t)UINT32_MAX) : 1;
    }
    return total;
}
