/* Seeded properties of every available target. All but the first hold without the reference. */
#include "every_target.h"

#include <math.h>
#include <stdlib.h>

enum {
    ELEMENTWISE = REF_BIT(REF_QUANTIZE) | REF_BIT(REF_DEQUANTIZE) | REF_BIT(REF_RESCALE) |
                  REF_BIT(REF_REQUANTIZE),
    EVERY_OP = (1 << REF_OP_COUNT) - 1,
    PAST_TWO_CHUNKS = 9000
};

static void agrees_with_the_reference(rng *random, ref_call *call) {
    const modifiers how = generate_modifiers(random);
    expect_reference_everywhere(call, &how);
}

// Verifies: LIB-1, RULE-1, RULE-2, RULE-3, RULE-4, RULE-7, LAYOUT-1, LAYOUT-2, LAYOUT-3, LAYOUT-4
static void every_dialect_gives_the_reference_bits(void **state) {
    (void)state;
    for_generated_calls(calls_of(EVERY_OP, PAST_TWO_CHUNKS), 60, agrees_with_the_reference);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void sort_input(ref_call *call) {
    const size_t count = ref_element_count(call);
    double *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const double value = ref_get(&call->x, i);
        values[i] = isnan(value) ? 0 : value;
    }
    qsort(values, count, sizeof *values, by_value);
    for (size_t i = 0; i < count; i++)
        ref_put(&call->x, i, values[i]);
    free(values);
}

static void is_monotone(rng *random, ref_call *call) {
    (void)random;
    call->no_saturate = false; /* or overflow would give NaN */
    sort_input(call);
    const double sign = copysign(1, ref_value_or_default(call, REF_SCALE));
    for (target **judged = targets; *judged; judged++) {
        ref_result result = answer_of(*judged, call, NULL);
        for (size_t i = 1; i < ref_element_count(call); i++)
            if (!(sign * ref_get(&result.y, i - 1) <= sign * ref_get(&result.y, i)))
                fail_msg("%s: %s turns back at x = %a", (*judged)->kernel,
                         dialect_name(call->variant), ref_get(&call->x, i));
        result_free(&result);
    }
}

// Verifies: RULE-1, RULE-2, RULE-4
static void output_follows_x_in_the_scales_direction(void **state) {
    (void)state;
    support within = calls_of(ELEMENTWISE & ~REF_BIT(REF_DEQUANTIZE), 300);
    within.per_channel = false;
    support_exclude(&within, REF_BLOCK);
    support_exclude(&within, REF_PRECISION); /* P(s) may be 0 or infinite, which gives NaNs */
    for_generated_calls(within, 25, is_monotone);
}

/* The elements of one channel or block, as a per-tensor call. */
static ref_call slice_of(const ref_call *call, size_t channel, size_t *places) {
    size_t count = 0;
    for (size_t i = 0; i < ref_element_count(call); i++)
        if (ref_channel_of(call, i) == channel)
            places[count++] = i;
    const ref_terms terms = ref_channel_terms(call, channel);
    const ref_call slice = call_with_terms(call, &terms, count);
    for (size_t i = 0; i < slice.x.count; i++)
        ref_store_bits(call->in, slice.x.data, i, ref_load_bits(call->in, call->x.data, places[i]));
    return slice;
}

static void equals_its_slices(rng *random, ref_call *call) {
    (void)random;
    size_t *places = allocate(ref_element_count(call), sizeof *places);
    for (target **judged = targets; *judged; judged++) {
        ref_result assembled = result_allocate(call);
        for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
            ref_call slice = slice_of(call, channel, places);
            ref_result part = answer_of(*judged, &slice, NULL);
            for (size_t i = 0; i < slice.x.count; i++)
                ref_store_bits(call->out, assembled.y.data, places[i],
                               ref_load_bits(call->out, part.y.data, i));
            result_free(&part);
            call_free(&slice);
        }
        expect_answer(*judged, call, NULL, &assembled);
        result_free(&assembled);
    }
    free(places);
}

// Verifies: LAYOUT-1, LAYOUT-2
static void per_channel_equals_per_tensor_slice_by_slice(void **state) {
    (void)state;
    support within = calls_of(ELEMENTWISE, 140);
    within.per_tensor = false;
    for_generated_calls(within, 6, equals_its_slices);
}

static void expect_no_effect(const ref_call *call, const modifiers *how) {
    for (target **judged = targets; *judged; judged++) {
        ref_result plain = answer_of(*judged, call, NULL);
        expect_answer(*judged, call, how, &plain);
        result_free(&plain);
    }
}

static void ignores_splits(rng *random, ref_call *call) {
    modifiers how = {.reverse_ranges = rng_percent(random, 50)};
    for (size_t i = 0; i < MODIFIER_SPLITS; i++)
        how.splits[i] = (uint16_t)rng_next(random);
    expect_no_effect(call, &how);
}

// Verifies: LIB-2
static void any_split_of_the_range_gives_the_same_bytes(void **state) {
    (void)state;
    for_generated_calls(calls_of(ELEMENTWISE, PAST_TWO_CHUNKS), 12, ignores_splits);
}

static void ignores_float_mode(rng *random, ref_call *call) {
    const uint64_t bits = rng_next(random);
    expect_no_effect(call, &(modifiers){.rounding = (uint8_t)bits,
                                        .flush_to_zero = bits >> 8 & 1,
                                        .traps = bits >> 9 & 1,
                                        .sticky_flags = bits >> 10 & 1});
}

// Verifies: RULE-5
static void the_floating_point_mode_changes_nothing(void **state) {
    (void)state;
    for_generated_calls(calls_of(EVERY_OP, 300), 10, ignores_float_mode);
}

static void ignores_placement(rng *random, ref_call *call) {
    const uint64_t bits = rng_next(random);
    expect_no_effect(call, &(modifiers){.x_offset = bits & 7,
                                        .y_offset = bits >> 8 & 7,
                                        .guard_before = bits >> 16 & 1,
                                        .in_place = true,
                                        .one_call = true});
}

// Verifies: LIB-4, LIB-6
static void one_unaligned_call_in_place_equals_a_plan(void **state) {
    (void)state;
    for_generated_calls(calls_of(ELEMENTWISE, PAST_TWO_CHUNKS), 12, ignores_placement);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dialect_gives_the_reference_bits),
        cmocka_unit_test(output_follows_x_in_the_scales_direction),
        cmocka_unit_test(per_channel_equals_per_tensor_slice_by_slice),
        cmocka_unit_test(any_split_of_the_range_gives_the_same_bytes),
        cmocka_unit_test(the_floating_point_mode_changes_nothing),
        cmocka_unit_test(one_unaligned_call_in_place_equals_a_plan),
    };
    return cmocka_run_group_tests(tests, open_targets, close_targets);
}
