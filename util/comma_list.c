#include "util/comma_list.h"

#include <string.h>

size_t mr_position_in_list(const char *list, const char *name)
{
    for (size_t position = 0; list; position++) {
        size_t same = 0;
        while (*list == ' ')
            list++;
        while (name[same] && name[same] != ',' && name[same] == list[same])
            same++;
        for (list += same; *list == ' ';)
            list++;
        if (!name[same] && (!*list || *list == ','))
            return position;
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return SIZE_MAX;
}
