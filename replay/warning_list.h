/* The warnings of a replay. They are collected in one list, so that the terminal, the JSON and the
 * report all carry the same ones. A zeroed list is empty. Only one thread may use it at a time. */
#pragma once

#include "util/intern.h"

typedef struct {
    mr_symbols texts; /* Each warning once, in the order of arrival. */
    size_t dropped;   /* How many more there were than the list could keep. */
} mr_warning_list;

void mr_add_warning(mr_warning_list *list, const char *message);
void mr_add_warnings(mr_warning_list *list, const mr_warning_list *others);
void mr_warning_list_clear(mr_warning_list *list);

static inline size_t mr_warning_count(const mr_warning_list *list)
{
    return list->texts.count;
}

static inline const char *mr_warning_at(const mr_warning_list *list, size_t index)
{
    return mr_symbols_text(&list->texts, (uint32_t)index + 1);
}
