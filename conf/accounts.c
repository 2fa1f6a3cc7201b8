/* Applies the `accounts` section to rules, and checks the tree while line numbers are known. */
#include "conf/config_internal.h"
#include "engine/multifactor/rules.h"
#include "formats/io/text.h"
#include "util/intern.h"

static const char *text_of(mr_record record, const char *key)
{
    const mr_conf_value *value = mr_record_value(record, key);
    return value ? value->text : NULL;
}

static int set_association(const mr_config *config, mr_record entry, const char *account,
                           const mr_association *old, mr_rules *rules, mr_error *err)
{
    mr_association association = old ? *old : mr_association_defaults();
    association.account = account;
    mr_record_store(entry, &association);
    if (mr_rules_set_association(rules, &association, err) < 0)
        return mr_fail_line(err, &config->document, entry.node->line);
    return 0;
}

static int set_account(const mr_config *config, mr_record account, bool overriding, mr_rules *rules,
                       const mr_options *options, mr_error *err)
{
    const char *name = text_of(account, "name");
    const mr_association *old = mr_rules_association(rules, name, NULL, NULL);
    bool existed = old != NULL;
    if (overriding && !existed)
        mr_note_addition(config, account, "account", options);
    if (set_association(config, account, name, old, rules, err) < 0)
        return -1;
    mr_record user;
    for (size_t i = 0; mr_record_entry(account, "users", i, &user); i++) {
        old = mr_rules_association(rules, name, text_of(user, "name"), text_of(user, "partition"));
        if (overriding && existed && !old)
            mr_note_addition(config, user, "such association for the user", options);
        if (set_association(config, user, name, old, rules, err) < 0)
            return -1;
    }
    return 0;
}

static bool is_root(const char *account)
{
    return !account || !*account || strcmp(account, "root") == 0;
}

static int check_parent(const mr_config *config, mr_record account, const mr_rules *rules,
                        mr_error *err)
{
    const mr_conf_value *parent = mr_record_value(account, "parent");
    if (!parent || is_root(parent->text) || mr_rules_association(rules, parent->text, NULL, NULL))
        return 0;
    mr_suggestion suggestion = {.wrong = parent->text};
    mr_suggest(&suggestion, "root");
    mr_record other;
    for (size_t i = 0; mr_record_entry(config->records.top, "accounts", i, &other); i++) {
        if (other.values != account.values)
            mr_suggest(&suggestion, text_of(other, "name"));
    }
    if (suggestion.best)
        return mr_reject_line(err, &config->document, parent->node->line,
                              "parent: there is no account '%s': did you mean '%s'?",
                              mr_excerpt(parent->text).text, mr_excerpt(suggestion.best).text);
    return mr_reject_line(
        err, &config->document, parent->node->line,
        "parent: there is no account '%s': expected root or another account's name",
        mr_excerpt(parent->text).text);
}

/* The accounts in the cycle are those from symbol `first` on. If the file gives a parent to none of
 * them, the cycle is not its doing, and is left for the engine to report. */
static int reject_cycle(const mr_config *config, const mr_symbols *visited, uint32_t first,
                        mr_error *err)
{
    mr_record account;
    for (size_t i = 0; mr_record_entry(config->records.top, "accounts", i, &account); i++) {
        const char *name = text_of(account, "name");
        const mr_conf_value *parent = mr_record_value(account, "parent");
        uint32_t symbol = mr_symbols_find(visited, name);
        if (parent && symbol != MR_NONE && symbol >= first)
            return mr_reject_line(
                err, &config->document, parent->node->line,
                "parent: '%s' makes a cycle, with '%s' below itself: expected parents "
                "that lead to root",
                mr_excerpt(parent->text).text, mr_excerpt(name).text);
    }
    return 0;
}

/* Follows the parents until it meets root or an account that has been checked before. */
static int check_ancestors(const mr_config *config, const char *name, const mr_rules *rules,
                           mr_symbols *visited, mr_error *err)
{
    size_t climb_start = mr_symbols_end(visited);
    while (!is_root(name)) {
        uint32_t symbol = mr_symbols_find(visited, name);
        if (symbol != MR_NONE)
            return symbol < climb_start ? 0 : reject_cycle(config, visited, symbol, err);
        if (mr_symbols_add(visited, name) == MR_NONE)
            return mr_fail_memory(err);
        const mr_association *account = mr_rules_association(rules, name, NULL, NULL);
        name = account ? account->parent : NULL;
    }
    return 0;
}

int mr_apply_accounts(const mr_config *config, mr_rules *rules, const mr_options *options,
                      mr_error *err)
{
    bool overriding = mr_shares_configured(mr_rules_shares(rules));
    mr_record top = config->records.top;
    mr_record account;
    for (size_t i = 0; mr_record_entry(top, "accounts", i, &account); i++) {
        if (set_account(config, account, overriding, rules, options, err) < 0)
            return -1;
    }
    mr_symbols visited = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && mr_record_entry(top, "accounts", i, &account); i++) {
        if (check_parent(config, account, rules, err) < 0 ||
            check_ancestors(config, text_of(account, "name"), rules, &visited, err) < 0)
            result = -1;
    }
    mr_symbols_clear(&visited);
    return result;
}
