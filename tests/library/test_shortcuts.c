/* The shortcuts that start at a length or at a count of parameters, on both sides of each. What a
 * shortcut gives is compared with the library's general way, which conformance/formulas holds to
 * the reference. */
#include "api_fixture.h"

enum { MOST = 1 << 13 };

static float floats[MOST];
static int8_t got[4 * MOST], wanted[4 * MOST];

static void fill_floats(void) {
    for (int i = 0; i < MOST; i++)
        floats[i] = (float)(i * 37 % 1001 - 400) * 0.05F * (float)(1 + i / 16 % 7);
}

static exactq_desc vector_of(exactq_desc desc, const size_t *count) {
    desc.rank = 1;
    desc.shape = count;
    return desc;
}

static void run_planned(const exactq_desc *desc, const void *x, void *y) {
    char *memory;
    assert_int_equal(exactq_run(plan_of(desc, &memory), x, y), EXACTQ_OK);
    free(memory);
}

/* Verifies: LIB-3 */
static void long_runs_take_a_direct_kernel(void **state) {
    (void)state;
    exactq_desc d;
    exactq_desc desc = WITH(REQUANTIZE, TVM_NEAREST, d.in = EXACTQ_I8, d.shape = (size_t[]){1, 64});
    assert_kernel(&desc, "widen8+once_away+narrow8");
    desc.shape = (size_t[]){1, 65};
    assert_kernel(&desc, "direct_rescale");
    desc.shape = (size_t[]){1, 255};
    assert_kernel(&desc, "direct_rescale");
    desc.shape = (size_t[]){1, 256};
    desc.isa = EXACTQ_ISA_SCALAR;
    assert_kernel(&desc, "look_up");
    desc.layout = EXACTQ_OI;
    desc.param_count = 2;
    desc.shape = (size_t[]){2, 511};
    assert_kernel(&desc, "widen8+once_away+narrow8");
    desc.shape = (size_t[]){2, 512};
    assert_kernel(&desc, "direct_rescale");
}

/* Verifies: LIB-3, RULE-3 */
static void a_dequantize_that_can_make_a_nan_keeps_its_stages(void **state) {
    (void)state;
    exactq_desc d;
    exactq_desc desc = WITH(DEQUANTIZE, XNNPACK, d.out = EXACTQ_F16, d.shape = (size_t[]){1, 99},
                            d.scale_type = EXACTQ_F32);
    assert_kernel(&desc, "direct_dequantize");
    desc.scale = (float[]){65520};
    assert_kernel(&desc, "dequantize_i8+narrow_f16");
    desc = WITH(DEQUANTIZE, ONNX, d.in = EXACTQ_F8E5M2, d.shape = (size_t[]){1, 99},
                d.scale = (float[]){0});
    assert_kernel(&desc, "widen_minifloat+multiply+fix_nan");
    desc.scale = (float[]){0x1p101F};
    assert_kernel(&desc, "widen_minifloat+multiply");
}

/* Pieces of 64 elements take neither a table nor a direct kernel. */
static void assert_same_as_in_pieces(exactq_desc desc, size_t count) {
    static int8_t x[MOST];
    for (size_t i = 0; i < sizeof x; i++)
        x[i] = (int8_t)(i * 7);
    const exactq_desc piece = vector_of(desc, &(size_t){64});
    for (size_t i = 0; i < count; i += 64)
        assert_int_equal(exactq_apply(&piece, x + i, wanted + i), EXACTQ_OK);
    assert_gives(vector_of(desc, &count), x, wanted, count);
}

