/* Reads the terms of a take from its query, its body and its headers. */
#pragma once

#include "util/intern.h"
#include "web/http/request.h"

/* Zero it first, and clear it even after a failure. */
typedef struct {
    mr_offer offer;
    int64_t count; /* 0 if it is not given: the reply is then one job, and not a list. */
    mr_time lease; /* 0: none. */
    mr_time wait;
    const char *key; /* NULL: none. */
    mr_symbols copies;
} mr_take_terms;

int mr_read_take_terms(const mr_request *request, mr_take_terms *terms, mr_error *err);
void mr_take_terms_clear(mr_take_terms *terms);
