/* Both sides of each domain's edges. */
#include "case/call.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A call with one value in each slot, taken from `terms`. Optional slots of 0 are left out. */
static ref_call call_of(ref_op op, const char *dialect, ref_type in, ref_type out,
                        ref_terms terms) {
    ref_call call = {op, ref_variant_named(op, dialect), .in = in, .out = out};
    call_allocate(&call);
    if (terms.nudged_min != terms.nudged_max)
        call_add(&call, REF_NUDGED_MIN);
    if (terms.w_scale != 0)
        call_add(&call, REF_W_SCALE);
    if (terms.bias != 0)
        call_add(&call, REF_BIAS);
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (ref_is_given(&call, slot))
            ref_put(&call.slots[slot], 0, terms.slots[slot]);
    assert_true(ref_accepts(&call));
    return call;
}

static bool holds(ref_op op, const char *dialect, ref_type in, ref_type out, ref_terms terms) {
    ref_call call = call_of(op, dialect, in, out, terms);
    const bool is_inside = ref_call_in_domain(&call);
    if (ref_is_elementwise(op)) {
        const ref_terms element = ref_element_terms(&call, 0);
        assert_int_equal(ref_element_in_domain(&call, &element), is_inside);
    }
    call_free(&call);
    return is_inside;
}

static bool quantizes(const char *dialect, ref_type out, double scale, int32_t zero, double x) {
    return holds(REF_QUANTIZE, dialect, REF_F32, out,
                 (ref_terms){.scale = scale, .zero_point = zero, .x = x});
}

static bool dequantizes(const char *dialect, ref_type in, double scale, int32_t zero, double x) {
    return holds(REF_DEQUANTIZE, dialect, in, REF_F32,
                 (ref_terms){.scale = scale, .zero_point = zero, .x = x});
}

static bool has_limits(ref_type in, int32_t zero, double min, double max) {
    return holds(REF_DEQUANTIZE, "one", in, REF_F32,
                 (ref_terms){.scale = 1, .zero_point = zero, .nudged_min = min, .nudged_max = max});
}

static bool halves(const char *dialect, int32_t shift, int32_t zero, int32_t out_zero, double x) {
    return holds(REF_RESCALE, dialect, REF_I32, REF_I8,
                 (ref_terms){.multiplier = 1 << 30,
                             .shift = shift,
                             .zero_point = zero,
                             .out_zero_point = out_zero,
                             .x = x});
}

static bool requantizes(const char *dialect, ref_type out, double ratio, int32_t zero, double x) {
    return holds(REF_REQUANTIZE, dialect, REF_I32, out,
                 (ref_terms){.scale = ratio, .zero_point = zero, .out_scale = 1, .x = x});
}

static bool converts(double scale, double out_scale) {
    return holds(REF_REQUANTIZE, "xnnpack-cvt", REF_I8, REF_I8,
                 (ref_terms){.scale = scale, .out_scale = out_scale});
}

static bool chooses(const char *dialect, ref_type out, double min, double max) {
    return holds(REF_CHOOSE_PARAMS, dialect, REF_NO_TYPE, out, (ref_terms){.min = min, .max = max});
}

static bool quantizes_dynamically(const char *dialect, float min, float max, float third) {
    ref_call call = {
        REF_DYNAMIC_QUANTIZE, ref_variant_named(REF_DYNAMIC_QUANTIZE, dialect), REF_F32, REF_U8,
        .shape = {1, {3}},    .x = {REF_F32, 3, (float[]){min, max, third}}};
    if (!ref_takes_types(&call))
        call.out = REF_I8;
    assert_true(ref_accepts(&call));
    return ref_call_in_domain(&call);
}

/* Verifies: REF-3 */
static void quantize_takes_all_but_nan_at_an_invertible_scale(void **state) {
    (void)state;
    assert_true(quantizes("pytorch", REF_U8, 1, 128, 3e9F));
    assert_true(quantizes("pytorch", REF_I8, 0x1p-126, 0, 0x3p-128));
    assert_false(quantizes("xnnpack", REF_I8, 0x1p-126, 0, 0x3p-128));
    assert_true(quantizes("xnnpack", REF_I8, 0x1p-126, 0, -0x1p-126));
    assert_true(quantizes("xnnpack", REF_I8, 0x1p-126, 0, 0));
    assert_true(quantizes("onnx", REF_I8, -1, 0, 1));
    assert_false(quantizes("onnx", REF_I8, -0x1p-127, 0, 1));
    assert_true(holds(REF_QUANTIZE, "tvm", REF_F64, REF_I8, (ref_terms){.scale = 0x1p-127}));
    assert_true(quantizes("tvm", REF_I8, 0x1p126, 0, -INFINITY));
    assert_true(quantizes("onnx", REF_F8E5M2, 1, 0, NAN));
    assert_false(quantizes("onnx", REF_I8, 1, 0, NAN));
    assert_false(quantizes("onnx", REF_F4E2M1, 1, 0, NAN));
    assert_false(quantizes("onnx", REF_I8, 0x1p-127, 0, 1));
    assert_false(quantizes("onnx", REF_I8, 0x1.000002p126, 0, 1));
}