/* With these ratios, the second rounding puts the largest step in the line. */
/* Verifies: LIB-1, LIB-3 */
static void a_table_gives_what_the_stages_do(void **state) {
    (void)state;
    static const size_t counts[] = {1023, 1024, MOST - 1, MOST};
    exactq_desc desc = job_of(EXACTQ_REQUANTIZE, EXACTQ_TFLITE);
    int32_t zero_point;
    desc.zero_point = &zero_point;
    desc.zero_point_count = 1;
    for (zero_point = 0; zero_point < 100; zero_point++) {
        desc.in = zero_point % 2 ? EXACTQ_U8 : EXACTQ_I8;
        desc.out_scale = 0.2F + 0.002F * (float)zero_point;
        assert_same_as_in_pieces(desc, zero_point < 4 ? counts[zero_point] : 256);
    }
    const float out_scales[] = {1e-30F, 0.003F, 1e30F};
    for (size_t i = 0; i < 6; i++) {
        desc.dialect = i < 3 ? EXACTQ_TFLITE : EXACTQ_ONNX;
        desc.out_scale = out_scales[i % 3];
        assert_same_as_in_pieces(desc, 256);
    }
}

/* Verifies: LIB-1, LIB-3 */
static void a_short_call_gives_what_a_plan_does(void **state) {
    (void)state;
    static const exactq_dialect dialects[] = {EXACTQ_ONNX, EXACTQ_TFLITE, EXACTQ_PYTORCH,
                                              EXACTQ_RECIPROCAL_AWAY, EXACTQ_ONE};
    static const size_t counts[] = {63, 64, 65, 255, 4096, 4097};
    fill_floats();
    floats[60] = NAN;
    floats[61] = 1e30F;
    for (size_t i = 0; i < 30; i++) {
        const size_t *count = &counts[i % 6];
        exactq_desc desc = vector_of(job_of(EXACTQ_QUANTIZE, dialects[i / 6]), count);
        const int32_t zero_point = i % 4 == 1 ? 200 : 0;
        desc.out = zero_point ? EXACTQ_U8 : i % 5 == 2 ? EXACTQ_I16 : EXACTQ_I8;
        desc.scale = (float[]){i % 7 == 3 ? 0x1.7ffffep-2F : 0.1F};
        desc.zero_point = &zero_point;
        desc.zero_point_count = 1;
        run_planned(&desc, floats, wanted);
        assert_gives(desc, floats, wanted, desc.out == EXACTQ_I16 ? 2 * *count : *count);
        assert_int_equal(exactq_quantize(desc.dialect, floats, *count, desc.scale[0], zero_point,
                                         desc.out, memset(got, 1, *count)),
                         EXACTQ_OK);
        assert_memory_equal(got, wanted, *count);
    }
}

static void assert_refuses(exactq_desc desc, exactq_status status) {
    const size_t count = 128;
    size_t bytes;
    desc.shape = desc.shape ? (size_t[]){1, count} : NULL;
    assert_int_equal(exactq_plan_size(&desc, &bytes), status);
    assert_int_equal(exactq_apply(&desc, floats, memset(got, 1, count)), status);
    assert_memory_equal(got, memset(wanted, 1, count), count);
}

