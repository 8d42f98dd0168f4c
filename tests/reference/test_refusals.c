/* Each test starts from a valid call, and spoils one field at a time. */
#include "case/call.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static ref_call call;

static void expect_accepted(void) {
    assert_true(ref_accepts(&call));
}

/* An op that takes a tensor gets two channels of two elements. */
static void start(ref_op op, const char *dialect, ref_type in, ref_type out) {
    call_free(&call);
    call = (ref_call){op, ref_variant_named(op, dialect), .in = in, .out = out};
    if (ref_op_takes(op, REF_X)) {
        call.shape = (ref_shape){2, {2, 2}};
        call.layout = REF_PER_AXIS;
    }
    call_allocate(&call);
    expect_accepted();
}

static void start_quantize(void) {
    start(REF_QUANTIZE, "onnx", REF_F32, REF_I8);
}

static void expect_refused(const char *start_of_message) {
    message error;
    assert_false(ref_accepts(&call));
    assert_false(call_check(&call, 0, &error));
    if (strstr(error.text, start_of_message) != error.text)
        fail_msg("\"%s\" does not start with \"%s\"", error.text, start_of_message);
}

/* Verifies: REFUSE-1, REFUSE-16, REFUSE-18 */
static void test_scale(void **state) {
    (void)state;
    static const double bad[] = {0, -0.0, -1, INFINITY, NAN, 0x1p128, 0x1p-150};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        start(REF_QUANTIZE, "tflite", REF_F32, REF_I8);
        ref_put(&call.scale, 1, bad[i]);
        expect_refused("scale:");
        call.variant = ref_variant_named(call.op, "onnx");
        assert_int_equal(ref_accepts(&call), bad[i] == -1);
        start(REF_DEQUANTIZE, "onnx", REF_I8, REF_F32);
        ref_put(&call.scale, 1, bad[i]);
        assert_int_equal(ref_accepts(&call), bad[i] < 1);
        start(REF_REQUANTIZE, "onnx", REF_I32, REF_I8);
        call_add(&call, REF_W_SCALE);
        ref_put(&call.w_scale, 1, bad[i]);
        expect_refused("w_scale:");
        start(REF_REQUANTIZE, "tflite", REF_I32, REF_I8);
        ref_put(&call.out_scale, 0, bad[i]);
        expect_refused("out_scale:");
    }
    start(REF_DEQUANTIZE, "onnx", REF_I8, REF_F32);
    ref_put(&call.scale, 0, 65536);
    expect_accepted();
    start(REF_DEQUANTIZE, "onnx", REF_I8, REF_F16);
    ref_put(&call.scale, 0, 65536);
    expect_refused("scale:");
}

/* Verifies: REFUSE-2 */
static void test_zero_point(void **state) {
    (void)state;
    start_quantize();
    ref_put(&call.zero_point, 1, 128);
    expect_refused("zero_point:");
    ref_put(&call.zero_point, 1, -129);
    expect_refused("zero_point:");
    ref_put(&call.zero_point, 1, 1);
    expect_accepted();
    call.variant = ref_variant_named(call.op, "one");
    expect_refused("zero_point:");
    start(REF_DEQUANTIZE, "onnx", REF_F8E5M2, REF_F32);
    ref_put(&call.zero_point, 0, 1);
    expect_refused("zero_point:");
    start(REF_RESCALE, "tflite", REF_I32, REF_U8);
    ref_put(&call.out_zero_point, 0, -1);
    expect_refused("out_zero_point:");
    start(REF_RESCALE, "tflite-16x8", REF_I64, REF_I16);
    ref_put(&call.out_zero_point, 0, 1);
    expect_refused("out_zero_point: must be 0");
    ref_put(&call.zero_point, 0, 1);
    expect_refused("zero_point: must be 0");
}

/* Verifies: REFUSE-3 */
static void test_clamp(void **state) {
    (void)state;
    start_quantize();
    call_add(&call, REF_OUT_MIN);
    ref_put(&call.out_min, 0, 0);
    ref_put(&call.out_max, 0, 0);
    expect_accepted();
    ref_put(&call.out_min, 0, -129);
    expect_refused("out_min:");
    ref_put(&call.out_min, 0, 1);
    expect_refused("out_min:");
    ref_put(&call.out_max, 0, 128);
    expect_refused("out_max:");
    call.out = REF_F8E4M3FN;
    expect_refused("out_min: only an integer output");
}