/* Verifies: REF-3 */
static void quantize_with_ties_away_stays_in_int32(void **state) {
    (void)state;
    static const char *const dialects[] = {"tflite", "reciprocal-away"};
    for (size_t i = 0; i < 2; i++) {
        assert_true(quantizes(dialects[i], REF_U8, 1, 127, 0x1p31 - 128));
        assert_false(quantizes(dialects[i], REF_U8, 1, 128, 0x1p31 - 128));
        assert_true(quantizes(dialects[i], REF_I8, 1, 0, -0x1p31));
        assert_false(quantizes(dialects[i], REF_I8, 1, -1, -0x1p31));
        assert_false(quantizes(dialects[i], REF_I8, 1, -1, 0x1p31));
        assert_int_equal(quantizes(dialects[i], REF_I8, 0x1p-127, 0, 0), i == 0);
    }
}

static bool divides(ref_type scale_type, ref_type precision, double scale) {
    ref_call call = call_of(REF_QUANTIZE, "onnx", REF_F32, REF_I8, (ref_terms){.scale = scale});
    call.scale_type = scale_type;
    call.precision = precision;
    const bool is_inside = ref_call_in_domain(&call);
    call_free(&call);
    return is_inside;
}

/* Verifies: REF-3 */
static void a_scale_is_judged_in_the_type_that_it_is_used_in(void **state) {
    (void)state;
    assert_true(divides(REF_F32, REF_F16, 0x1p-14));
    assert_false(divides(REF_F32, REF_F16, 0x1p-15));
    assert_true(divides(REF_E8M0, REF_NO_TYPE, 0x1p-127));
    static const double scales[] = {1.9e-5, 2.1e-5, 400, 401};
    for (size_t i = 0; i < 4; i++) {
        const ref_terms terms = {.scale = scales[i]};
        const bool was_run = i == 1 || i == 2;
        assert_int_equal(holds(REF_QUANTIZE, "xnnpack", REF_F16, REF_I8, terms), was_run);
        assert_int_equal(holds(REF_DEQUANTIZE, "xnnpack", REF_I8, REF_F16, terms), was_run);
    }
}

static bool tosa_takes(ref_type type, int32_t zero, int32_t out_zero) {
    return holds(REF_RESCALE, "tosa-double", type, type,
                 (ref_terms){.zero_point = zero, .out_zero_point = out_zero});
}

/* Verifies: REF-3 */
static void tosa_has_zero_points_only_for_bytes_and_u16(void **state) {
    (void)state;
    assert_true(tosa_takes(REF_I8, -3, 4));
    assert_true(tosa_takes(REF_U16, 32768, 0));
    assert_true(tosa_takes(REF_U16, 0, 32768));
    assert_false(tosa_takes(REF_U16, 1, 0));
    assert_false(tosa_takes(REF_U16, 0, 1));
    assert_false(tosa_takes(REF_I16, 1, 0));
    assert_false(tosa_takes(REF_I32, 0, 1));
    assert_true(
        holds(REF_RESCALE, "tosa-double", REF_U16, REF_I8, (ref_terms){.out_zero_point = 1}));
    assert_true(holds(REF_RESCALE, "tosa-double", REF_I8, REF_U16, (ref_terms){.zero_point = 1}));
    assert_false(
        holds(REF_RESCALE, "tosa-double", REF_I8, REF_U16, (ref_terms){.out_zero_point = 1}));
}

static bool halves_64_bits(int32_t shift, double x) {
    return holds(REF_RESCALE, "tflite-16x8", REF_I64, REF_I16,
                 (ref_terms){.multiplier = 1 << 30, .shift = shift, .x = x});
}

