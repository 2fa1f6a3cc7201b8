#include "formats/filter.h"

#include <string.h>

size_t mr_position_in_list(const char *list, const char *name)
{
    size_t wanted = strlen(name);
    for (size_t position = 0;; position++) {
        size_t length = strcspn(list, ",");
        if (length == wanted && memcmp(list, name, length) == 0)
            return position;
        if (!list[length])
            return SIZE_MAX;
        list += length + 1;
    }
}
