#include "sources/slurm/write_back/rate_limit.h"

#include <stdlib.h>
#include <unistd.h>

/* Reading Slurm takes requests too, so updates get only this part of a rate limit. */
#define SHARE_FOR_UPDATES 0.8

enum { DEFAULT_BUCKET_SIZE = 30, DEFAULT_REFILL_RATE = 2, DEFAULT_REFILL_PERIOD = 1 };

static double parameter(const char *parameters, const char *key, double otherwise)
{
    const char *found = strcasestr(parameters, key);
    long value = found ? strtol(found + strlen(key), NULL, 10) : 0;
    return value > 0 ? (double)value : otherwise;
}

mr_slurm_rate_limit mr_rate_limit_of(const mr_cluster *cluster)
{
    const char *parameters = mr_or_empty(cluster->controller_parameters);
    bool is_enabled = strcasestr(parameters, "rl_enable") != NULL;
    return (mr_slurm_rate_limit){
        .is_enabled = is_enabled,
        .applies = is_enabled && !mr_is_root_or_slurm_user(cluster),
        .bucket_size = parameter(parameters, "rl_bucket_size=", DEFAULT_BUCKET_SIZE),
        .write_rate = SHARE_FOR_UPDATES *
                      parameter(parameters, "rl_refill_rate=", DEFAULT_REFILL_RATE) /
                      parameter(parameters, "rl_refill_period=", DEFAULT_REFILL_PERIOD)};
}

uid_t mr_slurm_user_id(const mr_cluster *cluster)
{
    const char *bracket = strrchr(mr_or_empty(cluster->slurm_user), '(');
    return bracket ? (uid_t)strtoul(bracket + 1, NULL, 10) : 0;
}

bool mr_is_root_or_slurm_user(const mr_cluster *cluster)
{
    return geteuid() == 0 || geteuid() == mr_slurm_user_id(cluster);
}