/* Verifies: REF-3 */
static void a_64_bit_accumulator_has_48_bits_and_a_result_of_32(void **state) {
    (void)state;
    assert_true(halves_64_bits(-31, 0x1p47 - 1));
    assert_false(halves_64_bits(-31, -0x1p47));
    assert_false(halves_64_bits(-32, 0));
    assert_true(halves_64_bits(7, 0x1p25 - 1));
    assert_false(halves_64_bits(7, 0x1p25));
    assert_false(halves_64_bits(8, 0));
    const ref_call call = {REF_RESCALE, .in = REF_I64};
    assert_true(ref_rough_ratio(&call, &(ref_terms){.multiplier = INT32_MAX, .shift = 15}) ==
                32767);
}

static bool ends_a_convolution(const char *dialect, double scale, double w_scale, double out_scale,
                               int32_t bias) {
    return holds(
        REF_REQUANTIZE, dialect, REF_I32, REF_I8,
        (ref_terms){
            .scale = scale, .w_scale = w_scale, .out_scale = out_scale, .bias = bias, .x = 1});
}

/* Verifies: REF-3 */
static void an_epilogue_counts_its_w_scale_and_bias(void **state) {
    (void)state;
    assert_true(ends_a_convolution("tflite", 1, 0.5, 1, INT32_MAX - 1));
    assert_false(ends_a_convolution("tflite", 1, 0.5, 1, INT32_MAX));
    assert_false(ends_a_convolution("tflite", 1, 0x1p30, 1, 0));
    assert_true(ends_a_convolution("onnx", 0x1p-63, 0x1p-63, 0x1p-100, 0));
    assert_false(ends_a_convolution("onnx", 0x1p-63, 0x1p-64, 0x1p-100, 0));
    assert_true(ends_a_convolution("xnnpack", 2, 127.99, 1, 0));
    assert_false(ends_a_convolution("xnnpack", 2, 128, 1, 0));
    assert_false(ends_a_convolution("xnnpack", 1, 0.5, 1, INT32_MAX));
}

/* Verifies: REF-3 */
static void each_fixed_point_dialect_has_its_own_limits(void **state) {
    (void)state;
    assert_true(halves("tvm-upward", 0, 0, 0, INT32_MAX)); /* where TVM's shortcut overflows */
    assert_false(halves("tvm-upward", 0, -1, 0, INT32_MAX));
    assert_true(halves("tvm-upward", 1, 0, 0, INT32_MAX));
    assert_false(halves("tvm-upward", 1, 0, 1, INT32_MAX));
    assert_true(halves("tvm-upward", 2, 0, 0, -0x1p30));
    assert_false(halves("tvm-upward", 2, 0, -1, 0x1p30));
    assert_true(halves("tvm-nearest", -32, 0, 0, 1));
    assert_false(halves("tvm-nearest", -33, 0, 0, 1));
    assert_false(halves("tvm-nearest", 32, 0, 0, 0));
    assert_false(halves("tflite", -32, 0, 0, 1));
    assert_true(halves("tflite-single", 1, 0, 0, 0x1p30));
    assert_false(halves("tflite", 1, 0, 0, 0x1p30));
    assert_true(halves("tosa-double", 0, 0, 0, -0x1p30));
    assert_false(halves("tosa-double", 0, 0, 0, 0x1p30));
    assert_false(halves("tosa-double", 30, 0, 0, 0));
}

/* Verifies: REF-3 */
static void choosers_leave_out_the_ranges_that_they_assert_on(void **state) {
    (void)state;
    assert_true(chooses("one", REF_U8, -3, 4));
    assert_true(chooses("one", REF_U8, -1, 0));
    assert_true(chooses("one", REF_U8, -33, -1));
    assert_true(chooses("one", REF_I16, 0, 0));
    assert_true(chooses("one-floored", REF_I16, 2, 2));
    assert_false(chooses("one", REF_I16, 2, 2));
    assert_true(chooses("onnx", REF_U8, 0, 0));
    assert_false(chooses("onnx", REF_U8, 0, 0x1p-149));
    assert_true(chooses("onnx", REF_I8, -1, 0));
    assert_true(chooses("absmax", REF_F8E5M2, 0, 0));
    assert_false(chooses("absmax", REF_F8E5M2, 0, 0x1p-120));
    ref_call weights =
        call_of(REF_CHOOSE_PARAMS, "tflite", REF_NO_TYPE, REF_I8, (ref_terms){.min = 1, .max = 2});
    weights.symmetric = true;
    assert_true(ref_call_in_domain(&weights));
    call_free(&weights);
    assert_true(chooses("tflite", REF_I8, 0, 0));
    assert_false(chooses("tflite", REF_I8, 1, 2));
    assert_true(chooses("pytorch", REF_U8, 1, 2));
    assert_false(chooses("tflite", REF_I8, -2, -1));
    assert_true(chooses("onnx", REF_U8, 0, 1));
    assert_true(chooses("one", REF_I16, 1, 2));
    assert_false(chooses("one", REF_U8, -FLT_MAX, FLT_MAX));
}

