/* Applies the `site_factors` section: loads each entry's policy, and adds it to the rules. */
#include "conf/config_internal.h"
#include "formats/io/text.h"

/* ---- Reading -------------------------------------------------------------------------------- */

/* "xfactor" for xfactor, and "mine" for site/mine.lua. */
static char *name_of_policy(const char *policy)
{
    const char *name = basename(policy);
    const char *dot = strrchr(name, '.');
    return strndup(name, dot ? (size_t)(dot - name) : strlen(name));
}

static mr_needs needs_of(const mr_factor_keys *keys)
{
    mr_needs needs = {(unsigned)(keys->window > 0) << MR_NEED_HISTORY, keys->window};
    for (mr_need need = 0; need < MR_NEED_COUNT; need++)
        needs.kinds |= (unsigned)keys->needs[need] << need;
    return needs;
}

static int read_factor(const mr_document *document, mr_record entry, mr_configured_factor *out,
                       mr_error *err)
{
    mr_factor_keys *keys = &out->keys;
    keys->factor = mr_site_factor_defaults();
    mr_record_store(entry, keys);
    if (!keys->policy && !keys->formula)
        return mr_reject_line(err, document, entry.node->line,
                              "site_factors: this entry needs a 'policy' or a 'formula'");
    out->line = mr_record_value(entry, keys->formula ? "formula" : "policy")->node->line;
    if (keys->policy && keys->formula)
        return mr_reject_line(
            err, document, out->line,
            "formula: this entry already has the policy '%s': give only one of them",
            mr_excerpt(keys->policy).text);
    if (keys->policy && needs_of(keys).kinds)
        return mr_reject_line(err, document, out->line,
                              "needs: only a formula takes this key: a policy has its own line "
                              "needs = { ... }");
    if (keys->factor.min > keys->factor.max) {
        const mr_conf_value *max = mr_record_value(entry, "max");
        return mr_reject_line(err, document, max->node->line,
                              "max: '%s' is too low: expected at least 'min', which is %s",
                              mr_excerpt(max->text).text,
                              mr_excerpt(mr_record_value(entry, "min")->text).text);
    }
    if (keys->factor.name)
        return 0;
    if (!keys->policy)
        return mr_reject_line(err, document, entry.node->line,
                              "site_factors: an entry with a formula needs a 'name'");
    keys->factor.name = out->derived_name = name_of_policy(keys->policy);
    return out->derived_name ? 0 : mr_fail_memory(err);
}

static double score_nothing(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)data, (void)job, (void)wait, (void)now;
    return 0;
}

/* Each factor is added to `spare` rules, so that a bad name is found even by a caller who only
 * opens the policies. */
static int read_factors(mr_config *config, mr_rules *spare, mr_error *err)
{
    const mr_document *document = &config->document;
    mr_record entry;
    for (size_t i = 0; mr_record_entry(config->records.top, "site_factors", i, &entry); i++) {
        if (i == MR_FACTORS_MAX)
            return mr_reject_line(err, document, entry.node->line,
                                  "site_factors: there may be at most %d", MR_FACTORS_MAX);
        mr_configured_factor *factor = &config->factors[config->factor_count++];
        if (read_factor(document, entry, factor, err) < 0)
            return -1;
        const mr_conf_value *name = mr_record_value(entry, "name");
        if (mr_rules_add_callback(spare, &factor->keys.factor, score_nothing, NULL, err) < 0)
            return mr_fail_line(err, document, name ? name->node->line : factor->line);
    }
    return 0;
}

int mr_read_site_factors(mr_config *config, mr_error *err)
{
    mr_rules *spare = mr_rules_new(err);
    int result = spare ? read_factors(config, spare, err) : -1;
    mr_rules_free(spare);
    return result;
}

const mr_site_factor *mr_config_factor(const mr_config *config, size_t index)
{
    return index < config->factor_count ? &config->factors[index].keys.factor : NULL;
}

void mr_config_cap_limits(mr_config *config, const mr_policy_limits *most)
{
    for (size_t i = 0; i < config->factor_count; i++) {
        mr_policy_limits *limits = &config->factors[i].keys.limits;
        limits->memory = MR_MIN(limits->memory, most->memory);
        limits->job_instructions = MR_MIN(limits->job_instructions, most->job_instructions);
        limits->pass_instructions = MR_MIN(limits->pass_instructions, most->pass_instructions);
        if (limits->round_seconds == 0 || limits->round_seconds > most->round_seconds)
            limits->round_seconds = most->round_seconds;
    }
}

/* ---- Opening -------------------------------------------------------------------------------- */

/* An error about a parameter already has its own line of this file. */
static int blame_factor(const mr_config *config, const mr_configured_factor *factor, mr_error *err)
{
    const char *path = config->document.path;
    if (err && strncmp(err->text, path, strlen(path)) == 0 && err->text[strlen(path)] == ':')
        return -1;
    return mr_fail_at(err, "%s:%zu: site factor '%s'", path, factor->line,
                      mr_excerpt(factor->keys.factor.name).text);
}

mr_policy *mr_config_open_policy(const mr_config *config, size_t index, const mr_options *options,
                                 mr_error *err)
{
    mr_options ours;
    if (mr_adopt_options(&ours, options, err) < 0)
        return NULL;
    const mr_factor_keys *keys = &config->factors[index].keys;
    mr_policy_options policy_options = {
        .name = keys->factor.name,
        .params = keys->params,
        .params_file = config->document.path,
        .directory = config->directory,
        .interpret = ours.interpret,
        .limits = keys->limits,
        .needs = needs_of(keys),
        .log = ours.log,
        .log_data = ours.log_data,
        .files = config->files,
    };
    mr_policy *policy = keys->formula ? mr_policy_open_formula(keys->formula, &policy_options, err)
                                      : mr_policy_open(keys->policy, &policy_options, err);
    if (!policy)
        blame_factor(config, &config->factors[index], err);
    return policy;
}

int mr_apply_site_factors(const mr_config *config, mr_rules *rules, const mr_options *options,
                          mr_error *err)
{
    for (size_t i = 0; i < config->factor_count; i++) {
        const mr_configured_factor *factor = &config->factors[i];
        mr_policy *policy = mr_config_open_policy(config, i, options, err);
        if (!policy)
            return -1;
        if (mr_policy_run_examples(policy, err) < 0) {
            mr_policy_free(policy);
            return blame_factor(config, factor, err);
        }
        mr_scorer scorer = mr_policy_scorer(policy);
        if (mr_rules_add_scorer(rules, &factor->keys.factor, &scorer, err) < 0)
            return blame_factor(config, factor, err);
    }
    return 0;
}
