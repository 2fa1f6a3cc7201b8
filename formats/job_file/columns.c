#include "formats/job_file/columns.h"

#include "formats/job_file/states.h"
#include "formats/values/scan.h"

#include <math.h>

enum { REAL_TIME_LEAST = 100000000 }; /* In 1973. */

const mr_job_alias mr_job_aliases[] = {
    {"id", "JobIDRaw", false},
    {"id", "JobID", false},
    {"state", "JobState", false},
    {"state", "ST", false},
    {"submit", "SubmitTime", false},
    {"eligible", "AccrueTime", false},
    {"eligible", "EligibleTime", false},
    {"start", "StartTime", false},
    {"time_limit", "TimelimitRaw", true},
    {"nodes", "ReqNodes", false},
    {"nodes", "NNodes", false},
    {"nodes", "NumNodes", false},
    {"cpus", "ReqCPUS", false},
    {"cpus", "NCPUS", false},
    {"cpus", "NumCPUs", false},
    {"memory", "ReqMem", false},
    {"memory", "Mem", false},
    {"restarts", "RestartCnt", false},
    {"manual", "SiteFactor", false},
    {"name", "JobName", false},
    {"user", "UserName", false},
    {"group", "GroupName", false},
    {"partitions", "partition", false},
    {0},
};

static const mr_field *field_named(const char *name, unsigned flag)
{
    for (const mr_field *field = mr_fields; field->name; field++) {
        if ((field->flags & flag) && mr_same_name(name, field->name))
            return field;
    }
    return NULL;
}

mr_job_column mr_job_column_named(const char *name)
{
    mr_job_column column = {.name = name, .field = field_named(name, MR_IN_FILES)};
    for (const mr_job_alias *alias = mr_job_aliases; !column.field && alias->field; alias++) {
        if (mr_same_name(name, alias->name)) {
            column.field = field_named(alias->field, MR_IN_FILES);
            column.alias = alias;
        }
    }
    column.is_reason = mr_same_name(name, "reason") || mr_same_name(name, "NODELIST(REASON)");
    return column;
}

const mr_field *mr_derived_field_named(const char *name)
{
    return mr_job_column_named(name).field ? NULL : field_named(name, MR_IN_POLICIES);
}

void mr_job_builder_begin(mr_job_builder *builder)
{
    builder->job = mr_job_defaults();
    builder->job.submit = MR_UNSET;
    builder->job.extra = builder->extra;
    builder->pending = false;
    builder->reason = "";
    builder->memory_per = '\0';
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && !mr_same_word(text, *words))
        words++;
    return *words != NULL;
}

bool mr_is_missing_word(const char *cell)
{
    static const char *const words[] = {
        "-",      "n/a",     "na",      "none",    "null",
        "(null)", "unknown", "not_set", "invalid", "partition_limit",
        NULL};
    return !mr_is_digit(*cell) && is_one_of(cell, words);
}

/* Reads a word for a number that is missing or endless. Returns false for any other string. */
static bool read_word(const mr_field *field, const char *text, int64_t *value)
{
    static const char *const endless[] = {"never", "unlimited", "infinite", "inf", NULL};
    /* sacct prints "Unknown" as the Eligible time of a job that is not eligible. */
    bool not_eligible = field->column == MR_NUMBER_ELIGIBLE && mr_same_word(text, "unknown");
    if (not_eligible || ((field->flags & MR_MAY_ENDLESS) && is_one_of(text, endless))) {
        *value = MR_NEVER;
        return true;
    }
    return mr_is_missing_word(text);
}

int mr_parse_count(const char *text, int64_t *count, mr_error *err)
{
    const char *unit = text;
    double value;
    if (mr_parse_integer(text, count, NULL) == 0)
        return 0;
    if (!mr_scan_decimal(&unit, &value) || value > UINT32_MAX ||
        (strcmp(unit, "K") != 0 && strcmp(unit, "M") != 0))
        return mr_parse_integer(text, count, err);
    *count = llround(value * (*unit == 'K' ? 0x1p10 : 0x1p20));
    return 0;
}

/* Before 21.08, sacct wrote 4Gn for each node and 4Gc for each CPU. 21.08 writes 0? for none. */
static int parse_memory(mr_job_builder *builder, const char *text, int64_t *value, mr_error *err)
{
    mr_short_text amount = {{0}};
    size_t last = strlen(text) - 1;
    if (last < sizeof amount.text && (text[last] == 'c' || text[last] == 'n') &&
        mr_parse_memory(memcpy(amount.text, text, last), value, NULL) == 0) {
        builder->memory_per = text[last];
        return 0;
    }
    return mr_parse_memory(strcmp(text, "0?") == 0 ? "0" : text, value, err);
}

/* Whether a number could be a day of this century, as spreadsheets count them or as in 20240301. */
static bool could_be_day(int64_t number)
{
    return (number >= 36526 && number <= 73050) || (number >= 20000101 && number <= 20991231);
}

static int parse_time(mr_job_builder *builder, const mr_job_column *column, const char *text,
                      int64_t *value, mr_error *err)
{
    if (mr_parse_time(text, value, err) < 0)
        return -1;
    if (*value >= REAL_TIME_LEAST)
        return 0;
    if (could_be_day(*value) && !strchr(text, ':')) {
        builder->day_number = *value;
        builder->day_field = column->field;
    } else if (MR_COLUMN_SETS(column, submit)) {
        builder->has_own_clock = true;
    }
    return 0;
}

