/* The shape of a value follows the data parser that wrote it, not the release, and one file may mix
 * them. So each value is read by its own JSON type. */
#include "sources/slurm/jobs/squeue_json.h"

#include "engine/jobs/fields.h"
#include "formats/job_file/states.h"
#include "formats/values/scan.h"
#include "formats/values/units.h"
#include "sources/slurm/jobs/amounts.h"

/* Older parsers print Slurm's marks for "unset" and "infinite" as they are. */
#define UNSET_16 0xFFFE
#define UNSET_32 0xFFFFFFFE

enum { ARRAY_EXTRAS = 3 };

typedef struct {
    mr_squeue_job slurm;
    mr_short_text id;
    mr_short_text array_id;
    mr_short_text task_id;
    mr_pair extra[5 + ARRAY_EXTRAS];
    mr_buffer tres;
    int64_t memory_per_node;
    int64_t memory_per_cpu;
} conversion;

#define AT(member) offsetof(conversion, member)

/* Numbers that are 0 unless the record has them below `unset`. */
static const struct {
    const char *key;
    size_t offset;
    int64_t unset;
} numbers[] = {
    {"job_id", AT(slurm.job_id), UNSET_32},
    {"submit_time", AT(slurm.job.submit), MR_NEVER},
    {"start_time", AT(slurm.job.start), MR_NEVER},
    {"start_time", AT(slurm.expected_start), MR_NEVER},
    {"eligible_time", AT(slurm.begin), MR_NEVER},
    {"deadline", AT(slurm.job.deadline), MR_NEVER},
    {"restart_cnt", AT(slurm.job.restarts), UNSET_16},
    {"association_id", AT(slurm.association_id), UNSET_32},
    {"user_id", AT(slurm.user_id), UNSET_32},
    {"array_job_id", AT(slurm.array_job_id), UNSET_32},
    {"tasks", AT(slurm.task_count), UNSET_32},
    {"cpus_per_task", AT(slurm.cpus_per_task), UNSET_16},
    {"tasks_per_node", AT(slurm.tasks_per_node), UNSET_16},
    {"tasks_per_core", AT(slurm.tasks_per_core), UNSET_16},
    {"threads_per_core", AT(slurm.threads_per_core), UNSET_16},
    {"minimum_cpus_per_node", AT(slurm.cpus_per_node), UNSET_16},
    {"node_count", AT(slurm.node_count), UNSET_32},
    {"max_nodes", AT(slurm.max_nodes), UNSET_32},
    {"cpus", AT(slurm.cpu_count), UNSET_32},
    {"max_cpus", AT(slurm.max_cpus), UNSET_32},
    {"time_minimum", AT(slurm.time_min), UNSET_32},
    {"memory_per_node", AT(memory_per_node), MR_UNLIMITED},
    {"memory_per_cpu", AT(memory_per_cpu), MR_UNLIMITED},
};

static const struct {
    const char *key;
    size_t offset;
} texts[] = {
    {"name", AT(slurm.job.name)},
    {"user_name", AT(slurm.job.user)},
    {"group_name", AT(slurm.job.group)},
    {"account", AT(slurm.job.account)},
    {"qos", AT(slurm.job.qos)},
    {"resv_name", AT(slurm.job.reservation)},
    {"comment", AT(slurm.job.comment)},
    {"admin_comment", AT(slurm.job.admin_comment)},
    {"partition", AT(slurm.job.partitions)},
    {"array_task_string", AT(slurm.array_tasks)},
    {"state_reason", AT(slurm.reason)},
};

static const struct {
    const char *name;
    const char *key;
} extras[] = {
    {"constraints", "features"}, {"licenses", "licenses"},   {"wckey", "wckey"},
    {"tres", "tres_req_str"},    {"reason", "state_reason"},
};

