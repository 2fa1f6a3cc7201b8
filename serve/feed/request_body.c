#include "serve/feed/request_body.h"

#include "formats/io/text.h"
#include "formats/job_file/states.h"
#include "serve/feed/leases.h"
#include "serve/feed/resources.h"
#include "util/comma_list.h"
#include "util/hash.h"

#define BODY_NAME "the body"

void mr_request_body_clear(mr_request_body *body)
{
    mr_job_parser_clear(&body->parser);
    mr_owned_job_clear(&body->changed);
    mr_buffer_clear(&body->resources);
}

static int read_body(const mr_buffer *body, const mr_json_reader *reader, mr_error *err)
{
    mr_input *input = mr_input_from_memory(BODY_NAME, mr_or_empty(body->bytes), body->length, err);
    int result = input ? mr_read_json(input, reader, err) : -1;
    mr_input_close(input);
    return result;
}

typedef struct {
    mr_json_sink sink;
    void *data;
    size_t count;
} only_object;

static int take_only_object(void *data, const mr_json_record *record, mr_error *err)
{
    only_object *only = data;
    if (only->count++)
        return mr_fail(err, MR_EINVAL, "found a second object: expected one");
    return only->sink(only->data, record, err);
}

int mr_read_body_object(const mr_buffer *body, mr_json_sink sink, void *data, mr_error *err)
{
    only_object only = {sink, data, 0};
    mr_json_reader reader = {.record = take_only_object, .data = &only};
    return body->length ? read_body(body, &reader, err) : 0;
}

/* A body with a backslash does not count as ASCII, since an escape can stand for any bytes. */
static bool is_ascii(const mr_buffer *body)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < body->length; i++)
        bits |= (unsigned char)body->bytes[i];
    return bits < 0x80 && !memchr(body->bytes, '\\', body->length);
}

static bool is_utf8(const char *text)
{
    while (*text) {
        const char *start = text;
        if ((unsigned char)*text < 0x80)
            text++;
        else if (mr_utf8_next(&text) == 0xFFFD && text - start == 1)
            return false;
    }
    return true;
}

/* Rejects strings that are not UTF-8. Replies would alter them, so a worker could not name its
 * job. */
static int check_utf8(const mr_json *parent, mr_error *err)
{
    for (const mr_json *member = parent->first; member; member = member->next) {
        if (!is_utf8(member->key) || !is_utf8(member->text))
            return mr_fail(err, MR_EINVAL, "'%s' is not UTF-8: send the body in that encoding",
                           mr_excerpt(is_utf8(member->key) ? member->text : member->key).text);
        if (member->first && check_utf8(member, err) < 0)
            return -1;
    }
    return 0;
}

static int read_job_object(mr_request_body *body, const mr_json *object, const char *ignored,
                           mr_error *err)
{
    if (!body->is_ascii && check_utf8(object, err) < 0)
        return -1;
    body->parser.reader = &body->reader;
    body->parser.name = BODY_NAME;
    body->parser.is_exact = true;
    return mr_read_job_object(&body->parser, object, ignored, err);
}

/* Sets the `tres` of the job that has just been read. `resources` is an object, or null. */
static int read_resources(mr_request_body *body, const mr_json *resources, mr_error *err)
{
    if (mr_read_resources(resources, &body->resources, err) < 0)
        return -1;
    body->parser.builder.job.tres = resources->first ? mr_buffer_text(&body->resources) : NULL;
    body->parser.named |= UINT64_C(1) << (mr_find_field(mr_fields, "tres", 0) - mr_fields);
    return 0;
}

/* Moves the times that the sender gave from its clock to ours. */
static int align(const mr_request_body *body, const mr_json *object, mr_job *job, mr_error *err)
{
    const mr_json *own = mr_json_get(object, "sent_at");
    const char *text = own && own->type != MR_JSON_NULL ? own->text : body->sent_at;
    mr_time sent_at;
    if (!text)
        return 0;
    if (mr_parse_time(text, &sent_at, err) < 0)
        return mr_fail_at(err, "sent_at");
    mr_time *const times[] = {&job->submit, &job->eligible, &job->start, &job->deadline};
    for (size_t i = 0; body->aligns_clocks && i < MR_COUNT(times); i++) {
        if (*times[i] > 0 && *times[i] != MR_NEVER)
            *times[i] = MR_MAX(*times[i] + body->now - sent_at, 0);
    }
    return 0;
}

/* ---- Submissions --------------------------------------------------------------------------- */