/* Verifies: REFUSE-4 */
static void test_multiplier(void **state) {
    (void)state;
    start(REF_RESCALE, "tvm-upward", REF_I32, REF_I8);
    ref_put(&call.multiplier, 1, -1);
    expect_refused("multiplier:");
}

/* Verifies: REFUSE-5 */
static void test_axis(void **state) {
    (void)state;
    start_quantize();
    call.axis = 2;
    expect_refused("axis:");
    call.axis = -3;
    expect_refused("axis:");
    call.axis = -2;
    expect_accepted();
    call.layout = REF_PER_TENSOR;
    expect_refused("axis:");
    start_quantize();
    call.shape.rank = 0;
    expect_refused("axis:");
}

/* Verifies: REFUSE-6 */
static void test_parameter_count(void **state) {
    (void)state;
    start_quantize();
    call.block = 1;
    expect_refused("scale:");
    start(REF_RESCALE, "tflite", REF_I32, REF_I8);
    call.multiplier.count = 1;
    expect_refused("multiplier:");
    call_remove(&call, REF_MULTIPLIER);
    expect_refused("multiplier: missing");
    start_quantize();
    call_remove(&call, REF_ZERO_POINT);
    expect_refused("zero_point: missing");
    start_quantize();
    call.out_max = (ref_tensor){REF_I32, 1, allocate(1, sizeof(int32_t))};
    expect_refused("out_min: missing");
}

/* Verifies: REFUSE-7 */
static void test_shape(void **state) {
    (void)state;
    start_quantize();
    call.shape.rank = REF_MAX_RANK + 1;
    expect_refused("shape:");
    call.shape.rank = 3;
    call.shape.dims[1] = call.shape.dims[2] = (size_t)1 << (4 * sizeof(size_t));
    expect_refused("shape:");
    call.shape.rank = 4; /* the new dimension is 0, and so is the count */
    expect_accepted();
}

/* Verifies: REFUSE-8 */
static void test_op_dialect_and_types(void **state) {
    (void)state;
    static const struct {
        ref_op op;
        const char *dialect;
        ref_type in, out;
    } bad[] = {
        {REF_QUANTIZE, "onnx", REF_TYPE_COUNT, REF_I8},
        {REF_QUANTIZE, "onnx", REF_F32, REF_TYPE_COUNT},
        {REF_QUANTIZE, "pytorch", REF_F16, REF_I16},
        {REF_RESCALE, "tflite", REF_I64, REF_I16},
        {REF_QUANTIZE, "onnx", REF_F32, REF_I64},
        {REF_QUANTIZE, "tvm", REF_F32, REF_I4},
        {REF_QUANTIZE, "one", REF_F32, REF_U16},
        {REF_DEQUANTIZE, "onnx", REF_I8, REF_F64},
        {REF_REQUANTIZE, "xnnpack-cvt", REF_I8, REF_U8},
        {REF_DYNAMIC_QUANTIZE, "onnx", REF_F32, REF_I32},
        {REF_CHOOSE_PARAMS, "onnx", REF_F32, REF_U8},
        {REF_SPLIT_MULTIPLIER, "tvm", REF_NO_TYPE, REF_U8},
    };
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        start_quantize();
        call.op = bad[i].op;
        call.variant = ref_variant_named(call.op, bad[i].dialect);
        call.in = bad[i].in;
        call.out = bad[i].out;
        const ref_refusal refusal = ref_check(&call);
        assert_non_null(refusal.reason);
        assert_int_equal(refusal.field, ref_op_takes(call.op, REF_IN) ? REF_IN : REF_OUT);
    }
    assert_null(ref_variant_named(REF_QUANTIZE, "tvm-upward"));
    assert_null(ref_variant_named(REF_MIN_MAX, "onnx"));
}

