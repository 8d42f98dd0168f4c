/* The calls that choose parameters: what they give and refuse, and that a refusal writes nothing.
 */
#include "api_fixture.h"

#include <float.h>

/* Verifies: REFUSE-10, REFUSE-15 */
static void split_multiplier(void **state) {
    (void)state;
    int32_t m = 7;
    int32_t s = 7;
    assert_int_equal(exactq_split_multiplier(EXACTQ_TVM, 1, NULL, &s), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_split_multiplier(EXACTQ_TVM, 1, &m, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_split_multiplier(EXACTQ_ONNX, 1, &m, &s), EXACTQ_ERROR_DIALECT);
    const double bad[] = {-DBL_TRUE_MIN, -1, INFINITY, NAN};
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(exactq_split_multiplier(EXACTQ_TVM, bad[i], &m, &s), EXACTQ_ERROR_REAL);
    assert_true(m == 7 && s == 7);
    assert_int_equal(exactq_split_multiplier(EXACTQ_TVM, -0.0, &m, &s), EXACTQ_OK);
    assert_true(m == 0 && s == 0);
}

/* Verifies: REFUSE-8, REFUSE-11, REFUSE-15 */
static void choose_params(void **state) {
    (void)state;
    exactq_params p = {.scale = 7};
    assert_int_equal(exactq_choose_params(EXACTQ_ONNX, EXACTQ_U8, 0, 1, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_choose_params(EXACTQ_TVM, EXACTQ_U8, 0, 1, &p), EXACTQ_ERROR_DIALECT);
    assert_int_equal(exactq_choose_params(EXACTQ_PYTORCH, EXACTQ_I8, 0, 1, &p), EXACTQ_ERROR_TYPES);
    assert_int_equal(exactq_choose_params(EXACTQ_ONE, EXACTQ_U16, 0, 1, &p), EXACTQ_ERROR_TYPES);
    const float bad[][2] = {{1, 0},   {-INFINITY, 0}, {0, INFINITY},
                            {NAN, 0}, {0, NAN},       {-FLT_MAX, FLT_MAX}};
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(exactq_choose_params(EXACTQ_ONNX, EXACTQ_U8, bad[i][0], bad[i][1], &p),
                         EXACTQ_ERROR_MIN_MAX);
    assert_true(p.scale == 7);
}

/* Verifies: REFUSE-8, REFUSE-13, REFUSE-15, RULE-7 */
static void min_max(void **state) {
    (void)state;
    const float x[6] = {0, NAN, -0.0F, 0, 0, NAN};
    float min = 7;
    float max = 7;
    exactq_desc desc = job_of(EXACTQ_DEQUANTIZE, EXACTQ_ONNX);
    assert_int_equal(exactq_min_max(NULL, x, &min, &max), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_ERROR_TYPES);
    desc.in = EXACTQ_F32;
    assert_int_equal(exactq_min_max(&desc, NULL, &min, &max), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_min_max(&desc, x, NULL, &max), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_min_max(&desc, x, &min, NULL), EXACTQ_ERROR_NULL);
    desc.layout = EXACTQ_PER_AXIS;
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_ERROR_PARAM_COUNT);
    desc.block = 2;
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_ERROR_BLOCK);
    assert_true(min == 7 && max == 7);

    desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    desc.out = 0;
    desc.y_row_stride = 1;
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_OK);
    assert_memory_equal(((float[]){min, max}), ((float[]){-0.0F, 0}), 2 * sizeof min);

    desc.out = EXACTQ_E8M0;
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_OK);

    desc.y_row_stride = 0;
    desc.shape = (size_t[]){0, 3};
    desc.layout = EXACTQ_OI;
    desc.param_count = 0;
    assert_int_equal(exactq_min_max(&desc, NULL, NULL, NULL), EXACTQ_OK);
    desc.dialect = EXACTQ_ONE;
    desc.out = EXACTQ_I8;
    assert_int_equal(exactq_dynamic_quantize(&desc, NULL, NULL, NULL), EXACTQ_OK);
    exactq_params params;
    desc.shape = (size_t[]){1, 0};
    desc.param_count = 1;
    assert_int_equal(exactq_dynamic_quantize(&desc, NULL, NULL, &params), EXACTQ_OK);
    assert_true(params.scale == 1e-5F);
}