/* A word that later parsers wrap in an array of flags, of which it is the first. */
static const char *text_of(const mr_json *record, const char *key)
{
    const mr_json *value = mr_json_get(record, key);
    if (value && value->type == MR_JSON_ARRAY)
        value = value->first;
    return value ? value->text : "";
}

static bool is_true(const mr_json *object, const char *key)
{
    return strcmp(text_of(object, key), "true") == 0;
}

/* A bare number, null, "Infinity" or {"set", "infinite", "number"}. Gives MR_UNSET, MR_UNLIMITED or
 * the number. */
static int number_of(const mr_json *record, const char *key, int64_t *out, mr_error *err)
{
    const mr_json *value = mr_json_get(record, key);
    *out = MR_UNSET;
    if (value && (is_true(value, "infinite") || strcmp(value->text, "Infinity") == 0)) {
        *out = MR_UNLIMITED;
        return 0;
    }
    if (mr_json_get(value, "number")) {
        if (strcmp(text_of(value, "set"), "false") == 0)
            return 0;
        value = mr_json_get(value, "number");
    }
    if (!value || value->type == MR_JSON_NULL)
        return 0;
    if (value->type >= MR_JSON_ARRAY)
        return mr_fail(err, MR_EINVAL, "%s is %s: expected a number", key,
                       mr_json_type_name(value->type));
    int64_t least = strcmp(key, "nice") == 0 ? INT32_MIN : 0;
    if (mr_parse_integer_in(value->text, least, MR_AMOUNT_MAX, out, err) < 0)
        return mr_fail_at(err, "%s", key);
    return 0;
}

static int read_plain_members(conversion *c, const mr_json *record, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(numbers); i++) {
        int64_t value;
        if (number_of(record, numbers[i].key, &value, err) < 0)
            return -1;
        if (value == MR_UNSET || value >= numbers[i].unset)
            value = 0;
        memcpy((char *)c + numbers[i].offset, &value, sizeof value);
    }
    for (size_t i = 0; i < MR_COUNT(texts); i++) {
        const char *text = text_of(record, texts[i].key);
        memcpy((char *)c + texts[i].offset, &text, sizeof text);
    }
    _Static_assert(MR_COUNT(extras) + ARRAY_EXTRAS == MR_COUNT(c->extra),
                   "one pair for each extra");
    for (size_t i = 0; i < MR_COUNT(extras); i++)
        c->extra[i] = (mr_pair){extras[i].name, text_of(record, extras[i].key)};
    c->slurm.job.extra = c->extra;
    c->slurm.job.extra_count = MR_COUNT(extras);
    if (!c->slurm.job_id || !c->slurm.job.submit)
        return mr_fail(err, MR_EINVAL, "%s is unset", c->slurm.job_id ? "submit_time" : "job_id");
    c->id = mr_format_integer(c->slurm.job_id);
    c->slurm.job.id = c->id.text;
    return 0;
}

static int read_times(mr_squeue_job *slurm, mr_error *err)
{
    mr_job *job = &slurm->job;
    int64_t minutes;
    if (number_of(slurm->record, "accrue_time", &job->eligible, err) < 0 ||
        number_of(slurm->record, "time_limit", &minutes, err) < 0)
        return -1;
    if (job->eligible == 0 ||
        (job->eligible == MR_UNSET && mr_json_get(slurm->record, "accrue_time")))
        job->eligible = MR_NEVER;
    /* null is unlimited in the parsers that give the state as a string, and unset in later ones. */
    const mr_json *limit = mr_json_get(slurm->record, "time_limit");
    if (minutes > UNSET_32 || (limit && limit->type == MR_JSON_NULL &&
                               mr_json_get(slurm->record, "job_state")->type == MR_JSON_STRING))
        job->time_limit = MR_UNLIMITED;
    else if (minutes != MR_UNSET && minutes != UNSET_32)
        job->time_limit = minutes * 60;
    slurm->time_min *= 60;
    if (!job->deadline)
        job->deadline = MR_NEVER;
    if (job->state != MR_RUNNING) /* Until then it is a forecast. */
        job->start = 0;
    return 0;
}

