/* The two short cuts of a proof, bisection and the integer model, against MPFR input by input. */
#include "generate/generate.h"
#include "prove/proof.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#ifndef CALLS_EACH
#define CALLS_EACH 12
#endif

static const key_range every_key = {0, UINT32_MAX};

static uint32_t key_of(ref_type type, uint32_t bits) {
    return type == REF_F32 && bits >> 31 ? ~bits : bits ^ 0x80000000U;
}

static uint32_t key_within(rng *random, key_range keys) {
    return keys.first + (uint32_t)rng_below(random, range_size(keys));
}

/* A key that the generator aimed at a tie or a limit of the call's parameters. */
static uint32_t aimed_key(const parameter_set *set, size_t index) {
    return key_of(set->call.in, (uint32_t)ref_load_bits(set->call.in, set->call.x.data, index));
}

static uint32_t output_of_steps(const plateau_list *list, uint32_t key) {
    size_t low = 0;
    for (size_t high = list->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (list->items[middle].last < key)
            low = middle + 1;
        else
            high = middle;
    }
    return list->items[low].output;
}

static void check_steps_of_piece(rng *random, const parameter_set *set, key_range piece) {
    const plateau_list list = find_plateaus(reference_output, set, piece);
    assert_int_equal(list.items[list.count - 1].last, piece.last);
    for (size_t i = 0; i < 400; i++) {
        const uint32_t edge = list.items[rng_below(random, list.count)].last;
        const uint32_t keys[] = {key_within(random, piece),
                                 edge + (uint32_t)rng_below(random, 4) - 1,
                                 aimed_key(set, i % ref_element_count(&set->call))};
        for (size_t k = 0; k < 3; k++)
            if (piece.first <= keys[k] && keys[k] <= piece.last)
                assert_int_equal(output_of_steps(&list, keys[k]), reference_output(set, keys[k]));
    }
    free(list.items);
}

static uint32_t in_domain(const parameter_set *set, uint32_t key) {
    ref_terms terms = set->terms;
    terms.x = key_value(set->call.in, key);
    return ref_element_in_domain(&set->call, &terms);
}

static void check_domain_of_piece(rng *random, const parameter_set *set, key_range piece) {
    const plateau_list list = find_plateaus(in_domain, set, piece);
    for (size_t i = 0; i < 32; i++) {
        /* Ever nearer to each end, since a stretch that was missed may be short. */
        const uint32_t inwards = (key_within(random, piece) - piece.first) >> (i & ~(size_t)1);
        const uint32_t key = i % 2 ? piece.first + inwards : piece.last - inwards;
        assert_int_equal(output_of_steps(&list, key), in_domain(set, key));
    }
    free(list.items);
}

static void check_steps(rng *random, const parameter_set *set) {
    key_range pieces[MAX_PIECES];
    const size_t count = cut_into_pieces(set, every_key, pieces);
    for (size_t i = 0; i < count; i++) {
        check_steps_of_piece(random, set, pieces[i]);
        check_domain_of_piece(random, set, pieces[i]);
    }
}

/* A stretch of inputs at once, so that filling in between equal outputs is checked too. */
static void check_model_near(rng *random, const parameter_set *set, uint32_t key) {
    enum { COUNT = 11 };
    const uint32_t stride = 1U << (rng_below(random, 2) ? 0 : rng_below(random, 24));
    const uint64_t last = key + (uint64_t)(COUNT - 1) * stride;
    key_range pieces[MAX_PIECES];
    cut_into_pieces(set, (key_range){key, last < UINT32_MAX ? (uint32_t)last : UINT32_MAX}, pieces);
    const size_t count = (pieces[0].last - key) / stride + 1;
    uint32_t inputs[COUNT] = {0};
    uint32_t outputs[COUNT];
    for (uint32_t i = 0; i < count; i++)
        inputs[i] = key_bits(set->call.in, key + i * stride);
    exact_outputs(&set->model, inputs, count, outputs);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(outputs[i], reference_output(set, key + i * stride));
}

static void check_model(rng *random, const parameter_set *set) {
    assert_true(needs_model(set));
    for (size_t i = 0; i < ref_element_count(&set->call); i++) {
        check_model_near(random, set, aimed_key(set, i) - (uint32_t)rng_below(random, 2));
        check_model_near(random, set, key_within(random, every_key));
    }
}

static parameter_set set_of(ref_call call) {
    parameter_set set = {.call = call};
    message error;
    if (!set_prepare(&set, &error))
        fail_msg("%s", error.text);
    return set;
}

