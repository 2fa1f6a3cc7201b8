#include "util/comma_list.h"

#include <strings.h>

bool mr_next_item(mr_item *item, const char *separators)
{
    item->start += item->length;
    item->start += strspn(item->start, ", ");
    item->length = strcspn(item->start, separators);
    while (item->length && item->start[item->length - 1] == ' ')
        item->length--;
    return item->length > 0;
}

size_t mr_position_in_list(const char *list, const char *name)
{
    size_t position = 0;
    MR_FOR_EACH_ITEM (item, list) {
        if (mr_item_is(item, name))
            return position;
        position++;
    }
    return position == 0 && !*name ? 0 : SIZE_MAX;
}

bool mr_list_has_any_case(const char *list, const char *name, size_t length)
{
    MR_FOR_EACH_ITEM (item, list) {
        if (item.length == length && strncasecmp(item.start, name, length) == 0)
            return true;
    }
    return false;
}

mr_item_copy mr_item_string(mr_item item)
{
    mr_item_copy copy = {{0}};
    memcpy(copy.text, item.start, MR_MIN(item.length, sizeof copy.text - 1));
    return copy;
}
