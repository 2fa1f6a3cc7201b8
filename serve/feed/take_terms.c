#include "serve/feed/take_terms.h"

#include "engine/order/offer.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "serve/feed/leases.h"
#include "serve/feed/request_body.h"
#include "serve/feed/resources.h"

enum { WAIT_MAX = 600, KEY_MAX = 200 };

typedef enum { NAMES, TEXT, RESOURCES, AMOUNT, MEMORY, DURATION, LEASE, COUNT, FLAG } term_type;

static const char *const expectations[] = {
    [NAMES] = "a string, with commas between names",
    [TEXT] = "a string or a number",
    [RESOURCES] = "an object, as in {\"fpga\": 2}",
    [AMOUNT] = "a string or a number",
    [MEMORY] = "a string or a number",
    [DURATION] = "a duration, as in \"30s\"",
    [LEASE] = "a duration, as in \"30s\"",
    [COUNT] = "a string or a number",
    [FLAG] = "true or false",
};

#define INTO(member) offsetof(mr_take_terms, member)
static const struct {
    const char *name;
    term_type type;
    size_t offset;
} known_terms[] = {
    {"partition", NAMES, INTO(offer.partitions)},
    {"account", NAMES, INTO(offer.accounts)},
    {"queue", NAMES, INTO(offer.queues)},
    {"nodes", AMOUNT, INTO(offer.nodes)},
    {"cpus", AMOUNT, INTO(offer.cpus)},
    {"gpus", AMOUNT, INTO(offer.gpus)},
    {"memory", MEMORY, INTO(offer.memory)},
    {"time_limit", DURATION, INTO(offer.time_limit)},
    {"resources", RESOURCES, INTO(offer.tres)},
    {"one_task", FLAG, INTO(offer.one_task)},
    {"count", COUNT, INTO(count)},
    {"lease", LEASE, INTO(lease)},
    {"wait", DURATION, INTO(wait)},
    {"key", TEXT, INTO(key)},
};

typedef struct {
    const char *texts[MR_COUNT(known_terms)]; /* NULL if not given. */
    mr_symbols *copies;
    mr_buffer resources;
} given_terms;

static int reject_key(const char *key, mr_error *err)
{
    return mr_fail(err, MR_EINVAL,
                   "unknown key '%s': expected partition, account, queue, nodes, cpus, gpus, "
                   "memory, time_limit, resources, one_task, count, lease, wait or key",
                   mr_excerpt(key).text);
}

static int read_member(given_terms *given, const mr_json *member, mr_error *err)
{
    size_t i = 0;
    while (i < MR_COUNT(known_terms) && strcmp(member->key, known_terms[i].name) != 0)
        i++;
    if (i == MR_COUNT(known_terms)) /* A take has no times for `sent_at` to shift. */
        return strcmp(member->key, "sent_at") == 0 ? 0 : reject_key(member->key, err);
    if (given->texts[i])
        return mr_fail(err, MR_EINVAL, "%s is given twice", member->key);
    term_type type = known_terms[i].type;
    const char *text = member->text;
    if (type == RESOURCES && member->type == MR_JSON_OBJECT) {
        if (mr_read_resources(member, &given->resources, err) < 0)
            return -1;
        text = mr_buffer_text(&given->resources);
    } else if (member->type >= MR_JSON_ARRAY || (member->type == MR_JSON_BOOLEAN && type != FLAG)) {
        return mr_fail(err, MR_EINVAL, "%s is %s: expected %s", member->key,
                       mr_json_type_name(member->type), expectations[type]);
    }
    given->texts[i] = *text ? text : NULL;
    return *text && mr_symbols_keep(given->copies, &given->texts[i], err) == MR_NONE ? -1 : 0;
}

static int on_body(void *given, const mr_json_record *record, mr_error *err)
{
    for (const mr_json *member = record->object->first; member; member = member->next) {
        if (read_member(given, member, err) < 0)
            return -1;
    }
    return 0;
}

static int parse_value(term_type type, const char *text, void *value, mr_error *err)
{
    switch (type) {
    case AMOUNT:
        return mr_parse_integer_in(text, 0, INT64_MAX, value, err);
    case COUNT:
        return mr_parse_integer_in(text, 1, MR_TAKE_COUNT_MAX, value, err);
    case MEMORY:
        return mr_parse_memory(text, value, err);
    case DURATION:
        return mr_parse_duration(text, MR_BARE_SECONDS, value, err);
    case FLAG:
        return mr_parse_boolean(text, value, err);
    default:
        *(const char **)value = text;
        return 0;
    }
}

static int parse_terms(const given_terms *given, mr_take_terms *terms, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(known_terms); i++) {
        const char *name = known_terms[i].name, *text = given->texts[i];
        void *value = (char *)terms + known_terms[i].offset;
        if (!text)
            continue;
        if (known_terms[i].type == LEASE) {
            if (mr_parse_period(name, text, value, err) < 0)
                return -1;
        } else if (parse_value(known_terms[i].type, text, value, err) < 0) {
            return mr_fail_at(err, "%s", name);
        }
    }
    return 0;
}

static int check_terms(const mr_request *request, mr_take_terms *terms, mr_error *err)
{
    const char *header = mr_or_empty(mr_request_header(request, "Idempotency-Key"));
    if (*header && terms->key && strcmp(header, terms->key) != 0)
        return mr_fail(err, MR_EINVAL, "key and the header Idempotency-Key differ: give one");
    if (*header)
        terms->key = header;
    if (terms->wait > WAIT_MAX)
        return mr_fail(err, MR_ELIMIT, "wait: the longest is %d seconds", WAIT_MAX);
    if (strlen(mr_or_empty(terms->key)) > KEY_MAX)
        return mr_fail(err, MR_ELIMIT, "key: the longest has %d bytes", KEY_MAX);
    mr_parsed_offer parsed;
    return mr_offer_parse(&terms->offer, &parsed, err);
}

int mr_read_take_terms(const mr_request *request, mr_take_terms *terms, mr_error *err)
{
    given_terms given = {.copies = &terms->copies};
    terms->offer = mr_offer_defaults();
    for (size_t i = 0; i < MR_COUNT(known_terms); i++)
        given.texts[i] = mr_request_param(request, known_terms[i].name);
    int result = mr_read_body_object(&request->body, on_body, &given, err);
    mr_buffer_clear(&given.resources);
    return result < 0 || parse_terms(&given, terms, err) < 0 ? -1
                                                             : check_terms(request, terms, err);
}

void mr_take_terms_clear(mr_take_terms *terms)
{
    mr_symbols_clear(&terms->copies);
}
