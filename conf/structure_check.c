#include "conf/structure_check.h"

#include "conf/values.h"
#include "formats/io/text.h"

static mr_name_list names_of(const mr_key *keys)
{
    mr_name_list names = {0};
    for (const mr_key *key = keys; key->name; key++)
        mr_name_list_add(&names, key->name);
    return names;
}

/* Adds each section or list, from `owner` down, that has a key of that name. */
static void find_owners(const mr_key *owner, const char *name, mr_name_list *owners)
{
    if (mr_find_key(owner->keys, name))
        mr_name_list_add(owners, owner->name);
    for (const mr_key *key = owner->keys; key->name; key++) {
        if (key->keys)
            find_owners(key, name, owners);
    }
}

static const mr_key top = {"the top level", .shape = MR_SECTION, .keys = mr_top_keys};

/* Inside braces, `a: 1,000` is read as `a: 1` and a key 000 that has no value. */
static bool follows_stray_comma(const mr_node *mapping, const mr_node *item)
{
    return item > mapping->items && item[-1].kind == MR_NODE_SCALAR &&
           item[-1].line == item->line && mr_node_is_null(item);
}

static int reject_key(const mr_key *owner, const mr_node *mapping, const mr_node *item,
                      mr_error *err)
{
    mr_suggestion suggestion = {.wrong = item->key};
    for (const mr_key *key = owner->keys; key->name; key++)
        mr_suggest(&suggestion, key->name);
    mr_name_list owners = {0};
    find_owners(&top, item->key, &owners);
    const char *aside =
        mr_find_key(owner->keys, "params") ? " (a policy's own parameters go under 'params')" : "";

    if (follows_stray_comma(mapping, item))
        mr_set_error(err, MR_EINVAL,
                     "the comma after '%s' ends that value: remove it, or put the value in quotes",
                     mr_excerpt(item[-1].text).text);
    else if (suggestion.best)
        mr_set_error(err, MR_EINVAL, "did you mean '%s'?%s", suggestion.best, aside);
    else if (*owners.text)
        mr_set_error(err, MR_EINVAL, "check the indentation, since it is a key of %s", owners.text);
    else
        mr_set_error(err, MR_EINVAL, "expected one of %s%s", names_of(owner->keys).text, aside);
    return mr_fail_at(err, "unknown key '%s' in %s", mr_excerpt(item->key).text, owner->name);
}

static bool has_key(const mr_node *mapping, const char *name)
{
    for (size_t i = 0; i < mapping->count; i++) {
        if (strcmp(mapping->items[i].key, name) == 0)
            return true;
    }
    return false;
}

static int check_node(const mr_document *document, const mr_key *key, const mr_node *node,
                      mr_error *err);

static int check_mapping(const mr_document *document, const mr_key *owner, const mr_node *mapping,
                         mr_error *err)
{
    if (mapping->kind != MR_NODE_MAPPING)
        return mr_reject_line(err, document, mapping->line,
                              "%s: found %s, but expected 'key: value' with keys from %s",
                              owner->name, mr_describe_node(mapping).text,
                              names_of(owner->keys).text);
    for (size_t i = 0; i < mapping->count; i++) {
        const mr_node *item = &mapping->items[i];
        const mr_key *key = mr_find_key(owner->keys, item->key);
        if (!key) {
            reject_key(owner, mapping, item, err);
            return mr_fail_line(err, document, item->line);
        }
        if (check_node(document, key, item, err) < 0)
            return -1;
    }
    for (const mr_key *key = owner->keys; key->name; key++) {
        if (key->required && !has_key(mapping, key->name))
            return mr_reject_line(err, document, mapping->line, "%s: this entry needs a '%s'",
                                  owner->name, key->name);
    }
    return 0;
}

static int check_list(const mr_document *document, const mr_key *key, const mr_node *list,
                      mr_error *err)
{
    if (list->kind != MR_NODE_SEQUENCE)
        return mr_reject_line(err, document, list->line,
                              "%s: found %s, but expected a list whose entries begin '- %s: ...'",
                              key->name, mr_describe_node(list).text, key->keys->name);
    for (size_t i = 0; i < list->count; i++) {
        if (check_mapping(document, key, &list->items[i], err) < 0)
            return -1;
    }
    return 0;
}

static int check_scalar(const mr_document *document, const mr_key *key, const mr_node *node,
                        mr_error *err)
{
    if (mr_node_is_null(node))
        return mr_reject_line(err, document, node->line,
                              "%s: it has no value: give one, or remove the key", key->name);
    if (node->kind != MR_NODE_SCALAR)
        return mr_reject_line(err, document, node->line,
                              "%s: found %s, but expected a single value", key->name,
                              mr_describe_node(node).text);
    return 0;
}

static int check_node(const mr_document *document, const mr_key *key, const mr_node *node,
                      mr_error *err)
{
    if (key->shape == MR_SCALAR)
        return check_scalar(document, key, node, err);
    /* A section or a list is null when all of its lines are commented out. */
    if (key->shape == MR_OPEN || mr_node_is_null(node))
        return 0;
    return key->shape == MR_LIST ? check_list(document, key, node, err)
                                 : check_mapping(document, key, node, err);
}

int mr_check_structure(const mr_document *document, mr_error *err)
{
    return document->root ? check_mapping(document, &top, document->root, err) : 0;
}
