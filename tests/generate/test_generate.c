#include "generate/generate.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static generator_options options_for(ref_op op, const char *dialect, size_t max_elements) {
    generator_options options = {
        .op = op, .variant = ref_variant_named(op, dialect), .within = support_everything()};
    options.within.max_elements = max_elements;
    return options;
}

static ref_call next_call(rng *random, const generator_options *options) {
    ref_call call;
    message error;
    if (!generate_call(random, options, &call, &error))
        fail_msg("%s", error.text);
    return call;
}

static void fix(generator_options *options, ref_field field, size_t count, const double *values) {
    options->within.fields[field].count = count;
    options->within.fields[field].values = values;
}

static void expect_error(const generator_options *options, const char *words) {
    ref_call call;
    message error;
    assert_false(generate_call(&(rng){1}, options, &call, &error));
    if (!strstr(error.text, words))
        fail_msg("\"%s\" lacks \"%s\"", error.text, words);
}

static void expect_valid_calls(rng *random, ref_op op, const ref_variant *variant) {
    generator_options options = {.op = op, .variant = variant, .within = support_everything()};
    options.within.max_elements = 300;
    for (int i = 0; i < 100; i++) {
        options.inside_domain = rng_percent(random, 50);
        ref_call call = next_call(random, &options);
        assert_true(ref_accepts(&call));
        assert_true(support_includes(&options.within, &call));
        assert_true(!options.inside_domain || ref_call_in_domain(&call));
        call_free(&call);
    }
}

static void every_dialect_gets_valid_calls_inside_its_domain_or_not(void **state) {
    (void)state;
    rng random = {1};
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        for (size_t i = 0; i < ref_op_of(op)->variant_count; i++)
            expect_valid_calls(&random, op, &ref_op_of(op)->variants[i]);
}

static void a_seed_gives_the_same_calls(void **state) {
    (void)state;
    const generator_options options = options_for(REF_QUANTIZE, "onnx", 300);
    rng first = {7};
    rng second = {7};
    for (int i = 0; i < 100; i++) {
        ref_call a = next_call(&first, &options);
        ref_call b = next_call(&second, &options);
        assert_memory_equal(&a.shape, &b.shape, sizeof a.shape);
        assert_memory_equal(a.x.data, b.x.data, ref_bytes(a.in, ref_element_count(&a)));
        call_free(&a);
        call_free(&b);
    }
}

static void a_narrow_support_is_kept(void **state) {
    (void)state;
    generator_options options = options_for(REF_RESCALE, "tvm-upward", 16);
    options.within.in_types = REF_BIT(REF_I32);
    options.within.per_channel = false;
    support_exclude(&options.within, REF_OUT_MIN);
    support_bound(&options.within, REF_ZERO_POINT, (ref_interval){5, 5});
    support_bound(&options.within, REF_MULTIPLIER, (ref_interval){1 << 30, 1 << 30});
    support_bound(&options.within, REF_SHIFT, (ref_interval){-20, -19});
    rng random = {1};
    for (int i = 0; i < 200; i++) {
        ref_call call = next_call(&random, &options);
        assert_true(call.in == REF_I32 && call.layout == REF_PER_TENSOR);
        assert_false(ref_is_given(&call, REF_OUT_MIN));
        assert_in_range(ref_element_count(&call), 0, 16);
        assert_int_equal(ref_get(&call.zero_point, 0), 5);
        assert_int_equal(ref_get(&call.multiplier, 0), 1 << 30);
        assert_in_range(-ref_get(&call.shift, 0), 19, 20);
        call_free(&call);
    }
}

