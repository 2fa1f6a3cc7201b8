/* Expands Slurm's host lists, such as "head,r[1-2]n[08-11,20]". A range is padded to the width of
 * its first number. */
#pragma once

#include "util/error.h"

#define MR_HOSTS_MAX     1000000 /* In one list. */
#define MR_HOST_NAME_MAX 255

/* Returns 0, or -1 with `err` set. `host` lasts for the call. */
typedef int mr_host_sink(void *data, const char *host, mr_error *err);

/* Checks a list and counts its hosts, repeated ones too, without expanding it. */
int mr_count_hosts(const char *list, size_t *count, mr_error *err);
/* Passes each host to `sink`, in order. If the list is invalid, `sink` is never called. */
int mr_each_host(const char *list, mr_host_sink *sink, void *data, mr_error *err);
