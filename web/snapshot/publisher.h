/* Hands boards from the engine's thread to readers. The lock is held only to swap a pointer. */
#ifndef MR_WEB_SNAPSHOT_PUBLISHER_H
#define MR_WEB_SNAPSHOT_PUBLISHER_H

#include "web/snapshot/snapshot.h"

#include <pthread.h>

/* Start with only the lock set. */
typedef struct {
    pthread_mutex_t lock;
    mr_board *current;
    mr_board *spare; /* Nobody holds it, and its memory is used again. */
} mr_shelf;

int mr_shelf_publish(mr_shelf *shelf, mr_engine *engine, const mr_notices *notices, mr_error *err);
/* Nobody holds a board any more. */
void mr_shelf_clear(mr_shelf *shelf);

/* Any thread may call these, once something has been published. */
const mr_board *mr_shelf_borrow(mr_shelf *shelf);
void mr_shelf_return(mr_shelf *shelf, const mr_board *borrowed);

#endif
