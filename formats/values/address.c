#include "formats/values/address.h"

#include "formats/io/text.h"
#include "formats/values/units.h"

#include <arpa/inet.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

static bool split(const char *text, mr_address *out)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t length = strspn(host, bracketed ? PLAIN ":%" : PLAIN);
    if (!length || length >= sizeof out->host || (bracketed && host[length] != ']'))
        return false;
    const char *rest = host + length + bracketed;
    int64_t port = -1;
    if (*rest && (*rest != ':' || mr_parse_integer_in(rest + 1, 0, UINT16_MAX, &port, NULL) < 0))
        return false;
    *out = (mr_address){.port = (int)port};
    memcpy(out->host, host, length);
    return true;
}

int mr_parse_host(const char *text, mr_address *out, mr_error *err)
{
    if (split(text, out))
        return 0;
    return mr_fail(err, MR_EINVAL, "'%s' is not a host: expected a name such as hpc.example.org",
                   mr_excerpt(text).text);
}

static int parse_socket_path(const char *path, mr_address *out, mr_error *err)
{
    if (*path != '/' || strlen(path) >= sizeof out->socket_path)
        return mr_fail(err, MR_EINVAL,
                       "'%s' is not a path for a socket: expected an absolute one of at most %d "
                       "bytes",
                       mr_excerpt(path).text, MR_SOCKET_PATH_MAX - 1);
    *out = (mr_address){.port = -1};
    memcpy(out->socket_path, path, strlen(path) + 1);
    return 0;
}

int mr_parse_address(const char *text, mr_address *out, mr_error *err)
{
    if (split(text, out) && out->port >= 0)
        return 0;
    if (strncmp(text, MR_UNIX_SCHEME, strlen(MR_UNIX_SCHEME)) == 0)
        return parse_socket_path(text + strlen(MR_UNIX_SCHEME), out, err);
    return mr_fail(err, MR_EINVAL,
                   "'%s' is not an address: expected HOST:PORT, as in " MR_DEFAULT_ADDRESS
                   ", or unix:PATH",
                   mr_excerpt(text).text);
}

int mr_parse_ip(const char *text, unsigned char out[16], mr_error *err)
{
    memcpy(out, (unsigned char[16]){[10] = 0xff, [11] = 0xff}, 16);
    if (inet_pton(AF_INET, text, out + 12) == 1 || inet_pton(AF_INET6, text, out) == 1)
        return 0;
    return mr_fail(err, MR_EINVAL, "'%s' is not an IP address: expected one such as 127.0.0.1",
                   mr_excerpt(text).text);
}

int mr_parse_prefix(const char *text, char out[MR_PREFIX_MAX], mr_error *err)
{
    const char *path = text + strspn(text, "/");
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    if (path[strspn(path, PLAIN "~/")] || length + 2 > MR_PREFIX_MAX)
        return mr_fail(err, MR_EINVAL, "'%s' is not a plain path: expected one such as /queue",
                       mr_excerpt(text).text);
    snprintf(out, MR_PREFIX_MAX, "%s%.*s", length ? "/" : "", (int)length, path);
    return 0;
}
