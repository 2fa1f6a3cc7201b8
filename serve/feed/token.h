/* The secret that a writer must show. */
#ifndef MR_SERVE_FEED_TOKEN_H
#define MR_SERVE_FEED_TOKEN_H

#include "util/error.h"

#include <pthread.h>

#define MR_TOKEN_MAX 1024

typedef struct {
    char bytes[MR_TOKEN_MAX + 1]; /* NULs fill it up. */
} mr_token_text;

/* Start with only the lock set. */
typedef struct {
    pthread_mutex_t lock;
    mr_token_text text;
} mr_token;

int mr_token_read(const char *path, mr_token_text *text, mr_error *err);
void mr_token_set(mr_token *token, const mr_token_text *text);
/* Whether an Authorization header, which may be NULL, bears it. The time that this takes says
 * nothing of the token, not even its length. */
bool mr_token_matches(mr_token *token, const char *header);

#endif
