/* Each refusal of a descriptor: its status, its message, and that nothing is written. */
#include "api_fixture.h"

static const char zeros[512];

static void refused(exactq_desc desc, exactq_status status, const char *field) {
    char y[sizeof zeros];
    char untouched[sizeof y];
    memset(y, 0x5a, sizeof y);
    memset(untouched, 0x5a, sizeof y);
    size_t bytes = 7;
    const exactq_plan *plan = NULL;
    assert_int_equal(exactq_apply(&desc, zeros, y), status);
    assert_int_equal(exactq_plan_size(&desc, &bytes), status);
    assert_int_equal(exactq_plan_init(&desc, y, sizeof y, &plan), status);
    assert_memory_equal(y, untouched, sizeof y);
    assert_int_equal(bytes, 7);
    assert_null(plan);
    assert_non_null(strstr(exactq_status_message(status), field));
}

static void accepted(exactq_desc desc) {
    char y[sizeof zeros];
    assert_int_equal(exactq_apply(&desc, zeros, y), EXACTQ_OK);
}

/* Verifies: REFUSE-1, REFUSE-16 */
static void scales(void **state) {
    (void)state;
    exactq_desc d;
    const float bad[] = {0, -1, INFINITY, NAN};
    for (size_t i = 0; i < 4; i++) {
        const double wide = bad[i];
        refused(WITH(DEQUANTIZE, TFLITE, d.scale = bad + i), EXACTQ_ERROR_SCALE, "scale");
        refused(WITH(QUANTIZE, TVM, d.in = EXACTQ_F64, d.scale_f64 = &wide), EXACTQ_ERROR_SCALE,
                "scale_f64");
        refused(WITH(QUANTIZE, TVM, d.scale = bad + i), EXACTQ_ERROR_SCALE, "scale");
        refused(WITH(QUANTIZE, PYTORCH, d.in = EXACTQ_BF16, d.scale = bad + i), EXACTQ_ERROR_SCALE,
                "scale");
        refused(WITH(REQUANTIZE, ONNX, d.scale = bad + i), EXACTQ_ERROR_SCALE, "scale");
        refused(WITH(REQUANTIZE, ONNX, d.out_scale = bad[i]), EXACTQ_ERROR_OUT_SCALE, "out_scale");
    }
    refused(WITH(QUANTIZE, ONNX, d.scale = (float[]){-0.0F}), EXACTQ_ERROR_SCALE, "scale");
    refused(WITH(DEQUANTIZE, ONNX, d.scale = (float[]){-INFINITY}), EXACTQ_ERROR_SCALE, "scale");
    refused(WITH(DEQUANTIZE, ONNX, d.scale = (float[]){NAN}), EXACTQ_ERROR_SCALE, "scale");
    refused(WITH(REQUANTIZE, ONNX, d.scale = NULL), EXACTQ_ERROR_SCALE, "scale");
    refused(WITH(QUANTIZE, ONNX, d.scale = NULL), EXACTQ_ERROR_SCALE, "scale");
    refused(WITH(QUANTIZE, ONNX, d.in = EXACTQ_F64), EXACTQ_ERROR_SCALE, "scale_f64");
    refused(WITH(QUANTIZE, ONNX, d.in = EXACTQ_F16, d.scale = (float[]){65520}), EXACTQ_ERROR_SCALE,
            "scale");
    accepted(WITH(QUANTIZE, ONNX, d.in = EXACTQ_F16, d.scale = (float[]){65519}));
    refused(WITH(DEQUANTIZE, PYTORCH, d.out = EXACTQ_F16, d.scale = (float[]){0x1p-25F}),
            EXACTQ_ERROR_SCALE, "scale");
    refused(WITH(DEQUANTIZE, ONNX, d.out = EXACTQ_BF16, d.scale = (float[]){3.4e38F}),
            EXACTQ_ERROR_SCALE, "scale");
}