static parameter_set onnx_quantize(ref_type out, float *scale) {
    return set_of((ref_call){.op = REF_QUANTIZE,
                             .variant = ref_variant_named(REF_QUANTIZE, "onnx"),
                             .in = REF_F32,
                             .out = out,
                             .scale = {REF_F32, 1, scale}});
}

static ref_set types_of_width(int least, int most) {
    ref_set types = 0;
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++)
        if (ref_type_of(type)->bits >= least && ref_type_of(type)->bits <= most)
            types |= REF_BIT(type);
    return types;
}

static bool takes_any(const ref_variant *variant, const support *within) {
    for (size_t i = 0; i < sizeof variant->types / sizeof *variant->types; i++)
        if (variant->types[i].in & within->in_types && variant->types[i].out & within->out_types)
            return true;
    return false;
}

static const ref_variant *variant_at(ref_op op, size_t index, bool of_recipes) {
    if (of_recipes)
        return index < ref_recipe_count(op) ? ref_recipe_at(op, index) : NULL;
    return index < ref_op_of(op)->variant_count ? &ref_op_of(op)->variants[index] : NULL;
}

/* Runs `check` on generated calls of every op with a 32-bit input, in each dialect or recipe. */
static void for_calls_of(bool recipes, ref_set out_types, size_t calls_each,
                         void (*check)(rng *, const parameter_set *)) {
    rng random = {1};
    size_t checked = 0;
    generator_options options = {.within = support_everything()};
    options.within.in_types = types_of_width(32, 32);
    options.within.out_types = out_types;
    options.within.per_channel = false;
    support_exclude(&options.within, REF_BLOCK);
    options.within.max_elements = 48;
    for (options.op = 0; options.op < REF_OP_COUNT; options.op++) {
        for (size_t i = 0; variant_at(options.op, i / calls_each, recipes); i++) {
            options.variant = variant_at(options.op, i / calls_each, recipes);
            if (!ref_is_elementwise(options.op) || ref_depends_on_position(options.variant) ||
                !takes_any(options.variant, &options.within))
                continue;
            ref_call call;
            message error;
            assert_true(generate_call(&random, &options, &call, &error));
            const parameter_set set = set_of(call);
            if (ref_element_count(&call) > 0) {
                check(&random, &set);
                checked++;
            }
            call_free(&call);
        }
    }
    assert_true(checked >= calls_each);
}

static void for_generated_calls(ref_set out_types, size_t calls_each,
                                void (*check)(rng *, const parameter_set *)) {
    for_calls_of(false, out_types, calls_each, check);
}

static void steps_of_every_recipe_match_mpfr(void **state) {
    (void)state;
    for_calls_of(true, types_of_width(2, 8), CALLS_EACH / 12, check_steps);
}

/* In f16 or bf16 the first scales are 0 or infinite, so that some quotients are NaN. */
static void every_precision_matches_mpfr_with_scales_of_either_sign(void **state) {
    (void)state;
    static const ref_type outs[] = {REF_I32, REF_I4, REF_F8E5M2, REF_F8E4M3FN, REF_F4E2M1};
    float scales[] = {1e-44F, -1e-9F, 7e4F, -3.4e38F, -0.3F, 1e-6F};
    float x[] = {0, 1e-40F, 3e-8F, -0.45F, 1, 65519, -65520, 3.4e38F};
    rng random = {1};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        for (size_t k = 0; k < sizeof outs / sizeof *outs; k++) {
            ref_call call = onnx_quantize(outs[k], &scales[i]).call;
            call.shape = (ref_shape){1, {sizeof x / sizeof *x}};
            call.x = (ref_tensor){REF_F32, call.shape.dims[0], x};
            call.no_saturate = true;
            for (call.precision = REF_F32; call.precision <= REF_BF16; call.precision++) {
                const parameter_set set = set_of(call);
                (needs_model(&set) ? check_model : check_steps)(&random, &set);
            }
        }
    }
}

static void steps_of_8_bit_outputs_match_mpfr(void **state) {
    (void)state;
    for_generated_calls(types_of_width(2, 8), CALLS_EACH, check_steps);
}

static void steps_of_16_bit_outputs_match_mpfr(void **state) {
    (void)state;
    for_generated_calls(types_of_width(16, 16), CALLS_EACH / 12, check_steps);
}

static void steps_of_every_onnx_type_match_mpfr(void **state) {
    (void)state;
    for (ref_type out = REF_I4; out <= REF_F4E2M1; out++)
        for_generated_calls(REF_BIT(out), CALLS_EACH / 2, check_steps);
}

