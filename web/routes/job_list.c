/* One page of the queue. */
#include "formats/io/text.h"
#include "util/os/clock.h"
#include "web/http/access.h"
#include "web/http/router.h"
#include "web/snapshot/filter.h"
#include "web/web.h"

#include <microhttpd.h>

enum { DEFAULT_LIMIT = 1000, LIMIT_MAX = 5000, SEARCH_MAX = 200 };
/* Searches get about half a core, in bursts of a few seconds. Short ones are not counted. */
enum { FREE_ROWS = 50000, ROWS_A_SECOND = 3000000, ROWS_IN_A_BURST = 15000000 };

static bool may_go_through(mr_token_bucket *allowance, uint32_t rows)
{
    if (rows <= FREE_ROWS)
        return true;
    pthread_mutex_lock(&allowance->lock);
    double now = mr_monotonic_seconds();
    double earned =
        allowance->as_of > 0 ? (now - allowance->as_of) * ROWS_A_SECOND : ROWS_IN_A_BURST;
    allowance->rows = MR_MIN(allowance->rows + earned, ROWS_IN_A_BURST);
    allowance->as_of = now;
    bool allowed = allowance->rows > 0;
    allowance->rows -= allowed ? rows : 0;
    pthread_mutex_unlock(&allowance->lock);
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

/* A filter by a hidden name would give it away. */
static int check_names(mr_request *request, mr_error *err)
{
    const char *user = mr_request_param(request, "user");
    bool is_own = user && mr_may_see(request, user) && !strchr(user, ',');
    if (mr_is_anonymized(request) && !is_own && (user || mr_request_param(request, "account")))
        return mr_reject_with(request, MHD_HTTP_FORBIDDEN, err,
                              "names are hidden here: you can filter only by your own");
    return 0;
}

static int read_filters(mr_request *request, mr_row_filter *sieve, mr_error *err)
{
    static const struct {
        const char *param;
        mr_text column;
    } filters[MR_FILTER_COLUMNS_MAX] = {{"user", MR_TEXT_USER},
                                        {"account", MR_TEXT_ACCOUNT},
                                        {"partition", MR_TEXT_PARTITION},
                                        {"qos", MR_TEXT_QOS},
                                        {"state", MR_TEXT_STATE}};
    if (check_state(request, err) < 0 || check_names(request, err) < 0)
        return -1;
    for (size_t i = 0; i < MR_COUNT(filters); i++) {
        const char *names = mr_request_param(request, filters[i].param);
        if (mr_check_names(names, err) < 0 ||
            mr_row_filter_require(sieve, filters[i].column, names, err) < 0)
            return mr_fail_at(err, "%s", filters[i].param);
    }
    const char *search = mr_request_param(request, "q");
    if (search && strlen(search) > SEARCH_MAX)
        return mr_fail(err, MR_ELIMIT, "q: a search may have %d bytes", SEARCH_MAX);
    const char *owner = mr_is_anonymized(request) ? mr_or_empty(request->viewer) : NULL;
    return mr_row_filter_search(sieve, search, owner, err);
}

typedef struct {
    int64_t offset;
    int64_t limit;
    size_t total;
    uint32_t positions[LIMIT_MAX];
    size_t count;
} page;

static int fill_page(mr_request *request, mr_row_filter *sieve, page *shown, mr_error *err)
{
    mr_positions list = mr_row_filter_narrow(sieve);
    size_t offset = (size_t)shown->offset, limit = (size_t)shown->limit;
    if (!mr_row_filter_has_tests(sieve)) {
        shown->total = list.count;
        for (size_t i = offset; i < list.count && shown->count < limit; i++)
            shown->positions[shown->count++] = mr_position_at(&list, (uint32_t)i);
        return 0;
    }
    if (!may_go_through(&request->web->searches, list.count)) {
        request->header = (mr_pair){"Retry-After", "1"};
        return mr_reject_with(request, MHD_HTTP_TOO_MANY_REQUESTS, err,
                              "too many searches at once: try again in a second");
    }
    for (uint32_t i = 0; i < list.count; i++) {
        uint32_t position = mr_position_at(&list, i);
        if (mr_row_filter_admits(sieve, position) && shown->total++ >= offset &&
            shown->count < limit)
            shown->positions[shown->count++] = position;
    }
    return 0;
}

static void write_page(mr_request *request, const page *shown)
{
    mr_factor_status factors[MR_FACTORS_MAX];
    mr_pass_report pass = mr_pass_for_viewer(request, factors);
    mr_json_writer json = mr_json_begin_ranking(&request->reply, &pass, shown->total);
    mr_explained room;
    for (size_t i = 0; i < shown->count; i++) {
        uint32_t position = shown->positions[i];
        mr_row row = mr_web_snapshot_row(request->board, position);
        mr_json_ranking_row(
            &json, &row,
            mr_explain_to_viewer(request, request->board->still.row_at[position], &room));
    }
    mr_json_end_ranking(&json);
}

mr_route_result mr_serve_jobs(mr_request *request, mr_error *err)
{
    page shown = {.limit = DEFAULT_LIMIT};
    mr_row_filter sieve = {.board = request->board};
    bool failed = mr_request_integer(request, "offset", 0, UINT32_MAX, &shown.offset, err) < 0 ||
                  mr_request_integer(request, "limit", 0, LIMIT_MAX, &shown.limit, err) < 0 ||
                  read_filters(request, &sieve, err) < 0 ||
                  fill_page(request, &sieve, &shown, err) < 0;
    mr_row_filter_clear(&sieve);
    if (failed)
        return MR_REJECTED;
    write_page(request, &shown);
    return MR_REPLIED;
}
