#include "case/case.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static difference compare_y(ref_type out, size_t count, void *a, void *b, bool any_nan) {
    return result_compare(&(ref_result){.y = {out, count, a}}, &(ref_result){.y = {out, count, b}},
                          any_nan);
}

static void test_signed_zeros_and_nans_are_bits(void **state) {
    (void)state;
    uint32_t expected[] = {1, 0x7fc00000, 0}, actual[] = {1, 0xffc00001, 0x80000000};
    const difference strict = compare_y(REF_F32, 3, expected, actual, false);
    const difference lenient = compare_y(REF_F32, 3, expected, actual, true);
    assert_int_equal(strict.count, 2);
    assert_int_equal(strict.index, 1);
    assert_int_equal(lenient.count, 1);
    assert_int_equal(lenient.index, 2);
}

static void test_spare_bits_count(void **state) {
    (void)state;
    uint8_t expected[] = {0x21, 0x03}, actual[] = {0x21, 0x43};
    const difference found = compare_y(REF_U4, 3, expected, actual, true);
    assert_int_equal(found.count, 1);
    assert_int_equal(found.index, 2);
}

static void test_parameters_are_named(void **state) {
    (void)state;
    float zeros[2] = {0}, signed_zeros[2] = {0, -0.0F};
    const ref_result expected = {.min = {REF_F32, 2, zeros}, .max = {REF_F32, 2, zeros}};
    const ref_result actual = {.min = {REF_F32, 2, zeros}, .max = {REF_F32, 2, signed_zeros}};
    const difference found = result_compare(&expected, &actual, false);
    assert_int_equal(found.count, 1);
    assert_int_equal(found.field, REF_MAX);
    assert_int_equal(found.index, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_signed_zeros_and_nans_are_bits),
        cmocka_unit_test(test_spare_bits_count),
        cmocka_unit_test(test_parameters_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