int mr_job_builder_reject_days(const mr_job_builder *builder, mr_error *err)
{
    if (!builder->day_field || builder->has_own_clock)
        return 0;
    return mr_fail(err, MR_EINVAL,
                   "%s: %s looks like a spreadsheet's day number: format the column as "
                   "yyyy-mm-dd hh:mm:ss and save it again; if it is seconds, write %s",
                   builder->day_field->name, mr_format_integer(builder->day_number).text,
                   mr_format_time_utc(builder->day_number).text);
}

static int parse_number(mr_job_builder *builder, const mr_job_column *column, const char *text,
                        int64_t *value, mr_error *err)
{
    switch (column->field->unit) {
    case MR_UNIT_TIME:
        return parse_time(builder, column, text, value, err);
    case MR_UNIT_DURATION: {
        bool minutes = column->alias && column->alias->in_minutes;
        return mr_parse_duration(text, minutes ? MR_BARE_MINUTES : MR_BARE_SECONDS, value, err);
    }
    case MR_UNIT_MEMORY:
        return parse_memory(builder, text, value, err);
    default:
        return (column->alias ? mr_parse_count : mr_parse_integer)(text, value, err);
    }
}

static int set_number(mr_job_builder *builder, const mr_job_column *column, const char *text,
                      mr_error *err)
{
    const mr_field *field = column->field;
    int64_t *value = (void *)((char *)&builder->job + field->offset);
    if (!mr_is_digit(*text) && read_word(field, text, value))
        return 0;
    if (parse_number(builder, column, text, value, err) < 0)
        return -1;
    if (*value >= field->least && *value <= field->most)
        return 0;
    if (field->unit == MR_UNIT_TIME)
        return mr_reject_value(err, text, "a time from 1970 on");
    return mr_parse_integer_in(mr_format_integer(*value).text, field->least, field->most, value,
                               err);
}

static int set_state(mr_job_builder *builder, const char *text, mr_error *err)
{
    if (mr_parse_state(text, &builder->job.state, err) < 0)
        return -1;
    builder->pending = builder->job.state == MR_READY && !mr_same_word(text, "ready");
    return 0;
}

/* squeue's NODELIST(REASON) has a reason in brackets, or the nodes of a job that has started. */
static const char *bare_reason(mr_job_builder *builder, const mr_job_column *column,
                               const char *text)
{
    size_t length = strlen(text);
    if (*text != '(')
        return strchr(column->name, '(') ? NULL : text;
    length -= 1U + (length > 1 && text[length - 1] == ')');
    snprintf(builder->bare_reason, sizeof builder->bare_reason, "%.*s", (int)length, text + 1);
    return builder->bare_reason;
}

static int add_pair(mr_job_builder *builder, const char *name, const char *text, mr_error *err)
{
    if (builder->job.extra_count == MR_FILE_EXTRAS_MAX)
        return mr_fail(err, MR_ELIMIT, "a job can have at most %d extras", MR_FILE_EXTRAS_MAX);
    builder->extra[builder->job.extra_count++] = (mr_pair){name, text};
    return 0;
}

static int add_extra(mr_job_builder *builder, const mr_job_column *column, const char *text,
                     mr_error *err)
{
    if (column->is_reason)
        builder->reason = text;
    if (add_pair(builder, column->name, text, err) < 0)
        return -1;
    if (!column->plain_name)
        return 0;
    const char *plain = column->is_reason ? bare_reason(builder, column, text) : text;
    return plain ? add_pair(builder, column->plain_name, plain, err) : 0;
}

/* Like any extra of a table, it has its name both as written and in lower case. */
static int copy_to_extras(mr_job_builder *builder, const mr_job_column *column, const char *text,
                          mr_error *err)
{
    const char *const names[] = {column->name, column->field->name};
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        if (!*mr_job_extra(&builder->job, names[i]) && add_pair(builder, names[i], text, err) < 0)
            return -1;
    }
    return 0;
}

static int set_cell(mr_job_builder *builder, const mr_job_column *column, const char *text,
                    mr_error *err)
{
    const mr_field *field = column->field;
    if (!*text || (*text == '(' && strcmp(text, "(null)") == 0))
        return 0;
    if (!field)
        return add_extra(builder, column, text, err);
    if (field->unit == MR_UNIT_STATE)
        return set_state(builder, text, err);
    if (field->type != MR_TYPE_TEXT)
        return set_number(builder, column, text, err);
    memcpy((char *)&builder->job + field->offset, &text, sizeof text);
    return field->flags & MR_ALSO_EXTRA ? copy_to_extras(builder, column, text, err) : 0;
}

int mr_job_builder_set(mr_job_builder *builder, const mr_job_column *column, const char *text,
                       mr_error *err)
{
    if (set_cell(builder, column, text, err) < 0)
        return mr_fail_at(err, "%s", mr_excerpt(column->name).text);
    return 0;
}

void mr_job_builder_total_memory(mr_job_builder *builder)
{
    mr_job *job = &builder->job;
    int64_t times = builder->memory_per == 'c' ? job->cpus : job->nodes;
    if (builder->memory_per && __builtin_mul_overflow(job->memory, times, &job->memory))
        job->memory = INT64_MAX;
}

int mr_job_builder_finish(mr_job_builder *builder, mr_error *err)
{
    mr_job *job = &builder->job;
    if (!job->id)
        return mr_fail(err, MR_EINVAL, "the job has no id: every job needs 'id' and 'submit'");
    if (job->submit == MR_UNSET)
        return mr_fail(err, MR_EINVAL, "job '%s' has no submit time: every job needs 'submit'",
                       mr_excerpt(job->id).text);
    if (builder->pending) {
        job->state = mr_state_for_reason(builder->reason);
        job->start = 0; /* Slurm shows an estimate as a pending job's start. */
    }
    mr_job_builder_total_memory(builder);
    return mr_check_job(job, err);
}
