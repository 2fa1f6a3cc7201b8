/* Deadlines for connections. libmicrohttpd times out only idle ones, so a client that sends a byte
 * a second could keep its place for ever. Any thread may call these. */
#ifndef MR_WEB_HTTP_CLIENTS_H
#define MR_WEB_HTTP_CLIENTS_H

#include "web/http/timer.h"

/* Within the 1,024 descriptors that a process usually has. */
#define MR_CLIENTS_MAX 900

typedef enum {
    MR_CLIENT_ASKING,    /* Its request has not all arrived. */
    MR_CLIENT_SERVED,    /* It waits for us. */
    MR_CLIENT_READING,   /* Our reply is on its way. */
    MR_CLIENT_LINGERING, /* Between requests. */
} mr_client_phase;

typedef struct {
    int fd;
    double since; /* When its phase began; 0 for a vacant place. */
    mr_client_phase phase;
    bool dismissed;
} mr_client;

/* Start with only the lock and the alarm set. */
typedef struct {
    pthread_mutex_t lock;
    mr_timer *alarm;
    mr_client places[MR_CLIENTS_MAX];
    size_t end; /* One past the last place ever used. */
} mr_clients;

/* When places run short, it dismisses the client that has kept us waiting longest. */
mr_client *mr_client_arrive(mr_clients *clients, int fd);
/* These two accept NULL. A client leaves before its descriptor is closed. */
void mr_client_enter(mr_clients *clients, mr_client *client, mr_client_phase phase);
void mr_client_leave(mr_clients *clients, mr_client *client);

/* Dismisses those that are overdue, and sets the alarm for the next. */
void mr_clients_expire(mr_clients *clients);

#endif
