#include "replay/warning_list.h"

/* What a policy prints arrives here too, and must not make the report grow with the log. */
enum { WARNINGS_MAX = 200 };

void mr_add_warning(mr_warning_list *list, const char *message)
{
    uint32_t symbol = mr_warning_count(list) < WARNINGS_MAX
                          ? mr_symbols_add(&list->texts, message)
                          : mr_symbols_find(&list->texts, message);
    list->dropped += symbol == MR_NONE;
}

void mr_add_warnings(mr_warning_list *list, const mr_warning_list *others)
{
    for (size_t i = 0; i < mr_warning_count(others); i++)
        mr_add_warning(list, mr_warning_at(others, i));
    list->dropped += others->dropped;
}

void mr_warning_list_clear(mr_warning_list *list)
{
    mr_symbols_clear(&list->texts);
    list->dropped = 0;
}
