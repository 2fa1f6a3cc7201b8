#include "conf/values.h"

#include "conf/document.h"
#include "engine/multifactor/tres.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "util/comma_list.h"

#include <inttypes.h>

#define reject_text(err, text_, what)                                                              \
    mr_fail(err, MR_EINVAL, "'%s' is not " what, mr_excerpt(text_).text)

void mr_name_list_add(mr_name_list *list, const char *name)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", name);
}

mr_node_text mr_describe_node(const mr_node *node)
{
    if (node->kind == MR_NODE_SEQUENCE)
        return (mr_node_text){"a list"};
    if (node->kind == MR_NODE_MAPPING)
        return (mr_node_text){"a mapping"};
    mr_node_text description;
    snprintf(description.text, sizeof description.text, "'%s'", mr_excerpt(node->text).text);
    return description;
}

/* ---- Quantities ----------------------------------------------------------------------------- */

static void store_integer(const mr_key *key, mr_conf_value *value, int64_t integer)
{
    if (key->size == sizeof(uint32_t))
        value->as.narrow_integer = (uint32_t)integer;
    else
        value->as.integer = integer;
}

int mr_conf_integer(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    int64_t integer;
    if (mr_parse_integer_in(value->text, key->least, key->most, &integer, err) < 0)
        return -1;
    store_integer(key, value, integer);
    return 0;
}

int mr_conf_number(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    if (mr_parse_number(value->text, &value->as.number, err) < 0)
        return -1;
    if (key->least != INT64_MIN && value->as.number < (double)key->least)
        return mr_fail(err, MR_EINVAL, "'%s' is too low: expected at least %" PRId64,
                       mr_excerpt(value->text).text, key->least);
    if (key->most != INT64_MAX && value->as.number > (double)key->most)
        return mr_fail(err, MR_EINVAL, "'%s' is too high: expected at most %" PRId64,
                       mr_excerpt(value->text).text, key->most);
    return 0;
}

static int parse_duration(const mr_key *key, mr_bare bare, mr_conf_value *value, mr_error *err)
{
    if (key->least < 0 && strcmp(value->text, "-1") == 0)
        value->as.integer = -1;
    else if (mr_parse_duration(value->text, bare, &value->as.integer, err) < 0)
        return -1;
    if (value->as.integer < key->least || value->as.integer > key->most)
        return mr_fail(err, MR_EINVAL, "'%s' is out of range: expected %s to %s",
                       mr_excerpt(value->text).text, mr_format_duration(MR_MAX(key->least, 0)).text,
                       mr_format_duration(key->most).text);
    return 0;
}

int mr_conf_duration(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    return parse_duration(key, MR_BARE_REJECTED, value, err);
}

int mr_conf_seconds(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    return parse_duration(key, MR_BARE_SECONDS, value, err);
}

int mr_conf_minutes(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    return parse_duration(key, MR_BARE_MINUTES, value, err);
}

int mr_conf_count_limit(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    if (mr_same_word(value->text, "unlimited"))
        return 0;
    return mr_parse_integer_in(value->text, 0, UINT32_MAX, &value->as.integer, err);
}

int mr_conf_tres_limit(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    return mr_same_word(value->text, "unlimited") ? 0 : mr_conf_tres(key, value, err);
}

int mr_conf_shares(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    if (mr_same_word(value->text, "parent"))
        value->as.integer = MR_PARENT_SHARES;
    else if (mr_conf_integer(key, value, NULL) < 0)
        return mr_fail(
            err, MR_EINVAL,
            "'%s' is not a share: expected 'parent' or a whole number from 0 to %" PRId64,
            mr_excerpt(value->text).text, key->most);
    return 0;
}

int mr_conf_bytes(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    int64_t mebibytes;
    if (mr_parse_memory(value->text, &mebibytes, err) < 0)
        return -1;
    if (mebibytes < 1 || mebibytes > PTRDIFF_MAX >> 20)
        return reject_text(err, value->text, "a usable size: expected one such as 64M or 2G");
    store_integer(key, value, mebibytes << 20);
    return 0;
}

/* ---- Words ---------------------------------------------------------------------------------- */

int mr_conf_boolean(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    return mr_parse_boolean(value->text, &value->as.boolean, err);
}

int mr_conf_switch(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    bool is_on;
    if (mr_parse_boolean(value->text, &is_on, err) < 0)
        return -1;
    store_integer(key, value, is_on);
    return 0;
}

int mr_conf_text(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key, (void)err;
    value->as.text = value->text;
    return 0;
}

