/* Fair share: each association's usage, which grows and decays, and the factors that follow. */
#pragma once

#include "util/error.h"

/* Associations have indices; 0 is "none", whose factor is 0 and which is never charged. No update
 * allocates. Configured usage is as of the first `now` passed to any call, and a `now` earlier
 * than the last counts as the last. */
typedef struct mr_shares mr_shares;

/* Whether any account or user was configured. */
bool mr_shares_configured(const mr_shares *shares);
/* Returns the user's association for that partition, else for any partition, else 0. */
uint32_t mr_shares_find(const mr_shares *shares, const char *account, const char *user,
                        const char *partition);

/* From `now` on, the association uses `rate` more a second, or that much less. O(1). */
void mr_shares_start(mr_shares *shares, uint32_t association, double rate, mr_time now);
void mr_shares_stop(mr_shares *shares, uint32_t association, double rate, mr_time now);

/* Brings usage up to `now` and computes every factor, unless they are computed on demand. */
void mr_shares_update(mr_shares *shares, mr_time now);
/* From now on, a factor is computed only when mr_shares_require asks for it. That is for a
 * simulation, which makes very many updates and reads few factors after each. The factors are the
 * same to the last bit. */
int mr_shares_compute_on_demand(mr_shares *shares, mr_error *err);
/* Makes the factors of associations[slots[0]] to associations[slots[count - 1]] those of the last
 * update. Unless factors are computed on demand, they are so already. */
void mr_shares_require(mr_shares *shares, const uint32_t *associations, const uint32_t *slots,
                       uint32_t count);
/* Returns the factors by association, as of the last update. The array lasts as long as the
 * rules. */
const double *mr_shares_factors(const mr_shares *shares);
/* Returns the values of the `assoc` factor, by association. */
const double *mr_shares_priorities(const mr_shares *shares);
/* Returns the length of those two arrays. */
size_t mr_shares_end(const mr_shares *shares);
/* Returns the association's share of the whole machine, or its parent's if it uses that. */
double mr_shares_of_cluster(const mr_shares *shares, uint32_t association);

/* Takes over the usage, as of `now`, of each association that `old` has too, unless its configured
 * usage differs. Running rates are not copied. */
void mr_shares_inherit(mr_shares *shares, const mr_shares *old, mr_time now);
