/* Each choice of a recipe, on inputs that tell it from the others. */
#include "case/names.h"
#include "generate/generate.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static ref_call call_of(ref_op op, const char *recipe) {
    ref_call call = {op, .in = op == REF_QUANTIZE ? REF_F32 : REF_I32,
                     .out = op == REF_DEQUANTIZE ? REF_F32 : REF_I32};
    message error;
    if (!dialect_from_name("dialect", op, recipe, &call.variant, &error))
        fail_msg("%s", error.text);
    return call;
}

static void expect(ref_op op, const char *recipe, ref_terms terms, double wanted) {
    const ref_call call = call_of(op, recipe);
    terms.out_min = INT32_MIN;
    terms.out_max = INT32_MAX;
    const double y = ref_y(&call, &terms, NULL);
    if (y != wanted)
        fail_msg("%s gives %.17g for %.17g, and not %.17g", recipe, y, terms.x, wanted);
}

/* Verifies: REF-5 */
static void each_rounding_has_its_own_results(void **state) {
    (void)state;
    /* Adding 1/2 to the last one rounds up to 1 in f32. */
    static const double x[] = {-2.5, -0.75, 1.5, 2.5, 0.5 - 0x1p-25};
    static const struct {
        const char *recipe;
        double y[5];
    } rows[] = {{"round=even", {-2, -1, 2, 2, 0}},      {"round=away", {-3, -1, 2, 3, 0}},
                {"round=up", {-2, -1, 2, 3, 0}},        {"round=floor", {-3, -1, 1, 2, 0}},
                {"round=truncate", {-2, 0, 1, 2, 0}},   {"round=half-truncate", {-3, -1, 2, 3, 1}},
                {"round=half-floor", {-2, -1, 2, 3, 1}}};
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++)
        for (size_t i = 0; i < 5; i++)
            expect(REF_QUANTIZE, rows[row].recipe, (ref_terms){.scale = 1, .x = x[i]},
                   rows[row].y[i]);
}

/* 2^26 / 3 is 22369621.33, where f32 has only even numbers. 91 * f32(1 / 14) is just above 6.5. */
/* Verifies: REF-5 */
static void each_scaling_rounds_in_its_own_place(void **state) {
    (void)state;
    const ref_terms third = {.scale = 3, .x = 0x1p26}, tie = {.scale = 14, .x = 91};
    expect(REF_QUANTIZE, "scale=divide", third, 22369622);
    expect(REF_QUANTIZE, "scale=divide-f64", third, 22369621);
    expect(REF_QUANTIZE, "scale=divide", tie, 6);
    expect(REF_QUANTIZE, "scale=reciprocal", tie, 7);
    expect(REF_QUANTIZE, "scale=multiply", tie, 1274);
}

/* Verifies: REF-5 */
static void the_zero_point_comes_after_before_or_fused(void **state) {
    (void)state;
    const ref_terms tie = {.scale = 1, .zero_point = 1, .x = 0.5};
    expect(REF_QUANTIZE, "zero=after", tie, 1);
    expect(REF_QUANTIZE, "zero=before", tie, 2);
    const ref_terms near = {.scale = 1, .zero_point = 100, .x = 0.5 + 0x1p-20};
    expect(REF_QUANTIZE, "zero=before", near, 100);
    expect(REF_QUANTIZE, "zero=before-f64", near, 101);
    /* The product is 2^24 + 2^13 + 1, a tie that f32 rounds down. */
    const ref_terms square = {.scale = 4097, .zero_point = -0x1p24, .x = 4097};
    expect(REF_QUANTIZE, "scale=multiply,zero=before", square, 8192);
    expect(REF_QUANTIZE, "scale=multiply,zero=fused", square, 8193);
}

/* Both products are odd, and above 2^24: x * s is rounded up by 1, and z * s down by 1. */
/* Verifies: REF-5 */
static void dequantize_subtracts_first_last_or_fused(void **state) {
    (void)state;
    const ref_terms terms = {.scale = 4097, .zero_point = 4097, .x = 4099};
    expect(REF_DEQUANTIZE, "zero=before", terms, 8194);
    expect(REF_DEQUANTIZE, "zero=fused", terms, 8195);
    expect(REF_DEQUANTIZE, "zero=after", terms, 8196);
}