/* Verifies: REFUSE-1, REFUSE-16 */
static void scale_types_and_precisions(void **state) {
    (void)state;
    exactq_desc d;
    const float not_e8m0[] = {3, -2, 0, 0x1p-128F};
    for (size_t i = 0; i < 4; i++)
        refused(WITH(DEQUANTIZE, ONNX, d.scale_type = EXACTQ_E8M0, d.scale = not_e8m0 + i),
                EXACTQ_ERROR_SCALE, "e8m0");
    refused(WITH(QUANTIZE, TVM, d.scale_type = EXACTQ_F16, d.scale = (float[]){1e5F}),
            EXACTQ_ERROR_SCALE, "scale");

    exactq_status status = EXACTQ_ERROR_SCALE_TYPE;
    refused(WITH(QUANTIZE, ONNX, d.scale_type = EXACTQ_F64), status, "scale_type");
    refused(WITH(QUANTIZE, ONNX, d.scale_type = EXACTQ_F32, d.in = EXACTQ_F64), status,
            "scale_type");
    refused(WITH(REQUANTIZE, ONNX, d.scale_type = EXACTQ_F32), status, "scale_type");

    status = EXACTQ_ERROR_PRECISION;
    refused(WITH(QUANTIZE, ONNX, d.precision = EXACTQ_E8M0), status, "precision");
    refused(WITH(QUANTIZE, ONNX, d.precision = EXACTQ_F32, d.in = EXACTQ_F64), status, "precision");
    refused(WITH(QUANTIZE, TFLITE, d.precision = EXACTQ_F32), status, "precision");
    refused(WITH(DEQUANTIZE, ONNX, d.precision = EXACTQ_F32), status, "precision");
    refused(WITH(QUANTIZE, ONNX, d.symmetric = true), EXACTQ_ERROR_SYMMETRIC, "symmetric");
}

/* Verifies: REFUSE-1, REFUSE-6, REFUSE-16 */
static void epilogues(void **state) {
    (void)state;
    exactq_desc d;
    const float w[] = {1, 1, 0, -1, INFINITY, NAN};
    exactq_status status = EXACTQ_ERROR_W_SCALE;
    for (size_t i = 2; i < 6; i++)
        refused(WITH(REQUANTIZE, ONNX, d.w_scale_count = 1, d.w_scale = w + i), status, "w_scale");
    refused(WITH(REQUANTIZE, ONNX, d.w_scale_count = 2, d.w_scale = w), status, "w_scale_count");
    refused(WITH(REQUANTIZE, ONNX, d.w_scale_count = 1), status, "w_scale");
    refused(WITH(REQUANTIZE, ONNX, d.w_scale = w), status, "w_scale_count");
    refused(WITH(REQUANTIZE, TVM_UPWARD, d.w_scale_count = 1, d.w_scale = w), status, "w_scale");
    refused(WITH(QUANTIZE, ONNX, d.w_scale_count = 1), status, "w_scale");

    const int32_t bias[] = {1, 2};
    status = EXACTQ_ERROR_BIAS;
    refused(WITH(REQUANTIZE, TFLITE, d.bias_count = 2, d.bias = bias), status, "bias_count");
    refused(WITH(REQUANTIZE, TFLITE, d.bias_count = 1), status, "bias");
    refused(WITH(REQUANTIZE, TFLITE, d.bias = bias), status, "bias_count");
    refused(WITH(RESCALE, TFLITE, d.bias_count = 1, d.bias = bias), status, "bias");
    refused(WITH(DEQUANTIZE, ONNX, d.bias_count = 1), status, "bias");
}

/* Verifies: REFUSE-20, REFUSE-16 */
static void row_strides(void **state) {
    (void)state;
    exactq_desc d;
    refused(WITH(QUANTIZE, ONNX, d.x_row_stride = 2), EXACTQ_ERROR_X_ROW_STRIDE, "x_row_stride");
    refused(WITH(QUANTIZE, ONNX, d.x_row_stride = SIZE_MAX / 4), EXACTQ_ERROR_X_ROW_STRIDE,
            "x_row_stride");
    const exactq_status status = EXACTQ_ERROR_Y_ROW_STRIDE;
    refused(WITH(QUANTIZE, ONNX, d.y_row_stride = 2), status, "y_row_stride");
    refused(WITH(QUANTIZE, ONNX, d.y_row_stride = SIZE_MAX), status, "y_row_stride");
    refused(WITH(QUANTIZE, ONNX, d.out = EXACTQ_I4, d.y_row_stride = 4), status, "whole bytes");
    refused(WITH(QUANTIZE, ONNX, d.out = EXACTQ_I4, d.shape = (size_t[]){2, 2}, d.y_row_stride = 3),
            status, "whole bytes");
    accepted(WITH(QUANTIZE, ONNX, d.out = EXACTQ_I4, d.y_row_stride = 3));
    accepted(WITH(QUANTIZE, ONNX, d.shape = (size_t[]){2, 0}, d.y_row_stride = SIZE_MAX));
    accepted(WITH(QUANTIZE, ONNX, d.rank = 0, d.x_row_stride = SIZE_MAX, d.y_row_stride = 2));
}

