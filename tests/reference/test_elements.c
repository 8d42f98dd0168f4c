/* Single elements: the trace, saturation, and use from several threads. */
#include "case/case.h"

#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void append_step(void *context, const char *formula, const char *value) {
    message *steps = context;
    message_set(steps, "%s%s: %s\n", steps->text, formula, value);
}

static ref_call quantize(const char *dialect, ref_type in, ref_type out) {
    return (ref_call){REF_QUANTIZE, ref_variant_named(REF_QUANTIZE, dialect), .in = in, .out = out};
}

static ref_terms terms_of(const ref_call *call, double scale, double zero_point, double x) {
    ref_terms terms = ref_channel_terms(call, 0);
    terms.scale = scale;
    terms.zero_point = zero_point;
    terms.x = x;
    return terms;
}

static message trace_of(ref_call call, ref_terms terms) {
    message steps = {0};
    ref_y(&call, &terms, &(ref_trace){append_step, &steps});
    return steps;
}

/* Verifies: QUANT-5 */
static void test_trace_gives_each_step_exactly(void **state) {
    (void)state;
    const ref_call call = quantize("xnnpack", REF_F32, REF_I8);
    const message steps = trace_of(call, terms_of(&call, 14, 125, 91));
    assert_string_equal(steps.text, "r = f32(1 / s): 0.071428574621677398681640625\n"
                                    "v = f32(x * r): 6.500000476837158203125\n"
                                    "n = rne(v): 7\n"
                                    "n + z: 132\n"
                                    "y, in the output's type and range: 127\n");
}

/* Verifies: REF-1 */
static void test_trace_gives_extreme_values_in_hexadecimal(void **state) {
    (void)state;
    const ref_call call = quantize("onnx", REF_F32, REF_I8);
    const message steps = trace_of(call, terms_of(&call, 1, 0, 0x1p-100));
    assert_non_null(strstr(steps.text, "v = f32(x / s): 0x1p-100\nn = rne(v): 0\n"));
}

/* Verifies: RULE-4 */
static void test_reaching_a_limit_is_not_saturating(void **state) {
    (void)state;
    static const struct {
        const char *dialect;
        ref_type out;
        double inside, beyond;
    } limits[] = {{"onnx", REF_I8, -128.5, 127.5},  {"tflite", REF_I8, 127.25, -128.5},
                  {"onnx", REF_F8E4M3FN, 464, 465}, {"one", REF_I8, -127, -127.25},
                  {"one", REF_U8, 255, INFINITY},   {"onnx", REF_U8, NAN, -1}};
    for (size_t i = 0; i < sizeof limits / sizeof limits[0]; i++) {
        const ref_call call = quantize(limits[i].dialect, REF_F32, limits[i].out);
        const ref_terms inside = terms_of(&call, 1, 0, limits[i].inside);
        const ref_terms beyond = terms_of(&call, 1, 0, limits[i].beyond);
        assert_false(ref_saturates(&call, &inside));
        assert_true(ref_saturates(&call, &beyond));
    }
}

/* Verifies: RULE-4 */
static void test_chosen_limits_saturate_like_given_ones(void **state) {
    (void)state;
    const ref_call call = {REF_DYNAMIC_QUANTIZE, ref_variant_named(REF_DYNAMIC_QUANTIZE, "one"),
                           .in = REF_F32, .out = REF_U8};
    ref_terms terms = ref_parameters(&call, &(ref_terms){.max = 255, .out_max = 255}, NULL);
    terms.x = 255;
    assert_false(ref_saturates(&call, &terms));
    terms.x = 255.25;
    assert_true(ref_saturates(&call, &terms));
}

typedef struct work {
    ref_type in;
    double sum;
} work;

static void *sum_results(void *context) {
    work *job = context;
    const ref_call call = quantize("onnx", job->in, REF_I32);
    for (int i = 0; i < 20000; i++) {
        const ref_terms terms = terms_of(&call, 0x3p-10, 0, i % 64);
        job->sum += ref_y(&call, &terms, NULL);
    }
    return NULL;
}

/* Verifies: REF-2 */
static void test_threads_in_different_formats_do_not_meet(void **state) {
    (void)state;
    work alone[] = {{REF_F16, 0}, {REF_F64, 0}}, together[] = {{REF_F16, 0}, {REF_F64, 0}};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sum_results, &together[i]), 0);
    for (size_t i = 0; i < 2; i++) {
        sum_results(&alone[i]);
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_true(alone[i].sum == together[i].sum);
    }
    assert_true(alone[0].sum != alone[1].sum);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_trace_gives_each_step_exactly),
        cmocka_unit_test(test_trace_gives_extreme_values_in_hexadecimal),
        cmocka_unit_test(test_reaching_a_limit_is_not_saturating),
        cmocka_unit_test(test_chosen_limits_saturate_like_given_ones),
        cmocka_unit_test(test_threads_in_different_formats_do_not_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
