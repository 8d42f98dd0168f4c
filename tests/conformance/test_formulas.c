/* Each formula on every ISA against the reference, with the alignment, splits, guard pages and
 * floating-point mode varied from call to call. */
#include "rig.h"

#include "case/call.h"

#include <math.h>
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
#define EPILOGUE {"tflite", "tflite-single", "neon-double", "onnx"}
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

static bool has_a_type_of_its_own(const ref_call *call) {
    return call->scale_type || call->precision;
}

static bool has_an_epilogue(const ref_call *call) {
    return ref_is_given(call, REF_W_SCALE) || ref_is_given(call, REF_BIAS);
}

static bool is_symmetric(const ref_call *call) {
    return call->symmetric || (call->out == REF_I8 && has_named_layout(call));
}

static void negate_some_scales(rng *random, ref_call *call) {
    for (size_t i = 0; call->scale_type != REF_E8M0 && i < call->scale.count; i++)
        ref_put(&call->scale, i, ref_get(&call->scale, i) * (rng_percent(random, 70) ? -1 : 1));
}

static void zero_or_negate_some_scales(rng *random, ref_call *call) {
    for (size_t i = 0; call->scale_type != REF_E8M0 && i < call->scale.count; i++)
        if (rng_percent(random, 50))
            ref_put(&call->scale, i, 0);
    negate_some_scales(random, call);
}

/* Small ratios and biases, which the kernels for bytes take. Half of the ratios have exact ties. */
static void end_an_ordinary_convolution(rng *random, ref_call *call) {
    call_resize(call, REF_W_SCALE, false);
    call_resize(call, REF_BIAS, false);
    ref_put(&call->out_scale, 0, rng_percent(random, 50) ? 1 : 0.7);
    for (size_t i = 0; i < ref_channel_count(call); i++)
        call_put_channel(call, i,
                         &(ref_terms){.scale = 0x1p-12,
                                      .w_scale = (double)rng_between(random, 1, 64),
                                      .bias = (double)rng_between(random, -50000, 50000)});
}

/* bias - z is then no i32, but the least inputs still bring the sum near 0. */
static void offset_beyond_int32(rng *random, ref_call *call) {
    end_an_ordinary_convolution(random, call);
    for (size_t i = 0; i < ref_channel_count(call); i++) {
        ref_put(&call->bias, i, INT32_MAX);
        ref_put(&call->zero_point, i, (double)rng_between(random, -100, -1));
    }
}

