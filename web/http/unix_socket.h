/* The file of a Unix socket that the server listens on. Its permissions decide who may connect, and
 * so who may name the viewer. */
#pragma once

#include "formats/values/address.h"

#include <sys/types.h>

/* A zeroed one stands for no file. */
typedef struct {
    char path[MR_SOCKET_PATH_MAX];
    dev_t device;
    ino_t inode;
} mr_socket_file;

/* Creates the file, in place of one that a dead server has left, and returns the listening socket
 * or -1. `group` is as for mr_socket_file_share. */
int mr_socket_file_listen(mr_socket_file *file, const char *path, const char *group, mr_error *err);
/* Lets the file's owner connect and, unless `group` is NULL, the members of that group. */
int mr_socket_file_share(const mr_socket_file *file, const char *group, mr_error *err);
/* Removes the file, unless another has taken its place. Call it before the socket is closed. */
void mr_socket_file_remove(const mr_socket_file *file);
