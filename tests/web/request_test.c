/* Running a request's handler, without a connection. */
#include "tests/engine/queue_fixture.h"
#include "web/web.h"

static mr_route_result publish(mr_request *request, mr_error *err)
{
    return mr_web_publish(request->web, NULL, err);
}

START_TEST(a_hosts_handler_publishes_without_a_second_snapshot)
{
    static const mr_route routes[] = {{"POST", "/publish", publish, .params = NULL}, {0}};
    mr_web_options options = mr_web_options_defaults();
    options.listen = "127.0.0.1:0";
    mr_engine *engine = engine_with(NULL);
    mr_web *web = mr_web_start_with(engine, &options, NULL, routes, NULL, NULL);
    ck_assert_ptr_nonnull(web);
    const mr_web_snapshot *first = web->publisher.current;

    mr_request request = {.web = web, .route = routes, .engine = engine};
    ck_assert_int_eq(mr_request_run(&request), MR_REPLIED);
    ck_assert(web->publisher.current == first && first->info.revision == 2);

    mr_buffer_clear(&request.reply);
    mr_web_stop(web);
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_hosts_handler_publishes_without_a_second_snapshot);
}
