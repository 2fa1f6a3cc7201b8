#include "serve/feed/resources.h"

#include "engine/multifactor/tres.h"
#include "engine/order/offer.h"
#include "formats/io/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static int compare_names(const void *a, const void *b)
{
    return strcasecmp((*(const mr_json *const *)a)->key, (*(const mr_json *const *)b)->key);
}

static int check_member(const mr_json *member, mr_error *err)
{
    if (mr_check_resource_name(member->key, strlen(member->key), err) < 0)
        return -1;
    bool is_text = member->type == MR_JSON_STRING && !strpbrk(member->text, ",=");
    if (member->type != MR_JSON_NUMBER && !is_text)
        return mr_fail(err, MR_EINVAL, "resource '%s' has no amount: expected one number",
                       mr_excerpt(member->key).text);
    return 0;
}

/* The names are sorted so that their order does not change a job's digest. */
int mr_read_resources(const mr_json *object, mr_buffer *list, mr_error *err)
{
    const mr_json *members[MR_OFFERED_RESOURCES_MAX];
    size_t count = 0;
    for (const mr_json *member = object->first; member; member = member->next) {
        if (count == MR_COUNT(members))
            return mr_fail(err, MR_ELIMIT, "resources has more names than the limit of %zu", count);
        if (check_member(member, err) < 0)
            return -1;
        members[count++] = member;
    }
    qsort(members, count, sizeof(const mr_json *), compare_names);
    list->length = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && compare_names(&members[i - 1], &members[i]) == 0)
            return mr_fail(err, MR_EINVAL, "resource '%s' is given twice: give one amount",
                           mr_excerpt(members[i]->key).text);
        mr_put_format(list, "%s%s=%s", i ? "," : "", members[i]->key, members[i]->text);
    }
    const char *text = mr_buffer_text(list);
    return mr_buffer_flush(list, err) < 0 ? -1 : mr_tres_check(text, err);
}

void mr_write_resources(mr_json_writer *json, const char *list)
{
    mr_json_begin_object(json, "resources");
    for (mr_tres item; list && mr_tres_next(&list, &item, NULL) > 0;) {
        char name[MR_RESOURCE_NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)item.length, item.name);
        mr_json_number(json, name, item.value);
    }
    mr_json_end_object(json);
}