/* Verifies: REF-3 */
static void dynamic_quantize_needs_an_invertible_scale_and_no_nan(void **state) {
    (void)state;
    const ref_op_info *op = ref_op_of(REF_DYNAMIC_QUANTIZE);
    for (size_t i = 0; i < op->variant_count; i++) {
        assert_true(quantizes_dynamically(op->variants[i].dialect, -1, 2, 0));
        assert_false(quantizes_dynamically(op->variants[i].dialect, -1, 2, NAN));
        assert_true(quantizes_dynamically(op->variants[i].dialect, 0, 0, 0));
        assert_true(quantizes_dynamically(op->variants[i].dialect, -2, -1, -1));
    }
    assert_false(quantizes_dynamically("onnx", 0, 0x1p-120F, 0));
    assert_false(quantizes_dynamically("tflite", 0, 0x1p-120F, 0));
    assert_true(quantizes_dynamically("tflite", 1, 2, 1));
    assert_false(holds(REF_DYNAMIC_QUANTIZE, "one", REF_F32, REF_I16, (ref_terms){.x = 1}));
    const ref_call tiny = {
        REF_DYNAMIC_QUANTIZE, ref_variant_named(REF_DYNAMIC_QUANTIZE, "one"), REF_F32, REF_I16,
        .shape = {1, {2}},    .x = {REF_F32, 2, (float[]){0, 0x1p-120F}}};
    assert_false(ref_call_in_domain(&tiny));
}

/* Verifies: REF-3 */
static void min_max_leaves_out_only_nan(void **state) {
    (void)state;
    float x = INFINITY;
    const ref_call call = {REF_MIN_MAX, ref_op_of(REF_MIN_MAX)->variants, REF_F32,
                           .x = {REF_F32, 1, &x}};
    assert_true(ref_call_in_domain(&call));
    x = NAN;
    assert_false(ref_call_in_domain(&call));
}

/* Verifies: REF-3 */
static void dequantize_keeps_its_difference_in_int32(void **state) {
    (void)state;
    assert_true(dequantizes("onnx", REF_I32, 1, 0, INT32_MIN));
    assert_false(dequantizes("onnx", REF_I32, 1, 1, 0));
    assert_true(dequantizes("onnx", REF_I8, 1, 1, 0));
    assert_true(dequantizes("onnx", REF_I8, -1, 1, 0));
    assert_true(dequantizes("onnx", REF_I8, 0, 1, 0));
    assert_true(dequantizes("onnx", REF_F8E5M2, 1, 0, NAN));
    assert_true(dequantizes("tflite", REF_I32, 1, 1, INT32_MIN + 1));
    assert_false(dequantizes("tflite", REF_I32, 1, 1, INT32_MIN));
    assert_true(dequantizes("xnnpack", REF_I8, 0x1p-126, 1, -128));
    assert_false(dequantizes("xnnpack", REF_I8, 0x1p-127, 1, -128));
}

/* Verifies: REF-3 */
static void one_needs_finite_limits_that_its_chooser_gives(void **state) {
    (void)state;
    assert_true(quantizes("one", REF_U8, 0x1p112, 0, 1));
    assert_false(quantizes("one", REF_U8, 0x1.000002p112, 0, 1));
    assert_false(quantizes("one", REF_U8, 0x1p-127, 0, 1));
    assert_true(dequantizes("one", REF_U8, 0x1p112, 0, 1));
    assert_false(dequantizes("one", REF_U8, 0x1.000002p112, 0, 1));
    assert_true(has_limits(REF_U8, 5, -5 - 0x1p-12, 250 + 0x1p-12));
    assert_false(has_limits(REF_U8, 5, -5 - 0x1p-11, 250));
    assert_false(has_limits(REF_U8, 5, -5, 250 + 0x1p-11));
    assert_true(has_limits(REF_I8, 0, -1, 1)); /* the symmetric types do not read them */
}