/* Verifies: REFUSE-11, REFUSE-12, REFUSE-16 */
static void dynamic_quantize(void **state) {
    (void)state;
    enum { CHANNELS = 600 };
    static float x[CHANNELS];
    static int8_t y[CHANNELS];
    static exactq_params params[CHANNELS];
    static const char zeros[sizeof params];
    exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONE);
    desc.shape = (size_t[]){CHANNELS, 1};
    desc.layout = EXACTQ_OI;
    desc.param_count = CHANNELS;
    for (size_t i = 0; i < CHANNELS; i++)
        x[i] = 1;

    assert_int_equal(exactq_dynamic_quantize(NULL, x, y, params), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_dynamic_quantize(&desc, x, y, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_dynamic_quantize(&desc, x, x, params), EXACTQ_ERROR_OVERLAP);
    for (size_t bad = 0; bad < CHANNELS; bad += CHANNELS - 1) {
        x[bad] = INFINITY;
        assert_int_equal(exactq_dynamic_quantize(&desc, x, y, params), EXACTQ_ERROR_MIN_MAX);
        x[bad] = 1;
    }
    desc.out_max = 1;
    assert_int_equal(exactq_dynamic_quantize(&desc, x, y, params), EXACTQ_ERROR_CLAMP);
    desc.dialect = EXACTQ_TVM;
    assert_int_equal(exactq_dynamic_quantize(&desc, x, y, params), EXACTQ_ERROR_DIALECT);
    assert_memory_equal(y, zeros, sizeof y);
    assert_memory_equal(params, zeros, sizeof params);
}

/* The clamp is set if `out_max` is not 0. */
typedef struct chooser_case {
    exactq_dialect dialect;
    exactq_type out;
    bool symmetric;
    int32_t out_min, out_max;
    float min, max, scale;
    int32_t zero_point;
    int y_of_min, y_of_max;
} chooser_case;

static exactq_desc desc_of(const chooser_case *c) {
    static const size_t shape[] = {1, 2};
    return (exactq_desc){.size = sizeof(exactq_desc),
                         .dialect = c->dialect,
                         .in = EXACTQ_F32,
                         .out = c->out,
                         .rank = 2,
                         .shape = shape,
                         .param_count = 1,
                         .symmetric = c->symmetric,
                         .clamp = c->out_max != 0,
                         .out_min = c->out_min,
                         .out_max = c->out_max,
                         .no_saturate = true};
}

static void assert_chooses(exactq_desc desc, const chooser_case *c) {
    exactq_params chosen;
    exactq_params used;
    uint8_t y[4];
    assert_int_equal(exactq_choose(&desc, c->min, c->max, &chosen), EXACTQ_OK);
    assert_true(chosen.scale == c->scale && chosen.zero_point == c->zero_point);
    assert_int_equal(exactq_dynamic_quantize(&desc, (float[]){c->min, c->max}, y, &used),
                     EXACTQ_OK);
    assert_true(used.scale == (c->scale == 0 ? 1 : c->scale) && used.zero_point == c->zero_point);
    if (c->out == EXACTQ_I16)
        assert_memory_equal(y, ((int16_t[]){(int16_t)c->y_of_min, (int16_t)c->y_of_max}), 4);
    else if (c->out == EXACTQ_I4 || c->out == EXACTQ_U4)
        assert_int_equal(y[0], (c->y_of_min & 15) | (c->y_of_max & 15) << 4);
    else
        assert_memory_equal(y, ((uint8_t[]){(uint8_t)c->y_of_min, (uint8_t)c->y_of_max}), 2);
}

