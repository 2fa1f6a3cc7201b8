/* A plain HTTP client over one kept-alive loopback connection, for benchmarks of the daemon. */
#pragma once

#include <moonrank/web.h>

/* Returns a socket that is connected to the port in `url`. */
int bench_connect(const char *url);

/* Gets /api/v1/ROUTE, which must succeed. The reply lasts until the next call. `hosted` is a server
 * in this process, for which this thread does the host's part meanwhile, or else NULL. */
const char *bench_get(int socket, mr_web *hosted, const char *route);