/* Verifies: REF-3 */
static void requantize_in_fixed_point_has_the_limits_of_its_rescale(void **state) {
    (void)state;
    assert_true(requantizes("tflite", REF_I8, 0x1p29, 0, 1));
    assert_false(requantizes("tflite", REF_I8, 0x1p29, 0, 2));
    assert_false(requantizes("tflite", REF_I8, 0x1p30, 0, 0));
    assert_true(requantizes("tflite-single", REF_I8, 0x1p29, 0, 3));
    assert_false(requantizes("tflite-single", REF_I8, 0x1p29, 0, 4));
    assert_true(requantizes("tvm-upward", REF_I8, 0x1p30, 0, -2));
    assert_false(requantizes("tvm-upward", REF_I8, 0x1p30, 0, -3));
    assert_false(requantizes("tvm-upward", REF_I8, 0x1p31, 0, 0));
}

/* Verifies: REF-3 */
static void requantize_in_floats_needs_a_normal_ratio(void **state) {
    (void)state;
    assert_true(requantizes("onnx", REF_I8, 0x1p126, 0, INT32_MAX));
    assert_false(requantizes("onnx", REF_I8, 0x1p127, 0, 0));
    assert_false(requantizes("onnx", REF_I8, 1, -1, INT32_MAX));
    assert_true(requantizes("onnx", REF_I32, 0x1p30, 0, 1));
    assert_false(requantizes("onnx", REF_I32, 0x1p30, 0, 3));
    assert_true(requantizes("tvm-upward-f64", REF_I8, 1, 0, 1));
    assert_true(requantizes("tvm-upward-f64", REF_I8, 1, 0, INT32_MAX - 1));
    assert_false(requantizes("tvm-upward-f32", REF_I8, 1, 0, INT32_MAX - 1));
    assert_false(requantizes("tvm-upward-f64", REF_I8, 0x1p-127, 0, 0));
    assert_true(converts(0x1p-126, 0x1p-126));
    assert_false(converts(0x1p-127, 0x1p-126));
    assert_false(converts(0x1p-126, 0x1p-127));
}

/* Verifies: REF-3 */
static void a_call_is_judged_by_its_elements_if_it_has_any(void **state) {
    (void)state;
    ref_call call =
        call_of(REF_REQUANTIZE, "tvm-upward-f32", REF_I32, REF_I32,
                (ref_terms){.scale = 1, .out_scale = 1, .out_zero_point = INT32_MIN, .x = 0x1p30});
    assert_true(ref_call_in_domain(&call));
    call.shape = (ref_shape){1, {0}};
    assert_false(ref_call_in_domain(&call));
    call_free(&call);
    call = call_of(REF_RESCALE, "tflite", REF_I8, REF_I8, (ref_terms){.zero_point = 7});
    const ref_terms terms = ref_channel_terms(&call, 0);
    assert_true(ref_neutral_input(&call, &terms) == 7);
    call_free(&call);
}

/* Verifies: REF-3 */
static void bounds_are_both_accepted_and_promised(void **state) {
    (void)state;
    const ref_call call = {REF_RESCALE, ref_variant_named(REF_RESCALE, "tosa-double"), .in = REF_U8,
                           .out = REF_I8};
    const ref_interval shifts = ref_domain_bounds(&call, REF_SHIFT);
    const ref_interval zero_points = ref_domain_bounds(&call, REF_ZERO_POINT);
    assert_true(shifts.min == -31 && shifts.max == 29);
    assert_true(zero_points.min == 0 && zero_points.max == 255);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantize_takes_all_but_nan_at_an_invertible_scale),
        cmocka_unit_test(quantize_with_ties_away_stays_in_int32),
        cmocka_unit_test(a_scale_is_judged_in_the_type_that_it_is_used_in),
        cmocka_unit_test(tosa_has_zero_points_only_for_bytes_and_u16),
        cmocka_unit_test(a_64_bit_accumulator_has_48_bits_and_a_result_of_32),
        cmocka_unit_test(an_epilogue_counts_its_w_scale_and_bias),
        cmocka_unit_test(each_fixed_point_dialect_has_its_own_limits),
        cmocka_unit_test(choosers_leave_out_the_ranges_that_they_assert_on),
        cmocka_unit_test(dynamic_quantize_needs_an_invertible_scale_and_no_nan),
        cmocka_unit_test(min_max_leaves_out_only_nan),
        cmocka_unit_test(dequantize_keeps_its_difference_in_int32),
        cmocka_unit_test(one_needs_finite_limits_that_its_chooser_gives),
        cmocka_unit_test(requantize_in_fixed_point_has_the_limits_of_its_rescale),
        cmocka_unit_test(requantize_in_floats_needs_a_normal_ratio),
        cmocka_unit_test(a_call_is_judged_by_its_elements_if_it_has_any),
        cmocka_unit_test(bounds_are_both_accepted_and_promised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
