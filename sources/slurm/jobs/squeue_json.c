/* The shape of a value follows the data parser that wrote it, not the release, and one file may mix
 * them. So each value is read by its own JSON type. */
#include "sources/slurm/jobs/squeue_json.h"

#include "engine/jobs/fields.h"
#include "formats/job_file/states.h"
#include "formats/values/scan.h"

/* Older parsers print Slurm's NO_VAL16 and NO_VAL, and INFINITE above them, as plain numbers. */
#define UNSET_16 0xFFFE
#define UNSET_32 0xFFFFFFFE

#define AT(member) offsetof(mr_slurm_job, member)

/* Numbers that are 0 unless the record has them below `unset`. */
static const struct {
    const char *key;
    size_t offset;
    int64_t unset;
} number_members[] = {
    {"job_id", AT(job_id), UNSET_32},
    {"submit_time", AT(job.submit), MR_NEVER},
    {"start_time", AT(job.start), MR_NEVER},
    {"start_time", AT(expected_start), MR_NEVER},
    {"eligible_time", AT(begin), MR_NEVER},
    {"deadline", AT(job.deadline), MR_NEVER},
    {"restart_cnt", AT(job.restarts), UNSET_16},
    {"array_job_id", AT(array_job_id), UNSET_32},
    {"het_job_id", AT(het_job_id), UNSET_32},
    {"het_job_offset", AT(het_job_offset), UNSET_32},
    {"tasks", AT(task_count), UNSET_32},
    {"cpus_per_task", AT(cpus_per_task), UNSET_16},
    {"tasks_per_node", AT(tasks_per_node), UNSET_16},
    {"tasks_per_core", AT(tasks_per_core), UNSET_16},
    {"threads_per_core", AT(threads_per_core), UNSET_16},
    {"minimum_cpus_per_node", AT(min_cpus_per_node), UNSET_16},
    {"node_count", AT(node_count), UNSET_32},
    {"max_nodes", AT(max_nodes), UNSET_32},
    {"cpus", AT(cpu_count), UNSET_32},
    {"max_cpus", AT(max_cpus), UNSET_32},
    {"memory_per_node", AT(memory_per_node), MR_UNLIMITED},
    {"memory_per_cpu", AT(memory_per_cpu), MR_UNLIMITED},
};

static const struct {
    const char *key;
    size_t offset;
} string_members[] = {
    {"name", AT(job.name)},
    {"user_name", AT(job.user)},
    {"group_name", AT(job.group)},
    {"account", AT(job.account)},
    {"qos", AT(job.qos)},
    {"resv_name", AT(job.reservation)},
    {"comment", AT(job.comment)},
    {"admin_comment", AT(job.admin_comment)},
    {"partition", AT(job.partitions)},
    {"array_task_string", AT(array_tasks)},
    {"state_reason", AT(reason)},
    {"dependency", AT(dependency)},
    {"features", AT(constraints)},
    {"licenses", AT(licenses)},
    {"wckey", AT(wckey)},
    {"tres_req_str", AT(requested_tres)},
    {"tres_alloc_str", AT(allocated_tres)},
    {"tres_per_job", AT(tres_per_job)},
    {"tres_per_node", AT(tres_per_node)},
    {"tres_per_task", AT(tres_per_task)},
    {"nodes", AT(nodes)},
    {"required_nodes", AT(required_nodes)},
    {"excluded_nodes", AT(excluded_nodes)},
};

/* Returns a member's string. Later parsers wrap some in an array of flags, where it comes first. */
static const char *string_of(const mr_json *record, const char *key)
{
    const mr_json *value = mr_json_get(record, key);
    if (value && value->type == MR_JSON_ARRAY)
        value = value->first;
    return value ? value->text : "";
}

static bool is_true(const mr_json *object, const char *key)
{
    return strcmp(string_of(object, key), "true") == 0;
}

/* Reads a bare number, null, "Infinity" or {"set", "infinite", "number"} as the number, MR_UNSET or
 * MR_UNLIMITED. */
static int number_of(const mr_json *record, const char *key, int64_t *out, mr_error *err)
{
    const mr_json *value = mr_json_get(record, key);
    *out = MR_UNSET;
    if (value && (is_true(value, "infinite") || strcmp(value->text, "Infinity") == 0)) {
        *out = MR_UNLIMITED;
        return 0;
    }
    if (mr_json_get(value, "number")) {
        if (strcmp(string_of(value, "set"), "false") == 0)
            return 0;
        value = mr_json_get(value, "number");
    }
    if (!value || value->type == MR_JSON_NULL)
        return 0;
    if (value->type >= MR_JSON_ARRAY)
        return mr_fail(err, MR_EINVAL, "%s is %s: expected a number", key,
                       mr_json_type_name(value->type));
    int64_t min = strcmp(key, "nice") == 0 ? INT32_MIN : 0;
    if (mr_parse_integer_in(value->text, min, MR_AMOUNT_MAX, out, err) < 0)
        return mr_fail_at(err, "%s", key);
    return 0;
}

