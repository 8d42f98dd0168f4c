/* Requantize with w_scale and bias, and rescale from 64 bits, on every ISA. The formulas are worked
 * out here on magnitudes, which fit 64 unsigned bits. */
#include "api_fixture.h"

enum { CHANNELS = 3, ROWS = 45, COUNT = CHANNELS * ROWS, OUT_ZERO = -3 };

typedef struct layer {
    float w_scale[CHANNELS];
    int32_t bias[CHANNELS], zero_point;
} layer;

static int64_t clamp(int64_t value, int64_t min, int64_t max) {
    return value < min ? min : value > max ? max : value;
}

/* magnitude / 2^count. A tie goes to the greater magnitude if `outward`. */
static uint64_t divide(uint64_t magnitude, int count, bool outward) {
    return count == 0 ? magnitude : (magnitude + ((uint64_t)1 << (count - 1)) - !outward) >> count;
}

static int64_t formula(exactq_dialect dialect, int64_t d, float ratio) {
    if (dialect == EXACTQ_ONNX || dialect == EXACTQ_XNNPACK)
        return llrintf((float)d * ratio);
    int32_t multiplier;
    int32_t shift;
    assert_int_equal(exactq_split_multiplier(EXACTQ_TFLITE, ratio, &multiplier, &shift), EXACTQ_OK);
    const int second = dialect != EXACTQ_TFLITE_SINGLE && shift < 0 ? -shift : 0;
    const uint64_t first =
        divide((uint64_t)llabs(d) * (uint64_t)multiplier, 31 - shift - second, d >= 0);
    const int64_t magnitude = (int64_t)divide(first, second, d >= 0 || dialect == EXACTQ_TFLITE);
    return d < 0 ? -magnitude : magnitude;
}

/* The ends of int32, and then the values on each side of some ties. */
static int32_t input_of(const layer *l, size_t row, size_t channel) {
    static const int32_t ends[] = {INT32_MIN, INT32_MIN + 1, -1, 0, INT32_MAX - 1, INT32_MAX};
    if (row < 6)
        return ends[row];
    const int64_t tie = (int64_t)(row / 3) - 8;
    const double d = ((double)(tie * tie * tie) + 0.5) / l->w_scale[channel];
    const int64_t x = llround(fmin(fmax(d, -1e10), 1e10)) - l->bias[channel] + l->zero_point;
    return (int32_t)clamp(x + (int64_t)(row % 3) - 1, INT32_MIN, INT32_MAX);
}

static exactq_desc desc_of(exactq_dialect dialect, const layer *l) {
    static const size_t shape[] = {ROWS, CHANNELS};
    static const float input_scale = 4;
    exactq_desc desc = job_of(EXACTQ_REQUANTIZE, dialect);
    desc.shape = shape;
    desc.layout = EXACTQ_PER_AXIS;
    desc.axis = 1;
    desc.param_count = desc.w_scale_count = desc.bias_count = CHANNELS;
    desc.scale = &input_scale;
    desc.out_scale = input_scale;
    desc.w_scale = l->w_scale;
    desc.bias = l->bias;
    desc.zero_point_count = 1;
    desc.zero_point = &l->zero_point;
    desc.out_zero_point = OUT_ZERO;
    return desc;
}

static void assert_layer(exactq_dialect dialect, const layer *l) {
    int32_t x[COUNT];
    int8_t bytes[COUNT];
    int32_t words[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const size_t c = i % CHANNELS;
        x[i] = input_of(l, i / CHANNELS, c);
        const int64_t y =
            formula(dialect, (int64_t)x[i] + l->bias[c] - l->zero_point, l->w_scale[c]) + OUT_ZERO;
        bytes[i] = (int8_t)clamp(y, INT8_MIN, INT8_MAX);
        words[i] = (int32_t)clamp(y, INT32_MIN, INT32_MAX);
    }
    exactq_desc desc = desc_of(dialect, l);
    assert_gives(desc, x, bytes, sizeof bytes);
    desc.out = EXACTQ_I32;
    assert_gives(desc, x, words, sizeof words);
}