/* Verifies: LIB-1, LIB-3 */
static void a_short_call_is_refused_as_any_other(void **state) {
    (void)state;
#define REFUSES(status, ...)                                                                       \
    assert_refuses(WITH(QUANTIZE, ONNX, __VA_ARGS__), EXACTQ_ERROR_##status)
    exactq_desc d;
    REFUSES(DIALECT, d.dialect = EXACTQ_TVM_UPWARD);
    REFUSES(TYPES, d.op = EXACTQ_DEQUANTIZE);
    REFUSES(TYPES, d.in = EXACTQ_I32);
    REFUSES(RANK, d.rank = 9);
    REFUSES(SHAPE, d.shape = NULL);
    REFUSES(LAYOUT, d.layout = EXACTQ_OHWI);
    REFUSES(AXIS, d.axis = -1);
    REFUSES(BLOCK, d.block = 2);
    REFUSES(PARAM_COUNT, d.param_count = 2);
    REFUSES(SCALE, d.scale = NULL);
    REFUSES(SCALE, d.scale = (float[]){NAN});
    REFUSES(ZERO_POINT, d.zero_point_count = 1);
    REFUSES(ZERO_POINT, d.zero_point_count = 1, d.zero_point = (int32_t[]){128});
    REFUSES(ZERO_POINT, d.zero_point_count = 1, d.zero_point = (int32_t[]){-1}, d.out = EXACTQ_U8);
    REFUSES(ZERO_POINT_COUNT, d.zero_point_count = 2, d.zero_point = (int32_t[]){0, 0});
    REFUSES(OUT_ZERO_POINT, d.out_zero_point = 1);
    assert_refuses(WITH(RESCALE, TFLITE, d.out_zero_point = -129), EXACTQ_ERROR_OUT_ZERO_POINT);
    REFUSES(CLAMP, d.out_min = 1);
    REFUSES(CLAMP, d.out_max = 1);
    REFUSES(NUDGED, d.nudged_min = floats);
    REFUSES(NUDGED, d.nudged_max = floats);
    REFUSES(X_ROW_STRIDE, d.x_row_stride = 1);
    REFUSES(Y_ROW_STRIDE, d.y_row_stride = 1);
    REFUSES(SYMMETRIC, d.symmetric = true);
    assert_int_equal(exactq_quantize(EXACTQ_ONNX, NULL, 64, 1, 0, EXACTQ_I8, got),
                     EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_quantize(EXACTQ_ONNX, floats, 64, 1, 0, EXACTQ_I8, NULL),
                     EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_quantize(EXACTQ_ONNX, floats, 64, 1, 0, EXACTQ_I8, floats + 63),
                     EXACTQ_ERROR_OVERLAP);
    const exactq_desc desc = WITH(QUANTIZE, ONNX, d.shape = (size_t[]){1, 64});
    assert_int_equal(exactq_apply_binary(&desc, floats, floats, got), EXACTQ_ERROR_W);
}

/* Only a count that would not fit as f64 has its own types looked at. */
/* Verifies: LIB-1 */
static void a_tensor_of_narrow_types_may_be_longer(void **state) {
    (void)state;
    exactq_desc d;
    const exactq_desc desc = WITH(QUANTIZE, ONNX, d.shape = (size_t[]){1, PTRDIFF_MAX / 4});
    size_t bytes;
    assert_int_equal(exactq_plan_size(&desc, &bytes), EXACTQ_OK);

    /* A type that holds no data, or none at all, is measured before it is refused. */
    const exactq_type no_data[] = {EXACTQ_E8M0, (exactq_type)0};
    for (size_t i = 0; i < 2; i++) {
        d.out = no_data[i];
        assert_int_equal(exactq_dynamic_quantize(&d, floats, got, &(exactq_params){0}),
                         EXACTQ_ERROR_TYPES);
    }
}

enum { ROWS = 300, ROW = 16 };

static exactq_desc by_rows(exactq_desc desc) {
    static const size_t shape[] = {ROWS, ROW};
    desc.shape = shape;
    desc.layout = EXACTQ_PER_AXIS;
    desc.param_count = ROWS;
    return desc;
}

/* Verifies: LIB-1, LAYOUT-1 */
static void one_bad_parameter_among_many_is_found(void **state) {
    (void)state;
    static float scales[ROWS];
    static int32_t zero_points[ROWS];
    exactq_desc desc = by_rows(job_of(EXACTQ_QUANTIZE, EXACTQ_TFLITE));
    desc.scale = scales;
    desc.zero_point = zero_points;
    desc.zero_point_count = ROWS;
    for (size_t i = 0; i < ROWS; i++)
        scales[i] = 1;
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        for (size_t place = 0; place < ROWS && exactq_isa_available(desc.isa); place += 23) {
            size_t bytes;
            scales[place] = place % 2 ? 0 : INFINITY;
            assert_int_equal(exactq_plan_size(&desc, &bytes), EXACTQ_ERROR_SCALE);
            scales[place] = 1;
            zero_points[place] = place % 2 ? -129 : 128;
            assert_int_equal(exactq_plan_size(&desc, &bytes), EXACTQ_ERROR_ZERO_POINT);
            zero_points[place] = 0;
        }
    }
}

