/* Each formula on every ISA against the reference, with the alignment, splits, guard pages and
 * floating-point mode varied from call to call. */
#include "rig.h"

#include "case/call.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    BYTES = SET(I8) | SET(U8),
    INTEGERS = BYTES | SET(I16) | SET(U16) | SET(I32),
    PACKED = SET(I4) | SET(U4) | SET(I2) | SET(U2),
    FLOAT8 = SET(F8E4M3FN) | SET(F8E4M3FNUZ) | SET(F8E5M2) | SET(F8E5M2FNUZ)
};

#define FLOAT_SIDE {"onnx", "pytorch", "xnnpack", "tflite", "tvm"}
#define FIXED_POINT {"tflite", "tflite-single", "neon-double", "tvm-upward", "tvm-nearest"}
#define CONFORM(...) conform(*state, (family){.name = __func__, __VA_ARGS__})

static bool has_blocks(const ref_call *call) {
    return call->block > 0;
}

static bool has_named_layout(const ref_call *call) {
    return call->layout != REF_PER_TENSOR && call->layout != REF_PER_AXIS;
}

static bool has_no_zero_point(const ref_call *call) {
    for (size_t i = 0; i < ref_channel_count(call); i++)
        if (ref_get(&call->zero_point, i) != 0)
            return false;
    return true;
}

static void switch_saturation_off(rng *random, ref_call *call) {
    (void)random;
    call->no_saturate = true;
}

static void clamp_to_the_least_values(rng *random, ref_call *call) {
    call_remove(call, REF_OUT_MIN);
    call_add(call, REF_OUT_MIN);
    ref_put(&call->out_max, 0, ref_type_of(call->out)->min + (double)rng_below(random, 3));
}

/* Differences from such a limit are subnormal, which ARMv7's vector unit flushes. */
static void put_a_limit_beside_zero(rng *random, ref_call *call) {
    static const double limits[][2] = {{-0x1p-140, 1}, {-1, 0x1p-140}, {0, 1}};
    call_remove(call, REF_NUDGED_MIN);
    call_add(call, REF_NUDGED_MIN);
    for (size_t i = 0; i < ref_channel_count(call); i++) {
        const double *limit = limits[rng_below(random, 3)];
        ref_put(&call->nudged_min, i, limit[0]);
        ref_put(&call->nudged_max, i, limit[1]);
    }
}

static void scale_out_of_the_normal_range(rng *random, ref_call *call) {
    for (size_t i = 0; i < ref_channel_count(call); i++)
        ref_put(&call->scale, i, rng_percent(random, 50) ? 0x1.8p-141 : 0x1.8p126);
}

static void multiply_by_a_power_of_two(rng *random, ref_call *call) {
    for (size_t i = 0; i < ref_channel_count(call); i++) {
        ref_put(&call->multiplier, i, 1 << 30);
        ref_put(&call->shift, i, rng_percent(random, 20) ? 1 : (double)rng_between(random, -30, 0));
        ref_put(&call->zero_point, i, 0);
    }
}

/* Verifies: QUANT-1, RULE-2, RULE-3, RULE-4, RULE-5, LIB-1, LIB-2, LIB-4, LIB-6 */
static void quantize_onnx_to_integers(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .out_types = INTEGERS, .calls = 700);
}

/* Verifies: QUANT-1, LAYOUT-4 */
static void quantize_onnx_to_packed_integers(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .out_types = PACKED, .calls = 300);
}

/* Verifies: QUANT-2, RULE-3 */
static void quantize_onnx_to_float8(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .out_types = FLOAT8, .calls = 400);
}

/* Verifies: QUANT-3 */
static void quantize_onnx_to_f4e2m1(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .out_types = SET(F4E2M1), .calls = 100);
}

/* Verifies: QUANT-4 */
static void quantize_pytorch(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"pytorch"}, .calls = 200);
}

/* Verifies: QUANT-5 */
static void quantize_xnnpack(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"xnnpack"}, .calls = 200);
}

/* Verifies: QUANT-6 */
static void quantize_tflite(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"tflite"}, .calls = 300);
}

/* Verifies: QUANT-7 */
static void quantize_tvm(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"tvm"}, .calls = 300);
}

/* Verifies: QUANT-10 */
static void quantize_reciprocal_away(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"reciprocal-away"}, .calls = 200);
}

