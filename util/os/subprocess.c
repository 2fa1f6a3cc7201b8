#include "util/os/subprocess.h"

#include "util/os/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT, ERRORS, STREAMS, EXIT_POLL_MILLISECONDS = 1 };

/* Standard input that is sent at a fixed number of lines a second. */
typedef struct {
    int fd;
    const char *rest; /* NULL once the descriptor is closed, or if there never was one. */
    size_t lines_sent;
} paced_input;

typedef struct {
    mr_run *runs;
    size_t count;
    const mr_run_options *options;
    pid_t pids[MR_RUNS_MAX]; /* 0 once it has ended. */
    paced_input inputs[MR_RUNS_MAX];
    double began;
    struct pollfd waited[MR_RUNS_MAX * STREAMS + 1]; /* The descriptor that cancels is last. */
} batch;

static bool has_any_prefix(const char *variable, const char *const *prefixes)
{
    for (; prefixes && *prefixes; prefixes++) {
        if (strncmp(variable, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

static size_t count_of(const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

/* The caller frees the array, but not its strings. */
static const char **make_environment(const char *const *more, const char *const *unset)
{
    size_t ours = count_of((const char *const *)environ), count = count_of(more);
    const char **all = calloc(count + ours + 1, sizeof *all);
    for (size_t i = 0; all && i < count; i++)
        all[i] = more[i];
    for (size_t i = 0; all && i < ours; i++) {
        if (!has_any_prefix(environ[i], unset))
            all[count++] = environ[i];
    }
    return all;
}

/* A file in memory, which unlike a pipe needs no feeding and raises no SIGPIPE. */
static int open_input(const char *text)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd < 0 || (dprintf(fd, "%s", mr_or_empty(text)) >= 0 && lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    close(fd);
    return -1;
}

/* A socket, unlike a pipe, can be written to without a SIGPIPE. Returns the command's end. */
static int open_paced(paced_input *input, const char *text)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    *input = (paced_input){.fd = ends[0], .rest = mr_or_empty(text)};
    return ends[1];
}

static void close_paced(paced_input *input)
{
    if (input->rest)
        close(input->fd);
    input->rest = NULL;
}

/* Sends the lines that are due after `seconds`, as far as the command takes them. */
static void send_due_lines(paced_input *input, double seconds, double lines_a_second)
{
    while (*input->rest && (double)input->lines_sent <= seconds * lines_a_second) {
        size_t length = strcspn(input->rest, "\n");
        length += input->rest[length] != '\0';
        ssize_t sent = send(input->fd, input->rest, length, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0)
            return;
        input->rest += sent;
        input->lines_sent += (size_t)sent == length;
    }
    if (!*input->rest)
        close_paced(input);
}

/* Returns the seconds until more input is due. */
static double send_inputs(batch *b)
{
    double next = INFINITY;
    for (size_t i = 0; i < b->count; i++) {
        if (b->inputs[i].rest)
            send_due_lines(&b->inputs[i], mr_monotonic_seconds() - b->began,
                           b->runs[i].lines_a_second);
        if (b->inputs[i].rest)
            next = MR_MIN(next, MR_MAX(1 / b->runs[i].lines_a_second, 0.02));
    }
    return next;
}

/* Keeps from a command the descriptors that this process inherited, or that a library opened
 * without O_CLOEXEC. glibc has a call for that only from 2.34. Returns an errno value. */
static int close_inherited(posix_spawn_file_actions_t *actions)
{
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return errno == ENOMEM ? ENOMEM : 0; /* Commands must also run where there is no /proc. */
    int failure = 0;
    for (const struct dirent *entry; !failure && (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            failure = posix_spawn_file_actions_addclose(actions, fd);
    }
    closedir(open_files);
    return failure;
}

/* `fds` become standard input, output and error. Returns an errno value. */
static int spawn(const mr_run *run, const char *const *unset, const int fds[3], pid_t *pid)
{
    const char **environment = make_environment(run->environment, unset);
    if (!environment)
        return ENOMEM;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* With a group of its own, a site's wrapper script can be killed with all that it started. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3 && !failure; fd++)
        failure = posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
    if (!failure)
        failure = close_inherited(&actions);
    if (!failure)
        failure = posix_spawnp(pid, run->argv[0], &actions, &attributes, (char *const *)run->argv,
                               (char *const *)environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    free(environment);
    return failure;
}

static int start(batch *b, size_t index, mr_error *err)
{
    const mr_run *run = &b->runs[index];
    int input = run->lines_a_second > 0 ? open_paced(&b->inputs[index], run->input)
                                        : open_input(run->input);
    int fds[3] = {input, -1, -1};
    int failure = fds[0] < 0 ? errno : 0;
    for (size_t stream = 0; stream < STREAMS && !failure; stream++) {
        int ends[2] = {-1, -1};
        failure = pipe2(ends, O_CLOEXEC) < 0 ? errno : 0;
        b->waited[index * STREAMS + stream].fd = ends[0];
        fds[1 + stream] = ends[1];
    }
    if (!failure)
        failure = spawn(run, b->options->unset, fds, &b->pids[index]);
    for (size_t i = 0; i < MR_COUNT(fds); i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
    if (failure == ENOENT)
        return mr_fail(err, MR_ENOENT, "%s is not in PATH: %s", run->argv[0],
                       b->options->if_missing);
    return failure ? mr_fail(err, MR_EIO, "cannot run %s: %s", run->argv[0], strerror(failure)) : 0;
}

static int read_stream(batch *b, size_t slot, mr_error *err)
{
    mr_run *run = &b->runs[slot / STREAMS];
    mr_buffer *out = slot % STREAMS == OUTPUT ? &run->output : &run->errors;
    char bytes[1 << 16];
    ssize_t length = read(b->waited[slot].fd, bytes, sizeof bytes);
    if (length < 0)
        return mr_fail(err, MR_EIO, "cannot read from %s: %s", run->argv[0], strerror(errno));
    if (length == 0) {
        close(b->waited[slot].fd);
        b->waited[slot].fd = -1;
        return 0;
    }
    if (out->length + (size_t)length > b->options->output_max)
        return mr_fail(err, MR_EIO, "%s printed more than the limit of %zu bytes", run->argv[0],
                       b->options->output_max);
    mr_put_bytes(out, bytes, (size_t)length);
    return mr_buffer_flush(out, err);
}

static bool has_closed_streams(const batch *b, size_t index)
{
    const struct pollfd *streams = &b->waited[index * STREAMS];
    return streams[OUTPUT].fd < 0 && streams[ERRORS].fd < 0;
}

/* Collects the status of the commands that have ended. Returns whether any is just about to. */
static bool reap(batch *b)
{
    bool is_ending = false;
    for (size_t i = 0; i < b->count; i++) {
        int status = W_EXITCODE(EXIT_FAILURE, 0);
        if (!b->pids[i] || !has_closed_streams(b, i))
            continue;
        if (waitpid(b->pids[i], &status, WNOHANG) == 0) {
            is_ending = true;
            continue;
        }
        b->pids[i] = 0;
        b->runs[i].status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return is_ending;
}

static const char *first_running(const batch *b)
{
    for (size_t i = 0; i < b->count; i++) {
        if (b->pids[i])
            return b->runs[i].argv[0];
    }
    return NULL;
}

static int wait_for_all(batch *b, mr_error *err)
{
    b->began = mr_monotonic_seconds();
    double deadline = b->began + b->options->timeout, active_at = b->began;
    double idle_timeout = b->options->idle_timeout > 0 ? b->options->idle_timeout : INFINITY;
    size_t streams = b->count * STREAMS;
    b->waited[streams].fd = b->options->cancel_fd;
    for (;;) {
        bool is_ending = reap(b);
        const char *running = first_running(b);
        double now = mr_monotonic_seconds(), left = fmin(deadline, active_at + idle_timeout) - now;
        if (!running)
            return 0;
        if (left <= 0)
            return mr_fail(err, MR_EIO, "%s did not answer within %g s: %s", running,
                           now < deadline ? idle_timeout : b->options->timeout,
                           b->options->if_slow);
        double next_input = send_inputs(b);
        left = fmin(left, next_input);
        int wait = is_ending ? EXIT_POLL_MILLISECONDS : (int)ceil(1000 * MR_MIN(left, 3600));
        int ready = poll(b->waited, streams + 1, wait);
        if (ready > 0 || isfinite(next_input))
            active_at = mr_monotonic_seconds();
        if (ready < 0) {
            if (errno == EINTR)
                continue;
            return mr_fail(err, MR_EIO, "cannot wait for %s: %s", running, strerror(errno));
        }
        if (b->waited[streams].revents)
            return mr_fail(err, MR_EIO, "%s was cancelled", running);
        for (size_t slot = 0; slot < streams; slot++) {
            if (b->waited[slot].revents && read_stream(b, slot, err) < 0)
                return -1;
        }
    }
}

static void kill_and_close(batch *b)
{
    for (size_t i = 0; i < b->count; i++) {
        if (b->pids[i] && kill(-b->pids[i], SIGKILL) == 0)
            waitpid(b->pids[i], NULL, 0);
        close_paced(&b->inputs[i]);
    }
    for (size_t slot = 0; slot < b->count * STREAMS; slot++) {
        if (b->waited[slot].fd >= 0)
            close(b->waited[slot].fd);
    }
}

int mr_run_all(mr_run *runs, size_t count, const mr_run_options *options, mr_error *err)
{
    if (count > MR_RUNS_MAX)
        return mr_fail(err, MR_EINVAL, "at most %d commands can run at once", MR_RUNS_MAX);
    batch b = {.runs = runs, .count = count, .options = options};
    for (size_t slot = 0; slot < MR_COUNT(b.waited); slot++)
        b.waited[slot] = (struct pollfd){.fd = -1, .events = POLLIN};
    for (size_t i = 0; i < count; i++)
        runs[i].status = MR_UNFINISHED;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = start(&b, i, err);
    if (status == 0)
        status = wait_for_all(&b, err);
    kill_and_close(&b);
    return status;
}

int mr_run_check(mr_run *run, mr_error *err)
{
    if (run->status == 0)
        return 0;
    /* Warnings come first, and the cause last. Some programs print it on standard output. */
    const char *text = mr_buffer_text(run->errors.length ? &run->errors : &run->output);
    size_t end = strlen(text);
    while (end && text[end - 1] == '\n')
        end--;
    const char *newline = memrchr(text, '\n', end);
    const char *line = newline ? newline + 1 : text;
    int length = (int)MR_MIN(text + end - line, 160);
    return mr_fail(err, MR_EIO, "%s failed with status %d%s%.*s", run->argv[0], run->status,
                   length ? ": " : "", length, line);
}

void mr_run_clear(mr_run *run)
{
    mr_buffer_clear(&run->output);
    mr_buffer_clear(&run->errors);
}