/* Verifies: REFUSE-9 */
static void test_cvt_ratio(void **state) {
    (void)state;
    start(REF_REQUANTIZE, "xnnpack-cvt", REF_U8, REF_U8);
    ref_put(&call.scale, 1, nextafterf(0x1p-8F, 0));
    expect_refused("scale: xnnpack-cvt needs a ratio");
    ref_put(&call.scale, 1, nextafterf(128, 256));
    expect_refused("scale: xnnpack-cvt needs a ratio");
    static ref_variant with_any_ratio;
    static const ref_extras no_extras;
    with_any_ratio = *call.variant;
    with_any_ratio.extras = &no_extras;
    call.variant = &with_any_ratio;
    expect_accepted();
}

/* Verifies: REFUSE-10 */
static void test_real(void **state) {
    (void)state;
    static const double bad[] = {-DBL_TRUE_MIN, INFINITY, NAN};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        start(REF_SPLIT_MULTIPLIER, "tvm", REF_NO_TYPE, REF_NO_TYPE);
        ref_put(&call.real, 0, bad[i]);
        expect_refused("real:");
    }
}

/* Verifies: REFUSE-11 */
static void test_range(void **state) {
    (void)state;
    static const struct {
        double min, max;
        const char *field;
    } bad[] = {{-INFINITY, 0, "min:"}, {NAN, 0, "min:"},
               {0, INFINITY, "max:"},  {0, NAN, "max:"},
               {2, 1, "min:"},         {-FLT_MAX, FLT_MAX, "min: the scale of the range"}};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        start(REF_CHOOSE_PARAMS, "onnx", REF_NO_TYPE, REF_U8);
        ref_put(&call.min, 0, bad[i].min);
        ref_put(&call.max, 0, bad[i].max);
        expect_refused(bad[i].field);
    }
    start(REF_DYNAMIC_QUANTIZE, "onnx", REF_F32, REF_U8);
    ref_put(&call.x, 3, INFINITY);
    expect_refused("x:");
    ref_put(&call.x, 3, -INFINITY);
    expect_refused("x:");
    ref_put(&call.x, 0, FLT_MAX);
    ref_put(&call.x, 3, FLT_MAX);
    ref_put(&call.x, 2, -FLT_MAX);
    expect_refused("x:");
    call.variant = ref_variant_named(call.op, "tflite");
    expect_accepted();
    call_remove(&call, REF_X); /* a call may be checked before its input is read */
    expect_accepted();
}

/* Verifies: REFUSE-13 */
static void test_layout_and_blocks(void **state) {
    (void)state;
    start_quantize();
    call.layout = REF_OHWI;
    expect_refused("layout:");
    call.layout = REF_IHWC;
    expect_refused("layout:");
    call.layout = REF_OI + 1;
    expect_refused("layout:");
    call.layout = REF_OI;
    call.block = 2;
    expect_refused("block:");
    call.shape.rank = 1;
    expect_refused("layout:");
    start(REF_QUANTIZE, "tflite", REF_F32, REF_I8);
    call.block = 2;
    expect_refused("block:");
    start(REF_REQUANTIZE, "onnx", REF_I32, REF_I8);
    call.block = 2;
    expect_refused("block:");
}

/* Verifies: REFUSE-14 */
static void test_nudged_limits(void **state) {
    (void)state;
    start(REF_QUANTIZE, "one", REF_F32, REF_U8);
    call_add(&call, REF_NUDGED_MIN);
    expect_accepted();
    ref_put(&call.nudged_min, 1, 1);
    expect_refused("nudged_min:");
    ref_put(&call.nudged_max, 1, NAN);
    expect_refused("nudged_max:");
    ref_put(&call.nudged_min, 1, NAN);
    expect_refused("nudged_min:");
    ref_put(&call.zero_point, 0, 256);
    expect_refused("zero_point:");
    call.variant = ref_variant_named(call.op, "onnx");
    expect_refused("nudged_min: this op does not have it");
}

