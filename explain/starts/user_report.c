#include "explain/starts/user_report.h"

#include "explain/starts/starts_json.h"

#include <inttypes.h>

enum { JOBS_LISTED = 1000 };
#define NEUTRAL_FACTOR                                                                             \
    0.5                 /* That of a user who has used just their share, or of the middle one.     \
                         */
#define NOTICEABLE 0.02 /* A smaller change in a factor is not worth a sentence. */

static bool adds_up_jobs(const mr_sched_limit *limit)
{
    return limit->scope <= MR_SCOPE_RUN_MINUTES;
}

void mr_put_limit_use(mr_buffer *out, const mr_sched_cluster *cluster, const mr_limit_use *use)
{
    const mr_sched_limit *limit = use->limit;
    mr_put(out, "In ");
    mr_put_limit_owner(out, limit, true);
    if (!adds_up_jobs(limit))
        mr_put(out, ", one job may ask for ");
    else if (limit->scope == MR_SCOPE_USER || *limit->owner_user)
        mr_put(out, ", you may have ");
    else if (limit->scope == MR_SCOPE_ACCOUNT)
        mr_put_format(out, ", account %s may have ", use->account);
    else
        mr_put(out, ", all users together may have ");
    mr_put_limit_amount(out, cluster, limit, limit->most);
    if (adds_up_jobs(limit)) {
        mr_put(out, " running. In use now: ");
        mr_put_limit_amount(out, cluster, limit, use->in_use);
    }
    mr_put(out, limit->scope == MR_SCOPE_NODE ? " on each node." : ".");
}

static void put_percent(mr_buffer *out, double part)
{
    mr_put_format(out, "%.*f%%", part > 0 && part < 0.001 ? 2 : part > 0 && part < 0.1, 100 * part);
}

void mr_put_share(mr_buffer *out, const mr_user_outlook *user, const mr_share_outlook *share)
{
    mr_put_format(out, "In account %s", share->account);
    if (*share->partition)
        mr_put_format(out, " and partition %s", share->partition);
    mr_put(out, " your share of the cluster is ");
    put_percent(out, share->share);
    mr_put(out, ", and your jobs make up ");
    put_percent(out, share->usage);
    mr_put_format(
        out,
        " of its recent use. Your fair-share factor is %.2f out of 1, which gives each of "
        "your jobs %.0f of %" PRIu32 " possible points.",
        share->factors[0], share->factors[0] * user->weight, user->weight);
    if (share->usage <= share->share && share->factors[0] < NEUTRAL_FACTOR)
        mr_put(out, " You are within your own share, but what the rest of your account uses counts "
                    "too, and so does how little others use.");
}

static size_t first_step_at(const mr_share_outlook *share, size_t from, double factor)
{
    while (from + 1 < MR_RECOVERY_STEPS && share->factors[from] < factor)
        from++;
    return from;
}

static void put_milestone(mr_buffer *out, const mr_user_outlook *user,
                          const mr_share_outlook *share, size_t step, mr_time now)
{
    mr_time wait = (mr_time)step * user->step;
    mr_put_format(out, "%.2f in %s (%s)", share->factors[step], mr_format_length(wait).text,
                  mr_format_estimate(now + wait, now).text);
}

