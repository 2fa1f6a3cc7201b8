/* Each allocation of the calls that mount a page fails in turn. */
#include "tests/memory/life.h"
#include "web/web.h"

static void expect_snapshot(mr_web *web, size_t jobs, const char *prefix)
{
    const mr_web_snapshot *published = mr_publisher_acquire(&web->publisher);
    expect(published->queue.counters.nsubmitted == jobs, "the snapshot's jobs");
    expect(!strcmp(published->info.options.prefix, prefix), published->info.options.prefix);
    expect(!strcmp(published->info.status.source, "a test"), "the snapshot's status");
    expect(!strcmp(published->factors[0].name, "peers"), "the snapshot's factors");
    mr_publisher_release(&web->publisher, published);
}

static void configure_and_publish(mr_web *web, mr_web_options options, const mr_web_status *status)
{
    const char *before = options.prefix;
    options.prefix = "/new";
    if (RISK(mr_web_configure(web, &options, &twins.err)) < 0) {
        expect_no_memory(&twins.err);
        options.prefix = before;
    }
    expect(strstr(mr_web_url(web), options.prefix), mr_web_url(web));
    size_t shown = mr_get_counters(twins.subject)->nsubmitted;
    for (int number = 10; number < 12; number++) { /* The second fills a snapshot again. */
        submit_to_both(number, number + 1);
        if (RISK(mr_web_publish(web, status, &twins.err)) < 0) {
            expect_no_memory(&twins.err);
        } else {
            shown = mr_get_counters(twins.subject)->nsubmitted;
            before = options.prefix;
        }
        expect_snapshot(web, shown, before);
    }
}

static void scene_of_a_page(void)
{
    mr_web_options options = mr_web_options_defaults();
    options.listen = "127.0.0.1:0";
    options.prefix = "/old";
    mr_web_status status = mr_web_status_defaults();
    status.source = "a test";
    begin_twins(3);
    mr_web *web = RISK(mr_web_start(twins.subject, &options, &status, &twins.err));
    if (web)
        configure_and_publish(web, options, &status);
    else
        expect_no_memory(&twins.err);
    mr_web_stop(web);
    end_twins();
}

START_TEST(readers_keep_the_last_whole_snapshot)
{
    fail_each_allocation(scene_of_a_page, _i);
}
END_TEST

void add_tests(TCase *tests)
{
    add_shortage_test(tests, readers_keep_the_last_whole_snapshot);
}