/* Verifies: RULE-4, RULE-8 */
static void symmetric_and_narrowed_choosers(void **state) {
    (void)state;
    static const chooser_case cases[] = {
        {EXACTQ_ONNX, EXACTQ_I4, false, 0, 0, -10, 20, 2, -3, -8, 7},
        {EXACTQ_ONNX, EXACTQ_I8, false, -64, 64, -64, 192, 2, -32, -64, 64},
        {EXACTQ_ONNX, EXACTQ_I8, false, 0, 0, 0, 0x1p-120F, 1, 0, 0, 0},
        {EXACTQ_ONNX, EXACTQ_U8, false, 0, 127, 0, 255, 1, 0, 0, 127},    /* a mere clamp */
        {EXACTQ_ONNX, EXACTQ_U8, true, 0, 127, -127, 127, 2, 64, 0, 128}, /* not even that */
        {EXACTQ_ONNX, EXACTQ_U8, true, 0, 0, 0, 0, 1, 0, 0, 0},
        {EXACTQ_ONNX_QUANTIZER, EXACTQ_U8, false, 0, 127, -54, 200, 2, 27, 0, 127},
        {EXACTQ_PYTORCH_OBSERVER, EXACTQ_I8, false, -127, 127, -8, 500, 2, -123, -127, 127},
        {EXACTQ_PYTORCH_OBSERVER, EXACTQ_U4, false, 0, 0, 0, 0, 0x1p-23F, 0, 0, 0},
        {EXACTQ_PYTORCH_OBSERVER, EXACTQ_U8, true, 0, 0, -255, 255, 2, 128, 0, 255},
        {EXACTQ_PYTORCH_OBSERVER, EXACTQ_U8, true, 0, 127, -127, 127, 2, 63, 0, 127},
        {EXACTQ_PYTORCH_OBSERVER, EXACTQ_I8, true, 0, 127, -127, 127, 2, 0, 0, 64},
        {EXACTQ_TFLITE, EXACTQ_I8, true, 0, 0, -254, 5, 2, 0, -127, 3},
        {EXACTQ_TFLITE, EXACTQ_I8, true, -128, 2, -254, 5, 2, 0, -127, 2},
        {EXACTQ_TFLITE, EXACTQ_I8, true, -128, -128, -254, 5, 2, 0, -128, -128},
        {EXACTQ_TFLITE, EXACTQ_I8, true, -9, 127, 0, 0, 5e-7F / 127, 0, 0, 0},
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, false, 0, 0, -10, 500, 2, -123, -128, 127},
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, false, 0, 0, 0, 0, 1, 0, 0, 0},
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, true, 0, 0, -5, 254, 2, 0, -3, 127},
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, true, 0, 0, 0, 0, 1, 0, 0, 0},
        /* The reciprocal of the scale would give 63. */
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, true, 0, 0, -11, 5.5F, 11.0F / 127, 0, -127, 64},
        /* 127 / max is infinite, and then the scale underflows too. */
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, true, 0, 0, 0, 0x7fp-140F, 0x1p-140F, 0, 0, 127},
        {EXACTQ_TFLITE_HYBRID, EXACTQ_I8, true, 0, 0, 0, 0x1p-149F, 0, 0, 0, 0},
        {EXACTQ_ABSMAX, EXACTQ_I4, false, 0, 0, -14, 5, 2, 0, -7, 2},
        {EXACTQ_ABSMAX, EXACTQ_I8, true, 0, 0, 0, 0, 0x1p-126F, 0, 0, 0},
        {EXACTQ_ABSMAX, EXACTQ_F8E4M3FN, false, 0, 0, -896, 2, 2, 0, 0xfe, 0x38},
        {EXACTQ_ABSMAX, EXACTQ_F8E5M2, true, 0, 0, 0, 0, 0, 0, 0, 0},
        /* The scale rounds down, so the quotient is 600 and saturates. */
        {EXACTQ_ABSMAX, EXACTQ_F8E4M3FN, true, 0, 0, 0, 0x258p-149F, 0x1p-149F, 0, 0, 0x7e},
        {EXACTQ_ONE_FLOORED, EXACTQ_I16, false, 0, 0, 0, 1e-6F, 1e-8F, 0, 0, 100},
        {EXACTQ_ONE_FLOORED, EXACTQ_I8, true, 0, 0, -254, 5, 2, 0, -127, 3},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        exactq_desc desc = desc_of(&cases[i]);
        for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
            if (exactq_isa_available(desc.isa))
                assert_chooses(desc, &cases[i]);
        }
    }
}

