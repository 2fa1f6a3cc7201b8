/* Starts the best ready job that fits what a worker has, or waits for one. */
#include "engine/multifactor/rules.h"
#include "explain/filter.h"
#include "formats/io/text.h"
#include "serve/feed/feed.h"
#include "serve/feed/request_body.h"
#include "util/os/clock.h"
#include "web/web.h"

#include <microhttpd.h>
#include <stdlib.h>

enum { WAIT_MAX = 600, KEY_MAX = 200 };

/* In the order of the route's parameters. */
enum { PARTITION, NODES, CPUS, GPUS, MEMORY, TIME_LIMIT, WAIT, KEY, PARAMETER_COUNT };
static const char *const parameter_names[PARAMETER_COUNT] = {
    "partition", "nodes", "cpus", "gpus", "memory", "time_limit", "wait", "key"};

/* The parameters of a take: the worker's resources, how long it waits, and its key. */
typedef struct {
    const char *strings[PARAMETER_COUNT]; /* NULL if not given. */
    int64_t numbers[PARAMETER_COUNT];
    mr_symbols copies;
} take_constraints;

static const char *expectation_of(size_t parameter)
{
    return parameter == PARTITION ? "a string, with commas between names"
           : parameter == WAIT    ? "a duration, as in \"30s\""
                                  : "a string or a number";
}

static int take_member(take_constraints *constraints, const mr_json *member, mr_error *err)
{
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        if (strcmp(member->key, parameter_names[i]) != 0)
            continue;
        if (constraints->strings[i])
            return mr_fail(err, MR_EINVAL, "%s is given twice", member->key);
        if (member->type >= MR_JSON_ARRAY || member->type == MR_JSON_BOOLEAN)
            return mr_fail(err, MR_EINVAL, "%s is %s: expected %s", member->key,
                           mr_json_type_name(member->type), expectation_of(i));
        constraints->strings[i] = *member->text ? member->text : NULL;
        return constraints->strings[i] && mr_symbols_keep(&constraints->copies,
                                                          &constraints->strings[i], err) == MR_NONE
                   ? -1
                   : 0;
    }
    if (strcmp(member->key, "sent_at") == 0)
        return 0; /* A take has no times to shift. */
    return mr_fail(err, MR_EINVAL,
                   "unknown key '%s': expected partition, nodes, cpus, gpus, memory, time_limit, "
                   "wait or key",
                   mr_excerpt(member->key).text);
}

static int on_body(void *constraints, const mr_json_record *record, mr_error *err)
{
    for (const mr_json *member = record->object->first; member; member = member->next) {
        if (take_member(constraints, member, err) < 0)
            return -1;
    }
    return 0;
}

static int parse_parameter(size_t parameter, const char *text, int64_t *value, mr_error *err)
{
    if (parameter == MEMORY)
        return mr_parse_memory(text, value, err);
    if (parameter == TIME_LIMIT || parameter == WAIT)
        return mr_parse_duration(text, MR_BARE_SECONDS, value, err);
    return mr_parse_integer_in(text, 0, INT64_MAX, value, err);
}

static int read_constraints(const mr_request *request, take_constraints *constraints, mr_error *err)
{
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        constraints->strings[i] = mr_request_param(request, parameter_names[i]);
    if (mr_read_body_object(&request->body, on_body, constraints, err) < 0)
        return -1;
    const char *header = mr_or_empty(mr_request_header(request, "Idempotency-Key"));
    if (*header && constraints->strings[KEY] && strcmp(header, constraints->strings[KEY]) != 0)
        return mr_fail(err, MR_EINVAL, "key and the header Idempotency-Key differ: give one");
    if (*header)
        constraints->strings[KEY] = header;
    for (size_t i = NODES; i <= WAIT; i++) {
        constraints->numbers[i] = i == WAIT ? 0 : INT64_MAX;
        if (constraints->strings[i] &&
            parse_parameter(i, constraints->strings[i], &constraints->numbers[i], err) < 0)
            return mr_fail_at(err, "%s", parameter_names[i]);
    }
    if (constraints->numbers[WAIT] > WAIT_MAX)
        return mr_fail(err, MR_ELIMIT, "wait: the longest is %d seconds", WAIT_MAX);
    if (strlen(mr_or_empty(constraints->strings[KEY])) > KEY_MAX)
        return mr_fail(err, MR_ELIMIT, "key: the longest has %d bytes", KEY_MAX);
    return 0;
}

static bool fits_resources(const mr_job *job, const take_constraints *constraints)
{
    const int64_t *most = constraints->numbers;
    return job && job->state == MR_READY && job->nodes <= most[NODES] && job->cpus <= most[CPUS] &&
           job->gpus <= most[GPUS] && job->memory <= most[MEMORY] &&
           (job->time_limit == MR_UNSET || job->time_limit <= most[TIME_LIMIT]);
}

