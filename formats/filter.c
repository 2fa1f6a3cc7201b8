#include "formats/filter.h"

#include <string.h>

size_t mr_position_in_list(const char *list, const char *name)
{
    for (size_t position = 0; list; position++) {
        size_t same = 0;
        while (name[same] && name[same] != ',' && name[same] == list[same])
            same++;
        if (!name[same] && (!list[same] || list[same] == ','))
            return position;
        list = strchr(list + same, ',');
        list = list ? list + 1 : NULL;
    }
    return SIZE_MAX;
}
