/* Deadlines for HTTP connections. libmicrohttpd times out only idle ones, so a client that sends a
 * byte a second could keep its connection for ever. Any thread may call these functions. */
#pragma once

#include "web/http/timer.h"

/* Within the 1,024 descriptors that a process usually has. */
#define MR_CLIENTS_MAX 900

typedef enum {
    MR_CLIENT_SENDING, /* Its request has not all arrived. */
    MR_CLIENT_WAITING, /* It waits for the reply. */
    MR_CLIENT_READING, /* Our reply is on its way. */
    MR_CLIENT_IDLE,    /* Between requests. */
} mr_client_phase;

typedef struct {
    int fd;
    double since; /* When its phase began; 0 for a free slot. */
    mr_client_phase phase;
    bool disconnected;
} mr_client;

/* Zero it, and then set the lock and the timer. */
typedef struct {
    pthread_mutex_t lock;
    mr_timer *timer;
    mr_client slots[MR_CLIENTS_MAX];
    size_t end; /* One past the last slot ever used. */
} mr_clients;

/* Registers a connection. When slots run short, it disconnects the slowest client. */
mr_client *mr_client_add(mr_clients *clients, int fd);
/* These two accept NULL. Remove a client before its descriptor is closed. */
void mr_client_set_phase(mr_clients *clients, mr_client *client, mr_client_phase phase);
void mr_client_remove(mr_clients *clients, mr_client *client);

/* Disconnects the clients that are overdue, and sets the timer for the next deadline. */
void mr_clients_expire(mr_clients *clients);