/* Verifies: REFUSE-17 */
static void test_scale_type_and_precision(void **state) {
    (void)state;
    for (ref_type type = REF_FIRST_TYPE; type <= REF_E8M0 + 1; type++) {
        const bool is_float = type == REF_F32 || type == REF_F16 || type == REF_BF16;
        start_quantize();
        call.precision = type;
        assert_int_equal(!ref_check_attributes(&call).reason, is_float);
        call.precision = REF_NO_TYPE;
        call.scale_type = type;
        assert_int_equal(!ref_check_attributes(&call).reason, is_float || type == REF_E8M0);
    }
    start(REF_QUANTIZE, "onnx", REF_F64, REF_I8);
    call.precision = REF_F32;
    expect_refused("precision: f64 data");
    call.scale_type = REF_F32;
    expect_refused("scale_type: f64 data");
    start(REF_DEQUANTIZE, "onnx", REF_I8, REF_F32);
    call.precision = REF_F32;
    expect_refused("precision: this op does not have it");
}

/* Verifies: REFUSE-17 */
static void test_e8m0_scale(void **state) {
    (void)state;
    static const double scales[] = {0x1p-127, 0x1p127, 0x1p-128, 3, -1, 0};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        start(REF_DEQUANTIZE, "onnx", REF_I8, REF_F16);
        call_free(&call);
        call.scale_type = REF_E8M0;
        call_allocate(&call);
        ref_put(&call.scale, 1, scales[i]);
        if (i < 2)
            expect_accepted();
        else
            expect_refused("scale: an e8m0 must be");
    }
}

/* Verifies: REFUSE-18 */
static void test_epilogue(void **state) {
    (void)state;
    start(REF_REQUANTIZE, "tflite", REF_I32, REF_I8);
    call_add(&call, REF_BIAS);
    ref_put(&call.scale, 1, 2);
    expect_accepted();
    assert_true(ref_may_share(&call, REF_ZERO_POINT) && ref_may_share(&call, REF_BIAS));
    assert_false(ref_may_share(&call, REF_SCALE));
    call_add(&call, REF_W_SCALE);
    assert_true(ref_may_share(&call, REF_W_SCALE) && ref_may_share(&call, REF_SCALE));
    expect_refused("scale: must be one value");
    call.variant = ref_variant_named(call.op, "tvm-upward");
    expect_refused("w_scale: this op does not have it");
    call_remove(&call, REF_W_SCALE);
    expect_refused("bias: this op does not have it");
}

/* Verifies: REFUSE-19 */
static void test_symmetric_and_narrowed_ranges(void **state) {
    (void)state;
    start(REF_CHOOSE_PARAMS, "tflite", REF_NO_TYPE, REF_U8);
    call.symmetric = true;
    expect_refused("symmetric: this dialect does not have it for this output type");
    call.variant = ref_variant_named(call.op, "pytorch");
    expect_refused("symmetric: this op does not have it");
    start(REF_CHOOSE_PARAMS, "onnx", REF_NO_TYPE, REF_U8);
    call_add(&call, REF_OUT_MIN);
    ref_put(&call.out_min, 0, 1);
    expect_accepted();
    call.symmetric = true;
    expect_refused("out_min: must be in the output type, with out_min <= 0 < out_max");
    ref_put(&call.out_min, 0, 0);
    ref_put(&call.out_max, 0, 1);
    expect_accepted();
    ref_put(&call.out_max, 0, 0);
    expect_refused("out_max:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scale),
        cmocka_unit_test(test_zero_point),
        cmocka_unit_test(test_clamp),
        cmocka_unit_test(test_multiplier),
        cmocka_unit_test(test_axis),
        cmocka_unit_test(test_parameter_count),
        cmocka_unit_test(test_shape),
        cmocka_unit_test(test_op_dialect_and_types),
        cmocka_unit_test(test_cvt_ratio),
        cmocka_unit_test(test_real),
        cmocka_unit_test(test_range),
        cmocka_unit_test(test_layout_and_blocks),
        cmocka_unit_test(test_nudged_limits),
        cmocka_unit_test(test_scale_type_and_precision),
        cmocka_unit_test(test_e8m0_scale),
        cmocka_unit_test(test_epilogue),
        cmocka_unit_test(test_symmetric_and_narrowed_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