static int read_priority(mr_squeue_job *slurm, mr_error *err)
{
    mr_job *job = &slurm->job;
    int64_t priority;
    int64_t nice;
    if (number_of(slurm->record, "priority", &priority, err) < 0 ||
        number_of(slurm->record, "nice", &nice, err) < 0)
        return -1;
    slurm->priority = priority == MR_UNSET ? 0 : MR_MIN(priority, MR_PRIORITY_MAX);
    if (nice != MR_UNSET) /* Before 23.11.1 a negative one is printed as unsigned. */
        job->nice = nice > INT32_MAX ? nice - (INT64_C(1) << 32) : nice;
    if (job->state != MR_READY)
        return 0;
    if (priority == 0 || is_true(slurm->record, "hold"))
        job->state = MR_HELD;
    else if (strstr(text_of(slurm->record, "dependency"), "(unfulfilled)"))
        job->state = MR_BLOCKED; /* The reason says so only once the scheduler has looked. */
    else if (priority == MR_UNSET || mr_state_for_reason(slurm->reason) == MR_BLOCKED)
        job->state = mr_state_for_reason(slurm->reason);
    return 0;
}

static mr_slurm_sharing sharing_of(const mr_json *record)
{
    static const struct {
        const char *word;
        mr_slurm_sharing sharing;
    } kinds[] = {
        {"none", MR_SHARING_EXCLUSIVE},
        {"node", MR_SHARING_EXCLUSIVE},
        {"user", MR_SHARING_USER},
        {"mcs", MR_SHARING_MCS},
        {"topo", MR_SHARING_TOPOLOGY},
        {"shared", MR_SHARING_OVERSUBSCRIBE},
        {"oversubscribe", MR_SHARING_OVERSUBSCRIBE},
    };
    const char *word = text_of(record, "shared");
    if (!*word) /* From 26.05. */
        word = text_of(record, "exclusive");
    for (size_t i = 0; i < MR_COUNT(kinds); i++) {
        if (mr_same_word(word, kinds[i].word))
            return kinds[i].sharing;
    }
    return is_true(record, "exclusive") ? MR_SHARING_EXCLUSIVE : MR_SHARING_DEFAULT;
}

/* Of "1,3,5-9:2%4". Slurm cuts a long list with "...", and the count is then of what it shows. */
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

static int read_array(mr_squeue_job *slurm, mr_error *err)
{
    int64_t task;
    if (number_of(slurm->record, "array_task_id", &task, err) < 0)
        return -1;
    slurm->array_task_id = task >= 0 && task < UNSET_32 ? task : -1;
    if (*slurm->array_tasks && count_array_tasks(slurm->array_tasks, &slurm->job.tasks, err) < 0)
        return mr_fail_at(err, "array_task_string");
    return 0;
}

/* A pending job's request; a running job's allocation. */
static int read_amounts(conversion *c, mr_error *err)
{
    mr_job *job = &c->slurm.job;
    const mr_json *record = c->slurm.record;
    bool allocated = job->state == MR_RUNNING && *text_of(record, "tres_alloc_str");
    const char *key = allocated ? "tres_alloc_str" : "tres_req_str";
    mr_slurm_request request = {
        .tres = text_of(record, key),
        .cpus = c->slurm.cpu_count,
        .nodes = c->slurm.node_count,
        .tasks = c->slurm.task_count,
        .memory_per_node = c->memory_per_node,
        .memory_per_cpu = c->memory_per_cpu,
        .tres_per_job = text_of(record, "tres_per_job"),
        .tres_per_node = text_of(record, "tres_per_node"),
        .tres_per_task = text_of(record, "tres_per_task"),
    };
    c->slurm.cpus_per_gpu = mr_count_gpus(text_of(record, "cpus_per_tres"));
    if (mr_read_slurm_amounts(job, &request, &c->tres, err) < 0)
        return mr_fail_at(err, "%s", key);
    return 0;
}