/* Verifies: LIB-3, LAYOUT-1 */
static void one_scale_among_many_can_rule_out_the_fma(void **state) {
    (void)state;
    static float scales[ROWS];
    exactq_desc desc = by_rows(job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX));
    desc.scale = scales;
    for (size_t i = 0; i < ROWS; i++)
        scales[i] = 0.3F;
    scales[ROWS - 1] = 0x1.7ffffep0F;
    assert_kernel(&desc, "divide8");
    scales[ROWS - 1] = 0x1p61F;
    assert_kernel(&desc, "divide8");

    /* This is in the FMA's range only once it is a bf16. */
    scales[ROWS - 1] = 0x1.001p60F;
    desc.in = EXACTQ_BF16;
    desc.shape = (size_t[]){ROWS, 512};
    char *memory;
    char many[EXACTQ_KERNEL_NAME_SIZE];
    exactq_plan_kernel(plan_of(&desc, &memory), many, sizeof many);
    free(memory);
    desc.layout = EXACTQ_PER_TENSOR;
    desc.param_count = 1;
    assert_kernel(&desc, strchr(many, '/') + 1);
}

static void assert_same_as_each_row_alone(exactq_desc desc) {
    static exactq_params params[ROWS];
    assert_int_equal(exactq_dynamic_quantize(&desc, floats, got, params), EXACTQ_OK);
    desc.shape = (size_t[]){1, ROW};
    desc.param_count = 1;
    desc.x_row_stride = ROW + 1; /* which rules out the quick way to a range */
    for (size_t row = 0; row < ROWS; row++) {
        exactq_params alone;
        assert_int_equal(exactq_dynamic_quantize(&desc, floats + row * ROW, wanted, &alone),
                         EXACTQ_OK);
        assert_memory_equal(got + row * ROW, wanted, ROW);
        assert_memory_equal(&params[row].scale, &alone.scale, sizeof alone.scale);
        assert_int_equal(params[row].zero_point, alone.zero_point);
    }
}

/* Verifies: CHOOSE-6, RULE-8 */
static void many_rows_choose_as_each_does_alone(void **state) {
    (void)state;
    static const float late_values[] = {1, NAN, 0x1p127F};
    exactq_desc desc = by_rows((exactq_desc){.size = sizeof desc,
                                             .dialect = EXACTQ_TFLITE,
                                             .in = EXACTQ_F32,
                                             .out = EXACTQ_I8,
                                             .rank = 2});
    fill_floats();
    for (size_t i = 0; i < ROW; i++)
        floats[i] = -0.0F;
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        if (!exactq_isa_available(desc.isa))
            continue;
        for (size_t i = 0; i < 3; i++) {
            floats[ROWS * ROW - 1] = late_values[i];
            assert_same_as_each_row_alone(desc);
        }
        static exactq_params params[ROWS];
        floats[ROWS * ROW - 1] = -INFINITY;
        assert_int_equal(exactq_dynamic_quantize(&desc, floats, memset(got, 1, MOST), params),
                         EXACTQ_ERROR_MIN_MAX);
        assert_memory_equal(got, memset(wanted, 1, MOST), MOST);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_runs_take_a_direct_kernel),
        cmocka_unit_test(a_dequantize_that_can_make_a_nan_keeps_its_stages),
        cmocka_unit_test(a_table_gives_what_the_stages_do),
        cmocka_unit_test(a_short_call_gives_what_a_plan_does),
        cmocka_unit_test(a_short_call_is_refused_as_any_other),
        cmocka_unit_test(a_tensor_of_narrow_types_may_be_longer),
        cmocka_unit_test(one_bad_parameter_among_many_is_found),
        cmocka_unit_test(one_scale_among_many_can_rule_out_the_fma),
        cmocka_unit_test(many_rows_choose_as_each_does_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
