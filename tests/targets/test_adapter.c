/* What an adapter declares decides what its kernel is asked. */
#include "misbehaving.h"
#include "probe.h"
#include "worker/serve.h"

static target *open_kernel(const char *file) {
    message error;
    return must_open(target_open_kernel(file, &error), &error);
}

static void calls_outside_the_declaration_are_skipped(void **state) {
    (void)state;
    target *kernel = open_kernel(MODEST_KERNEL);
    assert_true(kernel->third_party);
    assert_works(kernel);
    probe attempt = probe_rescale(PROBE_COUNT);
    ref_call inside = attempt.call;
    ref_call outside[] = {inside, inside, inside, inside, inside, inside, inside};
    outside[0].op = REF_REQUANTIZE;
    outside[1].variant = ref_variant_named(REF_RESCALE, "tvm-upward");
    outside[2].in = REF_I8;
    outside[3].out = REF_I8;
    outside[4].layout = REF_PER_AXIS;
    outside[5].out_min = outside[5].out_max = inside.out_zero_point;
    outside[6].shape.dims[0] = 101;
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
        attempt.call = outside[i];
        probe_expect(&attempt, kernel, NULL, OUTCOME_SKIPPED, "outside what the kernel declares");
    }
    attempt.call = inside;
    for (int shift = -4; shift <= 21; shift++) {
        ref_put(&attempt.call.shift, 0, shift);
        bool declared = shift >= -3 && shift <= 20;
        probe_expect(&attempt, kernel, NULL, declared ? OUTCOME_ANSWERED : OUTCOME_SKIPPED, NULL);
    }
    probe_free(&attempt);
    target_close(kernel);
}

static void the_declared_over_read_is_allowed_and_no_more(void **state) {
    (void)state;
    target *kernel = open_kernel(MODEST_KERNEL);
    probe attempt = probe_rescale(PROBE_COUNT);
    ref_put(&attempt.call.out_zero_point, 0, READ_PAST_X);
    ref_put(&attempt.call.shift, 0, MODEST_OVER_READ - 1);
    probe_expect(&attempt, kernel, NULL, OUTCOME_ANSWERED, NULL);
    ref_put(&attempt.call.shift, 0, MODEST_OVER_READ);
    probe_expect(&attempt, kernel, NULL, OUTCOME_FAILED, "outside x");
    probe_free(&attempt);
    target_close(kernel);
}

static void undeclared_modifiers_are_dropped(void **state) {
    (void)state;
    target *kernel = open_kernel(MODEST_KERNEL);
    probe attempt = probe_rescale(PROBE_COUNT + 1);
    ref_put(&attempt.call.out_zero_point, 0, OBSERVE);
    modifiers how = {.x_offset = 5,
                     .y_offset = 7,
                     .in_place = true,
                     .rounding = 1,
                     .flush_to_zero = true,
                     .traps = true,
                     .sticky_flags = true};
    probe_expect(&attempt, kernel, &how, OUTCOME_ANSWERED, NULL);
    const int32_t *seen = attempt.result.y.data;
    assert_false(seen[SEEN_ROUNDING] || seen[SEEN_FLUSH] || seen[SEEN_FLAGS] ||
                 seen[SEEN_IN_PLACE]);
    assert_int_equal((seen[SEEN_X_ADDRESS] | seen[SEEN_Y_ADDRESS]) % MODEST_ALIGNMENT, 0);
    probe_free(&attempt);
    target_close(kernel);
}

static void every_layout_arrives_as_a_plain_axis(void **state) {
    (void)state;
    static const struct {
        ref_layout layout;
        int axis;
        int32_t seen[4]; /* outer, channels, inner, axis */
    } rows[] = {{REF_PER_TENSOR, 0, {1, 1, 210, 0}},
                {REF_PER_AXIS, -2, {6, 5, 7, 2}},
                {REF_OHWI, 0, {1, 2, 105, 0}},
                {REF_IHWC, 0, {30, 7, 1, 3}}};
    target *kernel = open_kernel(MISBEHAVING_KERNEL);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        probe attempt = {.call = {.op = REF_RESCALE,
                                  .variant = ref_variant_named(REF_RESCALE, "tflite"),
                                  .in = REF_I32,
                                  .out = REF_I32,
                                  .shape = {4, {2, 3, 5, 7}},
                                  .layout = rows[i].layout,
                                  .axis = rows[i].axis}};
        call_allocate(&attempt.call);
        ref_put(&attempt.call.out_zero_point, 0, OBSERVE);
        attempt.result = result_allocate(&attempt.call);
        probe_expect(&attempt, kernel, NULL, OUTCOME_ANSWERED, NULL);
        assert_memory_equal((int32_t *)attempt.result.y.data + SEEN_OUTER, rows[i].seen,
                            sizeof rows[i].seen);
        probe_free(&attempt);
    }
    target_close(kernel);
}

static void a_file_that_is_no_kernel_is_refused(void **state) {
    (void)state;
    static const char *const rows[][2] = {{"missing.so", "missing.so: No such file"},
                                          {"Makefile", "invalid ELF header"},
                                          {KERNEL_WITHOUT_ADAPTER, "does not export exactq_kernel"},
                                          {OUTDATED_KERNEL, "rebuild it"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        message error;
        assert_null(target_open_kernel(rows[i][0], &error));
        assert_contains(error.text, rows[i][1]);
    }
}

static bool skip_everything(const exactq_call *call) {
    (void)call;
    return false;
}

static void a_bad_declaration_is_refused_by_field(void **state) {
    (void)state;
    const exactq_adapter good = {.version = EXACTQ_ADAPTER_VERSION,
                                 .run = skip_everything,
                                 .ops = EXACTQ_BIT(EXACTQ_QUANTIZE),
                                 .in_types = EXACTQ_BIT(EXACTQ_F32),
                                 .out_types = EXACTQ_BIT(EXACTQ_I8)};
    static const char *const fields[] = {".version",   ".run",       ".ops",
                                         ".in_types",  ".out_types", ".dialects",
                                         ".over_read", ".alignment", ".shift"};
    exactq_adapter bad[] = {good, good, good, good, good, good, good, good, good};
    bad[0].version = 0;
    bad[1].run = NULL;
    bad[2].ops = EXACTQ_QUANTIZE;
    bad[3].in_types = 0;
    bad[4].out_types = EXACTQ_U8;
    bad[5].dialects = EXACTQ_ONNX;
    bad[6].over_read = 4097;
    bad[7].alignment = 24;
    bad[8].shift = (exactq_limits)EXACTQ_BETWEEN(0, -31);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        server serving = {0};
        server_adopt(&serving, &bad[i]);
        assert_contains(serving.hello.problem, fields[i]);
        assert_null(serving.on.run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_outside_the_declaration_are_skipped),
        cmocka_unit_test(the_declared_over_read_is_allowed_and_no_more),
        cmocka_unit_test(undeclared_modifiers_are_dropped),
        cmocka_unit_test(every_layout_arrives_as_a_plain_axis),
        cmocka_unit_test(a_file_that_is_no_kernel_is_refused),
        cmocka_unit_test(a_bad_declaration_is_refused_by_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