/* A line then has more parameters than the library's table on the stack holds. */
static void put_blocks_across_long_lines(rng *random, ref_call *call) {
    ref_call old = *call;
    old.shape = (ref_shape){2, {5, 257 + rng_below(random, 40)}};
    old.layout = REF_PER_AXIS;
    old.axis = 0;
    old.block = 2;
    *call = call_like(&old);
    call_free(&old);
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

/* Ratios near 1 that have exact ties, and others up to those that are 0 or infinite as an f32. */
static void scale_by_any_power(rng *random, ref_call *call) {
    static const int reaches[] = {2, 2, 24, 127};
    const int reach = RNG_PICK(random, reaches);
    const ref_tensor *scales[] = {&call->scale, &call->w_scale, &call->out_scale};
    for (size_t i = 0; i < 3; i++)
        ref_put(scales[i], 0,
                ldexp(rng_percent(random, 75) ? 1 : 1.3, (int)rng_between(random, -reach, reach)));
}

static void reshape(ref_call *call, ref_shape shape, ref_layout layout, int axis) {
    ref_call old = *call;
    old.shape = shape;
    old.layout = layout;
    old.axis = axis;
    old.block = 0;
    *call = call_like(&old);
    call_free(&old);
}

/* Longer than any ISA's batch, from where a tensor takes a direct kernel. */
static void make_one_long_run(rng *random, ref_call *call) {
    reshape(call, (ref_shape){1, {65 + rng_below(random, 20)}}, REF_PER_TENSOR, 0);
}

static void make_as_long_as_a_table(rng *random, ref_call *call) {
    reshape(call, (ref_shape){1, {256 + rng_below(random, 70)}}, REF_PER_TENSOR, 0);
}

static void make_long_and_ordinary(rng *random, ref_call *call) {
    make_one_long_run(random, call);
    ref_put(&call->scale, 0,
            ldexp((double)rng_between(random, 1, 15), (int)rng_between(random, -9, 2)));
    if (ref_takes(call, REF_OUT_SCALE))
        ref_put(&call->out_scale, 0, 1);
}

/* Products with this are subnormal as f16. */
static void make_long_and_tiny(rng *random, ref_call *call) {
    make_one_long_run(random, call);
    ref_put(&call->scale, 0, 0x1p-23);
}

static void make_long_without_zero_point(rng *random, ref_call *call) {
    make_one_long_run(random, call);
    ref_put(&call->zero_point, 0, 0);
}

static void make_long_without_saturation(rng *random, ref_call *call) {
    make_one_long_run(random, call);
    call->no_saturate = true;
}

static void make_three_channels(rng *random, ref_call *call) {
    reshape(call, (ref_shape){2, {20 + rng_below(random, 50), 3}}, REF_PER_AXIS, 1);
}

/* Enough for a table to be filled by columns, and for ranges to be found many rows at once. */
static void make_many_rows(rng *random, ref_call *call) {
    const size_t length =
        rng_percent(random, 30) ? 49 + rng_below(random, 20) : 16 + rng_below(random, 3);
    reshape(call, (ref_shape){2, {15 + rng_below(random, 6), length}}, REF_PER_AXIS, 0);
}

/* Factors of 1/4 or more, with which an i32 result may saturate. */
static void multiply_by_a_large_factor(rng *random, ref_call *call) {
    for (size_t i = 0; i < ref_channel_count(call); i++) {
        ref_put(&call->shift, i, (double)rng_between(random, -1, rng_percent(random, 70) ? 3 : 32));
        if (call->in == REF_I32)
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
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .in_types = SET(F32), .out_types = SET(I8),
            .adjust = put_blocks_across_long_lines, .calls = 5);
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

/* Verifies: RULE-9, QUANT-1 */
static void quantize_by_negative_scales(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .in_types = SET(F32),
            .adjust = negate_some_scales, .calls = 30);
}

/* Verifies: RULE-10, QUANT-11 */
static void quantize_onnx_with_typed_scales(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .in_types = SET(F32) | SET(F16) | SET(BF16),
            .out_types = BYTES | SET(I16), .wanted = has_a_type_of_its_own, .calls = 80);
}

/* Verifies: RULE-10 */
static void quantize_others_with_typed_scales(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"pytorch", "xnnpack", "tflite", "one"},
            .in_types = SET(F32) | SET(F16), .out_types = SET(I8), .wanted = has_a_type_of_its_own,
            .calls = 10);
}

/* Verifies: QUANT-12 */
static void quantize_16_bit_floats_by_a_reciprocal(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"pytorch", "xnnpack"},
            .in_types = SET(F16) | SET(BF16), .calls = 40);
}

/* Verifies: RULE-9, RULE-3 */
static void dequantize_by_signed_and_zero_scales(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = SET(I4) | SET(I8) | SET(F8E5M2),
            .adjust = zero_or_negate_some_scales, .calls = 60);
}

/* Verifies: RULE-10, DEQUANT-4 */
static void dequantize_with_typed_scales(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx", "pytorch", "xnnpack"}, .in_types = BYTES,
            .wanted = has_a_type_of_its_own, .calls = 20);
}

/* Verifies: DEQUANT-4 */
static void dequantize_to_16_bit_floats(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"pytorch", "xnnpack"},
            .out_types = SET(F16) | SET(BF16), .calls = 30);
}

/* Verifies: RESCALE-5, RULE-1 */
static void rescale_64_bit_accumulators(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"tflite-16x8"}, .calls = 120);
}

/* Verifies: REQUANT-6, RULE-1 */
static void requantize_with_an_epilogue(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = EPILOGUE, .in_types = SET(I32) | SET(I8),
            .out_types = SET(I8) | SET(I32), .wanted = has_an_epilogue, .calls = 40);
}

/* Verifies: REQUANT-6 */
static void requantize_biased_accumulators_to_bytes(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = EPILOGUE, .in_types = SET(I32), .out_types = BYTES,
            .adjust = end_an_ordinary_convolution, .calls = 40);
}

/* Verifies: REQUANT-6, RULE-1 */
static void requantize_with_an_offset_beyond_int32(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"onnx", "tflite"}, .in_types = SET(I32),
            .out_types = SET(I8) | SET(I32), .adjust = offset_beyond_int32, .calls = 25);
}