static int read_job(conversion *c, mr_error *err)
{
    mr_squeue_job *slurm = &c->slurm;
    slurm->sharing = sharing_of(slurm->record);
    if (read_plain_members(c, slurm->record, err) < 0)
        return -1;
    if (read_priority(slurm, err) < 0 || read_times(slurm, err) < 0 || read_array(slurm, err) < 0 ||
        read_amounts(c, err) < 0 || mr_check_job(&slurm->job, err) < 0)
        return mr_fail_at(err, "job %s", slurm->job.id);
    return 0;
}

static void add_array_extras(conversion *c)
{
    mr_squeue_job *slurm = &c->slurm;
    if (!slurm->array_job_id)
        return;
    c->array_id = mr_format_integer(slurm->array_job_id);
    if (slurm->array_task_id >= 0)
        c->task_id = mr_format_integer(slurm->array_task_id);
    c->extra[slurm->job.extra_count++] = (mr_pair){"array_job_id", c->array_id.text};
    c->extra[slurm->job.extra_count++] = (mr_pair){"array_task_id", c->task_id.text};
    c->extra[slurm->job.extra_count++] = (mr_pair){"array_tasks", slurm->array_tasks};
}

static mr_record_outcome convert(const mr_json *record, mr_squeue_sink sink, void *data,
                                 mr_error *err)
{
    if (!mr_json_get(record, "job_id") || !mr_json_get(record, "job_state"))
        return MR_RECORD_DECLINED;
    conversion c = {.slurm = {.job = mr_job_defaults(), .record = record}};
    if (mr_parse_state(text_of(record, "job_state"), &c.slurm.job.state, err) < 0) {
        mr_prefix_error(err, "job_state");
        return MR_RECORD_FAILED;
    }
    if (c.slurm.job.state == MR_FINISHED)
        return MR_RECORD_FINISHED;
    bool taken = read_job(&c, err) == 0;
    if (taken) {
        add_array_extras(&c);
        taken = sink(data, &c.slurm, err) >= 0;
    }
    mr_buffer_clear(&c.tres);
    return taken ? MR_RECORD_TAKEN : MR_RECORD_FAILED;
}

typedef struct {
    mr_job_sink job_sink;
    mr_squeue_sink squeue_sink;
    void *data;
} destination;

static int give_job_alone(void *data, const mr_squeue_job *job, mr_error *err)
{
    const destination *to = data;
    return to->job_sink(to->data, &job->job, err);
}

mr_record_outcome mr_squeue_convert(const mr_json *record, mr_job_sink sink, void *data,
                                    mr_error *err)
{
    return convert(record, give_job_alone, &(destination){.job_sink = sink, .data = data}, err);
}

int mr_read_squeue_record(const mr_json *record, mr_squeue_sink sink, void *data, mr_error *err)
{
    mr_record_outcome outcome = convert(record, sink, data, err);
    if (outcome == MR_RECORD_DECLINED)
        return mr_fail(err, MR_EINVAL,
                       "the record lacks job_id or job_state: expected what squeue --json prints");
    return outcome == MR_RECORD_FAILED ? -1 : 0;
}

static int on_record(void *data, const mr_json_record *record, mr_error *err)
{
    const destination *to = data;
    return mr_read_squeue_record(record->object, to->squeue_sink, to->data, err);
}

int mr_read_squeue_json(const char *path, mr_squeue_sink sink, void *data, mr_error *err)
{
    destination to = {.squeue_sink = sink, .data = data};
    mr_json_reader reader = {
        .record = on_record, .list = "jobs", .wrapper = mr_json_reject_errors, .data = &to};
    mr_input *input = mr_input_open(path, err);
    int status = input ? mr_read_json(input, &reader, err) : -1;
    mr_input_close(input);
    return status;
}