static const layer ordinary = {{0.001F, 0.125F, 3e-5F}, {1234, -77, 0}, 0};
static const layer huge_bias = {{0.0019F, 0.12F, 0.0019F}, {INT32_MAX, -2000000000, 5}, 0};
static const layer no_right_shift = {{0.6F, 0.0019F, 0.12F}, {3, INT32_MAX, 0}, 0};
static const layer dead_channels = {{7e-9F, 1e-30F, 2.9e-8F}, {1 << 30, 9, -INT32_MAX}, 0};
static const layer large_ratio = {{0.75F, 0.001F, 0.3F}, {2000000000, -9, 3}, 7};
static const layer left_shift = {{3, 1e-30F, 0.01F}, {INT32_MAX, -9, 3}, 0};
static const layer no_shortcut = {{3, 1e-9F, 0.01F}, {1, 1 << 30, 3}, 0};
static const layer widest = {{2e-8F, 0.01F, 1e-8F}, {INT32_MAX, 0, INT32_MIN}, INT32_MIN};
static const layer no_bias = {{0.001F, 0.125F, 3e-5F}, {0, 0, 0}, 0};

/* Verifies: RULE-1, LIB-1 */
static void the_sum_with_the_bias_never_wraps(void **state) {
    (void)state;
    const exactq_dialect dialects[] = {EXACTQ_TFLITE, EXACTQ_TFLITE_SINGLE, EXACTQ_NEON_DOUBLE,
                                       EXACTQ_ONNX, EXACTQ_XNNPACK};
    const layer *layers[] = {&ordinary,      &huge_bias,   &no_right_shift,
                             &dead_channels, &large_ratio, &left_shift,
                             &no_shortcut,   &widest,      &no_bias};
    for (size_t i = 0; i < sizeof dialects / sizeof *dialects; i++) {
        for (size_t k = 0; k < 9; k++)
            assert_layer(dialects[i], layers[k]);
    }
}

static void assert_core(exactq_dialect dialect, const layer *l, const char *wanted) {
    exactq_desc desc = desc_of(dialect, l);
    desc.isa = EXACTQ_ISA_SCALAR;
    assert_kernel(&desc, wanted);
}

/* Verifies: LIB-3 */
static void a_bias_keeps_a_core_in_32_bit_lanes(void **state) {
    (void)state;
    assert_core(EXACTQ_TFLITE, &no_bias, "twice_unsigned8");
    assert_core(EXACTQ_TFLITE, &ordinary, "twice_offset8");
    assert_core(EXACTQ_TFLITE, &huge_bias, "twice_magnitude8");
    assert_core(EXACTQ_TFLITE, &dead_channels, "twice_magnitude8");
    assert_core(EXACTQ_TFLITE_SINGLE, &dead_channels, "once_magnitude8");
    assert_core(EXACTQ_TFLITE, &large_ratio, "subtract_offset+twice_away8");
    assert_core(EXACTQ_TFLITE, &left_shift, "subtract_offset+twice_away+narrow8");
    assert_core(EXACTQ_TFLITE, &no_shortcut, "fixed_point_biased+narrow8");
    assert_core(EXACTQ_ONNX, &ordinary, "onnx_offset8");
    assert_core(EXACTQ_ONNX, &large_ratio, "dequantize32+round8");
    assert_core(EXACTQ_ONNX, &widest, "product_biased+round8");
}

/* Verifies: RULE-1 */
static void a_33_bit_difference_survives_a_shift_of_minus_32(void **state) {
    (void)state;
    exactq_desc d;
    assert_gives(WITH(RESCALE, TVM_UPWARD, d.rank = 0, d.multiplier = (int32_t[]){INT32_MAX},
                      d.shift = (int32_t[]){-32}, d.zero_point_count = 1,
                      d.zero_point = (int32_t[]){INT32_MIN}),
                 (int32_t[]){INT32_MAX}, (int8_t[]){1}, 1);
}

/* Saturating the sum would give 2. */
/* Verifies: RULE-1 */
static void a_tiny_ratio_sees_all_of_the_sum(void **state) {
    (void)state;
    exactq_desc d;
    assert_gives(WITH(REQUANTIZE, TFLITE, d.rank = 0, d.scale = (float[]){0x3p-30F},
                      d.bias_count = 1, d.bias = (int32_t[]){1 << 30}),
                 (int32_t[]){INT32_MAX}, (int8_t[]){3}, 1);
}

