/* Checks an mr_offer, and lists the limits that it sets. */
#include "engine/order/offer.h"

#include "engine/multifactor/tres.h"
#include "util/comma_list.h"

#include <inttypes.h>

static void copy_in_lower_case(char *copy, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    copy[length] = '\0';
}

/* A limit on "cpu" among the other resources would limit nothing, since jobs ask with `cpus`. */
int mr_check_resource_name(const char *name, size_t length, mr_error *err)
{
    static const struct {
        const char *field;
        const char *spellings;
    } fields[] = {{"cpus", "cpu,cpus"},
                  {"gpus", "gpu,gpus,gres/gpu"},
                  {"memory", "mem,memory"},
                  {"nodes", "node,nodes"},
                  {"time_limit", "time_limit"}};
    if (length > MR_RESOURCE_NAME_MAX)
        return mr_fail(err, MR_ELIMIT, "resource '%.40s...' has a name longer than %d bytes", name,
                       MR_RESOURCE_NAME_MAX);
    char lower[MR_RESOURCE_NAME_MAX + 1];
    copy_in_lower_case(lower, name, length);
    if (!length || strpbrk(lower, "=, "))
        return mr_fail(err, MR_EINVAL,
                       "resource '%.*s': expected a name with no '=', comma or space", (int)length,
                       name);
    for (size_t i = 0; i < MR_COUNT(fields); i++) {
        if (mr_position_in_list(fields[i].spellings, lower) != SIZE_MAX)
            return mr_fail(err, MR_EINVAL, "resource '%.*s' has a field of its own: use '%s'",
                           (int)length, name, fields[i].field);
    }
    return 0;
}

static int add_resources(mr_parsed_offer *parsed, const char *list, mr_error *err)
{
    size_t first = parsed->count;
    mr_tres item;
    int found;
    while ((found = mr_tres_next(&list, &item, err)) > 0) {
        if (mr_check_resource_name(item.name, item.length, err) < 0)
            return -1;
        if (parsed->count - first == MR_OFFERED_RESOURCES_MAX)
            return mr_fail(err, MR_ELIMIT, "a take can name at most %d resources",
                           MR_OFFERED_RESOURCES_MAX);
        mr_offered_amount *amount = &parsed->amounts[parsed->count++];
        amount->dimension.kind = MR_DIMENSION_RESOURCE;
        amount->left = item.value;
        copy_in_lower_case(amount->dimension.name, item.name, item.length);
        for (const mr_offered_amount *other = &parsed->amounts[first]; other < amount; other++) {
            if (strcmp(other->dimension.name, amount->dimension.name) == 0)
                return mr_fail(err, MR_EINVAL, "resource '%s' is given twice: give one amount",
                               amount->dimension.name);
        }
    }
    return found;
}

static int add_amount(mr_parsed_offer *parsed, mr_dimension_kind kind, const char *name,
                      int64_t most, mr_error *err)
{
    if (most < 0)
        return mr_fail(err, MR_EINVAL, "%s is %" PRId64 ": expected 0 or more", name, most);
    if (most != MR_UNLIMITED)
        parsed->amounts[parsed->count++] = (mr_offered_amount){{.kind = kind}, (double)most};
    return 0;
}

static const char *list_or_null(const char *list)
{
    return list && *list ? list : NULL;
}

int mr_offer_parse(const mr_offer *offer, mr_parsed_offer *parsed, mr_error *err)
{
    mr_offer ours = mr_offer_defaults();
    if (mr_adopt(&ours, offer, "mr_offer", err) < 0)
        return -1;
    parsed->partitions = list_or_null(ours.partitions);
    parsed->accounts = list_or_null(ours.accounts);
    parsed->queues = list_or_null(ours.queues);
    parsed->one_task = ours.one_task;
    parsed->count = 0;
    if (add_amount(parsed, MR_DIMENSION_NODES, "nodes", ours.nodes, err) < 0 ||
        add_amount(parsed, MR_DIMENSION_CPUS, "cpus", ours.cpus, err) < 0 ||
        add_amount(parsed, MR_DIMENSION_GPUS, "gpus", ours.gpus, err) < 0 ||
        add_amount(parsed, MR_DIMENSION_MEMORY, "memory", ours.memory, err) < 0 ||
        add_amount(parsed, MR_DIMENSION_TIME_LIMIT, "time_limit", ours.time_limit, err) < 0)
        return -1;
    return add_resources(parsed, mr_or_empty(ours.tres), err);
}
