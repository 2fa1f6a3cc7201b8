/* Chooses between computing fair share from sshare's usage and taking sshare's factors. sshare
 * truncates usage and prints factors to six decimals, so neither is exact. Usage is the more
 * precise as long as it reproduces the printed factors. It does not when there is little usage,
 * when a classic pass has mixed usage from before and after running jobs were charged, or when ties
 * were broken in another order. */
#include "sources/slurm/cluster/cluster.h"

#include "engine/multifactor/rules.h"

#include <math.h>

/* Half of the last printed decimal, and a little for our own rounding. */
#define PRINT_ERROR 5.00001e-7

static bool is_user(const mr_slurm_association *association)
{
    return *association->rule.user != '\0';
}

/* Under the classic algorithms a user who defers to the root gets the root's factor, but sshare
 * prints one from the user's own usage. */
static bool is_misprinted(const mr_cluster *cluster, const mr_slurm_association *association)
{
    return cluster->settings.fairshare != MR_FAIR_TREE &&
           association->rule.shares == MR_PARENT_SHARES && association->printed_share == 1;
}

static bool has_factor(const mr_cluster *cluster, const mr_slurm_association *association)
{
    return is_user(association) && association->printed_factor >= 0 &&
           !is_misprinted(cluster, association);
}

/* A Fair Tree factor is a rank over the number of users. */
static double nearest_rank(double printed, double users)
{
    double exact = round(printed * users) / users;
    return fabs(exact - printed) <= PRINT_ERROR ? exact : printed;
}

/* The printed effective usage bounds a classic factor too, and more tightly if that is small. */
static double within_usage(const mr_slurm_association *association, double share, double dampening)
{
    double printed = association->printed_factor;
    if (association->printed_usage < 0 || share <= 0)
        return printed;
    double min = exp2(-(association->printed_usage + PRINT_ERROR) / share / dampening);
    double max = exp2(-(association->printed_usage - PRINT_ERROR) / share / dampening);
    double bounded = fmin(fmax(printed, min), max);
    return fabs(bounded - printed) <= PRINT_ERROR ? fmin(bounded, 1) : printed;
}

static uint32_t index_in(const mr_shares *shares, const mr_association *rule)
{
    return mr_shares_find(shares, rule->account, rule->user, rule->partition);
}

static void use_printed_factors(mr_cluster *cluster, const mr_shares *shares, size_t users)
{
    for (size_t i = 0; i < cluster->association_count; i++) {
        mr_slurm_association *association = &cluster->associations[i];
        if (!has_factor(cluster, association))
            continue;
        double share = mr_shares_of_cluster(shares, index_in(shares, &association->rule));
        association->rule.stated_factor =
            cluster->settings.fairshare == MR_FAIR_TREE
                ? nearest_rank(association->printed_factor, (double)users)
                : within_usage(association, share, cluster->settings.dampening);
    }
}

static void compare_with_sshare(mr_cluster *cluster, mr_shares *shares)
{
    mr_shares_update(shares, 0);
    size_t users = 0;
    size_t differing = 0;
    double worst = 0;
    for (size_t i = 0; i < cluster->association_count; i++) {
        const mr_slurm_association *association = &cluster->associations[i];
        users += is_user(association);
        if (!has_factor(cluster, association))
            continue;
        double computed = mr_shares_factors(shares)[index_in(shares, &association->rule)];
        double gap = fabs(computed - association->printed_factor);
        differing += gap > PRINT_ERROR;
        worst = fmax(worst, gap);
    }
    if (!differing)
        return;
    use_printed_factors(cluster, shares, users);
    MR_CLUSTER_WARN(
        cluster,
        "fair share is taken from sshare, since for %zu of %zu users it differs by up to %.1g from "
        "what their RawUsage implies",
        differing, users, worst);
}

int mr_cluster_check_fairshare(mr_cluster *cluster, mr_error *err)
{
    mr_rules *rules = mr_cluster_new_rules(cluster, err);
    bool is_finalized = rules && mr_rules_finalize(rules, err) == 0;
    if (is_finalized)
        compare_with_sshare(cluster, mr_rules_shares(rules));
    mr_rules_free(rules);
    return is_finalized ? 0 : -1;
}
