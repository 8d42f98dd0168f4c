/* What the small calls take and refuse. The conformance tests hold their bits to the reference. */
#include "api_fixture.h"

enum { FILL = 0x5a, ROOM = 1024 };

static exactq_status call_small(exactq_op op, const exactq_desc *desc, const void *x, void *y) {
    return op == EXACTQ_RESCALE    ? exactq_small_rescale(desc, x, y)
           : op == EXACTQ_QUANTIZE ? exactq_small_quantize(desc, x, y)
                                   : exactq_small_dequantize(desc, x, y);
}

/* It gives exactq_apply's bytes if it takes the job, and otherwise writes nothing. */
static exactq_status outcome_of(exactq_op op, exactq_desc desc) {
    static int32_t x[ROOM];
    static int32_t y[ROOM];
    static int32_t wanted[ROOM];
    for (int32_t i = 0; i < ROOM; i++) {
        const int32_t value = (i * 7919 % 2001) - 1000;
        x[i] = value * (1 << i % 3 * 10);
        if (op == EXACTQ_QUANTIZE)
            memcpy(&x[i], &(float){(float)value / 40}, sizeof *x);
    }
    memset(wanted, FILL, sizeof wanted);
    const exactq_status status = call_small(op, &desc, x, memset(y, FILL, sizeof y));
    if (status == EXACTQ_OK)
        assert_int_equal(exactq_apply(&desc, x, wanted), EXACTQ_OK);
    else if (status != EXACTQ_ERROR_NOT_SMALL)
        assert_int_equal(exactq_apply(&desc, x, wanted), status);
    assert_memory_equal(y, wanted, sizeof y);
    return status;
}

#define RESCALE_WITH(...) outcome_of(EXACTQ_RESCALE, WITH(RESCALE, TFLITE, __VA_ARGS__))
#define QUANTIZE_WITH(...) outcome_of(EXACTQ_QUANTIZE, WITH(QUANTIZE, ONNX, __VA_ARGS__))
#define DEQUANTIZE_WITH(...) outcome_of(EXACTQ_DEQUANTIZE, WITH(DEQUANTIZE, ONNX, __VA_ARGS__))
#define GIVES(status, outcome) assert_int_equal(outcome, EXACTQ_##status)
#define PER_CHANNEL d.layout = EXACTQ_PER_AXIS, d.axis = -1, d.param_count = 3

/* Verifies: SMALL-1 */
static void the_listed_dialects_and_no_others(void **state) {
    (void)state;
    const uint64_t both = 1 << EXACTQ_ONNX | 1 << EXACTQ_PYTORCH | 1 << EXACTQ_XNNPACK |
                          1 << EXACTQ_TFLITE | 1 << EXACTQ_TVM;
    const uint64_t taken[] = {[EXACTQ_QUANTIZE] = both | 1 << EXACTQ_RECIPROCAL_AWAY,
                              [EXACTQ_DEQUANTIZE] = both,
                              [EXACTQ_RESCALE] = 1 << EXACTQ_TFLITE | 1 << EXACTQ_TFLITE_SINGLE |
                                                 1 << EXACTQ_TOSA_DOUBLE | 1 << EXACTQ_NEON_DOUBLE |
                                                 1 << EXACTQ_TVM_UPWARD};
    for (exactq_op op = EXACTQ_QUANTIZE; op <= EXACTQ_RESCALE; op++) {
        for (exactq_dialect dialect = EXACTQ_ONNX; exactq_dialect_name(dialect); dialect++)
            assert_int_equal(outcome_of(op, job_of(op, dialect)),
                             taken[op] >> dialect & 1 ? EXACTQ_OK : EXACTQ_ERROR_NOT_SMALL);
    }
}

enum { CHANNELS = 19 };

static void assert_each_layout(exactq_desc desc) {
    static const size_t shapes[][3] = {{1, 1, 70}, {3, CHANNELS, 1}, {1, CHANNELS, 17}, {70, 4, 1},
                                       {2, 16, 1}, {2, 3, 16},       {0, 3, 1}};
    desc.rank = 3;
    desc.layout = EXACTQ_PER_AXIS;
    desc.axis = 1;
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
            desc.shape = shapes[i];
            desc.param_count = shapes[i][1];
            desc.zero_point_count = desc.zero_point ? desc.param_count : 0;
            assert_int_equal(outcome_of(desc.op, desc),
                             exactq_isa_available(desc.isa) ? EXACTQ_OK : EXACTQ_ERROR_ISA);
        }
    }
}