/* Verifies: LAYOUT-3 */
static void tflites_i8_weights_are_symmetric(void **state) {
    (void)state;
    const chooser_case weights = {EXACTQ_TFLITE, EXACTQ_I8, false, 0, 0, -254, 1, 2, 0, -127, 1};
    const chooser_case others = {EXACTQ_TFLITE, EXACTQ_I8, false, 0, 0, -254, 1, 1, 126, -128, 127};
    exactq_desc desc = desc_of(&weights);
    desc.layout = EXACTQ_PER_AXIS;
    assert_chooses(desc, &others);
    desc.layout = EXACTQ_OI;
    assert_chooses(desc, &weights);
    desc.rank = 4;
    desc.shape = (size_t[]){1, 2, 1, 1};
    desc.layout = EXACTQ_OHWI;
    assert_chooses(desc, &weights);
    desc.layout = EXACTQ_IHWC;
    assert_chooses(desc, &weights);
}

static void assert_refused(exactq_desc desc, exactq_status status) {
    exactq_params params = {.scale = 7};
    uint8_t y[4] = {7};
    assert_int_equal(exactq_choose(&desc, -FLT_MAX, FLT_MAX, &params), status);
    assert_int_equal(exactq_dynamic_quantize(&desc, (float[]){-FLT_MAX, FLT_MAX}, y, &params),
                     status);
    assert_true(params.scale == 7 && y[0] == 7);
}

/* Verifies: REFUSE-3, REFUSE-8, REFUSE-11, REFUSE-16 */
static void choices_that_a_dialect_lacks(void **state) {
    (void)state;
#define CHOOSING(name, type, ...)                                                                  \
    desc_of(&(chooser_case){.dialect = EXACTQ_##name, .out = EXACTQ_##type, __VA_ARGS__})
    assert_refused(CHOOSING(ONE, U8, .symmetric = true), EXACTQ_ERROR_SYMMETRIC);
    assert_refused(CHOOSING(TFLITE, I16, .symmetric = true), EXACTQ_ERROR_SYMMETRIC);
    assert_refused(CHOOSING(ABSMAX, U8, .symmetric = true), EXACTQ_ERROR_TYPES);
    assert_refused(CHOOSING(ABSMAX, F8E5M2, .out_max = 1), EXACTQ_ERROR_CLAMP);
    assert_refused(CHOOSING(ONNX, I8, .out_min = 1, .out_max = 9), EXACTQ_ERROR_CLAMP);
    assert_refused(CHOOSING(PYTORCH_OBSERVER, I8, .out_min = -9, .out_max = -1),
                   EXACTQ_ERROR_CLAMP);
    assert_refused(CHOOSING(ONNX, I8, .out_max = 1), EXACTQ_ERROR_MIN_MAX);
    assert_refused(CHOOSING(PYTORCH_OBSERVER, I8, .symmetric = false), EXACTQ_ERROR_MIN_MAX);
    assert_refused(CHOOSING(TFLITE_HYBRID, I8, .symmetric = false), EXACTQ_ERROR_MIN_MAX);
    exactq_desc desc = CHOOSING(ONNX, I8, .symmetric = true);
    desc.scale_type = EXACTQ_F16;
    assert_refused(desc, EXACTQ_ERROR_SCALE_TYPE);
    assert_int_equal(exactq_choose(NULL, 0, 1, &(exactq_params){0}), EXACTQ_ERROR_NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(split_multiplier),
        cmocka_unit_test(choose_params),
        cmocka_unit_test(min_max),
        cmocka_unit_test(dynamic_quantize),
        cmocka_unit_test(symmetric_and_narrowed_choosers),
        cmocka_unit_test(tflites_i8_weights_are_symmetric),
        cmocka_unit_test(choices_that_a_dialect_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
