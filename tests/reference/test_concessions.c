/* The answers that an upstream leaves open, and the wrong ones that lie beside them. */
#include "case/call.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Whether the reference accepts `answer`. The call has one element, from `given`. The answer has
 * nudged limits only if its upper one is not 0. */
static bool concedes(ref_call call, const char *dialect, ref_terms given, ref_terms answer) {
    call.variant = ref_variant_named(call.op, dialect);
    call_allocate(&call);
    ref_result theirs = result_allocate(&call);
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        if (ref_is_given(&call, slot))
            ref_put(&call.slots[slot], 0, given.slots[slot]);
        if (theirs.slots[slot].data)
            ref_put(&theirs.slots[slot], 0, answer.slots[slot]);
    }
    ref_result ours = result_of(&call), sent = theirs;
    if (answer.nudged_max == 0)
        sent.nudged_min = sent.nudged_max = (ref_tensor){0};
    ref_concede(&call, &ours, &sent);
    const bool agree = result_compare(&ours, &sent, true).count == 0;
    result_free(&ours);
    result_free(&theirs);
    call_free(&call);
    return agree;
}

static bool takes_for_zero(const char *dialect, ref_type out, ref_terms answer) {
    return concedes((ref_call){REF_DYNAMIC_QUANTIZE, .in = REF_F32, .out = out}, dialect,
                    (ref_terms){0}, answer);
}

/* Verifies: REF-6 */
static void any_scale_that_gives_zeros_back_is_right(void **state) {
    (void)state;
    assert_true(
        takes_for_zero("onnx", REF_U8, (ref_terms){.scale = 0.25, .zero_point = 9, .y = 9}));
    assert_true(takes_for_zero("tflite", REF_I8, (ref_terms){0}));
    assert_true(takes_for_zero("absmax", REF_I8, (ref_terms){.scale = 0x1p-23}));
    assert_true(takes_for_zero("one", REF_I16, (ref_terms){.scale = 2}));
    assert_true(takes_for_zero("one", REF_I16, (ref_terms){.scale = 2, .nudged_max = 1}));
    assert_true(concedes((ref_call){REF_CHOOSE_PARAMS, .out = REF_U8}, "onnx", (ref_terms){0},
                         (ref_terms){.scale = 2}));
}

/* Verifies: REF-6 */
static void an_answer_that_loses_the_zeros_is_wrong(void **state) {
    (void)state;
    static const ref_terms wrong[] = {{.scale = NAN},
                                      {.scale = INFINITY},
                                      {.scale = -1},
                                      {.scale = 1, .y = 1},
                                      {.scale = 1, .zero_point = 1}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(takes_for_zero("onnx", REF_U8, wrong[i]));
    assert_false(takes_for_zero("absmax", REF_F8E4M3FN, (ref_terms){.y = NAN}));
    assert_false(takes_for_zero("one", REF_I16, (ref_terms){.scale = 1, .nudged_max = NAN}));
    assert_false(concedes((ref_call){REF_CHOOSE_PARAMS, .out = REF_U8}, "onnx", (ref_terms){0},
                          (ref_terms){.scale = 1, .zero_point = 256}));
}

/* Verifies: REF-6 */
static void a_scale_that_the_upstream_defines_is_not_open(void **state) {
    (void)state;
    const ref_terms two = {.scale = 2};
    assert_false(takes_for_zero("pytorch", REF_U8, two));
    assert_false(takes_for_zero("tflite-hybrid", REF_I8, two));
    assert_false(takes_for_zero("onnx", REF_I8, two));
    const ref_call choice = {REF_CHOOSE_PARAMS, .out = REF_U8};
    assert_false(concedes(choice, "onnx", (ref_terms){.max = 1}, two));
    assert_false(concedes(choice, "onnx", (ref_terms){.min = -1}, two));
    assert_false(concedes((ref_call){REF_DEQUANTIZE, .in = REF_I8, .out = REF_F32}, "onnx", two,
                          (ref_terms){.y = -0.0}));
}

static bool quantizes_to(ref_type out, double x, double scale, double y) {
    return concedes((ref_call){REF_QUANTIZE, .in = REF_F32, .out = out}, "onnx",
                    (ref_terms){.scale = scale, .x = x}, (ref_terms){.y = y});
}

/* Verifies: REF-6 */
static void only_f4e2m1_may_give_either_zero_for_a_quotient_of_minus_zero(void **state) {
    (void)state;
    assert_true(quantizes_to(REF_F4E2M1, -0.0, 1, 0));
    assert_true(quantizes_to(REF_F4E2M1, -0.0, 1, -0.0));
    assert_true(quantizes_to(REF_F4E2M1, 0, -1, -0.0));
    assert_false(quantizes_to(REF_F4E2M1, 0, 1, -0.0));
    assert_false(quantizes_to(REF_F4E2M1, -0.0, -1, -0.0));
    assert_false(quantizes_to(REF_F4E2M1, -0.0, 1, -0.5));
    assert_false(quantizes_to(REF_F4E2M1, -0.125, 1, 0));
    assert_false(quantizes_to(REF_F8E4M3FN, -0.0, 1, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_scale_that_gives_zeros_back_is_right),
        cmocka_unit_test(an_answer_that_loses_the_zeros_is_wrong),
        cmocka_unit_test(a_scale_that_the_upstream_defines_is_not_open),
        cmocka_unit_test(only_f4e2m1_may_give_either_zero_for_a_quotient_of_minus_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
