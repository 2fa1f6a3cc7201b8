/* Parses host names, addresses and URL prefixes. Errors have the form that units.h describes. */
#pragma once

#include "util/error.h"

#define MR_DEFAULT_ADDRESS "127.0.0.1:8470"
#define MR_UNIX_SCHEME     "unix:"
#define MR_PREFIX_MAX      256
#define MR_SOCKET_PATH_MAX 108

typedef struct {
    char host[256];                       /* An IPv6 address has no brackets here. */
    int port;                             /* -1 if there is none. */
    char socket_path[MR_SOCKET_PATH_MAX]; /* Empty unless it is a Unix socket, which has no host. */
} mr_address;

/* Parses HOST, HOST:PORT, [IPV6] or [IPV6]:PORT, as in a Host header. */
int mr_parse_host(const char *text, mr_address *out, mr_error *err);
/* Parses an address to listen on: HOST:PORT, [IPV6]:PORT or unix:PATH. */
int mr_parse_address(const char *text, mr_address *out, mr_error *err);
/* Parses an IP address. An IPv4 address is mapped into IPv6. */
int mr_parse_ip(const char *text, unsigned char out[16], mr_error *err);
/* Parses a path such as "/queue", with or without its slashes. The result has only the leading
 * slash, and is empty for the root. */
int mr_parse_prefix(const char *text, char out[MR_PREFIX_MAX], mr_error *err);