static void the_integer_model_matches_mpfr(void **state) {
    (void)state;
    for_generated_calls(types_of_width(32, 32), 10 * CALLS_EACH, check_model);
}

static void check_has_model(rng *random, const parameter_set *set) {
    (void)random;
    assert_true(needs_model(set)); /* set_of has failed already if there is no row */
}

static void every_variant_from_32_bits_to_32_has_a_model(void **state) {
    (void)state;
    for_generated_calls(types_of_width(32, 32), 1, check_has_model);
}

static void a_variant_with_no_model_is_refused_by_name(void **state) {
    (void)state;
    parameter_set set = onnx_quantize(REF_I32, &(float){0.25F});
    ref_variant unknown = *set.call.variant;
    unknown.dialect = "unheard-of";
    set.call.variant = &unknown;
    message error;
    assert_false(set_prepare(&set, &error));
    assert_non_null(strstr(error.text, "quantize unheard-of"));
}

static void a_wrong_model_is_noticed(void **state) {
    (void)state;
    parameter_set set = onnx_quantize(REF_I32, &(float){0.25F});
    uint64_t compared = 0;
    message error;
    assert_true(model_matches_mpfr(&set, every_key, &compared, &error));
    set.model.ties = TIES_AWAY;
    assert_false(model_matches_mpfr(&set, every_key, &compared, &error));
}

static void both_sides_of_every_step_are_listed(void **state) {
    (void)state;
    for (ref_type out = REF_I32; out <= REF_I8; out++) {
        const parameter_set set = onnx_quantize(out, &(float){0.0235F});
        uint32_t sides[MOST_STEP_SIDES];
        const size_t count = find_step_sides(&set, every_key, sides);
        const size_t ends = 4 * (size_t)MAX_PIECES;
        assert_int_equal(count - ends, out == REF_I8 ? 2 * 255 : 2 * MOST_STEPS);
        for (size_t i = ends; i < count; i += 2) {
            assert_true(i == ends || sides[i] > sides[i - 2]);
            assert_int_equal(sides[i + 1], sides[i] + 1);
            assert_int_not_equal(reference_output(&set, sides[i]),
                                 reference_output(&set, sides[i + 1]));
        }
    }
}

static void keys_ascend_and_name_each_pattern_once(void **state) {
    (void)state;
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++) {
        if (ref_type_of(type)->bits > 16)
            continue;
        bool *seen = allocate(key_count(type), sizeof *seen);
        for (uint32_t key = 0; key < key_count(type); key++) {
            assert_false(seen[key_bits(type, key)]);
            seen[key_bits(type, key)] = true;
            assert_false(key > 0 && key_value(type, key) < key_value(type, key - 1));
        }
        free(seen);
    }
}

static void a_sample_surrounds_every_step_and_repeats_no_input(void **state) {
    (void)state;
    const parameter_set set = onnx_quantize(REF_I8, &(float){0.25F});
    const key_range piece = {0x80000000U, 0xff800000U};
    sweep_request request = request_for(&set, SWEEP_BATCH, piece, true, false);
    assert_int_equal(request.plateau_count, 128);
    size_t steps_met = 0;
    uint64_t next = piece.first;
    for (const span *keys = request.spans; keys < request.spans + request.span_count; keys++) {
        assert_in_range(keys->first, next, next + SAMPLE_STRIDE);
        next = keys->first + (uint64_t)(keys->count - 1) * keys->stride + 1;
        if (next - 1 == request.plateaus[steps_met].last) {
            assert_true(keys->stride == 1 && keys->count == SAMPLE_WINDOW);
            assert_true(++steps_met == request.plateau_count || keys[1].first == next);
        }
    }
    assert_int_equal(steps_met, request.plateau_count);
    request_free(&request);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_of_8_bit_outputs_match_mpfr),
        cmocka_unit_test(steps_of_16_bit_outputs_match_mpfr),
        cmocka_unit_test(steps_of_every_onnx_type_match_mpfr),
        cmocka_unit_test(steps_of_every_recipe_match_mpfr),
        cmocka_unit_test(every_precision_matches_mpfr_with_scales_of_either_sign),
        cmocka_unit_test(the_integer_model_matches_mpfr),
        cmocka_unit_test(every_variant_from_32_bits_to_32_has_a_model),
        cmocka_unit_test(a_variant_with_no_model_is_refused_by_name),
        cmocka_unit_test(a_wrong_model_is_noticed),
        cmocka_unit_test(both_sides_of_every_step_are_listed),
        cmocka_unit_test(keys_ascend_and_name_each_pattern_once),
        cmocka_unit_test(a_sample_surrounds_every_step_and_repeats_no_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
