#include "engine/multifactor/rules.h"
#include "engine/site_factors/cluster_state.h"
#include "engine/site_factors/factor.h"

#include <math.h>
#include <stdlib.h>

void mr_factors_clear(mr_factors *factors)
{
    while (factors->count)
        mr_factor_free(factors->items[--factors->count]);
    mr_cluster_state_free(factors->cluster_state);
    factors->cluster_state = NULL;
}

/* A name becomes a JSON key, a column and a metrics label, so it is kept plain. */
static int check_name(const mr_factors *factors, const char *name, mr_error *err)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    if (!*name || name[strspn(name, plain)] || strlen(name) > MR_FACTOR_NAME_MAX)
        return mr_fail(
            err, MR_EINVAL,
            "site factor name '%.80s': expected 1 to 64 letters, digits, '_', '-' or '.'", name);
    if (strcmp(name, "manual") == 0)
        return mr_fail(err, MR_EEXIST,
                       "the name 'manual' is kept for an administrator's points: choose another");
    for (size_t i = 0; i < factors->count; i++) {
        if (strcmp(name, factors->items[i]->name) == 0)
            return mr_fail(err, MR_EEXIST, "two site factors are named '%s': rename one", name);
    }
    if (factors->count == MR_FACTORS_MAX)
        return mr_fail(err, MR_ELIMIT, "site factor '%s' is one too many: the limit is %d", name,
                       MR_FACTORS_MAX);
    return 0;
}

static int check_scale(const mr_site_factor *spec, mr_error *err)
{
    if (!isfinite(spec->weight))
        return mr_fail(err, MR_EINVAL, "site factor '%s' has weight %g: expected a finite number",
                       spec->name, spec->weight);
    if (!(spec->min <= spec->max))
        return mr_fail(err, MR_EINVAL,
                       "site factor '%s' has min %g and max %g: expected min <= max", spec->name,
                       spec->min, spec->max);
    return 0;
}

static double within_site_range(double points)
{
    return MR_MIN(MR_MAX(points, -MR_SITE_MAX), MR_SITE_MAX);
}

static int add(mr_factors *factors, const mr_site_factor *given, const mr_scorer *scorer,
               mr_error *err)
{
    mr_site_factor spec = mr_site_factor_defaults();
    if (mr_adopt(&spec, given, "mr_site_factor", err) < 0 ||
        check_name(factors, mr_or_empty(spec.name), err) < 0 || check_scale(&spec, err) < 0)
        return -1;
    mr_factor *factor = calloc(1, sizeof *factor);
    if (!factor)
        return mr_fail_memory(err);
    memcpy(factor->name, spec.name, strlen(spec.name) + 1);
    factor->scale =
        (mr_scale){spec.weight, within_site_range(spec.min), within_site_range(spec.max)};
    factor->shadow = spec.shadow;
    factor->scorer = *scorer;
    factor->peers.fields = factor->scorer.peer_fields;
    factor->peers.field_count = scorer->peer_field_count;
    factors->items[factors->count++] = factor;
    return 0;
}

int mr_rules_add_scorer(mr_rules *rules, const mr_site_factor *factor, const mr_scorer *scorer,
                        mr_error *err)
{
    if (add(mr_rules_factors(rules), factor, scorer, err) == 0)
        return 0;
    scorer->ops->destroy(scorer->self);
    return -1;
}

const mr_scorer *mr_rules_scorer(const mr_rules *rules, size_t index)
{
    const mr_factors *factors = mr_rules_factors((mr_rules *)rules);
    return index < factors->count ? &factors->items[index]->scorer : NULL;
}
