/* Saves a file so that a full disk or a crash leaves either the old content or the new, whole. */
#pragma once

#include "util/buffer.h"

/* An existing file keeps its permissions, and a new one gets those that the umask allows. */
#define MR_USUAL_MODE 0

/* Makes `content` the file at `path`, with the permissions `mode`. A symbolic link is followed.
 * What cannot be replaced, such as a pipe or /dev/stdout, is written in place. */
int mr_save_file(const char *path, mr_buffer *content, unsigned mode, mr_error *err);
/* Adds `content` to the end of an existing file, and waits until it is on the disk. */
int mr_append_file(const char *path, mr_buffer *content, mr_error *err);
