/* The calls that choose parameters: what they refuse, and that a refusal writes nothing. */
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
    assert_int_equal(exactq_choose_params(EXACTQ_ONNX, EXACTQ_I8, 0, 1, &p), EXACTQ_ERROR_TYPES);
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
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_OK);
    assert_memory_equal(((float[]){min, max}), ((float[]){-0.0F, 0}), 2 * sizeof min);

    desc.shape = (size_t[]){0, 3};
    desc.layout = EXACTQ_OI;
    desc.param_count = 0;
    assert_int_equal(exactq_min_max(&desc, NULL, NULL, NULL), EXACTQ_OK);
    desc.dialect = EXACTQ_ONE;
    desc.out = EXACTQ_I8;
    assert_int_equal(exactq_dynamic_quantize(&desc, NULL, NULL, NULL), EXACTQ_OK);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(split_multiplier),
        cmocka_unit_test(choose_params),
        cmocka_unit_test(min_max),
        cmocka_unit_test(dynamic_quantize),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