/* Verifies: REQUANT-7 */
static void requantize_xnnpack(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"xnnpack"}, .in_types = SET(I32), .calls = 30);
}

/* Verifies: LAYOUT-5, LIB-2, LIB-4 */
static void padded_rows(void **state) {
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        if (ref_op_takes(op, REF_AXIS))
            CONFORM(.op = op, .dialects = {ref_op_of(op)->variants->dialect},
                    .in_types = SET(F32) | SET(I32) | SET(I4),
                    .out_types = SET(F32) | SET(U8) | SET(I4), .pads_rows = true, .calls = 30);
}

/* Verifies: CHOOSE-7 */
static void choose_offline_onnx(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"onnx", "onnx-quantizer"}, .calls = 100);
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"onnx", "onnx-quantizer"}, .max_elements = 300,
            .calls = 40);
}

/* Verifies: CHOOSE-8 */
static void choose_observer(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"pytorch-observer"}, .calls = 100);
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"pytorch-observer"}, .max_elements = 300,
            .calls = 40);
}

/* Verifies: CHOOSE-9 */
static void choose_tflite_weights(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"tflite"}, .wanted = is_symmetric, .calls = 100);
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"tflite"}, .wanted = is_symmetric,
            .max_elements = 300, .calls = 40);
}

/* Verifies: CHOOSE-10 */
static void choose_hybrid(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"tflite-hybrid"}, .calls = 100);
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"tflite-hybrid"}, .max_elements = 300,
            .calls = 40);
}

/* Verifies: CHOOSE-11 */
static void choose_absmax(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"absmax"}, .calls = 100);
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"absmax"}, .max_elements = 300, .calls = 40);
}

/* Verifies: CHOOSE-12 */
static void choose_one_floored(void **state) {
    CONFORM(.op = REF_CHOOSE_PARAMS, .dialects = {"one-floored"}, .calls = 100);
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"one-floored"}, .max_elements = 300,
            .calls = 40);
}

/* Verifies: LAYER-3, LIB-7 */
static void add_and_sub_in_fixed_point(void **state) {
    for (ref_op op = REF_ADD; op <= REF_SUB; op++)
        CONFORM(.op = op, .dialects = {"tflite", "tflite-single"}, .max_elements = 200,
                .calls = 40);
}

/* Verifies: LAYER-3, LIB-7 */
static void add_and_sub_with_one_shift(void **state) {
    CONFORM(.op = REF_ADD, .dialects = {"xnnpack", "onnx-arm"}, .max_elements = 200, .calls = 40);
    CONFORM(.op = REF_SUB, .dialects = {"xnnpack"}, .max_elements = 200, .calls = 20);
}

/* Verifies: LAYER-3, LIB-7 */
static void add_in_floats(void **state) {
    CONFORM(.op = REF_ADD, .dialects = {"onnx"}, .max_elements = 200, .calls = 60);
}

/* Verifies: LAYER-3, LIB-7 */
static void mul_in_every_dialect(void **state) {
    CONFORM(.op = REF_MUL, .max_elements = 200, .calls = 40);
}

/* Verifies: LAYER-3, RULE-1, LIB-7 */
static void binary_ops_with_any_scales(void **state) {
    for (ref_op op = REF_ADD; op <= REF_MUL; op++)
        CONFORM(.op = op, .max_elements = 60, .adjust = scale_by_any_power, .calls = 40);
}

/* Verifies: LIB-8 */
static void look_up_activations(void **state) {
    CONFORM(.op = REF_LOGISTIC, .max_elements = 200, .calls = 3);
    CONFORM(.op = REF_TANH, .max_elements = 200, .calls = 3);
}

/* Blocks 1 to 6 get zeros of both signs, equal extremes in either order, a NaN, an infinity and a
 * subnormal. The last block, which is past the group, gets only NaNs. */
