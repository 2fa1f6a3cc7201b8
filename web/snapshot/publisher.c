#include "web/snapshot/publisher.h"

#include <stdlib.h>

static mr_web_snapshot *exchange(mr_publisher *shelf, mr_web_snapshot **place,
                                 mr_web_snapshot *board)
{
    pthread_mutex_lock(&shelf->lock);
    mr_web_snapshot *old = *place;
    *place = board;
    pthread_mutex_unlock(&shelf->lock);
    return old;
}

int mr_publisher_publish(mr_publisher *shelf, mr_engine *engine, const mr_web_info *notices,
                         mr_error *err)
{
    mr_web_snapshot *board = exchange(shelf, &shelf->spare, NULL);
    if (!board && !(board = calloc(1, sizeof *board)))
        return mr_fail_memory(err);
    if (mr_web_snapshot_fill(board, engine, notices, err) < 0) {
        mr_web_snapshot_free(board);
        return -1;
    }
    board->holders = 1; /* The shelf itself. */
    mr_web_snapshot *old = exchange(shelf, &shelf->current, board);
    if (old)
        mr_publisher_release(shelf, old);
    return 0;
}

void mr_publisher_clear(mr_publisher *shelf)
{
    mr_web_snapshot_free(shelf->current);
    mr_web_snapshot_free(shelf->spare);
}

const mr_web_snapshot *mr_publisher_acquire(mr_publisher *shelf)
{
    pthread_mutex_lock(&shelf->lock);
    mr_web_snapshot *board = shelf->current;
    board->holders++;
    pthread_mutex_unlock(&shelf->lock);
    return board;
}

void mr_publisher_release(mr_publisher *shelf, const mr_web_snapshot *borrowed)
{
    mr_web_snapshot *board = (mr_web_snapshot *)borrowed;
    pthread_mutex_lock(&shelf->lock);
    bool unused = --board->holders == 0;
    pthread_mutex_unlock(&shelf->lock);
    if (unused)
        mr_web_snapshot_free(exchange(shelf, &shelf->spare, board));
}
