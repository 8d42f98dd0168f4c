/* Paths of planning that the workers do not reach, on each architecture: jobs too large to run
 * under an emulator, and the scalar kernels of another architecture than the host's. */
#include "../library/api_fixture.h"

/* Verifies: LIB-3 */
static void only_x86_vectors_stream_a_large_output(void **state) {
    (void)state;
    for (exactq_isa isa = EXACTQ_ISA_SCALAR; exactq_isa_name(isa); isa++) {
        if (!exactq_isa_available(isa))
            continue;
        exactq_desc desc = job_of(EXACTQ_DEQUANTIZE, EXACTQ_ONNX);
        desc.isa = isa;
        desc.shape = (size_t[]){8192, 8192};
        char *memory;
        char name[EXACTQ_KERNEL_NAME_SIZE];
        exactq_plan_kernel(plan_of(&desc, &memory), name, sizeof name);
        free(memory);
        const bool streams = strstr(name, "+stream") != NULL;
        assert_int_equal(streams, isa >= EXACTQ_ISA_SSE41 && isa <= EXACTQ_ISA_AVX512);
    }
}

/* With 64-bit addresses, no machine has the memory for that many parameters. */
/* Verifies: REFUSE-15 */
static void a_plan_too_large_to_address_is_refused(void **state) {
    (void)state;
    if (SIZE_MAX > UINT32_MAX)
        skip();
    const size_t channels = (size_t)1 << 26;
    int32_t *zeros = calloc(channels, sizeof *zeros);
    assert_non_null(zeros);
    exactq_desc desc = job_of(EXACTQ_RESCALE, EXACTQ_TFLITE);
    desc.shape = (size_t[]){channels, 2};
    desc.layout = EXACTQ_OI;
    desc.param_count = channels;
    desc.multiplier = desc.shift = zeros;
    size_t bytes = 7;
    const exactq_status status = exactq_plan_size(&desc, &bytes);
    free(zeros);
    assert_int_equal(status, EXACTQ_ERROR_PLAN_MEMORY);
    assert_int_equal(bytes, 7);
}

static void assert_halved_twice(exactq_dialect dialect, int32_t shift, const int8_t wanted[6]) {
    const int32_t x[] = {-6, 6, -5, 5, -3, 3};
    int8_t y[6];
    exactq_desc desc = job_of(EXACTQ_RESCALE, dialect);
    desc.isa = EXACTQ_ISA_SCALAR;
    desc.multiplier = (int32_t[]){1 << 30};
    desc.shift = &shift;
    assert_int_equal(exactq_apply(&desc, x, y), EXACTQ_OK);
    assert_memory_equal(y, wanted, sizeof y);
}

/* Verifies: RESCALE-1, RESCALE-4 */
static void the_scalar_kernels_round_twice(void **state) {
    (void)state;
    assert_halved_twice(EXACTQ_TFLITE, 0, (int8_t[]){-3, 3, -2, 3, -1, 2});
    assert_halved_twice(EXACTQ_TFLITE, -1, (int8_t[]){-2, 2, -1, 2, -1, 1});
    assert_halved_twice(EXACTQ_NEON_DOUBLE, -1, (int8_t[]){-1, 2, -1, 2, 0, 1});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_x86_vectors_stream_a_large_output),
        cmocka_unit_test(a_plan_too_large_to_address_is_refused),
        cmocka_unit_test(the_scalar_kernels_round_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
