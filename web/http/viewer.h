/* Finds out who is behind a request: the user whom a trusted proxy names in `web.user_header`, and
 * whether that user is one of the staff. */
#pragma once

#include "web/http/request.h"

/* Sets the request's `viewer` and `is_staff`. It rejects a request that names two users. */
int mr_identify_viewer(mr_request *request, const mr_web_options *options, mr_error *err);
/* Fails if the system does not know one of the groups in a list with commas. */
int mr_check_staff_groups(const char *groups, mr_error *err);
