#include "web/snapshot/publisher.h"

#include <stdlib.h>

static mr_board *exchange(mr_shelf *shelf, mr_board **place, mr_board *board)
{
    pthread_mutex_lock(&shelf->lock);
    mr_board *old = *place;
    *place = board;
    pthread_mutex_unlock(&shelf->lock);
    return old;
}

int mr_shelf_publish(mr_shelf *shelf, mr_engine *engine, const mr_notices *notices, mr_error *err)
{
    mr_board *board = exchange(shelf, &shelf->spare, NULL);
    if (!board && !(board = calloc(1, sizeof *board)))
        return mr_fail_memory(err);
    if (mr_board_fill(board, engine, notices, err) < 0) {
        mr_board_free(board);
        return -1;
    }
    board->holders = 1; /* The shelf itself. */
    mr_board *old = exchange(shelf, &shelf->current, board);
    if (old)
        mr_shelf_return(shelf, old);
    return 0;
}

void mr_shelf_clear(mr_shelf *shelf)
{
    mr_board_free(shelf->current);
    mr_board_free(shelf->spare);
}

const mr_board *mr_shelf_borrow(mr_shelf *shelf)
{
    pthread_mutex_lock(&shelf->lock);
    mr_board *board = shelf->current;
    board->holders++;
    pthread_mutex_unlock(&shelf->lock);
    return board;
}

void mr_shelf_return(mr_shelf *shelf, const mr_board *borrowed)
{
    mr_board *board = (mr_board *)borrowed;
    pthread_mutex_lock(&shelf->lock);
    bool unused = --board->holders == 0;
    pthread_mutex_unlock(&shelf->lock);
    if (unused)
        mr_board_free(exchange(shelf, &shelf->spare, board));
}