/* What a word processor or a web page leaves in pasted text: a no-break or zero-width space, or a
 * curly quote. A name with one looks right and matches no job. */
static bool is_pasted(uint32_t character)
{
    return character == 0xA0 || character == 0x200B || character == 0xFEFF ||
           (character >= 0x2018 && character <= 0x201F);
}

static int check_characters(const mr_conf_value *value, mr_error *err)
{
    for (const char *rest = value->text; *rest;) {
        uint32_t character = mr_utf8_next(&rest);
        if (mr_is_control(character) || is_pasted(character))
            return mr_fail(err, MR_EINVAL, "'%s' holds the character U+%04" PRIX32 ": remove it",
                           mr_excerpt(value->text).text, character);
    }
    return 0;
}

int mr_conf_name(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    if (!*value->text)
        return reject_text(err, value->text, "a name: expected at least one character");
    return check_characters(value, err) < 0 ? -1 : mr_conf_text(key, value, err);
}

int mr_conf_absolute_path(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    if (*value->text != '/')
        return reject_text(err, value->text, "an absolute path: expected one that begins with /");
    return mr_conf_name(key, value, err);
}

int mr_conf_version(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    if (mr_parse_integer_in(value->text, 1, 1, &value->as.integer, NULL) < 0)
        return reject_text(err, value->text, "a version that this moonrank reads: expected 1");
    return 0;
}

int mr_conf_fairshare(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    for (size_t i = 0; i < MR_COUNT(mr_fairshare_names); i++) {
        if (mr_same_word(value->text, mr_fairshare_names[i])) {
            value->as.fairshare = (mr_fairshare)i;
            return 0;
        }
    }
    return reject_text(err, value->text,
                       "an algorithm: expected fair_tree, classic or depth_oblivious");
}

int mr_conf_tres(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    if (check_characters(value, err) < 0 || mr_tres_check(value->text, err) < 0)
        return -1;
    return mr_conf_text(key, value, err);
}

int mr_conf_tres_weights(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    if (check_characters(value, err) < 0 || mr_tres_check_weights(value->text, err) < 0)
        return -1;
    return mr_conf_text(key, value, err);
}

/* ---- Open keys ------------------------------------------------------------------------------ */

int mr_conf_mapping(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    if (value->node->kind == MR_NODE_MAPPING)
        value->as.tree = value->node;
    else if (!mr_node_is_null(value->node))
        return mr_fail(err, MR_EINVAL, "expected a mapping, as in {name: value}, but found %s",
                       mr_describe_node(value->node).text);
    return 0;
}

static int reject_flag(const char *name, size_t length, mr_error *err)
{
    char wrong[sizeof(mr_excerpt_text)];
    snprintf(wrong, sizeof wrong, "%.*s", (int)length, name);
    mr_suggestion suggestion = {.wrong = wrong};
    mr_name_list known = {0};
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++) {
        mr_suggest(&suggestion, flag->name);
        mr_name_list_add(&known, flag->name);
    }
    if (suggestion.best)
        return mr_fail(err, MR_EINVAL, "unknown flag '%s': did you mean '%s'?",
                       mr_excerpt(wrong).text, suggestion.best);
    return mr_fail(err, MR_EINVAL, "unknown flag '%s': expected one of %s", mr_excerpt(wrong).text,
                   known.text);
}

/* One scalar may name several, as slurm.conf does. */
static int add_flags(const mr_node *node, int64_t *bits, mr_error *err)
{
    if (node->kind != MR_NODE_SCALAR)
        return mr_fail(err, MR_EINVAL, "expected a flag, such as accrue_always, but found %s",
                       mr_describe_node(node).text);
    MR_FOR_EACH_WORD (name, node->text) {
        const mr_priority_flag *flag = mr_find_priority_flag(name.start, name.length);
        if (!flag)
            return reject_flag(name.start, name.length, err);
        *bits |= INT64_C(1) << (flag - mr_priority_flags);
    }
    return 0;
}

int mr_conf_flags(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    const mr_node *list = value->node;
    if (mr_node_is_null(list))
        return mr_fail(err, MR_EINVAL, "it has no value: write [] for no flags, or remove the key");
    if (list->kind != MR_NODE_SEQUENCE)
        return add_flags(list, &value->as.integer, err);
    for (size_t i = 0; i < list->count; i++) {
        if (add_flags(&list->items[i], &value->as.integer, err) < 0) {
            value->node = &list->items[i];
            return -1;
        }
    }
    return 0;
}
