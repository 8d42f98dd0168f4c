/* The calls of the public API, apart from what their kernels compute. */
#include "api_fixture.h"

/* Verifies: QUANT-1, DEQUANT-1 */
static void the_short_calls(void **state) {
    (void)state;
    const float x[] = {45.5F, -3e9F, NAN};
    int8_t q[3];
    float y[3];
    assert_int_equal(exactq_quantize(EXACTQ_ONNX, x, 3, 7, 1, EXACTQ_I8, q), EXACTQ_OK);
    assert_memory_equal(q, ((int8_t[]){7, -128, 1}), sizeof q);
    assert_int_equal(exactq_dequantize(EXACTQ_ONNX, EXACTQ_I8, q, 3, 7, 1, y), EXACTQ_OK);
    assert_memory_equal(y, ((float[]){42, -903, 0}), sizeof y);
    assert_int_equal(exactq_quantize(EXACTQ_ONNX, NULL, 0, 7, 1, EXACTQ_I8, NULL), EXACTQ_OK);
    assert_int_equal(exactq_quantize(EXACTQ_ONNX, NULL, 3, 7, 1, EXACTQ_I8, q), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_dequantize(EXACTQ_ONNX, EXACTQ_I8, q, 3, 7, 1, NULL),
                     EXACTQ_ERROR_NULL);
}

/* Verifies: REFUSE-12, REFUSE-15, LIB-4 */
static void buffers(void **state) {
    (void)state;
    exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    char *memory;
    const exactq_plan *plan = plan_of(&desc, &memory);
    char room[64] = {0};
    for (int y = 0; y < 40; y++) {
        const exactq_status wanted = y + 6 <= 8 || y >= 8 + 24 ? EXACTQ_OK : EXACTQ_ERROR_OVERLAP;
        assert_int_equal(exactq_apply(&desc, room + 8, room + y), wanted);
        assert_int_equal(exactq_run(plan, room + 8, room + y), wanted);
    }
    assert_int_equal(exactq_run(plan, NULL, room), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_run(plan, room, NULL), EXACTQ_ERROR_NULL);
    desc.out = EXACTQ_I32;
    assert_int_equal(exactq_apply(&desc, room, room), EXACTQ_OK);
    assert_int_equal(exactq_apply(&desc, room, room + 4), EXACTQ_ERROR_OVERLAP);
    free(memory);
}

