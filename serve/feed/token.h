/* The bearer token that clients of the feed must send. */
#pragma once

#include "util/error.h"

#include <pthread.h>

#define MR_TOKEN_MAX 1024

typedef struct {
    char bytes[MR_TOKEN_MAX + 1]; /* Padded with NULs. */
} mr_token_text;

/* Initialize the lock, and zero the rest. */
typedef struct {
    pthread_mutex_t lock;
    mr_token_text text;
} mr_token;

int mr_token_read(const char *path, mr_token_text *text, mr_error *err);
void mr_token_set(mr_token *token, const mr_token_text *text);
/* Whether an Authorization header, which may be NULL, has the token. The comparison takes constant
 * time, so it reveals nothing of the token, not even its length. */
bool mr_token_matches(mr_token *token, const char *header);