static mr_time max_time_of(const mr_rules *rules, const char *partition)
{
    return mr_rules_partition_at(rules, mr_rules_partition_index(rules, partition))->max_time;
}

static bool fits(mr_engine *engine, const mr_row *row, const take_constraints *constraints)
{
    if (!mr_list_admits(constraints->strings[PARTITION], row->partition))
        return false;
    const mr_job *job = mr_get_job(engine, row->id);
    return fits_resources(job, constraints) &&
           (job->time_limit != MR_UNSET || max_time_of(mr_engine_rules(engine), row->partition) <=
                                               constraints->numbers[TIME_LIMIT]);
}

/* Finds the best row that fits. A walk must first sort in new arrivals, so it is used only if the
 * very best row does not fit. */
static const mr_row *find_row(mr_engine *engine, const take_constraints *constraints)
{
    const char *names = constraints->strings[PARTITION];
    const char *only = names && !strchr(names, ',') ? names : NULL;
    const mr_row *row = mr_best(engine, only);
    if (!row || fits(engine, row, constraints))
        return row;
    for (mr_walk(engine, only); (row = mr_next_row(engine)) && row->rank;) {
        if (fits(engine, row, constraints))
            return row;
    }
    return NULL;
}

void mr_feed_notify_ready(mr_feed *feed, const mr_request *request, const char *id)
{
    char **slot = &feed->recent[feed->recent_count++ % MR_RECENT_MAX];
    free(*slot);
    *slot = strdup(id);
    mr_deferred_unpark(&request->web->deferred);
}

/* Whether a job that became ready after the first `seen` could fit a waiting take. */
static bool may_have_match(const mr_feed *feed, uint64_t seen, const take_constraints *constraints)
{
    if (feed->recent_count - seen > MR_RECENT_MAX)
        return true;
    for (; seen < feed->recent_count; seen++) {
        const char *id = feed->recent[seen % MR_RECENT_MAX];
        if (!id || fits_resources(mr_get_job(feed->queue.engine, id), constraints))
            return true;
    }
    return false;
}

/* Starts a row's job. Its id is copied, since a rollback would free the engine's string. */
static int start(mr_request *request, const mr_row *row, take_constraints *constraints,
                 mr_error *err)
{
    mr_feed *feed = request->data;
    mr_job_change change = {.id = row->id,
                            .action = MR_DO_START,
                            .partition = row->partition,
                            .take_key = constraints->strings[KEY]};
    if (mr_symbols_keep(&constraints->copies, &change.id, err) == MR_NONE ||
        mr_queue_change(&feed->queue, &change, feed->now(feed->host), err) < 0)
        return -1;
    feed->changed(feed->host);
    return mr_feed_reply_with_job(request, change.id, err);
}

static mr_route_result take(mr_request *request, take_constraints *constraints, mr_error *err)
{
    mr_feed *feed = request->data;
    const char *id, *key = constraints->strings[KEY];
    int known = key ? mr_store_find_take(feed->queue.store, key, &id, err) : 0;
    if (known > 0 && mr_symbols_keep(&constraints->copies, &id, err) == MR_NONE)
        return MR_REJECTED;
    if (known)
        return mr_feed_outcome(request, known < 0 ? -1 : mr_feed_reply_with_job(request, id, err),
                               err);

    double now = mr_monotonic_seconds();
    bool has_waited = request->parked_until > 0;
    if (!has_waited)
        request->parked_until = now + (double)constraints->numbers[WAIT];
    /* A job that is handed to a worker who has left would be lost. */
    bool has_left = mr_request_is_abandoned(request);
    bool may_find = !has_waited || now >= request->parked_until ||
                    may_have_match(feed, request->mark, constraints);
    const mr_row *row = may_find && !has_left ? find_row(request->engine, constraints) : NULL;
    if (row)
        return mr_feed_outcome(request, start(request, row, constraints, err), err);
    request->mark = feed->recent_count;
    if (now < request->parked_until && !has_left)
        return MR_PARKED;
    request->status = MHD_HTTP_NO_CONTENT;
    return MR_REPLIED;
}

mr_route_result mr_feed_take(mr_request *request, mr_error *err)
{
    if (!request->engine)
        return MR_DEFER;
    take_constraints constraints = {0};
    mr_route_result outcome = read_constraints(request, &constraints, err) < 0
                                  ? MR_REJECTED
                                  : take(request, &constraints, err);
    mr_symbols_clear(&constraints.copies);
    return outcome;
}