/* Verifies: SMALL-1 */
static void each_kind_of_factor_in_each_layout(void **state) {
    (void)state;
    static const int32_t factors[][2] = {{1500000000, -9}, {1500000000, 2}, {3, 20},
                                         {3, -1},          {0, 40},         {1 << 30, 70},
                                         {INT32_MAX, -32}};
    static const exactq_dialect dialects[] = {EXACTQ_TFLITE, EXACTQ_TFLITE_SINGLE,
                                              EXACTQ_NEON_DOUBLE};
    int32_t multiplier[CHANNELS];
    int32_t shift[CHANNELS];
    exactq_desc d;
    for (size_t i = 0; i < 3 * (sizeof factors / sizeof *factors); i++) {
        for (int32_t c = 0; c < CHANNELS; c++) {
            multiplier[c] = c % 2 ? INT32_MAX - c : factors[i / 3][0];
            shift[c] = c % 2 ? -c - 2 : factors[i / 3][1];
        }
        assert_each_layout(WITH(RESCALE, TFLITE, d.dialect = dialects[i % 3],
                                d.multiplier = multiplier, d.shift = shift, d.out_zero_point = 9));
    }
    static const float first_scales[] = {0.1F, 0x1p-101F, 0x1p101F};
    float scale[CHANNELS];
    for (size_t i = 0; i < 6; i++) {
        for (int32_t c = 0; c < CHANNELS; c++)
            scale[c] = c == 0 ? first_scales[i / 2] : (float)c / 16;
        const int32_t *zero_point = i % 2 ? shift : NULL;
        assert_each_layout(WITH(QUANTIZE, TFLITE, d.scale = scale, d.zero_point = zero_point));
        assert_each_layout(WITH(QUANTIZE, PYTORCH, d.scale = scale, d.zero_point = zero_point));
        assert_each_layout(WITH(DEQUANTIZE, ONNX, d.scale = scale, d.zero_point = zero_point));
    }
}

/* Verifies: SMALL-2 */
static void other_jobs_are_not_small(void **state) {
    (void)state;
    exactq_desc d;
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.op = EXACTQ_REQUANTIZE));
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.out = EXACTQ_I16));
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.in = EXACTQ_I16));
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.zero_point_count = 1, d.zero_point = (int32_t[]){1}));
    GIVES(OK, RESCALE_WITH(d.zero_point_count = 1, d.zero_point = (int32_t[]){0}));
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.layout = EXACTQ_OI, d.param_count = 2));
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.x_row_stride = 4));
    GIVES(ERROR_NOT_SMALL, RESCALE_WITH(d.y_row_stride = 4));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(PER_CHANNEL, d.block = 3, d.param_count = 2));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(d.scale_type = EXACTQ_F16));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(d.precision = EXACTQ_F16));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(d.nudged_min = d.scale));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(d.nudged_max = d.scale));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(d.scale = (float[]){-1}));
    GIVES(ERROR_NOT_SMALL, QUANTIZE_WITH(d.scale = (float[]){INFINITY}));
    GIVES(ERROR_NOT_SMALL, DEQUANTIZE_WITH(d.scale = (float[]){0}));
    GIVES(ERROR_NOT_SMALL, DEQUANTIZE_WITH(d.out = EXACTQ_F16));
}

