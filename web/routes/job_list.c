/* GET /api/v1/jobs: one page of the queue, filtered. */
#include "explain/indexed_filter.h"
#include "formats/io/text.h"
#include "util/os/clock.h"
#include "web/http/access.h"
#include "web/http/router.h"
#include "web/web.h"

#include <microhttpd.h>

enum { DEFAULT_LIMIT = 1000, LIMIT_MAX = 5000, SEARCH_MAX = 200 };
/* Searches get about half a core, in bursts of a few seconds. Short ones are not counted. */
enum { FREE_ROWS = 50000, ROWS_A_SECOND = 20000000, ROWS_IN_A_BURST = 100000000 };

static bool may_scan(mr_token_bucket *bucket, uint32_t rows)
{
    if (rows <= FREE_ROWS)
        return true;
    pthread_mutex_lock(&bucket->lock);
    double now = mr_monotonic_seconds();
    double earned = bucket->as_of > 0 ? (now - bucket->as_of) * ROWS_A_SECOND : ROWS_IN_A_BURST;
    bucket->rows = MR_MIN(bucket->rows + earned, ROWS_IN_A_BURST);
    bucket->as_of = now;
    bool allowed = bucket->rows > 0;
    bucket->rows -= allowed ? rows : 0;
    pthread_mutex_unlock(&bucket->lock);
    return allowed;
}

static int check_state(const mr_request *request, mr_error *err)
{
    const char *state = mr_request_param(request, "state");
    for (mr_state known = MR_READY; state && known <= MR_HELD; known++) {
        if (strcmp(state, mr_state_name(known)) == 0)
            return 0;
    }
    return state
               ? mr_fail(err, MR_EINVAL, "state: '%s' is not ready, blocked or held%s",
                         mr_excerpt(state).text,
                         strcmp(state, "running") ? "" : ": a feed lists those at /api/v1/running")
               : 0;
}

/* Under anonymize, a filter by another user's name would reveal whose jobs are whose. */
static int check_names(mr_request *request, mr_error *err)
{
    const char *user = mr_request_param(request, "user");
    bool is_own = user && mr_may_see(request, user) && !strchr(user, ',');
    if (mr_is_anonymized(request) && !is_own &&
        (user || mr_request_param(request, "account") || mr_request_param(request, "queue")))
        return mr_reject_with(request, MHD_HTTP_FORBIDDEN, err,
                              "names are hidden here: you can filter only by your own");
    return 0;
}

/* With case=any, a name that no job has stands for one that differs from it only in case. Under
 * anonymize that could be another user's, so names stay as they are. */
static const char *read_name(const mr_request *request, const char *param, mr_text column)
{
    const char *name = mr_request_param(request, param);
    const mr_symbols *known = &request->snapshot->queue.jobs.texts[column].table;
    if (!name || !mr_request_param(request, "case") || mr_is_anonymized(request) ||
        mr_symbols_find(known, name) != MR_NONE)
        return name;
    for (uint32_t symbol = 1; symbol < mr_symbols_end(known); symbol++) {
        if (mr_equals_any_case(mr_symbols_text(known, symbol), name))
            return mr_symbols_text(known, symbol);
    }
    return name;
}

static int read_filters(mr_request *request, mr_indexed_filter *indexed, mr_error *err)
{
    mr_filter filter = {read_name(request, "user", MR_TEXT_USER),
                        read_name(request, "account", MR_TEXT_ACCOUNT),
                        read_name(request, "partition", MR_TEXT_PARTITION),
                        read_name(request, "qos", MR_TEXT_QOS),
                        mr_request_param(request, "state"),
                        read_name(request, "queue", MR_TEXT_QUEUE)};
    const char *letter_case = mr_request_param(request, "case");
    if (letter_case && strcmp(letter_case, "any") != 0)
        return mr_fail(err, MR_EINVAL, "case: '%s' is not 'any'", mr_excerpt(letter_case).text);
    if (check_state(request, err) < 0 || check_names(request, err) < 0 ||
        mr_indexed_filter_init(indexed, &request->snapshot->index, &filter, err) < 0)
        return -1;
    const char *search = mr_request_param(request, "q");
    if (search && strlen(search) > SEARCH_MAX)
        return mr_fail(err, MR_ELIMIT, "q: a search may have %d bytes", SEARCH_MAX);
    const char *owner = mr_is_anonymized(request) ? mr_or_empty(request->viewer) : NULL;
    return mr_indexed_filter_search(indexed, search, owner, err);
}

static int fill_page(mr_request *request, mr_indexed_filter *indexed, mr_page *shown, mr_error *err)
{
    mr_positions list = mr_indexed_filter_narrow(indexed);
    if (mr_indexed_filter_has_tests(indexed) && !may_scan(&request->web->searches, list.count)) {
        request->header = (mr_pair){"Retry-After", "1"};
        return mr_reject_with(request, MHD_HTTP_TOO_MANY_REQUESTS, err,
                              "too many searches at once: try again in a second");
    }
    mr_indexed_filter_select(indexed, &list, shown);
    return 0;
}

static void write_page(mr_request *request, const mr_page *shown)
{
    mr_factor_status factors[MR_FACTORS_MAX];
    mr_pass_report pass = mr_pass_for_viewer(request, factors);
    mr_json_writer json = mr_json_begin_ranking(&request->reply, &pass, shown->total);
    mr_explained explained;
    for (size_t i = 0; i < shown->count; i++) {
        uint32_t position = shown->positions[i];
        mr_row row = mr_row_at(&request->snapshot->index, position);
        const mr_queue_snapshot *queue = &request->snapshot->queue;
        const mr_explanation *why =
            mr_queue_snapshot_explain(queue, queue->row_at[position], &explained);
        mr_hide_from_viewer(request, &explained);
        mr_json_ranking_row(&json, &row, why);
    }
    mr_json_end_ranking(&json);
}

mr_route_result mr_serve_jobs(mr_request *request, mr_error *err)
{
    int64_t offset = 0, limit = DEFAULT_LIMIT;
    if (mr_request_integer(request, "offset", 0, UINT32_MAX, &offset, err) < 0 ||
        mr_request_integer(request, "limit", 0, LIMIT_MAX, &limit, err) < 0)
        return MR_REJECTED;
    uint32_t positions[LIMIT_MAX];
    mr_page shown = {.offset = (size_t)offset, .limit = (size_t)limit, .positions = positions};
    mr_indexed_filter indexed = {0};
    bool failed =
        read_filters(request, &indexed, err) < 0 || fill_page(request, &indexed, &shown, err) < 0;
    mr_indexed_filter_clear(&indexed);
    if (failed)
        return MR_REJECTED;
    write_page(request, &shown);
    return MR_REPLIED;
}