/* The product is 1 + 2^-11 + 2^-24, and an f32 would lose its last term. */
/* Verifies: LIB-1 */
static void tflite_multiplies_the_scales_exactly_and_onnx_does_not(void **state) {
    (void)state;
    exactq_desc desc = job_of(EXACTQ_REQUANTIZE, EXACTQ_TFLITE);
    desc.rank = 0;
    desc.out = EXACTQ_I32;
    desc.scale = desc.w_scale = (float[]){1 + 0x1p-12F};
    desc.w_scale_count = 1;
    desc.out_scale = 1;
    assert_gives(desc, (int32_t[]){1 << 24}, (int32_t[]){(1 << 24) + (1 << 13) + 1}, 4);
    desc.dialect = EXACTQ_ONNX;
    assert_gives(desc, (int32_t[]){1 << 24}, (int32_t[]){(1 << 24) + (1 << 13)}, 4);
}

/* Verifies: LAYOUT-1 */
static void one_value_may_serve_every_channel(void **state) {
    (void)state;
    const int8_t x[] = {1, 1, 1, -9, -9, -9};
    exactq_desc desc = job_of(EXACTQ_REQUANTIZE, EXACTQ_TFLITE);
    desc.in = EXACTQ_I8;
    desc.layout = EXACTQ_PER_AXIS;
    desc.axis = 1;
    desc.param_count = 3;
    desc.scale = (float[]){3, 6, 9};
    desc.bias_count = 1;
    desc.bias = (int32_t[]){10, 20, 30};
    assert_gives(desc, x, (int8_t[]){11, 22, 33, 1, 2, 3}, 6);
    desc.w_scale_count = 1;
    desc.w_scale = (float[]){2};
    assert_gives(desc, x, (int8_t[]){22, 22, 22, 2, 2, 2}, 6);
    desc.bias_count = 3;
    assert_gives(desc, x, (int8_t[]){22, 42, 62, 2, 22, 42}, 6);

    /* Planning would not end if it visited each of these channels. */
    desc.bias_count = 1;
    desc.shape = (size_t[]){0, SIZE_MAX};
    desc.param_count = SIZE_MAX;
    assert_int_equal(exactq_apply(&desc, NULL, NULL), EXACTQ_OK);
    desc.shape = (size_t[]){5, 0};
    desc.param_count = 0;
    assert_int_equal(exactq_apply(&desc, NULL, NULL), EXACTQ_OK);
}

/* Verifies: RULE-1, LIB-1 */
static void rescale_from_64_bits(void **state) {
    (void)state;
    const int64_t one = 1;
    const struct {
        int64_t x;
        int32_t multiplier, shift;
        int16_t y;
    } cases[] = {
        {3, 1 << 30, 0, 2},
        {-3, 1 << 30, 0, -1},
        {32768, INT32_MAX, 0, 32767},
        {-32768, INT32_MAX, 0, -32767}, /* the multiplier stops at 32767 */
        {32768, 0x18000, 0, 2},
        {32768, 0x17fff, 0, 1},
        {5 * (one << 31), 1 << 30, -31, 3},
        {5 * (one << 31) - 1, 1 << 30, -31, 2},
        {-5 * (one << 55), 1 << 30, -55, -2},
        {-5 * (one << 55) - 1, 1 << 30, -55, -3}, /* more bits than an f64 has */
        {INT64_MAX, INT32_MAX, -63, 1},
        {INT64_MIN, INT32_MAX, INT32_MIN, 0},
        {INT64_MIN, 1 << 30, 0, -32768},
        {1, 1 << 16, INT32_MAX, 32767},
        {INT64_MAX, 0x7fff, INT32_MAX, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        exactq_desc d;
        assert_gives(WITH(RESCALE, TFLITE_16X8, d.rank = 0, d.in = EXACTQ_I64, d.out = EXACTQ_I16,
                          d.multiplier = &cases[i].multiplier, d.shift = &cases[i].shift),
                     &cases[i].x, &cases[i].y, 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sum_with_the_bias_never_wraps),
        cmocka_unit_test(a_bias_keeps_a_core_in_32_bit_lanes),
        cmocka_unit_test(a_33_bit_difference_survives_a_shift_of_minus_32),
        cmocka_unit_test(tflite_multiplies_the_scales_exactly_and_onnx_does_not),
        cmocka_unit_test(one_value_may_serve_every_channel),
        cmocka_unit_test(a_tiny_ratio_sees_all_of_the_sum),
        cmocka_unit_test(rescale_from_64_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
