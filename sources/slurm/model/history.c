#include "sources/slurm/model/history.h"

#include "formats/job_file/table.h"
#include "formats/values/scan.h"
#include "sources/slurm/model/attempts.h"
#include "sources/slurm/model/submit_line.h"

#include <stdlib.h>
#include <strings.h>

#define VALUE_MAX INT64_C(100000000000) /* Sums of times and amounts below it cannot overflow. */

typedef struct {
    const mr_history_options *options;
    const mr_sched_cluster *cluster;
    mr_slurm_history *history;
    const mr_job_file_table *table; /* At its current row. */
    mr_node_list nodes;             /* Where that row's job ran. */
    mr_job_draft draft;
    mr_error *err;
} row_reader;

static int check_header(const mr_job_file_table *table, const mr_table_row *header, mr_error *err)
{
    const char *missing = !mr_header_has_field(header, "id")          ? "JobID"
                          : !mr_header_has_field(header, "submit")    ? "Submit"
                          : !mr_job_table_has(table, MR_COLUMN_START) ? "Start"
                          : !mr_job_table_has(table, MR_COLUMN_END)   ? "End"
                                                                      : NULL;
    if (missing)
        return mr_fail(err, MR_EINVAL,
                       "the model of Slurm needs the column %s: add it to sacct's --format, or use "
                       "moonrank slurm capture --history",
                       missing);
    return 0;
}

/* A total for which sacct was not asked would read as 0. */
static int check_header_for_policies(const mr_job_file_table *table, const mr_table_row *header,
                                     mr_error *err)
{
    bool has_limit = mr_job_table_has(table, MR_COLUMN_TIME_LIMIT) ||
                     mr_job_table_has(table, MR_COLUMN_TIME_LIMIT_RAW);
    bool has_tres = mr_job_table_has(table, MR_COLUMN_REQ_TRES) ||
                    mr_job_table_has(table, MR_COLUMN_ALLOC_TRES);
    const char *missing = !mr_header_has_field(header, "user")      ? "User"
                          : !mr_header_has_field(header, "account") ? "Account"
                          : !has_limit                              ? "Timelimit"
                          : !has_tres                               ? "ReqTRES"
                                                                    : NULL;
    if (missing)
        return mr_fail(err, MR_EINVAL,
                       "a policy's history needs the column %s: add it to sacct's --format, or use "
                       "moonrank slurm capture --history",
                       missing);
    return check_header(table, header, err);
}

static const char *cell(const row_reader *r, const char *name)
{
    const char *text = mr_job_table_named(r->table, name);
    return mr_is_missing_word(text) || strcmp(text, "None assigned") == 0 ? "" : text;
}

static bool has_state(const row_reader *r, const char *state)
{
    return strncasecmp(mr_job_table_cell(r->table, MR_COLUMN_STATE), state, strlen(state)) == 0;
}

/* ---- Times ---------------------------------------------------------------------------------- */

static int read_time(row_reader *r, mr_slurm_column column, mr_time *time)
{
    int status = mr_job_table_number(r->table, column, time, r->err);
    *time = *time < 0 || *time > VALUE_MAX ? MR_UNSET : *time;
    return status;
}

/* A job that has not ended, or that was cancelled before it started, is taken to need its limit. */
static void set_run_time(row_reader *r, mr_time elapsed)
{
    mr_sched_job *job = &r->draft.job;
    const mr_job_record *record = &r->draft.record;
    bool has_limit = job->job.time_limit > 0 && job->job.time_limit < MR_SCHED_YEAR;
    if (record->start != MR_UNSET && record->end != MR_UNSET)
        job->run_time = elapsed >= 0 ? elapsed : record->end - record->start;
    else
        job->run_time = has_limit ? job->job.time_limit : elapsed;
    job->run_time = MR_MIN(MR_MAX(job->run_time, 1), MR_SCHED_YEAR);
    if (record->start == MR_UNSET && record->end != MR_UNSET)
        job->cancel_at = MR_MAX(record->end, 1);
}

static int read_times(row_reader *r)
{
    mr_job_record *record = &r->draft.record;
    mr_time elapsed;
    if (read_time(r, MR_COLUMN_ELIGIBLE, &record->eligible) < 0 ||
        read_time(r, MR_COLUMN_START, &record->start) < 0 ||
        read_time(r, MR_COLUMN_END, &record->end) < 0 ||
        read_time(r, MR_COLUMN_ELAPSED, &elapsed) < 0)
        return -1;
    /* For a job that was cancelled while it waited, some releases print its end as its start. */
    if (has_state(r, "PENDING") ||
        (has_state(r, "CANCELLED") && record->start == record->end && !*record->hosts))
        record->start = MR_UNSET;
    record->last_start = record->start;
    set_run_time(r, elapsed);
    if (has_state(r, "PREEMPTED") && record->start != MR_UNSET) {
        record->preemptions = 1;
        record->lost_seconds = r->draft.job.run_time;
    }
    record->was_interrupted = has_state(r, "PREEMPTED") || has_state(r, "REQUEUE") ||
                              has_state(r, "NODE_FAIL") || has_state(r, "RESIZING");
    record->is_main_start = strstr(cell(r, "Flags"), "SchedMain");
    r->draft.job.fails = mr_job_table_has(r->table, MR_COLUMN_STATE) && record->end != MR_UNSET &&
                         !has_state(r, "COMPLETED");
    return 0;
}