/* Verifies: SMALL-2 */
static void bad_shapes_and_pointers(void **state) {
    (void)state;
    exactq_desc d;
    GIVES(ERROR_DESC_SIZE, RESCALE_WITH(d.size = 0));
    GIVES(ERROR_BIAS, RESCALE_WITH(d.bias = d.shift, d.bias_count = 1));
    GIVES(ERROR_RANK, RESCALE_WITH(d.rank = EXACTQ_MAX_RANK + 1));
    GIVES(ERROR_SHAPE, RESCALE_WITH(d.shape = NULL));
    GIVES(OK, RESCALE_WITH(d.shape = NULL, d.rank = 0));
    GIVES(ERROR_SHAPE, RESCALE_WITH(d.shape = (size_t[]){SIZE_MAX / 8, 3}));
    GIVES(ERROR_SHAPE, RESCALE_WITH(d.shape = (size_t[]){SIZE_MAX, 3}));
    GIVES(ERROR_AXIS, RESCALE_WITH(d.axis = 1));
    GIVES(ERROR_AXIS, RESCALE_WITH(PER_CHANNEL, d.axis = 2));
    GIVES(ERROR_AXIS, RESCALE_WITH(PER_CHANNEL, d.axis = -3));
    GIVES(ERROR_PARAM_COUNT, RESCALE_WITH(PER_CHANNEL, d.param_count = 2));
    GIVES(ERROR_MULTIPLIER, RESCALE_WITH(d.multiplier = NULL));
    GIVES(ERROR_MULTIPLIER, RESCALE_WITH(d.shift = NULL));
    GIVES(ERROR_MULTIPLIER, RESCALE_WITH(PER_CHANNEL, d.multiplier = (int32_t[]){1, 1, -1}));
    GIVES(ERROR_SCALE, QUANTIZE_WITH(d.scale = NULL));
    GIVES(OK, RESCALE_WITH(PER_CHANNEL, d.shape = (size_t[]){2, 0}, d.param_count = 0,
                           d.multiplier = NULL));

    int32_t x[6] = {0};
    d = job_of(EXACTQ_RESCALE, EXACTQ_TFLITE);
    GIVES(ERROR_NULL, exactq_small_rescale(NULL, x, x));
    GIVES(ERROR_NULL, exactq_small_rescale(&d, NULL, x));
    GIVES(ERROR_NULL, exactq_small_rescale(&d, x, NULL));
    GIVES(ERROR_OVERLAP, exactq_small_rescale(&d, x, (char *)x + sizeof x - 1));
}

/* Verifies: SMALL-2 */
static void bad_zero_points_and_clamps(void **state) {
    (void)state;
    exactq_desc d;
    GIVES(ERROR_ZERO_POINT_COUNT, QUANTIZE_WITH(d.zero_point_count = 2, d.zero_point = d.shift));
    GIVES(ERROR_ZERO_POINT, QUANTIZE_WITH(d.zero_point_count = 1));
    GIVES(ERROR_ZERO_POINT, QUANTIZE_WITH(d.zero_point_count = 1, d.zero_point = (int32_t[]){128}));
    GIVES(ERROR_ZERO_POINT,
          DEQUANTIZE_WITH(d.in = EXACTQ_U8, d.zero_point_count = 1, d.zero_point = d.shift));
    GIVES(ERROR_OUT_ZERO_POINT, QUANTIZE_WITH(d.out_zero_point = 1));
    GIVES(ERROR_OUT_ZERO_POINT, RESCALE_WITH(d.out_zero_point = 128));
    GIVES(OK, RESCALE_WITH(d.out = EXACTQ_U8, d.out_zero_point = 255));
    GIVES(ERROR_CLAMP, RESCALE_WITH(d.out_max = 1));
    GIVES(ERROR_CLAMP, RESCALE_WITH(d.clamp = true, d.out_min = -129));
    GIVES(ERROR_CLAMP, RESCALE_WITH(d.clamp = true, d.out_max = 128));
    GIVES(ERROR_CLAMP, RESCALE_WITH(d.clamp = true, d.out_min = 1));
    GIVES(ERROR_CLAMP, DEQUANTIZE_WITH(d.clamp = true));
    GIVES(OK, RESCALE_WITH(d.clamp = true, d.out_min = -3, d.out_max = 2, d.out_zero_point = 100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_listed_dialects_and_no_others),
        cmocka_unit_test(each_kind_of_factor_in_each_layout),
        cmocka_unit_test(other_jobs_are_not_small),
        cmocka_unit_test(bad_shapes_and_pointers),
        cmocka_unit_test(bad_zero_points_and_clamps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
