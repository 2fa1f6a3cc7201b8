/* Notices that a job file or a snapshot has changed. */
#pragma once

#include "util/error.h"

/* Changes when the file does, or any file in the directory. It is always 0 for what can be read
 * only once, such as a pipe, and for NULL. */
uint64_t mr_fingerprint(const char *path);

/* A descriptor that becomes readable when something is saved or removed in or beside `path`;
 * -1 if there can be none. Changes made on another machine go unnoticed. */
int mr_watch_open(const char *path);
void mr_watch_drain(int fd);
