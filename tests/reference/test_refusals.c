/* Each test starts from a valid call, and spoils one field at a time. */
#include "reference.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static ref_call call;
static ref_params params[2];
static float x[4];

static void expect_accepted(void) {
    assert_null(ref_refusal(&call));
}

static void start(ref_op op, ref_dialect dialect, ref_type in, ref_type out) {
    params[0] = params[1] = (ref_params){.scale = 1};
    memset(x, 0, sizeof x);
    call = (ref_call){.op = op,
                      .dialect = dialect,
                      .in = in,
                      .out = out,
                      .rank = 2,
                      .shape = {2, 2},
                      .layout = REF_PER_AXIS,
                      .param_count = 2,
                      .params = params,
                      .out_scale = 1,
                      .x = x};
    expect_accepted();
}

static void start_quantize(void) {
    start(REF_QUANTIZE, REF_ONNX, REF_F32, REF_I8);
}

/* The result has no room at all, so a write before the refusal would crash. */
static void expect_refused(const char *field) {
    const char *refusal = ref_evaluate(&call, &(ref_result){0});
    assert_non_null(refusal);
    if (strncmp(refusal, field, strlen(field)) != 0)
        fail_msg("\"%s\" does not start with \"%s\"", refusal, field);
}

/* Verifies: REFUSE-1, REFUSE-16 */
static void test_scale(void **state) {
    (void)state;
    static const double bad[] = {0, -0.0, -1, INFINITY, NAN, 0x1p128, 0x1p-150, 0.1};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        start_quantize();
        params[1].scale = bad[i];
        expect_refused("scale:");
        start(REF_REQUANTIZE, REF_TFLITE, REF_I32, REF_I8);
        call.out_scale = bad[i];
        expect_refused("out_scale:");
    }
    start(REF_DEQUANTIZE, REF_ONNX, REF_I8, REF_F32);
    params[0].scale = 65536;
    expect_accepted();
    call.out = REF_F16;
    expect_refused("scale:");
}

/* Verifies: REFUSE-2 */
static void test_zero_point(void **state) {
    (void)state;
    start_quantize();
    params[1].zero_point = 128;
    expect_refused("zero_point:");
    params[1].zero_point = -129;
    expect_refused("zero_point:");
    params[1].zero_point = 1;
    expect_accepted();
    call.dialect = REF_ONE;
    expect_refused("zero_point:");
    start(REF_DEQUANTIZE, REF_ONNX, REF_F8E5M2, REF_F32);
    params[0].zero_point = 1;
    expect_refused("zero_point:");
    start(REF_RESCALE, REF_TFLITE, REF_I32, REF_U8);
    call.out_zero_point = -1;
    expect_refused("out_zero_point:");
}

/* Verifies: REFUSE-3 */
static void test_clamp(void **state) {
    (void)state;
    start_quantize();
    call.has_clamp = true;
    expect_accepted();
    call.out_min = -129;
    expect_refused("out_min:");
    call.out_min = 1;
    expect_refused("out_min:");
    call.out_max = 128;
    expect_refused("out_max:");
    call.out = REF_F8E4M3FN;
    expect_refused("out_min, out_max:");
}

/* Verifies: REFUSE-4 */
static void test_multiplier(void **state) {
    (void)state;
    start(REF_RESCALE, REF_TVM_UPWARD, REF_I32, REF_I8);
    params[1].multiplier = -1;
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
    call.rank = 0;
    expect_refused("axis:");
}

/* Verifies: REFUSE-6 */
static void test_parameter_count(void **state) {
    (void)state;
    start_quantize();
    call.block = 1;
    expect_refused("scale:");
    start(REF_RESCALE, REF_TFLITE, REF_I32, REF_I8);
    call.param_count = 1;
    expect_refused("multiplier:");
}

/* Verifies: REFUSE-7 */
static void test_shape(void **state) {
    (void)state;
    start_quantize();
    call.rank = REF_MAX_RANK + 1;
    expect_refused("shape:");
    call.rank = 3;
    call.shape[1] = call.shape[2] = (size_t)1 << (4 * sizeof(size_t));
    expect_refused("shape:");
    call.rank = 4; /* the new dimension is 0, and so is the count */
    expect_accepted();
}