static void add_rare_values(rng *random, ref_call *call) {
    const size_t length = ref_block_format_of(call->format)->length;
    const double values[][2] = {
        {3, -3}, {-3, 3}, {NAN, 1}, {1, -INFINITY}, {ref_positive_range_of(call->in).min, 0}};
    for (size_t i = 0; i < length; i++) {
        ref_put(&call->x, length + i, rng_percent(random, 50) ? 0.0 : -0.0);
        ref_put(&call->x, call->x.count - 1 - i, NAN);
    }
    for (size_t b = 0; b < sizeof values / sizeof *values; b++) {
        const size_t first = (b + 2) * length + rng_below(random, length / 2);
        for (size_t i = 0; i < length; i++)
            ref_put(&call->x, (b + 2) * length + i, 0);
        ref_put(&call->x, first, values[b][0]);
        ref_put(&call->x, first + length / 2, values[b][1]);
    }
}

/* Blocks 1 to 4 get a NaN, the greatest and the least for a scale, and an infinite minimum. */
static void add_rare_scales(rng *random, ref_call *call) {
    (void)random;
    const bool is_nvfp4 = call->format == REF_NVFP4;
    const bool is_e8m0 = call->format >= REF_MXFP4 && !is_nvfp4;
    const double scales[] = {is_e8m0 && ref_has_bytes(call->variant) ? 0x1p128 : NAN,
                             is_nvfp4  ? 448
                             : is_e8m0 ? 0x1p127
                                       : INFINITY,
                             is_nvfp4 ? 0x1p-9 : 0x1p-127, 1};
    for (size_t b = 0; b < sizeof scales / sizeof *scales; b++) {
        ref_block block;
        ref_load_block(call, call->slots, b + 1, &block);
        block.scale = scales[b];
        block.min = scales[b] == 1 ? INFINITY : 1;
        ref_store_block(call, call->slots, b + 1, &block);
    }
}

/* Verifies: LIB-9, LIB-1, LIB-4 */
static void block_quantize_to_ggml(void **state) {
    CONFORM(REF_BLOCK_QUANTIZE, {"ggml", "ggml-fma", "ggml-neon", "ggml-avx2"}, .calls = 40,
            .add_blocks = add_rare_values);
}

/* Verifies: LIB-9, LIB-1, LIB-4 */
static void block_quantize_to_mx_and_nvfp4(void **state) {
    CONFORM(REF_BLOCK_QUANTIZE, {"ocp", "torchao", "modelopt"}, .calls = 40,
            .add_blocks = add_rare_values);
}

/* Verifies: LIB-9, LIB-1 */
static void block_quantize_with_other_exponents(void **state) {
    CONFORM(REF_BLOCK_QUANTIZE, {"nvidia", "torchao-ceil", "torchao-even", "torchao-rceil"},
            .calls = 12, .add_blocks = add_rare_values);
}

/* Verifies: LIB-9, LIB-1, LIB-4 */
static void block_dequantize(void **state) {
    CONFORM(REF_BLOCK_DEQUANTIZE, {"ggml", "ocp", "torchao", "modelopt"}, .calls = 20,
            .add_blocks = add_rare_scales);
}

/* Verifies: QUANT-1, QUANT-2, QUANT-3, QUANT-8, QUANT-12, LIB-3 */
static void quantize_long_runs(void **state) {
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .in_types = SET(F32) | SET(F16) | SET(BF16),
            .out_types = SET(I8) | SET(U16) | SET(I32) | SET(I4) | FLOAT8 | SET(F4E2M1),
            .adjust = make_long_and_ordinary, .calls = 60);
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx"}, .in_types = SET(F32) | SET(F16),
            .out_types = FLOAT8, .adjust = make_long_without_saturation, .calls = 10);
    CONFORM(.op = REF_QUANTIZE, .dialects = {"pytorch", "one"}, .adjust = make_one_long_run,
            .calls = 30);
}

/* Verifies: DEQUANT-1, DEQUANT-2, DEQUANT-4, LIB-3 */
static void dequantize_long_runs(void **state) {
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"},
            .in_types = SET(I32) | SET(I16) | SET(I4) | FLOAT8 | SET(F4E2M1),
            .adjust = make_long_without_zero_point, .calls = 60);
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = BYTES, .out_types = SET(F16),
            .adjust = make_long_and_tiny);
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = BYTES,
            .adjust = make_three_channels, .calls = 4);
}

