/* Parses the bodies of the feed's requests into jobs and changes. */
#pragma once

#include "explain/job_copy.h"
#include "formats/job_file/parser.h"
#include "serve/feed/durable_queue.h"

/* The caller sets the first five members, zeroes the rest, and clears it afterwards. */
typedef struct {
    const mr_buffer *bytes;
    mr_time now;
    const char *sent_at; /* From the query, or NULL. A job may have its own. */
    bool aligns_clocks;
    mr_job_reader reader; /* Only its log is used, for notes on extras. */

    bool is_ascii; /* The body is plain ASCII, so its strings need no UTF-8 check. */
    mr_job_parser parser;
    mr_owned_job changed;
    mr_buffer resources;
} mr_request_body;

void mr_request_body_clear(mr_request_body *body);

/* Adds each job of the body to the batch. */
int mr_read_submissions(mr_request_body *body, mr_job_batch *batch, mr_error *err);
/* Fills in all of the change but its `id`. `job` is as it stands, or NULL if it has
 * ended. */
int mr_read_change(mr_request_body *body, const mr_job *job, mr_job_change *change, mr_error *err);

/* Passes the one object of `body` to `sink`, unless the body is empty. */
int mr_read_body_object(const mr_buffer *body, mr_json_sink sink, void *data, mr_error *err);
