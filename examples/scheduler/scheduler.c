/* A whole scheduler. It reads lines of "USER SECONDS COMMAND" and runs the commands by priority,
 * SLOTS at a time, until the input ends and all have finished. SIGHUP reloads the configuration. */
#define _GNU_SOURCE 1
#include <moonrank/moonrank.h>

#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SLOTS_MAX = 64 };
static pid_t children[SLOTS_MAX]; /* 0 in a free slot. */
static char running[SLOTS_MAX][24];
static sigset_t signals;
static mr_error error;

static bool submit_line(mr_engine *engine)
{
    static char *line, id[24];
    static size_t capacity, count;
    if (getline(&line, &capacity, stdin) < 0)
        return false;
    mr_job job = mr_job_defaults();
    snprintf(id, sizeof id, "%zu", ++count);
    job.id = id;
    job.submit = time(NULL);
    char *rest = line;
    job.user = strsep(&rest, " ");
    job.time_limit = rest ? strtol(rest, &rest, 10) : 0;
    job.comment = rest; /* The engine keeps a copy, so the command needs no other home. */
    if (job.time_limit < 1 || *rest != ' ')
        warnx("line %s: expected USER SECONDS COMMAND", id);
    else if (mr_submit(engine, &job, job.submit, &error) < 0)
        warnx("line %s: %s", id, error.text);
    return true;
}

static void start_best(mr_engine *engine, long slot)
{
    const mr_row *row = mr_take(engine, NULL, time(NULL));
    warnx("job %s starts, with priority %lu", row->id, (unsigned long)row->priority);
    snprintf(running[slot], sizeof running[slot], "%s", row->id);
    if ((children[slot] = fork()) < 0)
        err(1, "fork");
    if (children[slot] == 0) {
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
        if (freopen("/dev/null", "r", stdin))
            execl("/bin/sh", "sh", "-c", mr_get_job(engine, running[slot])->comment, (char *)NULL);
        _exit(127);
    }
}

int main(int argc, char **argv)
{
    long slots = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (slots < 1 || slots > SLOTS_MAX)
        errx(2, "usage: scheduler CONFIG.yaml SLOTS <JOBS, with 1 to %d slots", SLOTS_MAX);
    mr_engine *engine = mr_open(argv[1], NULL, &error);
    if (!engine)
        errx(1, "%s", error.text);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdin, NULL, _IONBF, 0); /* No line may wait in a buffer where poll cannot see it. */
    struct pollfd fds[] = {{STDIN_FILENO, POLLIN, 0},
                           {signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), POLLIN, 0}};

    const mr_counters *counters = mr_get_counters(engine);
    while (fds[0].fd >= 0 || counters->nsubmitted > 0) {
        mr_time now = time(NULL), due = mr_next_pass(engine);
        ppoll(fds, 2, &(struct timespec){.tv_sec = due > now ? due - now : 0}, NULL);
        while (poll(fds, 1, 0) > 0) /* All that has arrived competes for the free slots. */
            fds[0].fd = submit_line(engine) ? STDIN_FILENO : -1;
        now = time(NULL);
        for (struct signalfd_siginfo got; read(fds[1].fd, &got, sizeof got) > 0;) {
            if (got.ssi_signo == SIGHUP && mr_reload_file(engine, argv[1], NULL, now, &error) < 0)
                warnx("the old configuration stays: %s", error.text);
        }
        if (now >= mr_next_pass(engine))
            mr_pass(engine, now);
        for (long slot = 0; slot < slots; slot++) {
            if (children[slot] && waitpid(children[slot], NULL, WNOHANG) > 0) {
                mr_finish(engine, running[slot], now, NULL);
                children[slot] = 0;
            }
            if (!children[slot] && counters->nready > 0)
                start_best(engine, slot);
        }
    }
    mr_engine_free(engine);
}
