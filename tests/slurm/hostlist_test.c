#include "sources/slurm/import/hostlist.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

static mr_error err;

static int put_host(void *data, const char *host, mr_error *error)
{
    (void)error;
    mr_put_format(data, "%s ", host);
    return 0;
}

static const struct {
    const char *list;
    size_t count;
    const char *hosts;
} lists[] = {
    {"", 0, ""},
    {"head", 1, "head "},
    {",a,,b c,a", 4, "a b c a "},
    {"n[8-10]", 3, "n8 n9 n10 "},
    {"n[08-10]", 3, "n08 n09 n10 "},
    {"n[098-100,7,07]", 5, "n098 n099 n100 n7 n07 "},
    {"a005[3-4],b", 3, "a0053 a0054 b "},
    {"r[1-2]n[0,5],x[1]", 5, "r1n0 r1n5 r2n0 r2n5 x1 "},
    {"[1-2][3-4]-ib", 4, "13-ib 14-ib 23-ib 24-ib "},
    {"n[999999999999999999]", 1, "n999999999999999999 "},
};

START_TEST(a_list_expands_to_its_hosts)
{
    mr_buffer hosts = {0};
    size_t count;
    assert_ok(mr_count_hosts(lists[_i].list, &count, &err), &err);
    assert_ok(mr_each_host(lists[_i].list, put_host, &hosts, &err), &err);
    ck_assert_uint_eq(count, lists[_i].count);
    ck_assert_str_eq(mr_buffer_text(&hosts), lists[_i].hosts);
    mr_buffer_clear(&hosts);
}
END_TEST

static const struct {
    const char *list;
    mr_code code;
} rejections[] = {
    {"a,n[", MR_EINVAL},
    {"n[]", MR_EINVAL},
    {"n1]", MR_EINVAL},
    {"n[1-]", MR_EINVAL},
    {"n[1,]", MR_EINVAL},
    {"n[5-3]", MR_EINVAL},
    {"n[a-c]", MR_EINVAL},
    {"n[[1]]", MR_EINVAL},
    {"n[1234567890123456789]", MR_EINVAL},
    {"n[0-1000000]", MR_ELIMIT},
    {"n[1-1000000],one", MR_ELIMIT},
    {"a[1-4294967296]b[1-4294967296]", MR_ELIMIT},
};

START_TEST(a_bad_list_expands_to_no_host)
{
    mr_buffer hosts = {0};
    ck_assert_int_eq(mr_each_host(rejections[_i].list, put_host, &hosts, &err), -1);
    ck_assert_int_eq(err.code, rejections[_i].code);
    ck_assert_uint_eq(hosts.length, 0);
}
END_TEST

START_TEST(limits_are_exact)
{
    size_t count;
    assert_ok(mr_count_hosts("r[1-1000]n[1-1000]", &count, &err), &err);
    ck_assert_uint_eq(count, MR_HOSTS_MAX);

    mr_buffer list = {0}, hosts = {0};
    mr_put_repeated(&list, 'n', MR_HOST_NAME_MAX - 2);
    mr_put(&list, "[10]");
    assert_ok(mr_each_host(mr_buffer_text(&list), put_host, &hosts, &err), &err);
    ck_assert_uint_eq(hosts.length, MR_HOST_NAME_MAX + 1);
    mr_put(&list, "x");
    ck_assert_int_eq(mr_count_hosts(mr_buffer_text(&list), &count, &err), -1);
    ck_assert_int_eq(err.code, MR_ELIMIT);
    mr_buffer_clear(&list);
    mr_buffer_clear(&hosts);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, a_list_expands_to_its_hosts, lists);
    add_table_test(tests, a_bad_list_expands_to_no_host, rejections);
    tcase_add_test(tests, limits_are_exact);
}
