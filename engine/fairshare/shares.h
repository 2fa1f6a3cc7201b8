/* The share tree at work: usage that grows and decays, and the fair-share factors it gives. */
#ifndef MR_ENGINE_FAIRSHARE_SHARES_H
#define MR_ENGINE_FAIRSHARE_SHARES_H

#include "util/error.h"

/* Associations have indices; 0 is "none", whose factor is 0 and which is never charged.
 * Nothing here allocates. Configured usage is as of the first `now` that any call gives, and a
 * `now` earlier than the last counts as the last. */
typedef struct mr_shares mr_shares;

/* Whether any account or user was configured. */
bool mr_shares_configured(const mr_shares *shares);
/* The user's association for that partition, else for any partition, else 0. */
uint32_t mr_shares_find(const mr_shares *shares, const char *account, const char *user,
                        const char *partition);

/* From `now` on, the association uses `rate` more a second, or that much less. O(1). */
void mr_shares_start(mr_shares *shares, uint32_t association, double rate, mr_time now);
void mr_shares_stop(mr_shares *shares, uint32_t association, double rate, mr_time now);

/* Brings usage up to `now` and computes every factor. */
void mr_shares_update(mr_shares *shares, mr_time now);
/* By association, as of the last update. The array stays where it is for the life of the rules. */
const double *mr_shares_factors(const mr_shares *shares);
/* Likewise the values of the `assoc` factor. */
const double *mr_shares_priorities(const mr_shares *shares);
/* The length of those two. */
size_t mr_shares_end(const mr_shares *shares);
/* The part of the whole machine that its shares, or those that it defers to, come to. */
double mr_shares_of_cluster(const mr_shares *shares, uint32_t association);

/* Takes over the usage, as of `now`, of each association that `old` has too, unless its configured
 * usage differs. Running rates are not copied. */
void mr_shares_inherit(mr_shares *shares, const mr_shares *old, mr_time now);

#endif