static int read_plain_members(mr_slurm_job *slurm, const mr_json *record, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(number_members); i++) {
        int64_t value;
        if (number_of(record, number_members[i].key, &value, err) < 0)
            return -1;
        if (value == MR_UNSET || value >= number_members[i].unset)
            value = 0;
        memcpy((char *)slurm + number_members[i].offset, &value, sizeof value);
    }
    for (size_t i = 0; i < MR_COUNT(string_members); i++) {
        const char *text = string_of(record, string_members[i].key);
        memcpy((char *)slurm + string_members[i].offset, &text, sizeof text);
    }
    if (!slurm->job_id || !slurm->job.submit)
        return mr_fail(err, MR_EINVAL, "%s is unset", slurm->job_id ? "submit_time" : "job_id");
    return 0;
}

static int read_times(mr_job *job, const mr_json *record, mr_error *err)
{
    int64_t minutes;
    if (number_of(record, "accrue_time", &job->eligible, err) < 0 ||
        number_of(record, "time_limit", &minutes, err) < 0)
        return -1;
    if (job->eligible == MR_UNSET && mr_json_get(record, "accrue_time"))
        job->eligible = MR_NEVER;
    /* null is unlimited in the parsers that print the state as a string, and unset in later ones.
     */
    const mr_json *limit = mr_json_get(record, "time_limit");
    if (minutes > UNSET_32 || (limit && limit->type == MR_JSON_NULL &&
                               mr_json_get(record, "job_state")->type == MR_JSON_STRING))
        job->time_limit = MR_UNLIMITED;
    else if (minutes != MR_UNSET && minutes != UNSET_32)
        job->time_limit = minutes * 60;
    return 0;
}

static int read_priority(mr_slurm_job *slurm, const mr_json *record, mr_error *err)
{
    int64_t nice;
    if (number_of(record, "priority", &slurm->priority, err) < 0 ||
        number_of(record, "nice", &nice, err) < 0)
        return -1;
    slurm->priority = MR_MIN(slurm->priority, MR_PRIORITY_MAX);
    if (nice != MR_UNSET) /* Before 23.11.1 a negative value is printed as unsigned. */
        slurm->job.nice = nice > INT32_MAX ? nice - (INT64_C(1) << 32) : nice;
    if (slurm->job.state == MR_READY && is_true(record, "hold"))
        slurm->job.state = MR_HELD;
    return 0;
}

static mr_slurm_sharing sharing_of(const mr_json *record)
{
    const char *word = string_of(record, "shared");
    if (!*word) /* From 26.05. */
        word = string_of(record, "exclusive");
    if (mr_same_word(word, "user"))
        return MR_SHARING_USER;
    bool is_exclusive =
        mr_same_word(word, "none") || mr_same_word(word, "node") || is_true(record, "exclusive");
    return is_exclusive ? MR_SHARING_EXCLUSIVE : MR_SHARING_DEFAULT;
}

/* Counts the tasks in a list such as "1,3,5-9:2%4". Slurm cuts a long list with "...", and then
 * only the tasks that it shows are counted. */
static int count_array_tasks(const char *list, int64_t *count, mr_error *err)
{
    const char *text = list;
    const char *cut = strstr(list, "...");
    *count = 0;
    do {
        if (cut && !memchr(text, ',', (size_t)(cut - text))) {
            ++*count;
            return 0;
        }
        int64_t first;
        int64_t step = 1;
        bool valid = mr_scan_digits(&text, &first);
        int64_t last = first;
        if (mr_scan_char(&text, '-'))
            mr_scan_digits(&text, &last);
        if (mr_scan_char(&text, ':'))
            mr_scan_digits(&text, &step);
        if (!valid || last < first || last > UINT32_MAX || !step || !strchr(",%", *text))
            return mr_reject_value(err, list,
                                   "a list of array tasks: expected one such as 1,3,5-9:2%4");
        *count += (last - first) / step + 1;
    } while (mr_scan_char(&text, ','));
    return 0;
}

