/* Planning, against stand-in kernel sets that have or lack each optional feature. So one machine
 * tests every choice that planning makes on any ISA. The linker puts the stand-in in place of the
 * scalar ISA's set, and all calls go through the public API. */
#include "api_fixture.h"

#include "isa/isa.h"

static kernel_set stand_in;

/* NOLINTBEGIN(*reserved-identifier, cert-dcl*): the linker's --wrap fixes this name. */
const kernel_set *__wrap_exactq_kernels_of(exactq_isa isa);
const kernel_set *__wrap_exactq_kernels_of(exactq_isa isa) {
    (void)isa;
    return &stand_in;
}
/* NOLINTEND(*reserved-identifier, cert-dcl*) */

static void assert_plans(exactq_desc desc, const char *wanted) {
    char *memory;
    char name[EXACTQ_KERNEL_NAME_SIZE];
    desc.isa = EXACTQ_ISA_SCALAR;
    exactq_plan_kernel(plan_of(&desc, &memory), name, sizeof name);
    assert_string_equal(name + strlen("scalar"), wanted);
    free(memory);
}

/* Verifies: LIB-3, RULE-2 */
static void a_unit_that_flushes_is_left_where_that_would_show(void **state) {
    (void)state;
    stand_in = exactq_scalar_kernels;
    stand_in.flushes_subnormals = true;
    exactq_desc d;
    assert_plans(WITH(DEQUANTIZE, ONNX, d.scale = (float[]){0x1p-100F}), "/dequantize_i8");
    assert_plans(WITH(DEQUANTIZE, ONNX, d.scale = (float[]){0x1p-101F}), "-vfp/dequantize_i8");
    assert_plans(WITH(QUANTIZE, ONNX, d.scale = (float[]){0x1p100F}), "/divide8");
    assert_plans(WITH(QUANTIZE, ONNX, d.scale = (float[]){0x1p101F}), "-vfp/divide8");
    assert_plans(WITH(QUANTIZE, PYTORCH, d.layout = EXACTQ_OI, d.param_count = 2,
                      d.scale = (float[]){1, 0x1p101F}),
                 "-vfp/multiply8");
    assert_plans(WITH(REQUANTIZE, ONNX, d.out_scale = 0x1p100F), "-vfp/onnx_requantize8");
    assert_plans(WITH(REQUANTIZE, TVM_UPWARD_F32, d.out_scale = 0x1p100F), "-vfp/tvm_up8");
    assert_plans(WITH(REQUANTIZE, TVM_UPWARD_F64, d.out_scale = 0x1p100F), "/tvm_f64+narrow8");

    const float limits[] = {-0x1p-140F, 0, 1, -1, 0x1p-140F};
    for (size_t i = 0; i < 4; i++) {
        if (limits[i] > limits[i + 1])
            continue;
        assert_plans(WITH(DEQUANTIZE, ONE, d.in = EXACTQ_U8, d.nudged_min = limits + i,
                          d.nudged_max = limits + i + 1),
                     i == 1 ? "/dequantize_nudged8" : "-vfp/dequantize_nudged8");
    }
}

/* Verifies: LIB-3 */
static void an_fma_replaces_division_only_where_it_is_exact(void **state) {
    (void)state;
    exactq_desc d;
    stand_in = exactq_scalar_kernels;
    assert_plans(job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX), "/divide8");

    stand_in.stages[STAGE_fma_divide] = stand_in.stages[STAGE_divide]; /* named, but never run */
    assert_plans(job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX), "/fma_divide8");
    assert_plans(job_of(EXACTQ_QUANTIZE, EXACTQ_TFLITE), "/fma_divide_away8");
    assert_plans(WITH(QUANTIZE, ONNX, d.out = EXACTQ_F8E5M2), "/fma_divide+narrow_minifloat");
    assert_plans(WITH(QUANTIZE, ONNX, d.out = EXACTQ_F4E2M1), "/divide+narrow_minifloat+pack4");
    assert_plans(WITH(QUANTIZE, ONNX, d.out = EXACTQ_I16), "/divide+round16");
    assert_plans(WITH(QUANTIZE, ONNX, d.scale_type = EXACTQ_F16, d.precision = EXACTQ_F32),
                 "/divide8");
    const float exact[] = {0x1p-60F, 0x1p60F, 0x1.01fffep0F};
    const float inexact[] = {0x1p-61F, 0x1p61F, 0x1.7ffffep0F};
    for (size_t i = 0; i < 3; i++) {
        assert_plans(WITH(QUANTIZE, ONNX, d.scale = exact + i), "/fma_divide8");
        assert_plans(WITH(QUANTIZE, ONNX, d.scale = inexact + i), "/divide8");
    }
}

/* Verifies: LIB-3 */
static void the_unsigned_multiply_is_used_only_if_there_is_one(void **state) {
    (void)state;
    stand_in = exactq_scalar_kernels;
    assert_plans(job_of(EXACTQ_RESCALE, EXACTQ_TFLITE), "/twice_unsigned8");
    stand_in.stages[STAGE_twice_unsigned8] = stand_in.stages[STAGE_twice_offset8] = NULL;
    assert_plans(job_of(EXACTQ_RESCALE, EXACTQ_TFLITE), "/twice_away8");
    exactq_desc desc = job_of(EXACTQ_REQUANTIZE, EXACTQ_TFLITE);
    desc.bias_count = 1;
    desc.bias = (int32_t[]){5};
    assert_plans(desc, "/subtract_offset+twice_away8");
    desc.out_scale = 1e7F;
    assert_plans(desc, "/twice_magnitude8");
}