/* Verifies: REFUSE-2 */
static void zero_points(void **state) {
    (void)state;
    exactq_desc d;
    const exactq_status status = EXACTQ_ERROR_ZERO_POINT;
    refused(WITH(QUANTIZE, ONNX, d.zero_point_count = 1), status, "zero_point");
    refused(WITH(QUANTIZE, ONNX, d.zero_point_count = 1, d.zero_point = (int32_t[]){128}), status,
            "zero_point");
    refused(WITH(DEQUANTIZE, TVM, d.zero_point_count = 1, d.zero_point = (int32_t[]){-129}), status,
            "zero_point");
    refused(WITH(QUANTIZE, ONE, d.zero_point_count = 1, d.zero_point = (int32_t[]){1}), status,
            "zero_point");
    refused(WITH(QUANTIZE, ONNX, d.out = EXACTQ_F8E5M2, d.zero_point_count = 1,
                 d.zero_point = (int32_t[]){1}),
            status, "zero_point");
    refused(WITH(RESCALE, TFLITE_16X8, d.in = EXACTQ_I64, d.out = EXACTQ_I16,
                 d.zero_point_count = 1, d.zero_point = (int32_t[]){1}),
            status, "zero_point");
    refused(WITH(RESCALE, TFLITE_16X8, d.in = EXACTQ_I64, d.out = EXACTQ_I16, d.out_zero_point = 1),
            EXACTQ_ERROR_OUT_ZERO_POINT, "out_zero_point");
    refused(WITH(RESCALE, TFLITE, d.out_zero_point = 128), EXACTQ_ERROR_OUT_ZERO_POINT,
            "out_zero_point");
    refused(WITH(QUANTIZE, ONNX, d.out_zero_point = 1), EXACTQ_ERROR_OUT_ZERO_POINT,
            "out_zero_point");
    refused(WITH(DEQUANTIZE, ONNX, d.out_zero_point = 1), EXACTQ_ERROR_OUT_ZERO_POINT,
            "out_zero_point");
}

/* Verifies: REFUSE-3 */
static void clamps(void **state) {
    (void)state;
    exactq_desc d;
    refused(WITH(QUANTIZE, ONNX, d.clamp = true, d.out_min = -129), EXACTQ_ERROR_CLAMP, "out_min");
    refused(WITH(QUANTIZE, ONNX, d.clamp = true, d.out_max = 128), EXACTQ_ERROR_CLAMP, "out_max");
    refused(WITH(QUANTIZE, ONNX, d.clamp = true, d.out_min = 1), EXACTQ_ERROR_CLAMP, "out_min");
    refused(WITH(DEQUANTIZE, ONNX, d.clamp = true), EXACTQ_ERROR_CLAMP, "out_min");
    refused(WITH(QUANTIZE, ONNX, d.out_max = 6), EXACTQ_ERROR_CLAMP, "without clamp");
}

