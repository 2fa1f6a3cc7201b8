/* Requests over a kept-alive loopback connection, with a long queue against a short one. */
#include "tests/bench/bench.h"
#include "tests/bench/http_client.h"
#include "util/os/clock.h"

#include <moonrank/web.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHORT_QUEUE = 10000, LONG_QUEUE = 1000000, OWN_JOBS = 100 };
enum { TRIES = 201, FEW_TRIES = 9 };

typedef struct {
    size_t jobs;
    mr_engine *engine;
    mr_web *web;
    int socket;
} site;

/* The user "viewer" has as many jobs in either queue, spread through it. */
static void hand_over_jobs(const site *s)
{
    mr_error err;
    for (size_t index = 0; index < s->jobs; index += s->jobs / OWN_JOBS) {
        bench_job made;
        bench_make_job(&made, index, s->jobs);
        made.job.user = "viewer";
        bench_require(mr_change(s->engine, &made.job, BENCH_NOW, &err) == 0, &err);
    }
    mr_pass(s->engine, BENCH_NOW);
}

static site open_site(size_t jobs)
{
    mr_error err;
    site s = {.jobs = jobs, .engine = bench_engine(bench_rules(), jobs)};
    hand_over_jobs(&s);
    mr_web_options options = mr_web_options_defaults();
    options.listen = "127.0.0.1:0";
    s.web = mr_web_start(s.engine, &options, NULL, &err);
    bench_require(s.web, &err);
    s.socket = bench_connect(mr_web_url(s.web));
    return s;
}

static void close_site(const site *s)
{
    close(s->socket);
    mr_web_stop(s->web);
    mr_engine_free(s->engine);
}

/* In microseconds of wall time. */
static double time_request(const site *s, const char *route)
{
    double began = mr_monotonic_seconds();
    bench_get(s->socket, s->web, route);
    return (mr_monotonic_seconds() - began) * 1e6;
}

/* Each is given how far through the queue to look, so that no try finds the last one's rows in the
 * cache. */
typedef double measure(const site *s, size_t place);

static double first_page(const site *s, size_t place)
{
    (void)place;
    return time_request(s, "jobs?limit=100");
}

static double deep_page(const site *s, size_t place)
{
    char route[64];
    snprintf(route, sizeof route, "jobs?limit=100&offset=%zu", MR_MIN(place, s->jobs - 100));
    return time_request(s, route);
}

static double own_jobs(const site *s, size_t place)
{
    (void)place;
    return time_request(s, "jobs?user=viewer");
}

static double breakdown(const site *s, size_t place)
{
    char route[64];
    bench_job made;
    bench_make_job(&made, place, s->jobs);
    snprintf(route, sizeof route, "jobs/%s", made.id);
    return time_request(s, route);
}

static double histogram(const site *s, size_t place)
{
    (void)place;
    return time_request(s, "histogram");
}

static double search(const site *s, size_t place)
{
    (void)place;
    return time_request(s, "jobs?limit=100&q=ion-19");
}

static double search_of_digits(const site *s, size_t place)
{
    (void)place;
    return time_request(s, "jobs?limit=100&q=1001");
}

static double page_after_pass(const site *s, size_t place)
{
    mr_error err;
    mr_pass(s->engine, BENCH_NOW);
    bench_require(mr_web_publish(s->web, NULL, &err) == 0, &err);
    return first_page(s, place);
}

static double publish(const site *s, size_t place)
{
    (void)place;
    mr_error err;
    mr_pass(s->engine, BENCH_NOW);
    double began = mr_monotonic_seconds();
    bench_require(mr_web_publish(s->web, NULL, &err) == 0, &err);
    return (mr_monotonic_seconds() - began) * 1e6;
}

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The two sites take turns, so that noise falls on both. Returns the long queue's time. */
static double compare(const site sites[2], const char *what, measure *run, bool has_target)
{
    size_t tries = has_target ? TRIES : FEW_TRIES;
    double times[2][TRIES];
    for (size_t i = 0; i < tries; i++) {
        for (size_t which = 0; which < 2; which++)
            times[which][i] = run(&sites[which], sites[which].jobs / tries * i);
    }
    for (size_t which = 0; which < 2; which++)
        qsort(times[which], tries, sizeof(double), by_value);
    if (has_target)
        bench_within(what, LONG_QUEUE, times[1][tries / 2], times[0][tries / 2], 3);
    else
        bench_beside(what, LONG_QUEUE, times[1][tries / 2], times[0][tries / 2]);
    return times[1][tries / 2];
}

int main(void)
{
    const site sites[2] = {open_site(SHORT_QUEUE), open_site(LONG_QUEUE)};
    bench_heading("HTTP, against the same with 10,000 jobs (median microseconds of wall time)");
    double page = compare(sites, "the first 100 rows", first_page, true);
    compare(sites, "100 rows from anywhere", deep_page, true);
    compare(sites, "one user's 100 jobs", own_jobs, true);
    compare(sites, "one job's breakdown", breakdown, true);
    compare(sites, "the histogram", histogram, false);
    double by_name = compare(sites, "a search for a name", search, false);
    double by_id = compare(sites, "a search for part of an id", search_of_digits, false);
    compare(sites, "the first page after a pass", page_after_pass, false);
    compare(sites, "publishing a pass", publish, false);
    bench_heading("A search, against a page of 100 rows");
    bench_within("for a name", LONG_QUEUE, by_name, page, 50);
    bench_within("for part of an id", LONG_QUEUE, by_id, page, 50);
    close_site(&sites[0]);
    close_site(&sites[1]);
    return 0;
}
