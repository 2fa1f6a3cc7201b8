/* Each allocation of a load fails in turn, those inside libyaml and libcyaml too. */
#include "tests/conf/fixture.h"

#include <errno.h>
#include <stdlib.h>

static long allocations_left = -1; /* Before the one that fails. Negative: none does. */
static bool has_failed;

#if defined(__SANITIZE_ADDRESS__)
#define HAS_SANITIZER_HEAP
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_SANITIZER_HEAP
#endif
#endif

/* Where the allocator that these functions replace can still be reached. */
#ifdef HAS_SANITIZER_HEAP
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t nmemb, size_t size);
void *REAL(realloc)(void *ptr, size_t size);

/* These run before a sanitizer has started, so they must not be instrumented. */
#define BARE __attribute__((no_sanitize("address", "undefined"), visibility("default")))

BARE bool fails_now(void);

BARE bool fails_now(void)
{
    if (allocations_left < 0 || allocations_left-- > 0)
        return false;
    errno = ENOMEM;
    return has_failed = true;
}

BARE void *malloc(size_t size)
{
    return fails_now() ? NULL : REAL(malloc)(size);
}

BARE void *calloc(size_t nmemb, size_t size)
{
    return fails_now() ? NULL : REAL(calloc)(nmemb, size);
}

BARE void *realloc(void *ptr, size_t size)
{
    return fails_now() ? NULL : REAL(realloc)(ptr, size);
}

START_TEST(a_failed_allocation_is_an_error_and_never_a_misread)
{
    write_text(CONFIG_PATH,
               "priority: {flags: [max_tres], tres_weights: CPU=1, weights: {age: 5}}\n"
               "partitions: [{name: a, tres: cpu=4}, {name: b}]\n"
               "qos: [{name: high}]\n"
               "accounts: [{name: x, parent: y, users: [{name: u}]}, {name: y}]\n"
               "site_factors: [{policy: xfactor, params: {min_time: 1m}}]\n");
    long failures = 0;
    for (long spared = 0; spared == 0 || has_failed; spared++) {
        mr_error err = {0};
        mr_rules *rules = mr_rules_new(NULL);
        has_failed = false;
        allocations_left = spared;
        mr_config *config = mr_config_read("./" CONFIG_PATH, &err);
        int result = config ? mr_config_apply_builtin(config, rules, NULL, &err) : -1;
        allocations_left = -1;
        if (result < 0) {
            ck_assert_msg(has_failed && err.code == MR_ENOMEM, "at %ld: %s", spared, err.text);
            failures++;
        } else {
            ck_assert_uint_eq(mr_rules_settings(rules)->weights[MR_AGE], 5);
            ck_assert_ptr_nonnull(mr_rules_association(rules, "x", "u", NULL));
            ck_assert_str_eq(mr_config_factor(config, 0)->name, "xfactor");
        }
        mr_config_free(config);
        mr_rules_free(rules);
    }
    ck_assert_int_gt(failures, 100);
}
END_TEST

void add_tests(TCase *tests)
{
    add_scratch_folder(tests);
    tcase_add_test(tests, a_failed_allocation_is_an_error_and_never_a_misread);
}
