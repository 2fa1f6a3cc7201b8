/* Requests over a kept-alive loopback connection, with a long queue against a short one. */
#include "tests/bench/bench.h"
#include "util/os/clock.h"

#include <arpa/inet.h>
#include <moonrank/web.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SHORT_QUEUE = 10000, LONG_QUEUE = 1000000, OWN_JOBS = 100, REPLY_MAX = 1 << 20 };
enum { TRIES = 201, FEW_TRIES = 9 };

typedef struct {
    size_t jobs;
    mr_engine *engine;
    mr_web *web;
    int socket;
    char *reply;
} site;

static void require(bool ok, const char *what)
{
    mr_error err;
    mr_set_error(&err, MR_EIO, "%.200s", what);
    bench_require(ok, &err);
}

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
    site s = {jobs, bench_engine(bench_rules(), jobs), .reply = bench_alloc(REPLY_MAX, 1)};
    hand_over_jobs(&s);
    mr_web_options options = mr_web_options_defaults();
    options.listen = "127.0.0.1:0";
    s.web = mr_web_start(s.engine, &options, NULL, &err);
    bench_require(s.web, &err);
    uint16_t port = (uint16_t)strtoul(strrchr(mr_web_url(s.web), ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    s.socket = socket(AF_INET, SOCK_STREAM, 0);
    require(s.socket >= 0 && connect(s.socket, (struct sockaddr *)&address, sizeof address) == 0,
            "no connection");
    return s;
}

static void close_site(const site *s)
{
    close(s->socket);
    mr_web_stop(s->web);
    mr_engine_free(s->engine);
    free(s->reply);
}

static bool is_whole(const char *reply, size_t length)
{
    static const char header[] = "Content-Length: ";
    const char *body = strstr(reply, "\r\n\r\n"), *size = strstr(reply, header);
    return body && size &&
           length == (size_t)(body + 4 - reply) + strtoul(size + strlen(header), NULL, 10);
}

/* In microseconds of wall time. This thread is both the client and the engine's host. */
static double time_request(const site *s, const char *route)
{
    struct pollfd waited[] = {{s->socket, POLLIN, 0}, {mr_web_fd(s->web), POLLIN, 0}};
    double began = mr_monotonic_seconds();
    dprintf(s->socket, "GET /api/v1/%s HTTP/1.1\r\nHost: localhost\r\n\r\n", route);
    *s->reply = '\0';
    for (size_t length = 0; !is_whole(s->reply, length);) {
        require(poll(waited, MR_COUNT(waited), 10000) > 0, "no reply");
        if (waited[1].revents)
            mr_web_answer(s->web);
        if (!waited[0].revents)
            continue;
        ssize_t got = read(s->socket, s->reply + length, REPLY_MAX - 1 - length);
        require(got > 0, "the reply was cut short");
        length += (size_t)got;
        s->reply[length] = '\0';
    }
    double seconds = mr_monotonic_seconds() - began;
    require(strncmp(s->reply, "HTTP/1.1 200", 12) == 0, s->reply);
    return seconds * 1e6;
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

/* The two sites take turns, so that noise falls on both. */
static void compare(const site sites[2], const char *what, measure *run, bool has_target)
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
}

int main(void)
{
    const site sites[2] = {open_site(SHORT_QUEUE), open_site(LONG_QUEUE)};
    bench_heading("HTTP, against the same with 10,000 jobs (median microseconds of wall time)");
    compare(sites, "the first 100 rows", first_page, true);
    compare(sites, "100 rows from anywhere", deep_page, true);
    compare(sites, "one user's 100 jobs", own_jobs, true);
    compare(sites, "one job's breakdown", breakdown, true);
    compare(sites, "the histogram", histogram, false);
    compare(sites, "a search", search, false);
    compare(sites, "publishing a pass", publish, false);
    close_site(&sites[0]);
    close_site(&sites[1]);
    return 0;
}
