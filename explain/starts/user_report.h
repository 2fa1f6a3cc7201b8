/* A user's limits and fair share, in plain words and as JSON. */
#pragma once

#include "explain/starts/wording.h"
#include "sched/forecast/user.h"

/* Each of these writes whole sentences, which address the user. */
void mr_put_limit_use(mr_buffer *out, const mr_sched_cluster *cluster, const mr_limit_use *use);
void mr_put_share(mr_buffer *out, const mr_user_outlook *user, const mr_share_outlook *share);
void mr_put_recovery(mr_buffer *out, const mr_user_outlook *user, const mr_share_outlook *share,
                     mr_time now);

/* Writes the reply of GET /api/v1/user. */
void mr_json_user(mr_buffer *out, const mr_start_forecast *forecast, const mr_user_outlook *user,
                  const mr_audience *audience);