/* Verifies: REFUSE-15 */
static void misused_plans(void **state) {
    (void)state;
    const exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    char memory[1024] = {0};
    size_t bytes;
    const exactq_plan *plan = NULL;
    assert_int_equal(exactq_apply(NULL, memory, memory), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_plan_size(&desc, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_plan_size(NULL, &bytes), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_plan_init(NULL, memory, sizeof memory, &plan), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_plan_size(&desc, &bytes), EXACTQ_OK);
    assert_in_range(bytes, 1, sizeof memory);
    assert_int_equal(exactq_plan_init(&desc, NULL, bytes, &plan), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_plan_init(&desc, memory, bytes, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_plan_init(&desc, memory, bytes - 1, &plan), EXACTQ_ERROR_PLAN_MEMORY);
    assert_int_equal(exactq_run(plan, memory, memory), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_run_range(plan, memory, memory, 0, 0), EXACTQ_ERROR_NULL);
}

/* Verifies: REFUSE-15 */
static void questions_about_no_plan(void **state) {
    (void)state;
    char name[8] = "stale";
    assert_int_equal(exactq_plan_granule(NULL), 1);
    assert_int_equal(exactq_plan_isa(NULL), EXACTQ_ISA_BEST);
    assert_string_equal(exactq_plan_kernel(NULL, name, sizeof name), "");
    assert_null(exactq_plan_kernel(NULL, NULL, sizeof name));

    const exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    char *memory;
    assert_null(exactq_plan_kernel(plan_of(&desc, &memory), NULL, sizeof name));
    free(memory);
}

/* Verifies: REFUSE-15, LIB-2 */
static void ranges_never_share_a_byte(void **state) {
    (void)state;
    const exactq_type types[] = {EXACTQ_I8, EXACTQ_U4, EXACTQ_I2};
    const float x[6] = {0};
    char y[6] = {0};
    for (size_t i = 0; i < 3; i++) {
        exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
        desc.out = types[i];
        char *memory;
        const exactq_plan *plan = plan_of(&desc, &memory);
        const size_t granule = (size_t)1 << i;
        assert_int_equal(exactq_plan_granule(plan), granule);
        for (size_t cut = 0; cut <= 8; cut++) {
            const bool valid = cut == 6 || (cut < 6 && cut % granule == 0);
            assert_int_equal(exactq_run_range(plan, x, y, 0, cut),
                             valid ? EXACTQ_OK : EXACTQ_ERROR_RANGE);
            assert_int_equal(exactq_run_range(plan, x, y, cut, 6),
                             valid ? EXACTQ_OK : EXACTQ_ERROR_RANGE);
        }
        free(memory);
    }
}

/* Verifies: LIB-6 */
static void a_plan_outlives_its_descriptor(void **state) {
    (void)state;
    float scale[] = {1, 2, 4};
    int32_t zero_point[] = {1, 2, 3};
    exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    desc.layout = EXACTQ_PER_AXIS;
    desc.axis = -1;
    desc.param_count = desc.zero_point_count = 3;
    desc.scale = scale;
    desc.zero_point = zero_point;
    char *memory;
    const exactq_plan *plan = plan_of(&desc, &memory);
    memset(&desc, 0xff, sizeof desc);
    memset(scale, 0xff, sizeof scale);
    memset(zero_point, 0xff, sizeof zero_point);
    int8_t y[6];
    assert_int_equal(exactq_run(plan, (float[]){8, 8, 8, -8, -8, -8}, y), EXACTQ_OK);
    assert_memory_equal(y, ((int8_t[]){9, 6, 5, -7, -2, 1}), sizeof y);
    free(memory);
}

/* A slower core would give the same bits, so only the name shows that a fast one was chosen. */
/* Verifies: LIB-3 */
static void planning_chooses_the_cheapest_core(void **state) {
    (void)state;
    exactq_desc desc = job_of(EXACTQ_RESCALE, EXACTQ_TVM_UPWARD);
    assert_kernel(&desc, "once_up8");
    desc.multiplier = (int32_t[]){1 << 30};
    assert_kernel(&desc, "power_of_two8");
    desc.shift = (int32_t[]){4};
    assert_kernel(&desc, "once_up+narrow8");
    desc.out = EXACTQ_I32;
    assert_kernel(&desc, "whole_and_fraction");
    desc.shift = (int32_t[]){32};
    assert_kernel(&desc, "fixed_point_wide");

    desc = job_of(EXACTQ_RESCALE, EXACTQ_TFLITE);
    desc.isa = EXACTQ_ISA_SCALAR;
    desc.multiplier = (int32_t[]){INT32_MAX - 128};
    assert_kernel(&desc, "twice_unsigned8");
    desc.multiplier = (int32_t[]){INT32_MAX - 127};
    assert_kernel(&desc, "twice_away8");

    desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    const exactq_isa best = exactq_best_isa();
    const bool has_fma =
        best != EXACTQ_ISA_SCALAR && best != EXACTQ_ISA_SSE41 && best != EXACTQ_ISA_ARMV7;
    assert_kernel(&desc, has_fma ? "fma_divide8" : "divide8");
    desc.scale = (float[]){0x1.7ffffep0F};
    assert_kernel(&desc, "divide8");

    enum { MANY = 1 << 15 };
    static float scales[MANY];
    for (size_t i = 0; i < MANY; i++)
        scales[i] = 0.1F;
    desc.scale = scales;
    desc.layout = EXACTQ_OI;
    for (size_t channels = MANY - 1; channels <= MANY; channels++) {
        for (size_t run = 2; run <= 3; run++) {
            desc.shape = (size_t[]){channels, run};
            desc.param_count = channels;
            const bool divides = !has_fma || (channels == MANY && run == 2);
            assert_kernel(&desc, divides ? "divide8" : "fma_divide8");
        }
    }
}

/* Verifies: LIB-3 */
static void names(void **state) {
    (void)state;
    exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_XNNPACK);
    char *memory;
    assert_int_equal(exactq_plan_isa(plan_of(&desc, &memory)), exactq_best_isa());
    free(memory);

    desc.isa = EXACTQ_ISA_SCALAR;
    const exactq_plan *plan = plan_of(&desc, &memory);
    char name[32] = "unchanged";
    assert_string_equal(exactq_plan_kernel(plan, name, 0), "unchanged");
    assert_string_equal(exactq_plan_kernel(plan, name, 4), "sca");
    assert_string_equal(exactq_plan_kernel(plan, name, sizeof name), "scalar/multiply8");
    free(memory);

    assert_string_equal(exactq_isa_name(EXACTQ_ISA_BEST), "native");
    assert_string_equal(exactq_isa_name(EXACTQ_ISA_Z15), "z15");
    assert_string_equal(exactq_isa_name(EXACTQ_ISA_CORTEX_M4), "cortex-m4");
    assert_null(exactq_isa_name(EXACTQ_ISA_RVV + 1));
    assert_string_equal(exactq_dialect_name(EXACTQ_ONNX), "ONNX");
    assert_string_equal(exactq_dialect_name(EXACTQ_TFLITE_SINGLE), "TFLITE_SINGLE");
    assert_string_equal(exactq_dialect_name(EXACTQ_XNNPACK_CVT), "XNNPACK_CVT");
    assert_null(exactq_dialect_name(0));
    assert_null(exactq_dialect_name(1000));
    assert_string_equal(exactq_version(), EXACTQ_VERSION);
    for (exactq_status status = EXACTQ_OK; status <= EXACTQ_ERROR_NOT_SMALL; status++)
        assert_non_null(exactq_status_message(status));
    assert_string_equal(exactq_status_message(EXACTQ_ERROR_NOT_SMALL + 1), "unknown status");
}

static void assert_large_output(exactq_isa isa, size_t count, size_t offset, const int8_t *x,
                                char *y) {
    exactq_desc desc = job_of(EXACTQ_DEQUANTIZE, EXACTQ_ONNX);
    desc.isa = isa;
    desc.rank = 1;
    desc.shape = &count;
    desc.scale = (float[]){2};
    memset(y, 0xff, 4 * count + offset + 1);
    assert_int_equal(exactq_apply(&desc, x, y + offset), EXACTQ_OK);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += memcmp(y + offset + 4 * i, &(float){(float)(2 * x[i])}, 4) != 0;
    assert_int_equal(wrong, 0);
    assert_int_equal((uint8_t)y[offset + 4 * count], 0xff);
}

/* Outputs of 32 MiB and more are streamed, which needs an aligned address. */
/* Verifies: LIB-4, DEQUANT-1 */
static void large_outputs(void **state) {
    (void)state;
    const size_t threshold = (size_t)8 << 20;
    int8_t *x = malloc(threshold + 64);
    char *y = malloc(4 * (threshold + 64));
    for (size_t i = 0; i < threshold + 64; i++)
        x[i] = (int8_t)(i % 251 - 125);
    for (exactq_isa isa = EXACTQ_ISA_SCALAR; exactq_isa_name(isa); isa++) {
        if (!exactq_isa_available(isa))
            continue;
        assert_large_output(isa, threshold - 1, 4, x, y);
        assert_large_output(isa, threshold, 1, x, y);
        assert_large_output(isa, threshold + 37, 4, x, y);
    }
    free(x);
    free(y);
}

/* Bytes are streamed by the kernel itself, in long ranges, which it must first align. */
/* Verifies: LIB-4, RESCALE-1 */
static void large_outputs_of_bytes(void **state) {
    (void)state;
    enum { THRESHOLD = 32 << 20, LONG_RANGE = 8192, PERIOD = 251 };
    int32_t *x = calloc(THRESHOLD, sizeof *x);
    if (!x) {
        skip(); /* on a Cortex-M4 */
        return;
    }
    int8_t *y = calloc(THRESHOLD + 1, 1);
    exactq_desc desc = job_of(EXACTQ_RESCALE, EXACTQ_TFLITE);
    desc.rank = 1;
    desc.multiplier = (int32_t[]){1 << 30};
    desc.shift = (int32_t[]){-1};
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        for (size_t trial = 0; trial < 3 && exactq_isa_available(desc.isa); trial++) {
            const size_t count = THRESHOLD - (trial == 0);
            const size_t begin = count - LONG_RANGE - 9;
            const size_t end = begin + LONG_RANGE - (trial == 1);
            for (size_t i = begin; i < end; i++)
                x[i] = 4 * ((int32_t)(i % PERIOD) - 125);
            memset(y + begin - 1, 127, count - begin + 1);
            desc.shape = &count;
            char *memory;
            assert_int_equal(exactq_run_range(plan_of(&desc, &memory), x, y, begin, end),
                             EXACTQ_OK);
            free(memory);
            for (size_t i = begin - 1; i < count; i++)
                assert_int_equal(y[i], i >= begin && i < end ? (int)(i % PERIOD) - 125 : 127);
        }
    }
    free(x);
    free(y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_short_calls),
        cmocka_unit_test(buffers),
        cmocka_unit_test(misused_plans),
        cmocka_unit_test(questions_about_no_plan),
        cmocka_unit_test(ranges_never_share_a_byte),
        cmocka_unit_test(a_plan_outlives_its_descriptor),
        cmocka_unit_test(planning_chooses_the_cheapest_core),
        cmocka_unit_test(names),
        cmocka_unit_test(large_outputs),
        cmocka_unit_test(large_outputs_of_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
