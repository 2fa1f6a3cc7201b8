#include "engine/multifactor/queue_rules.h"

#include "engine/multifactor/rules_internal.h"
#include "util/array.h"

#include <inttypes.h>

int mr_check_queue_name(const char *name, mr_error *err)
{
    size_t length = strlen(name), depth = 1;
    if (length > MR_QUEUE_NAME_MAX)
        return mr_fail(err, MR_ELIMIT, "queue '%.80s...' has a name longer than %d bytes", name,
                       MR_QUEUE_NAME_MAX);
    if (!mr_queue_is_within(name, MR_ROOT_QUEUE, strlen(MR_ROOT_QUEUE)))
        return mr_fail(err, MR_EINVAL,
                       "queue '%.200s' is not below root: expected a path such as root.tenants.a",
                       name);
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++, depth++) {
        if (dot[1] == '.' || !dot[1])
            return mr_fail(err, MR_EINVAL,
                           "queue '%.200s' has an empty part: expected a name after each dot",
                           name);
    }
    if (strpbrk(name, ", \t\r\n"))
        return mr_fail(err, MR_EINVAL,
                       "queue '%.200s' has a comma or a space in its name: expected one path",
                       name);
    if (depth > MR_QUEUE_DEPTH_MAX)
        return mr_fail(err, MR_ELIMIT, "queue '%.200s' is deeper than the limit of %d levels", name,
                       MR_QUEUE_DEPTH_MAX);
    return 0;
}

size_t mr_parent_queue_length(const char *name, size_t length)
{
    while (length && name[--length] != '.')
        continue;
    return length;
}

bool mr_queue_is_within(const char *name, const char *ancestor, size_t length)
{
    return strncmp(name, ancestor, length) == 0 && (!name[length] || name[length] == '.');
}

static int check_queue(const mr_queue *queue, mr_error *err)
{
    if (!*mr_or_empty(queue->name))
        return mr_fail(err, MR_EINVAL, "a queue needs a name");
    if (queue->offset < -MR_QUEUE_OFFSET_MAX || queue->offset > MR_QUEUE_OFFSET_MAX)
        return mr_fail(err, MR_EINVAL,
                       "queue '%.200s': offset is %" PRId64 ": expected %" PRId64 " to %" PRId64,
                       queue->name, queue->offset, -MR_QUEUE_OFFSET_MAX, MR_QUEUE_OFFSET_MAX);
    return mr_check_queue_name(queue->name, err);
}

/* Every name is interned before any entry is written, so that a failure changes no entry. */
int mr_rules_set_queue(mr_rules *rules, const mr_queue *queue, mr_error *err)
{
    mr_queue ours = mr_queue_defaults();
    mr_symbols *names = &rules->queue_names;
    if (mr_adopt(&ours, queue, "mr_queue", err) < 0 || check_queue(&ours, err) < 0 ||
        MR_RESERVE(rules->queues, rules->queue_capacity, mr_symbols_end(names) + MR_QUEUE_DEPTH_MAX,
                   err) < 0)
        return -1;
    uint32_t path[MR_QUEUE_DEPTH_MAX];
    size_t depth = 0, length = strlen(ours.name);
    do {
        if ((path[depth++] = mr_symbols_add_bytes(names, ours.name, length)) == MR_NONE)
            return mr_fail_memory(err);
    } while ((length = mr_parent_queue_length(ours.name, length)));
    ours.name = mr_symbols_text(names, path[0]);
    rules->queues[path[0]].given = ours;
    while (--depth)
        rules->queues[path[depth]].child = ours.name;
    rules->has_queues = true;
    return 0;
}

const mr_queue_rule *mr_rules_queue_entry(const mr_rules *rules, const char *name, size_t length)
{
    static const mr_queue_rule none;
    uint32_t symbol = mr_symbols_find_bytes(&rules->queue_names, name, length);
    return symbol && symbol != MR_NONE ? &rules->queues[symbol] : &none;
}

const mr_queue *mr_rules_queue(const mr_rules *rules, const char *name)
{
    name = mr_or_empty(name);
    const mr_queue *queue = &mr_rules_queue_entry(rules, name, strlen(name))->given;
    return queue->name ? queue : NULL;
}

bool mr_rules_have_queues(const mr_rules *rules)
{
    return rules->has_queues;
}
