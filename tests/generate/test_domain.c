/* Both sides of each domain's edges. */
#include "generate/generate.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool quantizes(ref_dialect dialect, ref_type out, double scale, int32_t zero, double x) {
    const ref_call call = {.op = REF_QUANTIZE, .dialect = dialect, .in = REF_F32, .out = out};
    return domain_has_element(&call, &(ref_params){.scale = scale, .zero_point = zero}, x);
}

static bool halves(ref_dialect dialect, int32_t shift, int32_t zero, int32_t out_zero, double x) {
    const ref_call call = {REF_RESCALE, dialect, REF_I32, REF_I8, .out_zero_point = out_zero};
    const ref_params params = {.zero_point = zero, .multiplier = 1 << 30, .shift = shift};
    return domain_has_element(&call, &params, x);
}

static bool chooses(ref_dialect dialect, ref_type out, double min, double max) {
    return domain_has_call(&(ref_call){
        .op = REF_CHOOSE_PARAMS, .dialect = dialect, .out = out, .min = min, .max = max});
}

static void quantize_takes_all_but_nan_at_an_invertible_scale(void **state) {
    (void)state;
    assert_true(quantizes(REF_PYTORCH, REF_U8, 1, 128, 3e9F));
    assert_true(quantizes(REF_XNNPACK, REF_I8, 0x1p-126, 0, 0x3p-128));
    assert_true(quantizes(REF_TVM, REF_I8, 0x1p126, 0, -INFINITY));
    assert_true(quantizes(REF_ONNX, REF_F8E5M2, 1, 0, NAN));
    assert_false(quantizes(REF_ONNX, REF_I8, 1, 0, NAN));
    assert_false(quantizes(REF_ONNX, REF_F4E2M1, 1, 0, NAN));
    assert_false(quantizes(REF_ONNX, REF_I8, 0x1p-127, 0, 1));
    assert_false(quantizes(REF_ONNX, REF_I8, 0x1.000002p126, 0, 1));
}

static void tflite_quantize_stays_in_int32(void **state) {
    (void)state;
    assert_true(quantizes(REF_TFLITE, REF_U8, 1, 127, 0x1p31 - 128));
    assert_false(quantizes(REF_TFLITE, REF_U8, 1, 128, 0x1p31 - 128));
    assert_true(quantizes(REF_TFLITE, REF_I8, 1, 0, -0x1p31));
    assert_false(quantizes(REF_TFLITE, REF_I8, 1, -1, -0x1p31));
    assert_false(quantizes(REF_TFLITE, REF_I8, 1, -1, 0x1p31));
}

static void each_fixed_point_dialect_has_its_own_limits(void **state) {
    (void)state;
    assert_true(halves(REF_TVM_UPWARD, 0, 0, 0, INT32_MAX)); /* where TVM's shortcut overflows */
    assert_false(halves(REF_TVM_UPWARD, 0, -1, 0, INT32_MAX));
    assert_true(halves(REF_TVM_UPWARD, 1, 0, 0, INT32_MAX));
    assert_false(halves(REF_TVM_UPWARD, 1, 0, 1, INT32_MAX));
    assert_true(halves(REF_TVM_UPWARD, 2, 0, 0, -0x1p30));
    assert_false(halves(REF_TVM_UPWARD, 2, 0, -1, 0x1p30));
    assert_true(halves(REF_TVM_NEAREST, -32, 0, 0, 1));
    assert_false(halves(REF_TVM_NEAREST, -33, 0, 0, 1));
    assert_false(halves(REF_TVM_NEAREST, 32, 0, 0, 0));
    assert_false(halves(REF_TFLITE, -32, 0, 0, 1));
    assert_true(halves(REF_TFLITE_SINGLE, 1, 0, 0, 0x1p30));
    assert_false(halves(REF_TFLITE, 1, 0, 0, 0x1p30));
    assert_true(halves(REF_TOSA_DOUBLE, 0, 0, 0, -0x1p30));
    assert_false(halves(REF_TOSA_DOUBLE, 0, 0, 0, 0x1p30));
    assert_false(halves(REF_TOSA_DOUBLE, 30, 0, 0, 0));
}

static void choosers_leave_out_the_ranges_that_they_assert_on(void **state) {
    (void)state;
    assert_true(chooses(REF_ONE, REF_U8, -3, 4));
    assert_false(chooses(REF_ONE, REF_U8, -1, 0));
    assert_false(chooses(REF_ONE, REF_U8, -33, -1));
    assert_false(chooses(REF_ONE, REF_I16, 2, 2));
    assert_false(chooses(REF_ONNX, REF_U8, 0, 0));
    assert_true(chooses(REF_TFLITE, REF_I8, 0, 0));
    assert_false(chooses(REF_TFLITE, REF_I8, 1, 2));
    assert_true(chooses(REF_PYTORCH, REF_U8, 1, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantize_takes_all_but_nan_at_an_invertible_scale),
        cmocka_unit_test(tflite_quantize_stays_in_int32),
        cmocka_unit_test(each_fixed_point_dialect_has_its_own_limits),
        cmocka_unit_test(choosers_leave_out_the_ranges_that_they_assert_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