static void fixed_lists_set_the_channels(void **state) {
    (void)state;
    static const double scales[] = {0.5, 2, 7}, zero_point = 200, axis = -2, block = 4;
    generator_options options = options_for(REF_QUANTIZE, "onnx", 300);
    fix(&options, REF_SCALE, 3, scales);
    fix(&options, REF_ZERO_POINT, 1, &zero_point);
    fix(&options, REF_AXIS, 1, &axis);
    rng random = {1};
    for (size_t i = 0; i < 200; i++) {
        fix(&options, REF_BLOCK, i % 2, &block);
        options.within.fields[REF_BLOCK].is_excluded = i % 2 == 0;
        ref_call call = next_call(&random, &options);
        assert_int_equal(call.axis, -2);
        assert_int_equal(call.block, i % 2 * 4);
        assert_int_equal(ref_channel_count(&call), 3);
        for (size_t channel = 0; channel < 3; channel++)
            assert_true(ref_get(&call.scale, channel) == scales[channel] &&
                        ref_get(&call.zero_point, channel) == 200);
        call_free(&call);
    }
}

static void impossible_options_name_their_cause(void **state) {
    (void)state;
    static const double forty = 40, negative = -1;
    generator_options options = options_for(REF_RESCALE, "tflite", 16);
    options.within.in_types = REF_BIT(REF_F32);
    expect_error(&options, "types");
    options.within.in_types = REF_BIT(REF_I32);
    fix(&options, REF_MULTIPLIER, 1, &negative);
    expect_error(&options, "multiplier");
    fix(&options, REF_MULTIPLIER, 0, NULL);
    fix(&options, REF_SHIFT, 1, &forty);
    options.inside_domain = true;
    options.within.per_channel = false;
    expect_error(&options, "domain");
}

static void three_thousand_cases_reach_every_kind_of_shape(void **state) {
    (void)state;
    const generator_options options = options_for(REF_DEQUANTIZE, "onnx", SIZE_MAX);
    uint64_t tails = 0;
    unsigned ranks = 0;
    size_t total = 0, longest = 0, empty = 0, squares = 0, many_channels = 0, ragged = 0;
    rng random = {1};
    for (int i = 0; i < 3000; i++) {
        ref_call call = next_call(&random, &options);
        const size_t count = ref_element_count(&call);
        total += count;
        longest = count > longest ? count : longest;
        empty += count == 0;
        tails |= (uint64_t)(count > 64) << count % 64;
        ranks |= 1U << call.shape.rank;
        squares += ref_channel_count(&call) > 1 && call.shape.rank == 2 &&
                   call.shape.dims[0] == call.shape.dims[1];
        many_channels += !call.block && ref_channel_count(&call) > 256;
        ragged += call.block && call.shape.dims[ref_axis_of(&call)] % call.block;
        call_free(&call);
    }
    assert_int_equal(tails, UINT64_MAX);
    assert_int_equal(ranks, (2U << REF_MAX_RANK) - 1);
    assert_true(longest > 65536 && empty > 0 && squares > 30 && many_channels > 15 && ragged > 100);
    assert_in_range(total / 3000, 80, 400);
}

static void quantize_inputs_sit_on_ties(void **state) {
    (void)state;
    generator_options options = options_for(REF_QUANTIZE, "tflite", 300);
    options.within.out_types = REF_BIT(REF_I8);
    size_t total = 0, ties = 0;
    rng random = {1};
    for (int i = 0; i < 300; i++) {
        ref_call call = next_call(&random, &options);
        for (size_t at = 0; at < ref_element_count(&call); at++, total++) {
            const ref_terms terms = ref_element_terms(&call, at);
            const float quotient = (float)(terms.x / terms.scale);
            ties += quotient - floorf(quotient) == 0.5F;
        }
        call_free(&call);
    }
    assert_true(ties > total / 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dialect_gets_valid_calls_inside_its_domain_or_not),
        cmocka_unit_test(a_seed_gives_the_same_calls),
        cmocka_unit_test(a_narrow_support_is_kept),
        cmocka_unit_test(fixed_lists_set_the_channels),
        cmocka_unit_test(impossible_options_name_their_cause),
        cmocka_unit_test(three_thousand_cases_reach_every_kind_of_shape),
        cmocka_unit_test(quantize_inputs_sit_on_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