/* Verifies: REF-5 */
static void requantize_scales_the_difference_twice_or_by_the_ratio(void **state) {
    (void)state;
    ref_terms terms = {.scale = 14,
                       .w_scale = 0.5,
                       .out_scale = 14,
                       .out_zero_point = 100,
                       .bias = 10,
                       .zero_point = 2,
                       .x = 5};
    expect(REF_REQUANTIZE, "scale=divide", terms, 106);
    expect(REF_REQUANTIZE, "scale=ratio", terms, 106);
    expect(REF_REQUANTIZE, "scale=reciprocal", terms, 107);
    expect(REF_REQUANTIZE, "scale=multiply", terms, 1374);
    terms.x = 0x1p25 - 6; /* d is 2^25 + 2, which f32 rounds down */
    expect(REF_REQUANTIZE, "scale=divide", terms, 0x1p24 + 100);
    expect(REF_REQUANTIZE, "scale=divide-f64", terms, 0x1p24 + 101);

    ref_call call = call_of(REF_REQUANTIZE, "scale=multiply");
    assert_true(ref_rough_ratio(&call, &terms) == 98);
    call = call_of(REF_REQUANTIZE, "scale=ratio");
    assert_true(ref_rough_ratio(&call, &terms) == 0.5);
}

static void expect_same_results(ref_op op, const char *recipe, const char *dialect) {
    generator_options options = {op, call_of(op, recipe).variant, support_everything(), true, NULL};
    options.within.in_types = REF_BIT(op == REF_QUANTIZE ? REF_F32 : REF_I32);
    options.within.out_types = REF_BIT(op == REF_DEQUANTIZE ? REF_F32 : REF_I8);
    options.within.max_elements = 100;
    rng random = {1};
    for (int i = 0; i < 40; i++) {
        ref_call call;
        message error;
        assert_true(generate_call(&random, &options, &call, &error));
        ref_result spelled = result_of(&call);
        call.variant = ref_variant_named(op, dialect);
        ref_result named = result_of(&call);
        assert_int_equal(result_compare(&spelled, &named, false).count, 0);
        result_free(&spelled);
        result_free(&named);
        call_free(&call);
    }
}

/* Verifies: REF-5 */
static void a_recipe_can_spell_out_a_named_dialect(void **state) {
    (void)state;
    expect_same_results(REF_QUANTIZE, "round=away", "tflite");
    expect_same_results(REF_QUANTIZE, "scale=reciprocal", "xnnpack");
    expect_same_results(REF_QUANTIZE, "scale=reciprocal,round=away", "reciprocal-away");
    expect_same_results(REF_DEQUANTIZE, "zero=before", "tflite");
    expect_same_results(REF_REQUANTIZE, "scale=ratio", "onnx");
}

/* Verifies: REF-5 */
static void every_choice_goes_with_the_others_but_a_fused_division(void **state) {
    (void)state;
    assert_int_equal(ref_recipe_count(REF_QUANTIZE), 7 * (4 + 4 + 2 + 4));
    assert_int_equal(ref_recipe_count(REF_REQUANTIZE), 7 * (5 + 5 + 3 + 5));
    assert_int_equal(ref_recipe_count(REF_DEQUANTIZE), 3);
    assert_int_equal(ref_recipe_count(REF_RESCALE), 0);
    assert_null(ref_recipe_with(REF_QUANTIZE, (int[]){REF_BY_DIVIDING, 0, REF_ZERO_FUSED}));
    assert_string_equal(ref_recipe_at(REF_QUANTIZE, 0)->dialect,
                        "scale=divide,round=even,zero=after");
}

/* Verifies: REF-3, REF-5 */
static void a_recipe_needs_invertible_scales_and_a_difference_that_fits(void **state) {
    (void)state;
    ref_call call = call_of(REF_REQUANTIZE, "round=up");
    const ref_interval scales = ref_domain_bounds(&call, REF_OUT_SCALE);
    assert_true(scales.min == 0x1p-126 && scales.max == 0x1p126);
    assert_true(ref_domain_bounds(&call, REF_ZERO_POINT).min == INT32_MIN);
    assert_true(ref_element_in_domain(&call, &(ref_terms){.x = INT32_MAX}));
    assert_false(ref_element_in_domain(&call, &(ref_terms){.bias = 1, .x = INT32_MAX}));
    call = call_of(REF_QUANTIZE, "round=up");
    assert_true(ref_element_in_domain(&call, &(ref_terms){.x = 1e30}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rounding_has_its_own_results),
        cmocka_unit_test(each_scaling_rounds_in_its_own_place),
        cmocka_unit_test(the_zero_point_comes_after_before_or_fused),
        cmocka_unit_test(dequantize_subtracts_first_last_or_fused),
        cmocka_unit_test(requantize_scales_the_difference_twice_or_by_the_ratio),
        cmocka_unit_test(a_recipe_can_spell_out_a_named_dialect),
        cmocka_unit_test(every_choice_goes_with_the_others_but_a_fused_division),
        cmocka_unit_test(a_recipe_needs_invertible_scales_and_a_difference_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