/* Verifies: QUANT-8 */
static void quantize_one_to_u8(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"one"}, .out_types = SET(U8), .calls = 200);
}

/* Verifies: QUANT-9 */
static void quantize_one_symmetric(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"one"}, .out_types = SET(I8) | SET(I16), .calls = 200);
}

/* Verifies: QUANT-2, QUANT-3 */
static void quantize_onnx_without_saturation(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .out_types = FLOAT8 | SET(F4E2M1),
            .adjust = switch_saturation_off, .calls = 40);
}

/* Verifies: QUANT-8, RULE-2 */
static void quantize_one_with_subnormal_limits(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"one"}, .out_types = SET(U8), .inside_domain = true,
            .adjust = put_a_limit_beside_zero, .calls = 40);
}

/* Verifies: QUANT-9, RULE-4 */
static void quantize_one_clamped_to_the_least_values(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"one"}, .out_types = SET(I8) | SET(I16),
            .adjust = clamp_to_the_least_values, .calls = 30);
}

/* Verifies: LAYOUT-2 */
static void quantize_in_blocks(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .wanted = has_blocks, .calls = 150);
}

/* Verifies: LAYOUT-3 */
static void quantize_in_named_layouts(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .wanted = has_named_layout, .calls = 20);
}

/* Verifies: DEQUANT-1, RULE-6 */
static void dequantize_integers(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = FLOAT_SIDE, .in_types = INTEGERS, .calls = 120);
}

/* Verifies: DEQUANT-1, LAYOUT-2, LAYOUT-4 */
static void dequantize_onnx_integers(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = INTEGERS | PACKED,
            .calls = 500);
}

/* Verifies: DEQUANT-1, RULE-6 */
static void dequantize_one_symmetric(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"one"}, .in_types = SET(I8) | SET(I16), .calls = 50);
}

/* Verifies: DEQUANT-1, RULE-2 */
static void dequantize_to_subnormals_and_infinities(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = INTEGERS, .out_types = SET(F32),
            .adjust = scale_out_of_the_normal_range, .calls = 150);
}

/* Verifies: DEQUANT-2, RULE-3 */
static void dequantize_small_floats(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = FLOAT8 | SET(F4E2M1),
            .calls = 250);
}

/* Verifies: DEQUANT-3 */
static void dequantize_one_from_u8(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"one"}, .in_types = SET(U8), .calls = 150);
}

/* Verifies: SPLIT-1 */
static void split_tvm(void **state) {
    CONFORM(.op = REF_SPLIT_MULTIPLIER, .dialects = {"tvm"}, .calls = 150);
}

/* Verifies: SPLIT-2 */
static void split_tflite(void **state) {
    CONFORM(.op = REF_SPLIT_MULTIPLIER, .dialects = {"tflite"}, .calls = 150);
}

/* Verifies: SPLIT-3 */
static void split_tflite_single(void **state) {
    CONFORM(.op = REF_SPLIT_MULTIPLIER, .dialects = {"tflite-single"}, .calls = 150);
}

/* Verifies: RESCALE-1, RULE-1, RULE-4, LAYOUT-1 */
static void rescale_tflite(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"tflite", "tosa-double"}, .calls = 150);
}

/* Verifies: RESCALE-2, RULE-1 */
static void rescale_single_rounding(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"tflite-single", "tvm-upward"}, .calls = 250);
}

/* Verifies: RESCALE-3, RULE-1 */
static void rescale_tvm_nearest(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"tvm-nearest"}, .calls = 300);
}

/* Verifies: RESCALE-4, RULE-1 */
static void rescale_neon_double(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"neon-double"}, .calls = 300);
}

/* Verifies: RESCALE-1, RESCALE-2, RESCALE-3, RESCALE-4 */
static void rescale_accumulators_to_bytes(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = FIXED_POINT, .in_types = SET(I32), .out_types = BYTES,
            .wanted = has_no_zero_point, .calls = 200);
}

/* Verifies: RESCALE-2, RULE-1 */
static void rescale_accumulators_by_a_power_of_two(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"tvm-upward"}, .in_types = SET(I32),
            .adjust = multiply_by_a_power_of_two, .calls = 200);
}

/* Verifies: REQUANT-1 */
static void requantize_fixed_point(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = FIXED_POINT, .calls = 100);
}

/* Verifies: REQUANT-2 */
static void requantize_onnx(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"onnx"}, .calls = 200);
}