/* Verifies: REFUSE-8 */
static void test_op_dialect_and_types(void **state) {
    (void)state;
    static const struct {
        ref_op op;
        ref_dialect dialect;
        ref_type in, out;
        const char *field;
    } bad[] = {
        {REF_OP_COUNT, REF_ONNX, REF_F32, REF_I8, "op:"},
        {REF_QUANTIZE, REF_DIALECT_COUNT, REF_F32, REF_I8, "dialect:"},
        {REF_QUANTIZE, REF_TVM_UPWARD, REF_F32, REF_I8, "dialect:"},
        {REF_QUANTIZE, REF_ONNX, REF_TYPE_COUNT, REF_I8, "in, out:"},
        {REF_QUANTIZE, REF_ONNX, REF_F32, REF_TYPE_COUNT, "in, out:"},
        {REF_QUANTIZE, REF_PYTORCH, REF_F16, REF_I8, "in, out:"},
        {REF_QUANTIZE, REF_TVM, REF_F32, REF_I4, "in, out:"},
        {REF_QUANTIZE, REF_ONE, REF_F32, REF_U16, "in, out:"},
        {REF_DEQUANTIZE, REF_ONNX, REF_I8, REF_F64, "in, out:"},
        {REF_REQUANTIZE, REF_XNNPACK_CVT, REF_I8, REF_U8, "in, out:"},
        {REF_DYNAMIC_QUANTIZE, REF_ONNX, REF_F32, REF_I8, "in, out:"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        start_quantize();
        call.op = bad[i].op;
        call.dialect = bad[i].dialect;
        call.in = bad[i].in;
        call.out = bad[i].out;
        expect_refused(bad[i].field);
    }
}

/* Verifies: REFUSE-9 */
static void test_cvt_ratio(void **state) {
    (void)state;
    start(REF_REQUANTIZE, REF_XNNPACK_CVT, REF_U8, REF_U8);
    params[1].scale = nextafterf(0x1p-8F, 0);
    expect_refused("scale, out_scale:");
    params[1].scale = nextafterf(128, 256);
    expect_refused("scale, out_scale:");
}

/* Verifies: REFUSE-10 */
static void test_real(void **state) {
    (void)state;
    static const double bad[] = {-DBL_TRUE_MIN, INFINITY, NAN};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        call = (ref_call){.op = REF_SPLIT_MULTIPLIER, .dialect = REF_TVM, .real = bad[i]};
        expect_refused("real:");
    }
}

/* Verifies: REFUSE-11 */
static void test_range(void **state) {
    (void)state;
    static const struct {
        double min, max;
        const char *field;
    } bad[] = {{-INFINITY, 0, "min:"}, {NAN, 0, "min:"}, {0, INFINITY, "max:"},
               {0, NAN, "max:"},       {2, 1, "min:"},   {-FLT_MAX, FLT_MAX, "min, max:"}};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        call = (ref_call){
            .op = REF_CHOOSE_PARAMS, .out = REF_U8, .min = bad[i].min, .max = bad[i].max};
        expect_refused(bad[i].field);
    }
    start(REF_DYNAMIC_QUANTIZE, REF_ONNX, REF_F32, REF_U8);
    x[3] = INFINITY;
    expect_refused("x:");
    x[3] = -INFINITY;
    expect_refused("x:");
    x[3] = x[0] = FLT_MAX;
    x[2] = -FLT_MAX;
    expect_refused("x:");
    call.dialect = REF_TFLITE;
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
    call.rank = 1;
    expect_refused("layout:");
    start(REF_QUANTIZE, REF_TFLITE, REF_F32, REF_I8);
    call.block = 2;
    expect_refused("block:");
    start(REF_REQUANTIZE, REF_ONNX, REF_I32, REF_I8);
    call.block = 2;
    expect_refused("block:");
}

/* Verifies: REFUSE-14 */
static void test_nudged_limits(void **state) {
    (void)state;
    start(REF_QUANTIZE, REF_ONE, REF_F32, REF_U8);
    call.has_nudged = true;
    expect_accepted();
    params[1].nudged_min = 1;
    expect_refused("nudged_min:");
    params[1].nudged_max = NAN;
    expect_refused("nudged_max:");
    params[1].nudged_min = NAN;
    expect_refused("nudged_min:");
    params[0].zero_point = 256;
    expect_refused("zero_point:");
    call.dialect = REF_ONNX;
    expect_refused("nudged_min, nudged_max:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scale),         cmocka_unit_test(test_zero_point),
        cmocka_unit_test(test_clamp),         cmocka_unit_test(test_multiplier),
        cmocka_unit_test(test_axis),          cmocka_unit_test(test_parameter_count),
        cmocka_unit_test(test_shape),         cmocka_unit_test(test_op_dialect_and_types),
        cmocka_unit_test(test_cvt_ratio),     cmocka_unit_test(test_real),
        cmocka_unit_test(test_range),         cmocka_unit_test(test_layout_and_blocks),
        cmocka_unit_test(test_nudged_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