/* Verifies: RESCALE-1, RESCALE-2, RESCALE-3, RESCALE-4, REQUANT-2, REQUANT-3, REQUANT-4, LIB-3 */
static void rescale_long_runs(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = FIXED_POINT, .in_types = SET(I32) | SET(U8),
            .out_types = SET(I32) | SET(I16) | SET(I8), .adjust = make_long_without_zero_point,
            .calls = 10);
    CONFORM(.op = REF_REQUANTIZE,
            .dialects = {"onnx", "tvm-upward-f32", "tvm-upward-f64", "tvm-nearest-f64"},
            .in_types = SET(I16), .out_types = SET(I32) | SET(U16) | SET(I8),
            .adjust = make_long_and_ordinary, .calls = 5);
}

/* Verifies: RESCALE-1, RESCALE-2, RESCALE-3, RULE-1 */
static void rescale_by_large_factors(void **state) {
    CONFORM(.op = REF_RESCALE, .dialects = {"tflite", "tvm-upward", "tvm-nearest"},
            .in_types = SET(I32) | SET(I16), .out_types = SET(I32),
            .adjust = multiply_by_a_large_factor, .calls = 30);
}

/* Verifies: REQUANT-1, REQUANT-5, DEQUANT-2, LIB-3 */
static void bytes_through_a_table(void **state) {
    CONFORM(.op = REF_REQUANTIZE, .dialects = {"tflite", "xnnpack-cvt", "onnx"}, .in_types = BYTES,
            .out_types = BYTES | SET(I16), .adjust = make_as_long_as_a_table, .calls = 3);
    CONFORM(.op = REF_DEQUANTIZE, .dialects = {"onnx"}, .in_types = SET(U8) | SET(F8E5M2),
            .out_types = SET(BF16), .adjust = make_as_long_as_a_table, .calls = 3);
}

/* Verifies: CHOOSE-4, CHOOSE-6, CHOOSE-10, LAYOUT-1 */
static void many_rows_at_once(void **state) {
    CONFORM(.op = REF_DYNAMIC_QUANTIZE, .dialects = {"tflite", "tflite-hybrid", "absmax"},
            .adjust = make_many_rows, .calls = 12);
    CONFORM(.op = REF_QUANTIZE, .dialects = {"onnx", "pytorch"}, .in_types = SET(F32),
            .out_types = SET(U8), .inside_domain = true, .adjust = make_many_rows, .calls = 5);
}

static const struct CMUnitTest tests[] = {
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
    cmocka_unit_test(quantize_by_negative_scales),
    cmocka_unit_test(quantize_onnx_with_typed_scales),
    cmocka_unit_test(quantize_others_with_typed_scales),
    cmocka_unit_test(quantize_16_bit_floats_by_a_reciprocal),
    cmocka_unit_test(dequantize_by_signed_and_zero_scales),
    cmocka_unit_test(dequantize_with_typed_scales),
    cmocka_unit_test(dequantize_to_16_bit_floats),
    cmocka_unit_test(rescale_64_bit_accumulators),
    cmocka_unit_test(requantize_with_an_epilogue),
    cmocka_unit_test(requantize_biased_accumulators_to_bytes),
    cmocka_unit_test(requantize_with_an_offset_beyond_int32),
    cmocka_unit_test(requantize_xnnpack),
    cmocka_unit_test(padded_rows),
    cmocka_unit_test(choose_offline_onnx),
    cmocka_unit_test(choose_observer),
    cmocka_unit_test(choose_tflite_weights),
    cmocka_unit_test(choose_hybrid),
    cmocka_unit_test(choose_absmax),
    cmocka_unit_test(choose_one_floored),
    cmocka_unit_test(add_and_sub_in_fixed_point),
    cmocka_unit_test(add_and_sub_with_one_shift),
    cmocka_unit_test(add_in_floats),
    cmocka_unit_test(mul_in_every_dialect),
    cmocka_unit_test(binary_ops_with_any_scales),
    cmocka_unit_test(look_up_activations),
    cmocka_unit_test(quantize_long_runs),
    cmocka_unit_test(dequantize_long_runs),
    cmocka_unit_test(rescale_long_runs),
    cmocka_unit_test(rescale_by_large_factors),
    cmocka_unit_test(bytes_through_a_table),
    cmocka_unit_test(many_rows_at_once),
    cmocka_unit_test(block_quantize_to_ggml),
    cmocka_unit_test(block_quantize_to_mx_and_nvfp4),
    cmocka_unit_test(block_quantize_with_other_exponents),
    cmocka_unit_test(block_dequantize),
};

int main(void) {
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
