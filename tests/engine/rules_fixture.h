/* Short ways to write rules in a test. Each fails the test if the rules reject. */
#pragma once

#include "engine/multifactor/rules.h"
#include "tests/support/suite.h"

static inline void set_settings(mr_rules *rules, mr_settings settings)
{
    mr_error err;
    assert_ok(mr_rules_set_settings(rules, &settings, &err), &err);
}

static inline mr_rules *rules_with(mr_settings settings)
{
    mr_rules *rules = mr_rules_new(NULL);
    ck_assert_ptr_nonnull(rules);
    set_settings(rules, settings);
    return rules;
}

static inline void set_partition(mr_rules *rules, const char *name, uint32_t job_factor,
                                 const char *tres, const char *billing_weights)
{
    mr_error err;
    mr_partition partition = mr_partition_defaults();
    partition.name = name;
    partition.job_factor = job_factor;
    partition.tres = tres;
    partition.billing_weights = billing_weights;
    assert_ok(mr_rules_set_partition(rules, &partition, &err), &err);
}

static inline void set_qos(mr_rules *rules, const char *name, uint32_t priority,
                           double usage_factor)
{
    mr_error err;
    mr_qos qos = {sizeof qos, name, priority, usage_factor};
    assert_ok(mr_rules_set_qos(rules, &qos, &err), &err);
}

static inline void set_association(mr_rules *rules, mr_association association)
{
    mr_error err;
    /* Not assert_ok: Check writes a record for each assertion, and some trees are large. */
    if (mr_rules_set_association(rules, &association, &err) < 0)
        ck_abort_msg("%s", err.text);
}

static inline mr_association an_account(const char *name, const char *parent, int64_t shares)
{
    mr_association association = mr_association_defaults();
    association.account = name;
    association.parent = parent;
    association.shares = shares;
    return association;
}

static inline mr_association a_user(const char *name, const char *account, int64_t shares,
                                    double usage)
{
    mr_association association = an_account(account, NULL, shares);
    association.user = name;
    association.usage = usage;
    return association;
}

static inline mr_shares *finalize(mr_rules *rules)
{
    mr_error err;
    assert_ok(mr_rules_finalize(rules, &err), &err);
    return mr_rules_shares(rules);
}
