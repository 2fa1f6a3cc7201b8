/* Gives one text to every parser of single values. What is accepted must survive being written. */
#include "engine/multifactor/tres.h"
#include "formats/values/address.h"
#include "formats/values/units.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_numbers(const char *text, mr_error *err)
{
    int64_t whole, whole_again;
    double real, real_again;
    bool boolean;
    if (accepted(mr_parse_integer(text, &whole, err), err)) {
        require(mr_parse_integer(mr_format_integer(whole).text, &whole_again, err) == 0);
        require(whole_again == whole);
        require(mr_parse_number(text, &real, err) == 0 && real == (double)whole);
    }
    if (accepted(mr_parse_number(text, &real, err), err)) {
        require(mr_parse_number(mr_format_number(real).text, &real_again, err) == 0);
        require(isfinite(real) && real_again == real);
    }
    if (accepted(mr_parse_memory(text, &whole, err), err)) {
        require(mr_parse_memory(mr_format_integer(whole).text, &whole_again, err) == 0);
        require(whole >= 0 && whole_again == whole);
    }
    accepted(mr_parse_boolean(text, &boolean, err), err);
}

static void check_durations(const char *text, mr_error *err)
{
    for (mr_bare bare = MR_BARE_REJECTED; bare <= MR_BARE_MINUTES; bare++) {
        mr_time seconds, again;
        if (!accepted(mr_parse_duration(text, bare, &seconds, err), err))
            continue;
        require(mr_parse_duration(mr_format_duration(seconds).text, bare, &again, err) == 0);
        require(seconds >= 0 && again == seconds);
        require(*mr_format_duration_human(seconds).text);
    }
}

static void check_times(const char *text, mr_error *err)
{
    mr_time time, again;
    if (accepted(mr_parse_time(text, &time, err), err)) {
        require(mr_parse_time(mr_format_time_utc(time).text, &again, err) == 0);
        require(again == time);
    }
    if (accepted(mr_parse_time_from(text, 1700000000, &time, err), err))
        require(*mr_format_time(time).text);
}

static void check_addresses(const char *text, mr_error *err)
{
    mr_address address, host;
    unsigned char ip[16];
    char prefix[MR_PREFIX_MAX], again[MR_PREFIX_MAX];
    bool is_host = accepted(mr_parse_host(text, &host, err), err);
    if (accepted(mr_parse_address(text, &address, err), err)) {
        if (*address.socket_path)
            require(!is_host && strcmp(text + strlen(MR_UNIX_SCHEME), address.socket_path) == 0);
        else
            require(address.port >= 0 && address.port <= UINT16_MAX && is_host &&
                    host.port == address.port && strcmp(host.host, address.host) == 0);
    }
    accepted(mr_parse_ip(text, ip, err), err);
    if (accepted(mr_parse_prefix(text, prefix, err), err))
        require(mr_parse_prefix(prefix, again, err) == 0 && strcmp(again, prefix) == 0);
}

static void check_tres(const char *text, mr_error *err)
{
    bool is_list = accepted(mr_tres_check(text, err), err);
    mr_tres item;
    for (const char *rest = text; is_list && mr_tres_next(&rest, &item, err) > 0;)
        require(isfinite(item.value) && !isnan(mr_tres_find(text, item.name, item.length, NAN)));

    mr_tres_weights weights;
    if (!accepted(mr_tres_parse_weights(text, &weights, err), err))
        return;
    mr_resources resources = {4, 8192, 1, 0, is_list ? text : NULL};
    require(mr_tres_bill(&resources, &weights, false) >= 0);
    require(mr_tres_bill(&resources, &weights, true) >= 0);
    free(weights.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    mr_error err = {0};
    check_numbers(text, &err);
    check_durations(text, &err);
    check_times(text, &err);
    check_addresses(text, &err);
    check_tres(text, &err);
    free(text);
    return 0;
}