/* ---- Resources ------------------------------------------------------------------------------ */

static int read_requested(row_reader *r, mr_tres_kind kind, int64_t *amount)
{
    int64_t found = -1;
    if (mr_parse_tres_amount(cell(r, "ReqTRES"), kind, &found, r->err) < 0 ||
        (found <= 0 && *amount <= 0 && mr_job_table_amount(r->table, kind, &found, r->err) < 0))
        return -1;
    *amount = MR_MAX(found > 0 ? found : *amount, 0);
    return *amount > VALUE_MAX ? mr_fail(r->err, MR_EINVAL, "an amount is too large for a replay")
                               : 0;
}

/* sacct does not record --exclusive, but it shows as more CPUs than were asked for: whole nodes. */
static bool held_whole_nodes(const row_reader *r, int64_t held_cpus)
{
    int64_t cpus = 0, rounded = r->draft.job.job.cpus;
    for (size_t i = 0; i < r->nodes.count; i++) {
        const mr_sched_node *node = &r->cluster->nodes[r->nodes.items[i]];
        cpus += node->resources.cpus;
        rounded += node->cpus_per_unit - 1;
    }
    return held_cpus == cpus && held_cpus > rounded;
}

static int read_resources(row_reader *r)
{
    mr_sched_job *given = &r->draft.job;
    mr_job *job = &given->job;
    int64_t cpus = 0, nodes = 0;
    if (read_requested(r, MR_TRES_CPU, &job->cpus) < 0 ||
        read_requested(r, MR_TRES_NODE, &job->nodes) < 0 ||
        read_requested(r, MR_TRES_MEMORY, &job->memory) < 0 ||
        read_requested(r, MR_TRES_GPU, &job->gpus) < 0 ||
        mr_job_table_amount(r->table, MR_TRES_CPU, &cpus, r->err) < 0 ||
        mr_job_table_amount(r->table, MR_TRES_NODE, &nodes, r->err) < 0)
        return -1;
    job->nodes = MR_MAX(job->nodes, 1);
    job->cpus = MR_MAX(job->cpus, job->nodes);
    job->placed_cpus = cpus > job->cpus ? MR_MIN(cpus, VALUE_MAX) : 0;
    given->is_exclusive = held_whole_nodes(r, cpus);
    given->may_spread =
        nodes > job->nodes || job->cpus % job->nodes || mr_must_spread(r->cluster, job);
    if (job->gpus && nodes > job->nodes && nodes <= job->cpus)
        job->nodes = nodes;
    given->constraints = cell(r, "Constraints");
    r->draft.record.billing =
        mr_tres_find(cell(r, "AllocTRES"), "billing", strlen("billing"), (double)cpus);
    return mr_workload_gpu_type(&r->history->workload, cell(r, "ReqTRES"), &r->draft, r->err);
}

/* ---- The command line ----------------------------------------------------------------------- */

/* Sets `value` to a lasting copy of an option's value, or to NULL if the option is not given. */
static int read_option(row_reader *r, const char *name, char letter, const char **value)
{
    mr_symbols *strings = &r->history->workload.strings;
    mr_item found;
    *value = NULL;
    if (!mr_find_submit_option(cell(r, "SubmitLine"), name, letter, &found))
        return 0;
    uint32_t symbol = mr_symbols_add_bytes(strings, found.start, found.length);
    if (symbol == MR_NONE)
        return mr_fail_memory(r->err);
    *value = mr_symbols_text(strings, symbol);
    return 0;
}

/* Slurm also takes the name of a file here, so what is not a list of nodes is ignored. */
static void read_node_options(row_reader *r, const char *required, const char *excluded)
{
    mr_sched_job *job = &r->draft.job;
    mr_workload *workload = &r->history->workload;
    mr_workload_nodes(workload, r->cluster, mr_or_empty(required), &job->only_nodes, NULL);
    mr_workload_nodes(workload, r->cluster, mr_or_empty(excluded), &job->excluded_nodes, NULL);
    if (job->only_nodes && (int64_t)job->only_nodes->count < job->job.nodes)
        job->only_nodes = NULL;
}