/* Verifies: LIB-3 */
static void long_runs_take_only_the_direct_kernels_that_there_are(void **state) {
    (void)state;
    const size_t long_run[] = {2, 200};
    exactq_desc d;
    const exactq_desc to_f4 = WITH(QUANTIZE, ONNX, d.shape = long_run, d.out = EXACTQ_F4E2M1);
    const exactq_desc nudged = WITH(QUANTIZE, ONE, d.shape = long_run);
    const exactq_desc from_f8 = WITH(DEQUANTIZE, ONNX, d.shape = long_run, d.in = EXACTQ_F8E5M2);
    const exactq_desc to_f16 = WITH(DEQUANTIZE, ONNX, d.shape = long_run, d.out = EXACTQ_F16);
    stand_in = exactq_scalar_kernels;
    stand_in.stages[STAGE_direct_f4] = NULL;
    assert_plans(to_f4, "/direct_minifloat+pack4");
    assert_plans(nudged, "/direct_quantize");
    assert_plans(from_f8, "/widen_minifloat+multiply");
    assert_plans(to_f16, "/direct_dequantize");
    assert_plans(WITH(RESCALE, TFLITE, d.out = EXACTQ_I16), "/twice_unsigned16");

    /* These are named, but never run. */
    stand_in.stages[STAGE_direct_f4] = stand_in.stages[STAGE_direct_nudge8] =
        stand_in.stages[STAGE_direct_through_f16] = stand_in.stages[STAGE_look_up16] =
            stand_in.stages[STAGE_divide];
    assert_plans(to_f4, "/direct_f4+pack4");
    assert_plans(nudged, "/direct_nudge8");
    assert_plans(from_f8, "/direct_through_f16");
    assert_plans(to_f16, "/look_up16");
}

static void square_bytes(const stage_call *call) {
    for (size_t i = 0; i < call->count; i++)
        ((uint8_t *)call->y)[i] = (uint8_t)(i * i);
}

/* Verifies: LIB-3 */
static void a_table_becomes_a_line_only_if_it_is_one(void **state) {
    (void)state;
    exactq_desc d;
    const exactq_desc desc =
        WITH(REQUANTIZE, TFLITE, d.in = EXACTQ_I8, d.shape = (size_t[]){2, 128});
    stand_in = exactq_scalar_kernels;
    assert_plans(desc, "/look_up");
    stand_in.stages[STAGE_look_up_line] = stand_in.stages[STAGE_divide]; /* named, but never run */
    assert_plans(desc, "/look_up_line");
    stand_in.stages[STAGE_direct_rescale] = square_bytes;
    assert_plans(desc, "/look_up");
}

static size_t fences, streamed_words, streamed_bytes;

static void count_fence(void) {
    fences++;
}

static void count_words(const stage_call *call) {
    streamed_words += call->count;
    memcpy(call->y, call->x, 4 * call->count);
}

static void count_bytes(const stage_call *call) {
    streamed_bytes += call->streams_bytes ? call->count : 0;
    exactq_scalar_kernels.stages[STAGE_divide8](call);
}

/* Runs the first `count` elements of a tensor of `elements` zeros. */
static void run_start_of(exactq_op op, size_t elements, size_t count) {
    exactq_desc desc = job_of(op, EXACTQ_ONNX);
    desc.rank = 1;
    desc.shape = &elements;
    void *x = calloc(elements, 4);
    void *y = calloc(elements, 4);
    char *memory;
    fences = streamed_words = streamed_bytes = 0;
    assert_int_equal(exactq_run_range(plan_of(&desc, &memory), x, y, 0, count), EXACTQ_OK);
    free(memory);
    free(x);
    free(y);
}

/* Verifies: LIB-3 */
static void only_large_outputs_are_streamed_and_then_fenced(void **state) {
    (void)state;
    enum { BYTES = 32 << 20, RANGE = 8192 };
    stand_in = exactq_scalar_kernels;
    stand_in.fence = count_fence;
    stand_in.stages[STAGE_divide8] = count_bytes;
    run_start_of(EXACTQ_QUANTIZE, BYTES, RANGE);
    assert_int_equal(fences + streamed_bytes, 0);

    stand_in.stages[STAGE_stream] = count_words;
    run_start_of(EXACTQ_QUANTIZE, BYTES - 1, RANGE);
    assert_int_equal(fences + streamed_bytes, 0);
    run_start_of(EXACTQ_QUANTIZE, BYTES, RANGE - 1);
    assert_int_equal(streamed_bytes, 0);
    run_start_of(EXACTQ_QUANTIZE, BYTES, RANGE);
    assert_true(fences == 1 && streamed_bytes == RANGE && streamed_words == 0);

    run_start_of(EXACTQ_DEQUANTIZE, BYTES / 4 - 1, RANGE);
    assert_int_equal(fences + streamed_words, 0);
    run_start_of(EXACTQ_DEQUANTIZE, BYTES / 4, RANGE);
    assert_true(fences == 1 && streamed_words == RANGE);

    exactq_desc d;
    assert_plans(WITH(DEQUANTIZE, ONNX, d.shape = (size_t[]){BYTES, 3}, d.y_row_stride = 4),
                 "/dequantize_i8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_unit_that_flushes_is_left_where_that_would_show),
        cmocka_unit_test(an_fma_replaces_division_only_where_it_is_exact),
        cmocka_unit_test(the_unsigned_multiply_is_used_only_if_there_is_one),
        cmocka_unit_test(long_runs_take_only_the_direct_kernels_that_there_are),
        cmocka_unit_test(a_table_becomes_a_line_only_if_it_is_one),
        cmocka_unit_test(only_large_outputs_are_streamed_and_then_fenced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
