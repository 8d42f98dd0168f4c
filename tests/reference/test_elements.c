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

static message trace_of(ref_call call, ref_params params, double x) {
    message steps = {0};
    ref_element(&call, &params, x, &(ref_trace){append_step, &steps});
    return steps;
}

/* Verifies: QUANT-5 */
static void test_trace_gives_each_step_exactly(void **state) {
    (void)state;
    const ref_call call = {.dialect = REF_XNNPACK, .in = REF_F32, .out = REF_I8};
    const message steps = trace_of(call, (ref_params){.scale = 14, .zero_point = 125}, 91);
    assert_string_equal(steps.text, "r = f32(1 / s): 0.071428574621677398681640625\n"
                                    "v = f32(x * r): 6.500000476837158203125\n"
                                    "n = rne(v): 7\n"
                                    "n + z: 132\n"
                                    "y, in the output's type and range: 127\n");
}

/* Verifies: REF-1 */
static void test_trace_gives_extreme_values_in_hexadecimal(void **state) {
    (void)state;
    const ref_call call = {.dialect = REF_ONNX, .in = REF_F32, .out = REF_I8};
    const message steps = trace_of(call, (ref_params){.scale = 1}, 0x1p-100);
    assert_non_null(strstr(steps.text, "v = f32(x / s): 0x1p-100\nn = rne(v): 0\n"));
}

/* Verifies: RULE-4 */
static void test_reaching_a_limit_is_not_saturating(void **state) {
    (void)state;
    static const struct {
        ref_dialect dialect;
        ref_type out;
        double inside, beyond;
    } limits[] = {{REF_ONNX, REF_I8, -128.5, 127.5},  {REF_TFLITE, REF_I8, 127.25, -128.5},
                  {REF_ONNX, REF_F8E4M3FN, 464, 465}, {REF_ONE, REF_I8, -127, -127.25},
                  {REF_ONE, REF_U8, 255, INFINITY},   {REF_ONNX, REF_U8, NAN, -1}};
    for (size_t i = 0; i < sizeof limits / sizeof limits[0]; i++) {
        const ref_call call = {.dialect = limits[i].dialect, .in = REF_F32, .out = limits[i].out};
        assert_false(ref_saturates(&call, &(ref_params){.scale = 1}, limits[i].inside));
        assert_true(ref_saturates(&call, &(ref_params){.scale = 1}, limits[i].beyond));
    }
}

typedef struct work {
    ref_type in;
    double sum;
} work;

static void *sum_results(void *context) {
    work *job = context;
    const ref_call call = {.dialect = REF_ONNX, .in = job->in, .out = REF_I32};
    for (int i = 0; i < 20000; i++)
        job->sum += ref_element(&call, &(ref_params){.scale = 0x3p-10}, i % 64, NULL);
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
        cmocka_unit_test(test_threads_in_different_formats_do_not_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