static int read_submit_line(row_reader *r)
{
    mr_sched_job *job = &r->draft.job;
    const char *array, *partitions, *nice, *exclusive, *no_requeue, *required, *excluded;
    if (!*cell(r, "SubmitLine"))
        return 0;
    r->history->has_submit_lines = true;
    if (read_option(r, "dependency", 'd', &r->draft.record.dependency) < 0 ||
        read_option(r, "array", 'a', &array) < 0 ||
        read_option(r, "partition", 'p', &partitions) < 0 || read_option(r, "nice", 0, &nice) < 0 ||
        read_option(r, "exclusive", 0, &exclusive) < 0 ||
        read_option(r, "no-requeue", 0, &no_requeue) < 0 ||
        read_option(r, "nodelist", 'w', &required) < 0 ||
        read_option(r, "exclude", 'x', &excluded) < 0)
        return -1;
    const char *percent = strchr(mr_or_empty(array), '%');
    int64_t throttle = 0;
    if (percent && mr_parse_integer_in(percent + 1, 0, MR_TASKS_MAX, &throttle, NULL) == 0)
        job->throttle = (uint32_t)throttle;
    if (partitions && mr_position_in_list(partitions, mr_or_empty(job->job.partitions)) != SIZE_MAX)
        job->job.partitions = partitions;
    if (nice)
        mr_parse_integer_in(*nice ? nice : "100", -MR_SITE_MAX, MR_SITE_MAX, &job->job.nice, NULL);
    job->is_exclusive |= exclusive && !*exclusive;
    job->forbids_requeue = no_requeue != NULL;
    read_node_options(r, required, excluded);
    return 0;
}

/* Eligible reflects the recorded schedule, so it counts only where its cause is not known. */
static void set_eligibility(row_reader *r)
{
    mr_sched_job *job = &r->draft.job;
    const mr_job_record *record = &r->draft.record;
    bool has_known_cause = *mr_or_empty(record->dependency) || job->throttle;
    bool was_never_eligible = mr_job_table_has(r->table, MR_COLUMN_ELIGIBLE) &&
                              record->eligible == MR_UNSET && record->start == MR_UNSET;
    job->job.state = was_never_eligible && !has_known_cause ? MR_HELD : MR_READY;
    if (!has_known_cause && (record->start == MR_UNSET || record->eligible <= record->start))
        job->begin = MR_MAX(record->eligible, 0);
    job->job.eligible = MR_UNSET;
    job->job.start = 0;
    job->job.extra_count = 0;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static int read_nodes(row_reader *r)
{
    size_t unknown = 0;
    r->nodes.count = 0;
    r->draft.record.hosts = cell(r, "NodeList");
    if (mr_read_node_list(r->cluster, r->draft.record.hosts, &r->nodes, &unknown, r->err) < 0)
        return mr_fail_at(r->err, "NodeList");
    r->history->on_unknown_nodes += unknown > 0;
    return 0;
}

static int add_drafts(row_reader *r)
{
    mr_job_record *record = &r->draft.record;
    const char *id = r->draft.job.job.id, *raw = cell(r, "JobIDRaw");
    mr_scan_digits(&id, &record->number);
    if (!mr_scan_digits(&raw, &record->raw_id))
        record->raw_id = record->number;
    if (mr_scan_char(&id, '+'))
        record->number = record->raw_id;
    if (mr_scan_char(&id, '_') && mr_scan_char(&id, '['))
        return mr_workload_add_tasks(&r->history->workload, r->draft, id, r->err);
    if (id[-1] == '_')
        mr_scan_digits(&id, &record->task);
    return mr_workload_add(&r->history->workload, r->draft, r->err);
}

static int take_job(void *data, const mr_job_file_table *table, mr_job_builder *builder,
                    mr_error *err)
{
    row_reader *r = data;
    mr_job *job = &builder->job;
    const char *id = mr_job_table_cell(table, MR_COLUMN_JOB_ID);
    if (!mr_cluster_filter_accepts(&r->history->clusters, table))
        return 0;
    job->id = *id ? id : mr_or_empty(job->id);
    if (!mr_is_slurm_job_id(job->id))
        return mr_reject_value(err, job->id, "a job id: expected one such as 17 or 17_3");
    if (job->submit < 0 || job->submit > VALUE_MAX)
        return mr_fail(err, MR_EINVAL, "job %s has no submit time", mr_excerpt(job->id).text);
    job->nodes = MR_MAX(job->nodes, 1);
    mr_job_builder_total_memory(builder);
    r->table = table;
    r->err = err;
    r->draft = mr_job_draft_of(job);
    if (read_nodes(r) < 0 || read_times(r) < 0 || read_resources(r) < 0 || read_submit_line(r) < 0)
        return -1;
    if (r->draft.record.end != MR_UNSET && r->draft.record.end < r->options->since)
        return 0;
    set_eligibility(r);
    return add_drafts(r);
}

int mr_read_slurm_history(mr_input *input, const mr_history_options *options,
                          mr_slurm_history *history, mr_error *err)
{
    row_reader rows = {.options = options, .cluster = &options->model->cluster, .history = history};
    mr_job_reader notes = {.log = options->log, .log_data = options->log_data};
    mr_job_parser parser = {.reader = &notes, .name = mr_input_name(input)};
    mr_job_table_reader reader = {options->is_for_policies ? check_header_for_policies
                                                           : check_header,
                                  take_job, &rows, options->columns, .is_log = true};
    history->clusters.own = options->cluster_name;
    int status = mr_read_job_table(&parser, input, &reader, err);
    mr_job_parser_clear(&parser);
    free(rows.nodes.items);
    if (status < 0 || mr_cluster_filter_check(&history->clusters, mr_input_name(input), err) < 0 ||
        mr_join_attempts(&history->workload, &history->repeated_rows, err) < 0)
        return -1;
    return mr_workload_finish(&history->workload, err);
}
