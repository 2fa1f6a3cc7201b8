/* Matches a request's path to its handler, and declares the handlers in web/routes/.
 * web/openapi.yaml describes each route. */
#pragma once

#include "web/http/request.h"

/* The time that one request may spend in site factors. Results not ready by then are left out. */
#define MR_FORECAST_SECONDS 0.025

/* Sets the request's `route` and `tail`, or an error reply if no route matches. */
void mr_route_request(mr_request *request, const char *method, const char *path);
/* Appends to the request's body, or sets an error reply if that is too long. */
void mr_receive_body(mr_request *request, const char *bytes, size_t length);

mr_handler mr_serve_page, mr_serve_jobs, mr_serve_job, mr_serve_forecast, mr_serve_histogram,
    mr_serve_history, mr_serve_counter_history, mr_serve_accuracy, mr_serve_policies,
    mr_serve_curve, mr_serve_status, mr_serve_health, mr_serve_metrics;

mr_handler mr_serve_starts, mr_serve_user, mr_serve_plan;

/* The files of web/page, and openapi.yaml. Ends with NULLs. */
extern const mr_pair mr_page_files[];

/* For a route that has not found job `id`. A client that has just submitted or requeued it through
 * the feed must not hear that there is none, so the request waits for the next snapshot. */
mr_route_result mr_await_publication(mr_request *request, const char *id);
