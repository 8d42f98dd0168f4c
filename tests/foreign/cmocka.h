/* Debian has no cmocka for the cross compilers. This is the part of its interface that the tests
 * of libexactq's API use, with the same output. The macro SKIPPED_TEST names a test to leave out.
 */
#ifndef TESTS_FOREIGN_CMOCKA_H
#define TESTS_FOREIGN_CMOCKA_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SKIPPED_TEST
#define SKIPPED_TEST ""
#endif

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

typedef enum test_end { TEST_PASSED, TEST_FAILED, TEST_SKIPPED } test_end;

static jmp_buf leave_test;

static inline void require(bool holds, const char *text, const char *file, int line) {
    if (holds)
        return;
    printf("%s:%d: failed: %s\n", file, line, text);
    longjmp(leave_test, TEST_FAILED);
}

static inline bool lies_in(uintmax_t value, uintmax_t min, uintmax_t max) {
    return value >= min && value <= max;
}

static inline test_end run_one(const struct CMUnitTest *test) {
    switch (setjmp(leave_test)) {
    case 0:
        test->run(&(void *){NULL});
        return TEST_PASSED;
    case TEST_SKIPPED:
        return TEST_SKIPPED;
    default:
        return TEST_FAILED;
    }
}

static inline int run_each(const struct CMUnitTest *tests, size_t count) {
    static const char *const words[] = {"      OK", " FAILED ", " SKIPPED"};
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        const test_end end =
            strcmp(SKIPPED_TEST, tests[i].name) == 0 ? TEST_SKIPPED : run_one(&tests[i]);
        printf("[ %s ] %s\n", words[end], tests[i].name);
        failures += end == TEST_FAILED;
    }
    return failures;
}

#define skip() longjmp(leave_test, TEST_SKIPPED)
#define assert_true(condition) require(condition, #condition, __FILE__, __LINE__)
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_in_range(value, min, max) assert_true(lies_in(value, min, max))
#define assert_memory_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) == 0)
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)

#define cmocka_unit_test(function) {#function, function}
#define cmocka_run_group_tests(tests, no_setup, no_teardown)                                       \
    run_each(tests, sizeof(tests) / sizeof *(tests))

#endif
