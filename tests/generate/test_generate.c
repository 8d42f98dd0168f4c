#include "generate/generate.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static generator_options options_for(ref_op op, ref_dialect dialect, size_t max_elements) {
    generator_options options = {.op = op, .dialect = dialect, .within = support_everything()};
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

static void expect_error(const generator_options *options, const char *words) {
    ref_call call;
    message error;
    assert_false(generate_call(&(rng){1}, options, &call, &error));
    if (!strstr(error.text, words))
        fail_msg("\"%s\" lacks \"%s\"", error.text, words);
}

static void every_dialect_gets_valid_calls_inside_its_domain_or_not(void **state) {
    (void)state;
    rng random = {1};
    for (int i = 0; i < REF_OP_COUNT * REF_DIALECT_COUNT * 100; i++) {
        generator_options options =
            options_for(i % REF_OP_COUNT, i / REF_OP_COUNT % REF_DIALECT_COUNT, 300);
        if (!ref_has_dialect(options.op, options.dialect))
            continue;
        options.inside_domain = rng_percent(&random, 50);
        ref_call call = next_call(&random, &options);
        assert_null(ref_refusal(&call));
        assert_true(support_includes(&options.within, &call));
        assert_true(!options.inside_domain || domain_has_call(&call));
        call_free(&call);
    }
}

static void a_seed_gives_the_same_calls(void **state) {
    (void)state;
    const generator_options options = options_for(REF_QUANTIZE, REF_ONNX, 300);
    rng first = {7};
    rng second = {7};
    for (int i = 0; i < 100; i++) {
        ref_call a = next_call(&first, &options);
        ref_call b = next_call(&second, &options);
        assert_memory_equal(a.shape, b.shape, sizeof a.shape);
        assert_memory_equal(a.x, b.x, ref_bytes(a.in, ref_element_count(&a)));
        call_free(&a);
        call_free(&b);
    }
}

static void a_narrow_support_is_kept(void **state) {
    (void)state;
    generator_options options = options_for(REF_RESCALE, REF_TVM_UPWARD, 16);
    options.within.in_types = 1 << REF_I32;
    options.within.per_channel = options.within.clamps = false;
    options.within.min_zero_point = options.within.max_zero_point = 5;
    options.within.min_multiplier = options.within.max_multiplier = 1 << 30;
    options.within.min_shift = -20;
    options.within.max_shift = -19;
    rng random = {1};
    for (int i = 0; i < 200; i++) {
        ref_call call = next_call(&random, &options);
        assert_true(call.in == REF_I32 && call.layout == REF_PER_TENSOR && !call.has_clamp);
        assert_in_range(ref_element_count(&call), 0, 16);
        assert_int_equal(call.params[0].zero_point, 5);
        assert_int_equal(call.params[0].multiplier, 1 << 30);
        assert_in_range(-call.params[0].shift, 19, 20);
        call_free(&call);
    }
}

static void fixed_lists_set_the_channels(void **state) {
    (void)state;
    static const double scales[] = {0.5, 2, 7}, zero_point = 200, axis = -2, block = 4;
    generator_options options = options_for(REF_QUANTIZE, REF_ONNX, 300);
    options.fixed = (fixed_params){.scale = {3, scales}, .zero_point = {1, &zero_point}};
    options.fixed.axis = (fixed_list){1, &axis};
    options.within.blocks = false;
    rng random = {1};
    for (size_t i = 0; i < 200; i++) {
        options.fixed.block = (fixed_list){i % 2, &block};
        ref_call call = next_call(&random, &options);
        assert_int_equal(call.axis, -2);
        assert_int_equal(call.block, i % 2 * 4);
        assert_int_equal(call.param_count, 3);
        for (size_t channel = 0; channel < 3; channel++)
            assert_true(call.params[channel].scale == scales[channel] &&
                        call.params[channel].zero_point == 200);
        call_free(&call);
    }
}

static void impossible_options_name_their_cause(void **state) {
    (void)state;
    static const double forty = 40, negative = -1;
    generator_options options = options_for(REF_RESCALE, REF_ONNX, 16);
    expect_error(&options, "dialect");
    options.dialect = REF_TFLITE;
    options.within.in_types = 1 << REF_F32;
    expect_error(&options, "types");
    options.within.in_types = 1 << REF_I32;
    options.fixed.multiplier = (fixed_list){1, &negative};
    expect_error(&options, "multiplier");
    options.fixed = (fixed_params){.shift = {1, &forty}};
    options.inside_domain = true;
    options.within.per_channel = options.within.blocks = false;
    expect_error(&options, "domain");
}

static void three_thousand_cases_reach_every_kind_of_shape(void **state) {
    (void)state;
    const generator_options options = options_for(REF_DEQUANTIZE, REF_ONNX, SIZE_MAX);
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
        ranks |= 1U << call.rank;
        squares += call.param_count > 1 && call.rank == 2 && call.shape[0] == call.shape[1];
        many_channels += !call.block && call.param_count > 256;
        ragged += call.block && call.shape[ref_axis_of(&call)] % call.block;
        call_free(&call);
    }
    assert_int_equal(tails, UINT64_MAX);
    assert_int_equal(ranks, (2U << REF_MAX_RANK) - 1);
    assert_true(longest > 65536 && empty > 0 && squares > 30 && many_channels > 15 && ragged > 100);
    assert_in_range(total / 3000, 80, 400);
}

static void quantize_inputs_sit_on_ties(void **state) {
    (void)state;
    generator_options options = options_for(REF_QUANTIZE, REF_TFLITE, 300);
    options.within.out_types = 1 << REF_I8;
    size_t total = 0, ties = 0;
    rng random = {1};
    for (int i = 0; i < 300; i++) {
        ref_call call = next_call(&random, &options);
        for (size_t at = 0; at < ref_element_count(&call); at++, total++) {
            const float quotient = (float)(ref_load(REF_F32, call.x, at) /
                                           call.params[ref_channel_of(&call, at)].scale);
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
