/* The HTTP server on libmicrohttpd: the socket, the threads, and the callbacks for each request. */
#include "formats/values/address.h"
#include "formats/values/units.h"
#include "web/http/router.h"
#include "web/web.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { THREADS = 2, LARGE_REPLY = 512 << 10, UNSENT_MAX = 128 << 20 };

static const mr_pair safety_headers[] = {
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'"},
};

static mr_client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void enter(mr_web *web, struct MHD_Connection *connection, mr_client_phase phase)
{
    mr_client_set_phase(&web->clients, client_of(connection), phase);
}

static void add_headers(struct MHD_Response *response, const mr_request *request)
{
    MHD_add_response_header(response, "Content-Type",
                            request->type ? request->type : "application/json");
    for (size_t i = 0; i < MR_COUNT(safety_headers); i++)
        MHD_add_response_header(response, safety_headers[i].name, safety_headers[i].value);
    if (request->generation)
        MHD_add_response_header(response, "Moonrank-Generation",
                                mr_format_integer((int64_t)request->generation).text);
    if (request->revision)
        MHD_add_response_header(response, "Moonrank-Revision",
                                mr_format_integer((int64_t)request->revision).text);
    if (request->header.name)
        MHD_add_response_header(response, request->header.name, request->header.value);
}

/* A reply stays in memory until its client has read it, and hundreds of clients may be slow. */
static void count_reply(mr_request *request)
{
    if (request->reply.length > LARGE_REPLY && request->web->unsent_bytes > UNSENT_MAX) {
        request->status = MHD_HTTP_TOO_MANY_REQUESTS;
        mr_request_reject(request, &(mr_error){MR_ELIMIT, "too many large replies are on their "
                                                          "way: ask for fewer rows, or try later"});
    }
    request->counted_bytes = request->reply.length;
    request->web->unsent_bytes += request->counted_bytes;
}

static enum MHD_Result send_reply(mr_request *request)
{
    count_reply(request);
    mr_buffer *reply = &request->reply;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->length, reply->bytes, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    add_headers(response, request);
    enter(request->web, request->connection, MR_CLIENT_READING);
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Called once with the headers, then for each piece of a body, then until there is a reply. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)version;
    mr_web *web = data;
    mr_request *request = *state;
    if (!request)
        return MHD_NO;
    if (*upload_size) {
        mr_receive_body(request, upload, *upload_size);
        *upload_size = 0;
        return MHD_YES;
    }
    if (!request->is_routed) {
        request->is_routed = true;
        mr_route_request(request, method, path);
        /* A reply at this point closes the connection, which is worth it only to stop a body. */
        return request->status && mr_request_has_body(request) ? send_reply(request) : MHD_YES;
    }
    if (!request->status) {
        enter(web, connection, MR_CLIENT_WAITING);
        if (mr_request_run(request) == MR_DEFER && mr_deferred_add(&web->deferred, request))
            return MHD_YES;
    }
    return send_reply(request);
}

/* Only here can the target be seen before it is decoded, which would cut it short at a NUL. */
static void *on_request_line(void *data, const char *target, struct MHD_Connection *connection)
{
    mr_request *request = calloc(1, sizeof *request);
    enter(data, connection, MR_CLIENT_SENDING);
    if (!request)
        return NULL;
    *request = (mr_request){.web = data, .connection = connection};
    if (target && strstr(target, "%00"))
        mr_request_reject(request, &(mr_error){MR_EINVAL, "the URL has a NUL in it"});
    return request;
}

static void on_request_end(void *data, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode why)
{
    (void)why;
    mr_request *request = *state;
    enter(data, connection, MR_CLIENT_IDLE);
    if (request) {
        request->web->unsent_bytes -= request->counted_bytes;
        mr_buffer_clear(&request->body);
        mr_buffer_clear(&request->reply);
    }
    free(request);
    *state = NULL;
}

static void on_connection(void *data, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event)
{
    mr_web *web = data;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        mr_client_remove(&web->clients, *client);
        return;
    }
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *client = mr_client_add(&web->clients, fd);
}

static int listen_at(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Returns the socket, or -1. */
static int open_tcp_socket(const mr_address *address, const char *text, mr_error *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(address->host, mr_format_integer(address->port).text, &hints, &found);
    if (failure == EAI_MEMORY)
        return mr_fail_memory(err);
    if (failure)
        return mr_fail(err, MR_EINVAL, "cannot listen on %s: %s", text, gai_strerror(failure));
    int fd = -1;
    for (const struct addrinfo *place = found; place && fd < 0; place = place->ai_next)
        fd = listen_at(place);
    if (fd < 0)
        mr_set_error(err, MR_EIO, "cannot listen on %s: %s%s", text, strerror(errno),
                     errno == EADDRINUSE
                         ? ": choose another port with --listen or web.listen, or 0 for any"
                         : "");
    freeaddrinfo(found);
    return fd;
}

static int open_socket(mr_web *web, const char *text, mr_error *err)
{
    mr_address address;
    if (mr_parse_address(text, &address, err) < 0)
        return -1;
    memcpy(web->host, address.host, sizeof web->host);
    if (!*address.socket_path)
        return open_tcp_socket(&address, text, err);
    int fd = mr_socket_file_listen(&web->socket_file, address.socket_path,
                                   web->info.options.socket_group, err);
    return fd < 0 ? mr_fail_at(err, "cannot listen on %s", text) : fd;
}

/* New threads inherit the mask, and so never take a signal that is meant for the host. */
static struct MHD_Daemon *start_threads(mr_web *web, int fd)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, web,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_THREAD_POOL_SIZE, (unsigned)THREADS,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MR_CLIENTS_MAX,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, web,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, web,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, web,
        MHD_OPTION_END);
    /* clang-format on */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return daemon;
}

static ino_t identity_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

int mr_server_start(mr_web *web, const char *text, mr_error *err)
{
    int fd = open_socket(web, text, err);
    if (fd < 0)
        return -1;
    ino_t listener = identity_of(fd);
    if (!(web->daemon = start_threads(web, fd))) {
        int cause = errno;
        /* Whether the library has closed it depends on its version and on how far it got. If it
         * has, another thread of the host may have the number by now. */
        if (identity_of(fd) == listener)
            close(fd);
        if (cause == EBADF) /* Version 1.0 closes it twice, which hides the cause. */
            return mr_fail(err, MR_ENOMEM,
                           "cannot start to serve on %s: out of memory, threads or files", text);
        return mr_fail(err, cause == ENOMEM ? MR_ENOMEM : MR_EIO, "cannot start to serve on %s: %s",
                       text, strerror(cause));
    }
    web->port = MHD_get_daemon_info(web->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return 0;
}

void mr_server_stop(mr_web *web)
{
    mr_socket_file_remove(&web->socket_file);
    if (web->daemon)
        MHD_stop_daemon(web->daemon);
}