/* Verifies: REQUANT-3 */
static void requantize_tvm_upward_in_floats(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"tvm-upward-f32", "tvm-upward-f64"}, .calls = 120);
}

/* Verifies: REQUANT-4 */
static void requantize_tvm_nearest_in_floats(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"tvm-nearest-f32", "tvm-nearest-f64"}, .calls = 120);
}

/* Verifies: REQUANT-2, REQUANT-3, REQUANT-4 */
static void requantize_accumulators_to_bytes_in_f32(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"onnx", "tvm-upward-f32", "tvm-nearest-f32"},
            .in_types = SET(I32), .out_types = BYTES, .wanted = has_no_zero_point, .calls = 200);
}

/* Verifies: REQUANT-5 */
static void requantize_xnnpack_cvt(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"xnnpack-cvt"}, .calls = 100);
}

/* Verifies: RULE-7, LAYOUT-1 */
static void min_max(void **state) {
    CONFORM(.op = REF_MIN_MAX, .calls = 400);
}

/* Verifies: CHOOSE-1, RULE-8 */
static void choose_onnx(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"onnx"}, .calls = 200);
}

/* Verifies: CHOOSE-2, RULE-8 */
static void choose_one_asymmetric(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"one"}, .out_types = SET(U8), .calls = 200);
}

/* Verifies: CHOOSE-3 */
static void choose_one_symmetric(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"one"}, .out_types = SET(I8) | SET(I16),
            .calls = 200);
}

/* Verifies: CHOOSE-4 */
static void choose_tflite(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"tflite"}, .calls = 200);
}

/* Verifies: CHOOSE-5 */
static void choose_pytorch(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"pytorch"}, .calls = 200);
}

/* Verifies: CHOOSE-6, RULE-8 */
static void dynamic_quantize(void **state) {
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"onnx", "one", "tflite", "pytorch"},
            .calls = 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantize_onnx_to_integers),
        cmocka_unit_test(quantize_onnx_to_packed_integers),
        cmocka_unit_test(quantize_onnx_to_float8),
        cmocka_unit_test(quantize_onnx_to_f4e2m1),
        cmocka_unit_test(quantize_pytorch),
        cmocka_unit_test(quantize_xnnpack),
        cmocka_unit_test(quantize_tflite),
        cmocka_unit_test(quantize_tvm),
        cmocka_unit_test(quantize_reciprocal_away),
        cmocka_unit_test(quantize_one_to_u8),
        cmocka_unit_test(quantize_one_symmetric),
        cmocka_unit_test(quantize_onnx_without_saturation),
        cmocka_unit_test(quantize_one_with_subnormal_limits),
        cmocka_unit_test(quantize_one_clamped_to_the_least_values),
        cmocka_unit_test(quantize_in_blocks),
        cmocka_unit_test(quantize_in_named_layouts),
        cmocka_unit_test(dequantize_integers),
        cmocka_unit_test(dequantize_onnx_integers),
        cmocka_unit_test(dequantize_one_symmetric),
        cmocka_unit_test(dequantize_to_subnormals_and_infinities),
        cmocka_unit_test(dequantize_small_floats),
        cmocka_unit_test(dequantize_one_from_u8),
        cmocka_unit_test(split_tvm),
        cmocka_unit_test(split_tflite),
        cmocka_unit_test(split_tflite_single),
        cmocka_unit_test(rescale_tflite),
        cmocka_unit_test(rescale_single_rounding),
        cmocka_unit_test(rescale_tvm_nearest),
        cmocka_unit_test(rescale_neon_double),
        cmocka_unit_test(rescale_accumulators_to_bytes),
        cmocka_unit_test(rescale_accumulators_by_a_power_of_two),
        cmocka_unit_test(requantize_fixed_point),
        cmocka_unit_test(requantize_onnx),
        cmocka_unit_test(requantize_tvm_upward_in_floats),
        cmocka_unit_test(requantize_tvm_nearest_in_floats),
        cmocka_unit_test(requantize_accumulators_to_bytes_in_f32),
        cmocka_unit_test(requantize_xnnpack_cvt),
        cmocka_unit_test(min_max),
        cmocka_unit_test(choose_onnx),
        cmocka_unit_test(choose_one_asymmetric),
        cmocka_unit_test(choose_one_symmetric),
        cmocka_unit_test(choose_tflite),
        cmocka_unit_test(choose_pytorch),
        cmocka_unit_test(dynamic_quantize),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
