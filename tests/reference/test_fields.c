/* Reading and setting a call's fields by name. */
#include "reference.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_one_value(ref_call *call, ref_field field, double value) {
    assert_int_equal(ref_length(call, field), 0);
    ref_assign(call, field, 0, value);
    assert_int_equal(ref_length(call, field), 1);
    assert_true(ref_value_or_default(call, field) == value);
}

/* Verifies: REF-4 */
static void an_attribute_is_left_out_until_it_is_assigned(void **state) {
    (void)state;
    ref_call call = {.op = REF_QUANTIZE};
    expect_one_value(&call, REF_IN, REF_F16);
    expect_one_value(&call, REF_OUT, REF_I4);
    expect_one_value(&call, REF_AXIS, -1);
    expect_one_value(&call, REF_BLOCK, 32);
    expect_one_value(&call, REF_SATURATE, false);
    assert_true(call.in == REF_F16 && call.out == REF_I4 && call.block == 32 && call.no_saturate);
    assert_true(call.layout == REF_PER_AXIS && call.axis == -1);
    expect_one_value(&call, REF_LAYOUT, REF_OI);
    ref_assign(&call, REF_AXIS, 0, 0);
    assert_int_equal(call.layout, REF_OI);
}

/* Verifies: REF-4 */
static void a_shape_grows_to_the_last_dimension_assigned(void **state) {
    (void)state;
    ref_call call = {.op = REF_QUANTIZE};
    assert_true(ref_is_given(&call, REF_SHAPE) && ref_length(&call, REF_SHAPE) == 0);
    ref_assign(&call, REF_SHAPE, 1, 5);
    ref_assign(&call, REF_SHAPE, 0, 3);
    assert_int_equal(ref_length(&call, REF_SHAPE), 2);
    assert_true(ref_value(&call, REF_SHAPE, 1) == 5);
    assert_int_equal(ref_element_count(&call), 15);
    assert_false(ref_is_given(&(ref_call){.op = REF_SPLIT_MULTIPLIER}, REF_SHAPE));
}

/* Verifies: REF-4 */
static void a_slot_holds_the_nearest_value_of_its_type(void **state) {
    (void)state;
    ref_call call = {.op = REF_QUANTIZE, .scale = {REF_F32, 2, (float[]){1, 1}}};
    ref_assign(&call, REF_SCALE, 1, 0.1);
    assert_int_equal(ref_length(&call, REF_SCALE), 2);
    assert_true(ref_value(&call, REF_SCALE, 0) == 1 && ref_value(&call, REF_SCALE, 1) == 0.1F);
    call.zero_point = (ref_tensor){REF_I32, 1, (int32_t[]){0}};
    static const double rows[][2] = {{7, 7}, {2.5, 2}, {-1e10, INT32_MIN}, {NAN, 0}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        ref_assign(&call, REF_ZERO_POINT, 0, rows[i][0]);
        assert_true(ref_value(&call, REF_ZERO_POINT, 0) == rows[i][1]);
    }
}

/* Verifies: REF-4 */
static void a_field_that_is_left_out_has_its_default(void **state) {
    (void)state;
    const ref_call call = {.op = REF_QUANTIZE, .out = REF_I4};
    assert_true(ref_value_or_default(&call, REF_OUT_MIN) == -8);
    assert_true(ref_value_or_default(&call, REF_OUT_MAX) == 7);
    assert_true(ref_value_or_default(&call, REF_SCALE) == 1);
    assert_true(ref_value_or_default(&call, REF_ZERO_POINT) == 0);
    assert_true(ref_value_or_default(&call, REF_SATURATE) == 1);
    assert_true(isnan(ref_value_or_default(&call, REF_AXIS)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_attribute_is_left_out_until_it_is_assigned),
        cmocka_unit_test(a_shape_grows_to_the_last_dimension_assigned),
        cmocka_unit_test(a_slot_holds_the_nearest_value_of_its_type),
        cmocka_unit_test(a_field_that_is_left_out_has_its_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
