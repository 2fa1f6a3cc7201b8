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
enum { PARTITION, NODES, CPUS, GPUS, MEMORY, TIME_LIMIT, WAIT, KEY, TERM_COUNT };
static const char *const term_names[TERM_COUNT] = {"partition", "nodes",      "cpus", "gpus",
                                                   "memory",    "time_limit", "wait", "key"};

/* What a worker has to offer. */
typedef struct {
    const char *texts[TERM_COUNT]; /* NULL if not given. */
    int64_t numbers[TERM_COUNT];
    mr_symbols kept;
} offer;

static const char *expectation_of(size_t term)
{
    return term == PARTITION ? "a string, with commas between names"
           : term == WAIT    ? "a duration, as in \"30s\""
                             : "a string or a number";
}

static int take_member(offer *terms, const mr_json *member, mr_error *err)
{
    for (size_t i = 0; i < TERM_COUNT; i++) {
        if (strcmp(member->key, term_names[i]) != 0)
            continue;
        if (terms->texts[i])
            return mr_fail(err, MR_EINVAL, "%s is given twice", member->key);
        if (member->type >= MR_JSON_ARRAY || member->type == MR_JSON_BOOLEAN)
            return mr_fail(err, MR_EINVAL, "%s is %s: expected %s", member->key,
                           mr_json_type_name(member->type), expectation_of(i));
        terms->texts[i] = *member->text ? member->text : NULL;
        return terms->texts[i] && mr_symbols_keep(&terms->kept, &terms->texts[i], err) == MR_NONE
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

static int on_body(void *terms, const mr_json_record *record, mr_error *err)
{
    for (const mr_json *member = record->object->first; member; member = member->next) {
        if (take_member(terms, member, err) < 0)
            return -1;
    }
    return 0;
}

static int parse_term(size_t term, const char *text, int64_t *value, mr_error *err)
{
    if (term == MEMORY)
        return mr_parse_memory(text, value, err);
    if (term == TIME_LIMIT || term == WAIT)
        return mr_parse_duration(text, MR_BARE_SECONDS, value, err);
    return mr_parse_integer_in(text, 0, INT64_MAX, value, err);
}

static int read_offer(const mr_request *request, offer *terms, mr_error *err)
{
    for (size_t i = 0; i < TERM_COUNT; i++)
        terms->texts[i] = mr_request_param(request, term_names[i]);
    if (mr_read_body_object(&request->body, on_body, terms, err) < 0)
        return -1;
    const char *header = mr_or_empty(mr_request_header(request, "Idempotency-Key"));
    if (*header && terms->texts[KEY] && strcmp(header, terms->texts[KEY]) != 0)
        return mr_fail(err, MR_EINVAL, "key and the header Idempotency-Key differ: give one");
    if (*header)
        terms->texts[KEY] = header;
    if (mr_check_names(terms->texts[PARTITION], err) < 0)
        return mr_fail_at(err, "partition");
    for (size_t i = NODES; i <= WAIT; i++) {
        terms->numbers[i] = i == WAIT ? 0 : INT64_MAX;
        if (terms->texts[i] && parse_term(i, terms->texts[i], &terms->numbers[i], err) < 0)
            return mr_fail_at(err, "%s", term_names[i]);
    }
    if (terms->numbers[WAIT] > WAIT_MAX)
        return mr_fail(err, MR_ELIMIT, "wait: the longest is %d seconds", WAIT_MAX);
    if (strlen(mr_or_empty(terms->texts[KEY])) > KEY_MAX)
        return mr_fail(err, MR_ELIMIT, "key: the longest has %d bytes", KEY_MAX);
    return 0;
}

static bool has_room_for(const mr_job *job, const offer *terms)
{
    const int64_t *most = terms->numbers;
    return job && job->state == MR_READY && job->nodes <= most[NODES] && job->cpus <= most[CPUS] &&
           job->gpus <= most[GPUS] && job->memory <= most[MEMORY] &&
           (job->time_limit == MR_UNSET || job->time_limit <= most[TIME_LIMIT]);
}

static mr_time max_time_of(const mr_rules *rules, const char *partition)
{
    return mr_rules_partition_at(rules, mr_rules_partition_index(rules, partition))->max_time;
}

static bool fits(mr_engine *engine, const mr_row *row, const offer *terms)
{
    if (!mr_filter_admits(terms->texts[PARTITION], row->partition))
        return false;
    const mr_job *job = mr_get_job(engine, row->id);
    return has_room_for(job, terms) &&
           (job->time_limit != MR_UNSET ||
            max_time_of(mr_engine_rules(engine), row->partition) <= terms->numbers[TIME_LIMIT]);
}

/* A walk first sorts in whatever has arrived, so it is kept for when the best does not fit. */
static const mr_row *find_row(mr_engine *engine, const offer *terms)
{
    const char *names = terms->texts[PARTITION];
    const char *only = names && !strchr(names, ',') ? names : NULL;
    const mr_row *row = mr_best(engine, only);
    if (!row || fits(engine, row, terms))
        return row;
    for (mr_walk(engine, only); (row = mr_next_row(engine)) && row->rank;) {
        if (fits(engine, row, terms))
            return row;
    }
    return NULL;
}

void mr_feed_offer(mr_feed *feed, const mr_request *request, const char *id)
{
    char **place = &feed->recent[feed->recent_count++ % MR_RECENT_MAX];
    free(*place);
    *place = strdup(id);
    mr_deferred_unpark(&request->web->errands);
}

/* For a take that found nothing when `seen` jobs had become ready. */
static bool is_worth_a_look(const mr_feed *feed, uint64_t seen, const offer *terms)
{
    if (feed->recent_count - seen > MR_RECENT_MAX)
        return true;
    for (; seen < feed->recent_count; seen++) {
        const char *id = feed->recent[seen % MR_RECENT_MAX];
        if (!id || has_room_for(mr_get_job(feed->queue.engine, id), terms))
            return true;
    }
    return false;
}

/* The row's texts are the engine's, and must outlast its being put back. */
static int start(mr_request *request, const mr_row *row, offer *terms, mr_error *err)
{
    mr_feed *feed = request->data;
    mr_job_change change = {.id = row->id,
                            .action = MR_DO_START,
                            .partition = row->partition,
                            .take_key = terms->texts[KEY]};
    if (mr_symbols_keep(&terms->kept, &change.id, err) == MR_NONE ||
        mr_queue_change(&feed->queue, &change, feed->now(feed->host), err) < 0)
        return -1;
    feed->changed(feed->host);
    return mr_feed_reply_with_job(request, change.id, err);
}

static mr_route_result take(mr_request *request, offer *terms, mr_error *err)
{
    mr_feed *feed = request->data;
    const char *id, *key = terms->texts[KEY];
    int known = key ? mr_store_find_take(feed->queue.store, key, &id, err) : 0;
    if (known > 0 && mr_symbols_keep(&terms->kept, &id, err) == MR_NONE)
        return MR_REJECTED;
    if (known)
        return mr_feed_outcome(request, known < 0 ? -1 : mr_feed_reply_with_job(request, id, err),
                               err);

    double now = mr_monotonic_seconds();
    bool has_waited = request->parked_until > 0;
    if (!has_waited)
        request->parked_until = now + (double)terms->numbers[WAIT];
    /* A job that is handed to a worker who has left would be lost. */
    bool has_left = mr_request_is_abandoned(request);
    bool may_find =
        !has_waited || now >= request->parked_until || is_worth_a_look(feed, request->mark, terms);
    const mr_row *row = may_find && !has_left ? find_row(request->engine, terms) : NULL;
    if (row)
        return mr_feed_outcome(request, start(request, row, terms, err), err);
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
    offer terms = {0};
    mr_route_result outcome =
        read_offer(request, &terms, err) < 0 ? MR_REJECTED : take(request, &terms, err);
    mr_symbols_clear(&terms.kept);
    return outcome;
}
