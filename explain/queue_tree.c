#include "explain/queue_tree.h"

#include <inttypes.h>

static mr_queue_side side_of(const mr_rules *rules, const char *queue, const char *other)
{
    mr_queue_side side = {.queue = queue};
    for (size_t length = strlen(queue);
         length > strlen(MR_ROOT_QUEUE) && !mr_queue_is_within(other, queue, length);
         length = mr_parent_queue_length(queue, length)) {
        const mr_queue *rule = &mr_rules_queue_entry(rules, queue, length)->given;
        side.offset = mr_queue_shows(rule->offset, rule->fence, side.offset);
        side.fence_length = rule->fence ? length : side.fence_length;
    }
    return side;
}

bool mr_find_queue_sides(const mr_rules *rules, const char *a, const char *b, mr_queue_side *side_a,
                         mr_queue_side *side_b)
{
    *side_a = side_of(rules, a, b);
    *side_b = side_of(rules, b, a);
    return side_a->fence_length || side_b->fence_length || side_a->offset != side_b->offset;
}

void mr_put_queue_side(mr_buffer *out, const mr_queue_side *side, const char *id, uint32_t priority)
{
    mr_put_format(out, " Job %s counts for %" PRId64, id, mr_shown_priority(side, priority));
    if (side->fence_length && side->queue)
        mr_put_format(out, ": queue %.*s is fenced, so only offsets count, and not its priority.",
                      (int)side->fence_length, side->queue);
    else if (side->fence_length)
        mr_put(out, ": it is behind a fence, so only offsets count, and not its priority.");
    else if (side->offset && side->queue)
        mr_put_format(out,
                      ": its priority of %" PRIu32 ", and %+" PRId64 " from the offsets of %s.",
                      priority, side->offset, side->queue);
    else if (side->offset)
        mr_put_format(out, ": its priority of %" PRIu32 ", and %+" PRId64 " from offsets.",
                      priority, side->offset);
    else
        mr_put(out, ", its own priority.");
}

/* The queue "root" has no siblings, so its own offset and fence change nothing. */
void mr_put_queue_path(mr_buffer *out, const mr_rules *rules, const char *queue)
{
    const char *joint = ", and";
    mr_put_format(out, " It is in queue %s", *queue ? queue : MR_ROOT_QUEUE);
    for (size_t length = strlen(queue); length > strlen(MR_ROOT_QUEUE);
         length = mr_parent_queue_length(queue, length)) {
        const mr_queue *rule = &mr_rules_queue_entry(rules, queue, length)->given;
        if (rule->fence)
            mr_put_format(out, "%s queue %s is fenced: its parent sees only its offset of %" PRId64,
                          joint, rule->name, rule->offset);
        else if (rule->offset)
            mr_put_format(out, "%s queue %s adds an offset of %" PRId64, joint, rule->name,
                          rule->offset);
        joint = rule->fence || rule->offset ? ". Above that," : joint;
    }
    mr_put(out, ".");
}