/* Verifies: REFUSE-4, REFUSE-9, REFUSE-14 */
static void multipliers_ratios_and_limits(void **state) {
    (void)state;
    exactq_desc d;
    refused(WITH(RESCALE, TFLITE, d.multiplier = (int32_t[]){-1}), EXACTQ_ERROR_MULTIPLIER,
            "multiplier");
    refused(WITH(RESCALE, TFLITE, d.multiplier = NULL), EXACTQ_ERROR_MULTIPLIER, "multiplier");
    refused(WITH(RESCALE, TFLITE, d.shift = NULL), EXACTQ_ERROR_MULTIPLIER, "shift");
    refused(WITH(REQUANTIZE, XNNPACK_CVT, d.in = EXACTQ_I8, d.out_scale = 26), EXACTQ_ERROR_RATIO,
            "out_scale");
    refused(WITH(REQUANTIZE, XNNPACK_CVT, d.in = EXACTQ_I8, d.out_scale = 7e-4F),
            EXACTQ_ERROR_RATIO, "out_scale");

    const float limits[] = {0, 1, NAN};
    const exactq_status status = EXACTQ_ERROR_NUDGED;
    refused(WITH(QUANTIZE, ONE, d.nudged_min = limits), status, "nudged_max");
    refused(WITH(QUANTIZE, ONE, d.nudged_max = limits), status, "nudged_min");
    refused(WITH(QUANTIZE, ONE, d.nudged_min = limits + 1, d.nudged_max = limits), status,
            "nudged");
    refused(WITH(QUANTIZE, ONE, d.nudged_min = limits, d.nudged_max = limits + 2), status,
            "nudged");
    refused(WITH(QUANTIZE, ONNX, d.nudged_min = limits, d.nudged_max = limits + 1), status,
            "nudged");
}

/* Verifies: REFUSE-5, REFUSE-6, REFUSE-7, REFUSE-13 */
static void shapes_and_layouts(void **state) {
    (void)state;
    exactq_desc d;
    const size_t huge[] = {SIZE_MAX / 2, 3};
    refused(WITH(QUANTIZE, ONNX, d.rank = 9), EXACTQ_ERROR_RANK, "rank");
    refused(WITH(QUANTIZE, ONNX, d.shape = NULL), EXACTQ_ERROR_SHAPE, "shape");
    refused(WITH(QUANTIZE, ONNX, d.shape = huge), EXACTQ_ERROR_SHAPE, "shape");
    refused(WITH(DEQUANTIZE, ONNX, d.shape = huge), EXACTQ_ERROR_SHAPE, "shape");
    refused(WITH(DEQUANTIZE, ONNX, d.shape = huge, d.rank = 1), EXACTQ_ERROR_SHAPE, "shape");
    accepted(WITH(QUANTIZE, ONNX, d.shape = (size_t[]){SIZE_MAX, SIZE_MAX, 0}, d.rank = 3));
    accepted(WITH(QUANTIZE, ONNX, d.shape = NULL, d.rank = 0));

    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_PER_AXIS, d.axis = 2), EXACTQ_ERROR_AXIS,
            "axis");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_PER_AXIS, d.axis = -3), EXACTQ_ERROR_AXIS,
            "axis");
    refused(WITH(QUANTIZE, ONNX, d.axis = 1), EXACTQ_ERROR_AXIS, "axis");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_OHWI), EXACTQ_ERROR_LAYOUT, "layout");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_IHWC), EXACTQ_ERROR_LAYOUT, "layout");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_OI, d.rank = 1), EXACTQ_ERROR_LAYOUT, "layout");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_OI + 1), EXACTQ_ERROR_LAYOUT, "layout");
    refused(WITH(QUANTIZE, ONNX, d.block = 2), EXACTQ_ERROR_BLOCK, "block");
    refused(WITH(QUANTIZE, TVM, d.layout = EXACTQ_PER_AXIS, d.block = 2), EXACTQ_ERROR_BLOCK,
            "block");
    refused(WITH(REQUANTIZE, ONNX, d.layout = EXACTQ_PER_AXIS, d.block = 2), EXACTQ_ERROR_BLOCK,
            "block");

    refused(WITH(QUANTIZE, ONNX, d.param_count = 2), EXACTQ_ERROR_PARAM_COUNT, "param_count");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_OI, d.param_count = 3), EXACTQ_ERROR_PARAM_COUNT,
            "param_count");
    refused(WITH(QUANTIZE, ONNX, d.layout = EXACTQ_PER_AXIS, d.block = 2), EXACTQ_ERROR_PARAM_COUNT,
            "param_count");
    refused(WITH(QUANTIZE, ONNX, d.zero_point_count = 2), EXACTQ_ERROR_ZERO_POINT_COUNT,
            "zero_point_count");
}

