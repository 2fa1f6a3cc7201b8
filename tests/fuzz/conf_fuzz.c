/* Reads the text as slurm.conf, and also expands it as a host list. */
#include "sources/slurm/import/hostlist.h"
#include "sources/slurm/import/import.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EXPANDED = 2000 }; /* More would only slow the search. */

static int count_host(void *count, const char *host, mr_error *err)
{
    (void)err;
    require(*host && strlen(host) <= MR_HOST_NAME_MAX);
    ++*(size_t *)count;
    return 0;
}

static void check_host_list(const char *text, mr_error *err)
{
    size_t counted, expanded = 0;
    if (!accepted(mr_count_hosts(text, &counted, err), err))
        return;
    require(counted <= MR_HOSTS_MAX);
    if (counted <= MOST_EXPANDED && accepted(mr_each_host(text, count_host, &expanded, err), err))
        require(expanded == counted);
}

static void check_import(const char *text, mr_error *err)
{
    mr_cluster cluster = {.log = take_note};
    mr_input *input = input_of(text);
    if (accepted(mr_import_slurm_conf(&cluster, input, NO_DIRECTORY, err), err)) {
        mr_buffer yaml = {0};
        mr_put_cluster_yaml(&yaml, &cluster);
        require(mr_buffer_flush(&yaml, err) == 0);
        mr_buffer_clear(&yaml);
    }
    mr_input_close(input);
    mr_cluster_clear(&cluster);
}

static void check_part(int (*read)(mr_cluster *, mr_input *, const char *, mr_error *),
                       const char *text, mr_error *err)
{
    mr_cluster cluster = {.log = take_note};
    mr_input *input = input_of(text);
    accepted(read(&cluster, input, NO_DIRECTORY, err), err);
    mr_input_close(input);
    mr_cluster_clear(&cluster);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    mr_error err = {0};
    check_host_list(text, &err);
    check_import(text, &err);
    check_part(mr_read_slurm_conf_flags, text, &err);
    check_part(mr_read_slurm_conf_site_plugin, text, &err);
    free(text);
    return 0;
}