void mr_put_recovery(mr_buffer *out, const mr_user_outlook *user, const mr_share_outlook *share,
                     mr_time now)
{
    const double *factors = share->factors;
    double last = factors[MR_RECOVERY_STEPS - 1];
    size_t lowest = 0;
    for (size_t step = 1; step < MR_RECOVERY_STEPS; step++)
        lowest = factors[step] < factors[lowest] ? step : lowest;
    if (!user->half_life) {
        mr_put(out, "Usage does not fade on this cluster, so your factor recovers only when others "
                    "use more, or when usage is reset.");
        return;
    }
    mr_put_format(out, "Past use counts half as much after every %s. If you submit nothing more, ",
                  mr_format_length(user->half_life).text);
    if (factors[0] - factors[lowest] >= NOTICEABLE)
        mr_put_format(out, "your present jobs first lower your factor to %.2f, and then it ",
                      factors[lowest]);
    else
        mr_put(out, "your factor ");
    if (last - factors[lowest] < NOTICEABLE) {
        mr_put_format(out, "stays at about %.2f.", last);
        return;
    }
    size_t halfway = first_step_at(share, lowest, (factors[lowest] + last) / 2);
    size_t settled = first_step_at(share, halfway, last - NOTICEABLE / 4);
    mr_put(out, "recovers to ");
    put_milestone(out, user, share, halfway, now);
    if (settled > halfway) {
        mr_put(out, ", and to ");
        put_milestone(out, user, share, settled, now);
    }
    mr_put(out, ".");
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void write_limit(mr_json_writer *json, const mr_sched_cluster *cluster,
                        const mr_limit_use *use)
{
    static const char *const scopes[] = {
        [MR_SCOPE_GROUP] = "group",     [MR_SCOPE_USER] = "user",
        [MR_SCOPE_ACCOUNT] = "account", [MR_SCOPE_RUN_MINUTES] = "run_minutes",
        [MR_SCOPE_JOB] = "job",         [MR_SCOPE_NODE] = "node"};
    static const char *const resources[] = {
        [MR_LIMIT_JOBS] = "jobs",   [MR_LIMIT_CPUS] = "cpus", [MR_LIMIT_MEMORY] = "memory",
        [MR_LIMIT_NODES] = "nodes", [MR_LIMIT_GPUS] = "gpus", [MR_LIMIT_TIME] = "time"};
    const mr_sched_limit *limit = use->limit;
    mr_buffer text = {0};
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "name", limit->name);
    mr_put_limit_owner(&text, limit, true);
    mr_json_take_string(json, "owner", &text);
    mr_json_string(json, "scope", scopes[limit->scope]);
    mr_json_string(json, "resource", resources[limit->resource]);
    mr_json_integer(json, "most", limit->most);
    if (adds_up_jobs(limit))
        mr_json_integer(json, "in_use", use->in_use);
    else
        mr_json_null(json, "in_use");
    mr_put_limit_use(&text, cluster, use);
    mr_json_take_string(json, "text", &text);
    mr_json_end_object(json);
}

static void write_share(mr_json_writer *json, const mr_user_outlook *user,
                        const mr_share_outlook *share, mr_time now)
{
    mr_buffer text = {0};
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "account", share->account);
    mr_json_string(json, "partition", share->partition);
    mr_json_number(json, "factor", share->factors[0]);
    mr_json_integer(json, "weight", user->weight);
    mr_json_number(json, "share", share->share);
    mr_json_number(json, "usage", share->usage);
    mr_put_share(&text, user, share);
    mr_json_take_string(json, "text", &text);
    mr_json_begin_object(json, "recovery");
    mr_json_begin_array(json, "times");
    for (mr_time step = 0; step < MR_RECOVERY_STEPS; step++)
        mr_json_integer(json, NULL, now + step * user->step);
    mr_json_end_array(json);
    mr_json_begin_array(json, "factors");
    for (size_t step = 0; step < MR_RECOVERY_STEPS; step++)
        mr_json_number(json, NULL, share->factors[step]);
    mr_json_end_array(json);
    mr_put_recovery(&text, user, share, now);
    mr_json_take_string(json, "text", &text);
    mr_json_end_object(json);
    mr_json_end_object(json);
}

void mr_json_user(mr_buffer *out, const mr_start_forecast *forecast, const mr_user_outlook *user,
                  const mr_audience *audience)
{
    mr_json_writer json = mr_json_begin_forecast(out, forecast, 0, NULL, audience);
    mr_json_string(&json, "user", user->name);
    mr_json_integer(&json, "running", (int64_t)user->running);
    mr_json_start_list(&json, forecast,
                       &(mr_starts_query){user->name, .limit = JOBS_LISTED, .audience = *audience});
    mr_json_begin_array(&json, "limits");
    for (size_t i = 0; i < user->limit_count; i++)
        write_limit(&json, forecast->input.cluster, &user->limits[i]);
    mr_json_end_array(&json);
    mr_json_begin_array(&json, "shares");
    for (size_t i = 0; i < user->share_count; i++)
        write_share(&json, user, &user->shares[i], forecast->input.now);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
}