/* Verifies: REFUSE-8 */
static void ops_dialects_and_types(void **state) {
    (void)state;
    exactq_desc d;
    refused(WITH(QUANTIZE, ONNX, d.op = 0), EXACTQ_ERROR_OP, "op");
    refused(WITH(QUANTIZE, ONNX, d.dialect = 0), EXACTQ_ERROR_DIALECT, "dialect");
    refused(WITH(QUANTIZE, ONNX, d.dialect = 99), EXACTQ_ERROR_DIALECT, "dialect");
    refused(job_of(EXACTQ_DEQUANTIZE, EXACTQ_TVM_UPWARD), EXACTQ_ERROR_DIALECT, "dialect");
    refused(job_of(EXACTQ_DEQUANTIZE, EXACTQ_RECIPROCAL_AWAY), EXACTQ_ERROR_DIALECT, "dialect");
    refused(job_of(EXACTQ_QUANTIZE, EXACTQ_ABSMAX), EXACTQ_ERROR_DIALECT, "dialect");
    refused(job_of(EXACTQ_RESCALE, EXACTQ_ONNX), EXACTQ_ERROR_DIALECT, "dialect");
    refused(job_of(EXACTQ_REQUANTIZE, EXACTQ_TOSA_DOUBLE), EXACTQ_ERROR_DIALECT, "dialect");

    const exactq_status status = EXACTQ_ERROR_TYPES;
    refused(WITH(QUANTIZE, ONNX, d.in = 99), status, "in");
    refused(WITH(QUANTIZE, ONNX, d.out = EXACTQ_E8M0), status, "out");
    refused(WITH(RESCALE, TFLITE, d.in = EXACTQ_I64), status, "in");
    refused(job_of(EXACTQ_RESCALE, EXACTQ_TFLITE_16X8), status, "in");
    refused(WITH(QUANTIZE, PYTORCH, d.in = EXACTQ_F16, d.out = EXACTQ_I16), status, "in");
    refused(WITH(QUANTIZE, XNNPACK, d.in = EXACTQ_BF16), status, "in");
    refused(WITH(QUANTIZE, ONNX, d.out = EXACTQ_F16), status, "out");
    refused(WITH(DEQUANTIZE, ONNX, d.out = EXACTQ_F64), status, "out");
    refused(WITH(QUANTIZE, TFLITE, d.in = EXACTQ_F64), status, "in");
    refused(WITH(QUANTIZE, TVM, d.in = EXACTQ_F16), status, "in");
    refused(WITH(QUANTIZE, TVM, d.out = EXACTQ_I4), status, "out");
    refused(WITH(QUANTIZE, ONE, d.out = EXACTQ_U16), status, "out");
    refused(WITH(RESCALE, TFLITE, d.in = EXACTQ_F32), status, "in");
    refused(WITH(RESCALE, TFLITE, d.out = EXACTQ_U4), status, "out");
    refused(job_of(EXACTQ_REQUANTIZE, EXACTQ_XNNPACK_CVT), status, "in");
    refused(WITH(REQUANTIZE, XNNPACK_CVT, d.out = EXACTQ_I32), status, "in");
}

/* Verifies: REFUSE-15, LIB-3 */
static void size_and_isa(void **state) {
    (void)state;
    exactq_desc d;
    refused(WITH(QUANTIZE, ONNX, d.size = 0), EXACTQ_ERROR_DESC_SIZE, "size");
    int missing = 0;
    for (exactq_isa isa = EXACTQ_ISA_BEST; isa <= EXACTQ_ISA_RVV + 1; isa++) {
        missing += !exactq_isa_available(isa);
        if (exactq_isa_available(isa))
            accepted(WITH(QUANTIZE, ONNX, d.isa = isa));
        else
            refused(WITH(QUANTIZE, ONNX, d.isa = isa), EXACTQ_ERROR_ISA, "isa");
    }
    assert_true(missing >= 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales),
        cmocka_unit_test(scale_types_and_precisions),
        cmocka_unit_test(epilogues),
        cmocka_unit_test(row_strides),
        cmocka_unit_test(zero_points),
        cmocka_unit_test(clamps),
        cmocka_unit_test(multipliers_ratios_and_limits),
        cmocka_unit_test(shapes_and_layouts),
        cmocka_unit_test(ops_dialects_and_types),
        cmocka_unit_test(size_and_isa),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