static int read_array(mr_slurm_job *slurm, const mr_json *record, mr_error *err)
{
    int64_t task;
    if (number_of(record, "array_task_id", &task, err) < 0)
        return -1;
    slurm->array_task_id = task >= 0 && task < UNSET_32 ? task : -1;
    if (*slurm->array_tasks && count_array_tasks(slurm->array_tasks, &slurm->job.tasks, err) < 0)
        return mr_fail_at(err, "array_task_string");
    return 0;
}

/* The state is one word, or an array of the base state and its flags. */
static bool has_state(const mr_json *record, const char *name)
{
    const mr_json *state = mr_json_get(record, "job_state");
    for (const mr_json *flag = state->first; flag; flag = flag->next) {
        if (mr_same_word(flag->text, name))
            return true;
    }
    return mr_same_word(state->text, name);
}

static int read_job(mr_slurm_job *slurm, const mr_json *record, mr_error *err)
{
    slurm->is_expedited = has_state(record, "EXPEDITING");
    slurm->sharing = sharing_of(record);
    const char *requeue = string_of(record, "requeue");
    slurm->forbids_requeue = strcmp(requeue, "false") == 0 || strcmp(requeue, "0") == 0;
    slurm->cpus_per_gpu = mr_count_gpus(string_of(record, "cpus_per_tres"));
    if (read_plain_members(slurm, record, err) < 0)
        return -1;
    if (read_priority(slurm, record, err) < 0 || read_times(&slurm->job, record, err) < 0 ||
        read_array(slurm, record, err) < 0)
        return mr_fail_at(err, "job %s", mr_format_integer(slurm->job_id).text);
    return 0;
}

static mr_record_outcome read_record(const mr_json *record, mr_slurm_job *slurm, mr_error *err)
{
    if (!mr_json_get(record, "job_id") || !mr_json_get(record, "job_state"))
        return MR_RECORD_DECLINED;
    *slurm = mr_slurm_job_defaults();
    if (mr_parse_state(string_of(record, "job_state"), &slurm->job.state, err) < 0) {
        mr_prefix_error(err, "job_state");
        return MR_RECORD_FAILED;
    }
    if (slurm->job.state == MR_FINISHED)
        return MR_RECORD_FINISHED;
    return read_job(slurm, record, err) < 0 ? MR_RECORD_FAILED : MR_RECORD_TAKEN;
}

int mr_squeue_job_convert(mr_slurm_job *slurm, mr_slurm_job_strings *strings, mr_error *err)
{
    if (mr_slurm_job_convert(slurm, strings, err) < 0 || mr_check_job(&slurm->job, err) < 0)
        return mr_fail_at(err, "job %s", slurm->job.id);
    return 0;
}

mr_record_outcome mr_squeue_convert(const mr_json *record, mr_job_sink sink, void *data,
                                    mr_error *err)
{
    mr_slurm_job slurm;
    mr_slurm_job_strings strings = {0};
    mr_record_outcome outcome = read_record(record, &slurm, err);
    if (outcome == MR_RECORD_TAKEN &&
        (mr_squeue_job_convert(&slurm, &strings, err) < 0 || sink(data, &slurm.job, err) < 0))
        outcome = MR_RECORD_FAILED;
    mr_buffer_clear(&strings.tres);
    return outcome;
}

int mr_read_squeue_record(const mr_json *record, mr_slurm_job_sink sink, void *data, mr_error *err)
{
    mr_slurm_job slurm;
    mr_record_outcome outcome = read_record(record, &slurm, err);
    if (outcome == MR_RECORD_TAKEN)
        return sink(data, &slurm, err);
    if (outcome == MR_RECORD_DECLINED)
        return mr_fail(err, MR_EINVAL,
                       "the record lacks job_id or job_state: expected what squeue --json prints");
    return outcome == MR_RECORD_FAILED ? -1 : 0;
}

typedef struct {
    mr_slurm_job_sink sink;
    void *data;
} destination;

static int on_record(void *data, const mr_json_record *record, mr_error *err)
{
    const destination *to = data;
    return mr_read_squeue_record(record->object, to->sink, to->data, err);
}

int mr_read_squeue_json(const char *path, mr_slurm_job_sink sink, void *data, mr_error *err)
{
    destination to = {sink, data};
    mr_json_reader reader = {
        .record = on_record, .list = "jobs", .wrapper = mr_json_reject_errors, .data = &to};
    mr_input *input = mr_input_open(path, err);
    int status = input ? mr_read_json(input, &reader, err) : -1;
    mr_input_close(input);
    return status;
}
