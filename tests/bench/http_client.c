#include "tests/bench/http_client.h"

#include "tests/bench/bench.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REPLY_MAX = 1 << 20, PATIENCE_MILLISECONDS = 100000 };

int bench_connect(const char *url)
{
    uint16_t port = (uint16_t)strtoul(strrchr(url, ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    bench_expect(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0,
                 "no connection");
    return fd;
}

static bool is_whole(const char *reply, size_t length)
{
    static const char header[] = "Content-Length: ";
    const char *body = strstr(reply, "\r\n\r\n"), *size = strstr(reply, header);
    return body && size &&
           length == (size_t)(body + 4 - reply) + strtoul(size + strlen(header), NULL, 10);
}

const char *bench_get(int socket, mr_web *hosted, const char *route)
{
    static char reply[REPLY_MAX];
    struct pollfd waited[] = {{socket, POLLIN, 0}, {hosted ? mr_web_fd(hosted) : -1, POLLIN, 0}};
    dprintf(socket, "GET /api/v1/%s HTTP/1.1\r\nHost: localhost\r\n\r\n", route);
    *reply = '\0';
    for (size_t length = 0; !is_whole(reply, length);) {
        bench_expect(poll(waited, MR_COUNT(waited), PATIENCE_MILLISECONDS) > 0, "no reply");
        if (waited[1].revents)
            mr_web_answer(hosted);
        if (!waited[0].revents)
            continue;
        ssize_t got = read(socket, reply + length, REPLY_MAX - 1 - length);
        bench_expect(got > 0, "the reply was cut short");
        length += (size_t)got;
        reply[length] = '\0';
    }
    bench_expect(strncmp(reply, "HTTP/1.1 200", 12) == 0, reply);
    return reply;
}