/* FNV-1a. Digests are stored, so this must never change. */
static inline uint64_t absorb(uint64_t state, const char *text)
{
    for (size_t i = 0, size = strlen(text) + 1; i < size; i++)
        state = (state ^ (unsigned char)text[i]) * 0x100000001b3U;
    return state;
}

/* This is inlined so that the compiler hashes a constant name at build time. */
static MR_ALWAYS_INLINE uint64_t digest_of_field(const char *name, const char *text, int64_t number)
{
    uint64_t state = absorb(absorb(0xcbf29ce484222325U, name), text);
    return mr_hash_mix(state ^ (uint64_t)number, 0x9e3779b97f4a7c15U);
}

static bool is_also_extra(const mr_job *job, const char *name, const char *value)
{
    return strcmp(mr_job_extra(job, name), value) == 0;
}

/* The digest is a sum over the fields that differ from their defaults, so that neither the order of
 * keys nor a field that is added later changes it. */
static int64_t digest_of(const mr_job_builder *builder)
{
    const mr_job defaults = mr_job_defaults(), *job = &builder->job;
    uint64_t sum = digest_of_field("state", mr_state_name(job->state), 0);
#define ADD_NUMBER(constant, member, ...)                                                          \
    sum += job->member != defaults.member ? digest_of_field(#member, "", job->member) : 0;
#define ADD_TEXT(constant, member, flags, ...)                                                     \
    if (job->member && !(((flags)&MR_ALSO_EXTRA) && is_also_extra(job, #member, job->member)))     \
        sum += digest_of_field(#member, job->member, 0);
    MR_GIVEN_NUMBERS(ADD_NUMBER)
    MR_GIVEN_TEXTS(ADD_TEXT)
    for (size_t i = 0; i < job->extra_count; i++)
        sum += digest_of_field(job->extra[i].name, job->extra[i].value, 1);
    sum += builder->memory_per ? digest_of_field("memory_per", "", builder->memory_per) : 0;
    return (int64_t)(sum >> 1);
}

typedef struct {
    mr_request_body *body;
    mr_job_batch *batch;
    size_t count;
} submit_context;

static int submit(const submit_context *s, const mr_json *object, mr_error *err)
{
    mr_job_builder *builder = &s->body->parser.builder;
    /* Any other `resources` than an object is an extra, like every key that is no field. */
    const mr_json *resources = mr_json_get(object, "resources");
    bool has_resources = resources && resources->type == MR_JSON_OBJECT;
    if (read_job_object(s->body, object, has_resources ? "sent_at,resources" : "sent_at", err) <
            0 ||
        (has_resources && read_resources(s->body, resources, err) < 0))
        return -1;
    if (!builder->job.id)
        return mr_fail(err, MR_EINVAL, "it has no 'id', which every job needs");
    if (builder->job.state == MR_FINISHED)
        return mr_fail(err, MR_EINVAL, "it has ended: expected ready, blocked, held or running");
    int64_t digest = digest_of(builder);
    if (align(s->body, object, &builder->job, err) < 0)
        return -1;
    if (builder->job.submit == MR_UNSET)
        builder->job.submit = s->body->now;
    if (builder->job.state == MR_RUNNING && !builder->job.start)
        builder->job.start = s->body->now;
    return mr_job_builder_finish(builder, err) < 0
               ? -1
               : mr_batch_add(s->batch, &builder->job, digest, err);
}

static int on_submission(void *data, const mr_json_record *record, mr_error *err)
{
    submit_context *s = data;
    s->count++;
    if (!mr_json_get(record->object, "id") && mr_json_get(record->object, "jobs"))
        return mr_fail(err, MR_EINVAL,
                       "expected a job or an array of them, with nothing around it: a sent_at "
                       "for them all goes in the query");
    return submit(s, record->object, err) < 0 ? mr_fail_at(err, "job number %zu", s->count) : 0;
}

int mr_read_submissions(mr_request_body *body, mr_job_batch *batch, mr_error *err)
{
    submit_context s = {body, batch, 0};
    mr_json_reader reader = {.record = on_submission, .data = &s};
    if (!body->bytes->length)
        return mr_fail(err, MR_EINVAL, "the body is empty: send a job, as in {\"id\": \"1\"}");
    body->is_ascii = is_ascii(body->bytes);
    if (read_body(body->bytes, &reader, err) < 0)
        return -1;
    return s.count ? mr_job_parser_log_notes(&body->parser, err) : 0;
}

/* ---- Changes ------------------------------------------------------------------------------- */

/* Allowed besides the fields and `extra`. */
#define CHANGE_KEYS "action,state,run,sent_at,resources,lease,delay,keep_seniority"

typedef struct {
    mr_request_body *body;
    const mr_job *job;
    mr_job_change *change;
} change_context;

static const struct {
    const char *action;
    const char *state; /* Asking for this one means the action. */
} words[] = {
    [MR_DO_NOTHING] = {"", ""},
    [MR_DO_HOLD] = {"hold", "held"},
    [MR_DO_RELEASE] = {"release", "ready"},
    [MR_DO_BLOCK] = {"block", "blocked"},
    [MR_DO_START] = {"start", "running"},
    [MR_DO_REQUEUE] = {"requeue", ""},
    [MR_DO_HEARTBEAT] = {"heartbeat", ""},
    [MR_DO_END_DELAY] = {"", ""},
    [MR_DO_FINISH] = {"finish", "finished"},
    [MR_DO_CANCEL] = {"cancel", "cancelled"},
};

static int read_run(const mr_json *object, int64_t *run, mr_error *err)
{
    const mr_json *given = mr_json_get(object, "run");
    if (!given || given->type == MR_JSON_NULL ||
        mr_parse_integer_in(given->text, 1, INT64_MAX, run, NULL) == 0)
        return 0;
    return mr_fail(err, MR_EINVAL, "run: '%s' names no run: send the 'run' that the take returned",
                   mr_excerpt(given->text).text);
}

static int read_action(const change_context *c, const mr_json *object, mr_error *err)
{
    const mr_json *action = mr_json_get(object, "action"), *state = mr_json_get(object, "state");
    const mr_json *given = action ? action : state;
    if (action && state)
        return mr_fail(err, MR_EINVAL, "it has both 'action' and 'state': give one");
    for (mr_action i = 0; given && *given->text && i < MR_COUNT(words); i++) {
        if (!mr_same_word(given->text, action ? words[i].action : words[i].state))
            continue;
        bool means_a_run = c->change->run || (c->job && c->job->state == MR_RUNNING);
        c->change->action = state && i == MR_DO_RELEASE && means_a_run ? MR_DO_REQUEUE : i;
        return 0;
    }
    if (!given)
        return 0;
    return mr_fail(err, MR_EINVAL, "%s: '%s' is not one of %s", given->key,
                   mr_excerpt(given->text).text,
                   action ? "hold, release, block, start, requeue, heartbeat, finish or cancel"
                          : "ready, blocked, held, running, finished or cancelled");
}

/* Returns the text of an option, or NULL if it is not given. */
static const char *option_of(const mr_json *object, const char *name)
{
    const mr_json *option = mr_json_get(object, name);
    return option && option->type != MR_JSON_NULL ? option->text : NULL;
}

static int read_options(const mr_json *object, mr_job_change *change, mr_error *err)
{
    const char *lease = option_of(object, "lease"), *delay = option_of(object, "delay");
    const char *keeps = option_of(object, "keep_seniority");
    if (lease && change->action != MR_DO_START && change->action != MR_DO_HEARTBEAT)
        return mr_fail(err, MR_EINVAL, "lease goes only with the action start or heartbeat");
    if ((delay || keeps) && change->action != MR_DO_REQUEUE)
        return mr_fail(err, MR_EINVAL, "%s goes only with the action requeue",
                       delay ? "delay" : "keep_seniority");
    if (change->action == MR_DO_HEARTBEAT && !change->run)
        return mr_fail(err, MR_EINVAL,
                       "a heartbeat could renew another worker's lease: send the 'run' that the "
                       "take returned");
    if (keeps && mr_parse_boolean(keeps, &change->keeps_seniority, err) < 0)
        return mr_fail_at(err, "keep_seniority");
    if (lease && mr_parse_period("lease", lease, &change->lease, err) < 0)
        return -1;
    return delay ? mr_parse_period("delay", delay, &change->delay, err) : 0;
}

static int reject_key(const char *key, mr_error *err)
{
    mr_suggestion suggestion = {.wrong = key};
    for (const mr_field *field = mr_fields; field->name; field++) {
        if (field->flags & MR_IN_FILES)
            mr_suggest(&suggestion, field->name);
    }
    if (suggestion.best)
        return mr_fail(err, MR_EINVAL,
                       "unknown key '%s': did you mean '%s'? Keys of your own go in 'extra'",
                       mr_excerpt(key).text, suggestion.best);
    const char *advice = "a job's state changes with 'action', as in {\"action\": \"hold\"}";
    if (strcmp(key, "key") == 0)
        advice = "name a run with the 'run' that its take returned";
    else if (strcmp(key, "priority") == 0)
        advice = "set 'manual', 'nice' or 'fixed_priority'";
    return mr_fail(err, MR_EINVAL, "unknown key '%s': %s. Keys of your own go in 'extra'",
                   mr_excerpt(key).text, advice);
}

/* Unknown keys are rejected. As extras, {"hold": true} would succeed and hold nothing. */
static int check_keys(const mr_json *object, mr_error *err)
{
    for (const mr_json *member = object->first; member; member = member->next) {
        const mr_field *field = mr_job_column_named(member->key).field;
        if (mr_json_get(object, member->key) != member)
            return mr_fail(err, MR_EINVAL, "'%s' is given twice", mr_excerpt(member->key).text);
        if (strcmp(member->key, "extra") == 0 || strcmp(member->key, "resources") == 0) {
            if (member->type != MR_JSON_OBJECT && member->type != MR_JSON_NULL)
                return mr_fail(err, MR_EINVAL, "%s is %s: expected an object", member->key,
                               mr_json_type_name(member->type));
        } else if ((!field || field->unit == MR_UNIT_STATE) &&
                   mr_position_in_list(CHANGE_KEYS, member->key) == SIZE_MAX) {
            return reject_key(member->key, err);
        }
    }
    return 0;
}

static bool is_named(const mr_job_parser *parser, const mr_field *field)
{
    return parser->named >> (field - mr_fields) & 1;
}

/* Copies the fields that the request does not name from the job as it stands. */
static int fill_unnamed_fields(mr_job_parser *parser, const mr_json *object, const mr_job *job,
                               mr_error *err)
{
    mr_job_builder *builder = &parser->builder;
    for (const mr_field *field = mr_fields; field->name; field++) {
        size_t size = field->type == MR_TYPE_TEXT ? sizeof(char *) : sizeof(int64_t);
        if (field->offset && field->unit != MR_UNIT_STATE && !is_named(parser, field))
            memcpy((char *)&builder->job + field->offset, (const char *)job + field->offset, size);
    }
    builder->job.state = job->state;
    builder->pending = false;
    const mr_json *extras = mr_json_get(object, "extra");
    size_t old_extras = extras && extras->type == MR_JSON_NULL ? 0 : job->extra_count;
    for (size_t i = 0; i < old_extras; i++) {
        const mr_field *field = mr_job_column_named(job->extra[i].name).field;
        bool follows_field = field && (field->flags & MR_ALSO_EXTRA) && is_named(parser, field);
        if (follows_field || mr_json_get(extras, job->extra[i].name))
            continue;
        if (builder->job.extra_count == MR_FILE_EXTRAS_MAX)
            return mr_fail(err, MR_ELIMIT, "a job can have at most %d extras", MR_FILE_EXTRAS_MAX);
        builder->extra[builder->job.extra_count++] = job->extra[i];
    }
    if (strcmp(mr_or_empty(builder->job.id), job->id) != 0)
        return mr_fail(err, MR_EINVAL, "a job's id cannot change: cancel it, and submit another");
    return mr_job_builder_finish(builder, err);
}

static int on_change(void *data, const mr_json_record *record, mr_error *err)
{
    const change_context *c = data;
    mr_request_body *body = c->body;
    mr_job *builder = &body->parser.builder.job;
    const mr_json *resources = mr_json_get(record->object, "resources");
    if (check_keys(record->object, err) < 0 || read_run(record->object, &c->change->run, err) < 0 ||
        read_action(c, record->object, err) < 0 ||
        read_options(record->object, c->change, err) < 0 ||
        read_job_object(body, record->object, CHANGE_KEYS, err) < 0 ||
        (resources && read_resources(body, resources, err) < 0) ||
        align(body, record->object, builder, err) < 0)
        return -1;
    if (!c->job)
        return 0;
    if (fill_unnamed_fields(&body->parser, record->object, c->job, err) < 0)
        return -1;
    if (mr_same_job(builder, c->job))
        return 0;
    c->change->fields = &body->changed.job;
    return mr_copy_job(&body->changed, builder, err);
}

int mr_read_change(mr_request_body *body, const mr_job *job, mr_job_change *change, mr_error *err)
{
    change_context c = {body, job, change};
    if (mr_read_body_object(body->bytes, on_change, &c, err) < 0)
        return -1;
    if (!body->parser.reader)
        return mr_fail(err, MR_EINVAL,
                       "the body has no change: send one such as {\"action\": \"hold\"}");
    return 0;
}
