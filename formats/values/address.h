/* Where a server is, as text. A refusal lacks only its place, as in units.h. */
#ifndef MR_FORMATS_VALUES_ADDRESS_H
#define MR_FORMATS_VALUES_ADDRESS_H

#include "util/error.h"

#define MR_DEFAULT_ADDRESS "127.0.0.1:8470"
#define MR_PREFIX_MAX      256

typedef struct {
    char host[256]; /* An IPv6 address has no brackets here. */
    int port;       /* -1 if there is none. */
} mr_address;

/* HOST, HOST:PORT, [IPV6] or [IPV6]:PORT, as in a Host header. */
int mr_parse_host(const char *text, mr_address *out, mr_error *err);
/* The same, but it needs the port. */
int mr_parse_address(const char *text, mr_address *out, mr_error *err);
/* An IP address. One of version 4 is mapped into version 6. */
int mr_parse_ip(const char *text, unsigned char out[16], mr_error *err);
/* A path such as "/queue", with or without its slashes. It comes out with only the first, and the
 * root comes out empty. */
int mr_parse_prefix(const char *text, char out[MR_PREFIX_MAX], mr_error *err);

#endif
