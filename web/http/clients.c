#include "web/http/clients.h"

#include "util/os/clock.h"

#include <math.h>
#include <sys/socket.h>

enum { CROWDED = MR_CLIENTS_MAX - 100 };

static double deadline_of(const mr_client *client)
{
    static const double seconds[] = {[MR_CLIENT_SENDING] = 10,
                                     [MR_CLIENT_WAITING] = INFINITY,
                                     [MR_CLIENT_READING] = 60,
                                     [MR_CLIENT_IDLE] = 30};
    return client->since > 0 && !client->disconnected ? client->since + seconds[client->phase]
                                                      : INFINITY;
}

/* The thread that serves the connection sees it end, and closes it. */
static void disconnect(mr_client *client)
{
    shutdown(client->fd, SHUT_RDWR);
    client->disconnected = true;
}

static mr_client *make_room(mr_clients *clients)
{
    mr_client *free_slot = NULL, *slowest = NULL;
    size_t present = 0;
    for (mr_client *client = clients->slots; client < clients->slots + clients->end; client++) {
        present += client->since > 0 && !client->disconnected;
        if (client->since == 0)
            free_slot = client;
        else if (isfinite(deadline_of(client)) && (!slowest || client->since < slowest->since))
            slowest = client;
    }
    if (present >= CROWDED && slowest)
        disconnect(slowest);
    return free_slot || clients->end == MR_CLIENTS_MAX ? free_slot
                                                       : &clients->slots[clients->end++];
}

mr_client *mr_client_add(mr_clients *clients, int fd)
{
    pthread_mutex_lock(&clients->lock);
    mr_client *client = make_room(clients);
    if (client) {
        *client = (mr_client){fd, mr_monotonic_seconds(), MR_CLIENT_SENDING, false};
        mr_timer_fire_by(clients->timer, deadline_of(client));
    }
    pthread_mutex_unlock(&clients->lock);
    return client;
}

void mr_client_set_phase(mr_clients *clients, mr_client *client, mr_client_phase phase)
{
    if (!client)
        return;
    pthread_mutex_lock(&clients->lock);
    if (client->phase != phase)
        client->since = mr_monotonic_seconds();
    client->phase = phase;
    mr_timer_fire_by(clients->timer, deadline_of(client));
    pthread_mutex_unlock(&clients->lock);
}

void mr_client_remove(mr_clients *clients, mr_client *client)
{
    pthread_mutex_lock(&clients->lock);
    if (client)
        client->since = 0;
    pthread_mutex_unlock(&clients->lock);
}

void mr_clients_expire(mr_clients *clients)
{
    double now = mr_monotonic_seconds(), next = INFINITY;
    pthread_mutex_lock(&clients->lock);
    for (mr_client *client = clients->slots; client < clients->slots + clients->end; client++) {
        if (deadline_of(client) <= now)
            disconnect(client);
        next = MR_MIN(next, deadline_of(client));
    }
    mr_timer_fire_by(clients->timer, next);
    pthread_mutex_unlock(&clients->lock);
}
