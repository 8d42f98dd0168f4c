/* The slow half of test_every_value.c, and outputs too large for any generated case. */
#include "every_value.h"

#include <string.h>

// Verifies: QUANT-1, QUANT-2, QUANT-3
static void every_f16_and_bf16_quantizes_to_every_type(void **state) {
    (void)state;
    assert_int_equal(expect_every_value(calls_of(REF_BIT(REF_QUANTIZE), SIZE_MAX), 2),
                     2 * (14 + 4) + 2 * 2 + 1);
}

// Verifies: RESCALE-1, RESCALE-2, RESCALE-3, RESCALE-4, REQUANT-1, REQUANT-2, REQUANT-3, REQUANT-4
static void every_16_bit_integer_rescales_and_requantizes(void **state) {
    (void)state;
    support within = calls_of(REF_BIT(REF_RESCALE) | REF_BIT(REF_REQUANTIZE), SIZE_MAX);
    within.in_types = REF_BIT(REF_I16) | REF_BIT(REF_U16);
    within.out_types = REF_BIT(REF_I16);
    assert_int_equal(expect_every_value(within, 2), 17 * 2);
}

/* Streaming stores start at 32 MiB. The tensor repeats a short one that the reference answers. */
// Verifies: LIB-1, LIB-4
static void a_streamed_output_has_the_same_bits(void **state) {
    (void)state;
    enum { ROW = 251, CHANNELS = 3, PERIOD = ROW * CHANNELS };
    for (int per_channel = 0; per_channel <= 1; per_channel++) {
        ref_call call = {REF_DEQUANTIZE, ref_variant_named(REF_DEQUANTIZE, "onnx"), REF_I8, REF_F32,
                         .shape = {2, {ROW, CHANNELS}}};
        call.layout = per_channel ? REF_PER_AXIS : REF_PER_TENSOR;
        call.axis = per_channel;
        call_allocate(&call);
        for (size_t i = 0; i < ref_channel_count(&call); i++)
            call_put_channel(&call, i,
                             &(ref_terms){.scale = 0x1.234568p-4 * (1 << i), .zero_point = 3});
        generate_values(&(rng){1}, false, &call);
        assert_true(ref_accepts(&call));
        ref_result period = result_of(&call);

        const size_t repeats = ((size_t)32 << 20) / sizeof(float) / PERIOD + 1;
        ref_call large = call;
        large.shape.dims[0] *= repeats;
        large = call_like(&large);
        ref_result expected = result_allocate(&large);
        for (size_t i = 0; i < repeats; i++) {
            memcpy((int8_t *)large.x.data + i * PERIOD, call.x.data, PERIOD);
            memcpy((float *)expected.y.data + i * PERIOD, period.y.data, PERIOD * sizeof(float));
        }
        for (target **judged = targets; *judged; judged++) {
            if (strcmp((*judged)->name, "cortex-m4") == 0) {
                print_message("cortex-m4: not run (its board has less memory than the output)\n");
                continue;
            }
            for (uint8_t offset = 0; offset <= (uint8_t)!(*judged)->emulated; offset++)
                expect_answer(*judged, &large, &(modifiers){.y_offset = offset}, &expected);
        }
        result_free(&expected);
        result_free(&period);
        call_free(&large);
        call_free(&call);
    }
}

/* From 2^15 sets that serve two elements each, planning divides even where it could multiply. */
// Verifies: LIB-1, QUANT-1
static void a_long_table_has_the_same_bits(void **state) {
    (void)state;
    for (size_t channels = (1 << 15) - 1; channels <= 1 << 15; channels++) {
        for (size_t run = 1; run <= 3; run++) {
            ref_call call = {REF_QUANTIZE, ref_variant_named(REF_QUANTIZE, "onnx"), REF_F32, REF_I8,
                             .shape = {2, {channels, run}}};
            call.layout = REF_PER_AXIS;
            call_allocate(&call);
            for (size_t i = 0; i < channels; i++)
                call_put_channel(&call, i,
                                 &(ref_terms){.scale = 0x1p-20 * (double)(40001 + i),
                                              .zero_point = (double)(i % 7)});
            generate_values(&(rng){1}, false, &call);
            assert_true(ref_accepts(&call));
            ref_result expected = result_of(&call);
            for (target **judged = targets; *judged; judged++)
                expect_answer(*judged, &call, &(modifiers){0}, &expected);
            result_free(&expected);
            call_free(&call);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_f16_and_bf16_quantizes_to_every_type),
        cmocka_unit_test(every_16_bit_integer_rescales_and_requantizes),
        cmocka_unit_test(a_streamed_output_has_the_same_bits),
        cmocka_unit_test(a_long_table_has_the_same_bits),
    };
    return cmocka_run_group_tests(tests, open_targets, close_targets);
}
