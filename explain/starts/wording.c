#include "explain/starts/wording.h"

#include <inttypes.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

mr_short_text mr_format_moment(mr_time time, mr_time now)
{
    struct tm then, today;
    mr_short_text result;
    if (!localtime_r(&(time_t){time}, &then) || !localtime_r(&(time_t){now}, &today))
        return mr_format_time(time);
    if (then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
        strftime(result.text, sizeof result.text, "%H:%M", &then);
    else if (time > now && time < now + (mr_time)6 * DAY)
        strftime(result.text, sizeof result.text, "%a %H:%M", &then);
    else if (then.tm_year == today.tm_year)
        strftime(result.text, sizeof result.text, "%d %b %H:%M", &then);
    else
        strftime(result.text, sizeof result.text, "%d %b %Y", &then);
    return result;
}

mr_short_text mr_format_estimate(mr_time time, mr_time now)
{
    mr_time unit = time > now + HOUR ? 5 * MINUTE : MINUTE;
    return mr_format_moment((time + unit / 2) / unit * unit, now);
}

mr_short_text mr_format_length(mr_time seconds)
{
    static const struct {
        mr_time seconds;
        const char *name;
    } units[] = {{DAY, "d"}, {HOUR, "h"}, {MINUTE, "min"}, {1, "s"}};
    size_t i = 0;
    while (i + 1 < MR_COUNT(units) && seconds < units[i].seconds)
        i++;
    mr_short_text result;
    int length = snprintf(result.text, sizeof result.text, "%" PRId64 " %s",
                          seconds / units[i].seconds, units[i].name);
    mr_time rest =
        units[i].seconds > MINUTE ? seconds % units[i].seconds / units[i + 1].seconds : 0;
    if (rest)
        snprintf(result.text + length, sizeof result.text - (size_t)length, " %d %s", (int)rest,
                 units[i + 1].name);
    return result;
}

static const char *const nouns[] = {[MR_LIMIT_JOBS] = "job",
                                    [MR_LIMIT_CPUS] = "CPU",
                                    [MR_LIMIT_MEMORY] = "MB",
                                    [MR_LIMIT_NODES] = "node",
                                    [MR_LIMIT_GPUS] = "GPU"};

void mr_put_amount(mr_buffer *out, mr_limit_resource resource, int64_t amount)
{
    if (resource == MR_LIMIT_TIME)
        mr_put(out, mr_format_length(amount).text);
    else if (resource == MR_LIMIT_MEMORY && amount >= 1024)
        mr_put_format(out, "%.*f GB of memory", amount % 1024 != 0, (double)amount / 1024);
    else
        mr_put_format(out, "%" PRId64 " %s%s", amount, nouns[resource],
                      resource == MR_LIMIT_MEMORY ? " of memory" : mr_plural(amount));
}

void mr_put_limit_amount(mr_buffer *out, const mr_sched_cluster *cluster,
                         const mr_sched_limit *limit, int64_t amount)
{
    if (limit->scope == MR_SCOPE_RUN_MINUTES)
        mr_put_format(out, "%" PRId64 " %s-minutes", amount, nouns[limit->resource]);
    else if (limit->gpu_type)
        mr_put_format(out, "%" PRId64 " %s GPU%s", amount,
                      mr_symbols_text(&cluster->strings, limit->gpu_type), mr_plural(amount));
    else
        mr_put_amount(out, limit->resource, amount);
}

void mr_put_limit_owner(mr_buffer *out, const mr_sched_limit *limit, bool shows_names)
{
    static const char *const kinds[] = {[MR_OWNER_QOS] = "QOS",
                                        [MR_OWNER_ASSOCIATION] = "account",
                                        [MR_OWNER_PARTITION] = "partition"};
    if (limit->owner == MR_OWNER_ASSOCIATION && !shows_names)
        mr_put(out, "its account");
    else
        mr_put_format(out, "%s %s", kinds[limit->owner], limit->owner_name);
}

static void put_range(mr_buffer *out, mr_start_range start, mr_time now)
{
    mr_short_text early = mr_format_estimate(start.early, now),
                  late = mr_format_estimate(start.late, now);
    mr_put_format(out, "It should start about %s, in %s",
                  mr_format_estimate(start.expected, now).text,
                  mr_format_length(MR_MAX(start.expected - now, MINUTE)).text);
    if (strcmp(early.text, late.text) != 0)
        mr_put_format(out, ", and probably between %s and %s", early.text, late.text);
    mr_put(out, ".");
}

void mr_put_start(mr_buffer *out, const mr_start_forecast *forecast, const mr_job_start *job)
{
    mr_start_range start = job->start;
    mr_time now = forecast->input.now;
    if (start.expected == MR_NEVER && job->cause.code >= MR_CAUSE_RESERVATION &&
        forecast->horizon != MR_NEVER)
        mr_put_format(out, "It should not start before %s, which is as far as the forecast looks.",
                      mr_format_estimate(forecast->horizon, now).text);
    else if (start.expected == MR_NEVER)
        mr_put(out, "No start can be forecast.");
    else if (start.late <= now + 5 * MINUTE)
        mr_put(out, "It should start within a few minutes.");
    else
        put_range(out, start, now);
}
