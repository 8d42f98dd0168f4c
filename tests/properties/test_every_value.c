/* Every value of each input type of 16 bits or fewer. test_at_length.c has the remaining pairs. */
#include "every_value.h"

enum { WIDE_INTEGERS = REF_BIT(REF_I16) | REF_BIT(REF_U16) };

// Verifies: QUANT-1, QUANT-2, QUANT-3, RULE-3
static void every_f16_and_bf16_quantizes(void **state) {
    (void)state;
    support within = calls_of(REF_BIT(REF_QUANTIZE), SIZE_MAX);
    within.out_types = REF_BIT(REF_I16) | REF_BIT(REF_U8) | REF_BIT(REF_I4) |
                       REF_BIT(REF_F8E4M3FN) | REF_BIT(REF_F4E2M1);
    assert_int_equal(expect_every_value(within, 1), 2 * 6 + 2);
}

// Verifies: DEQUANT-1, DEQUANT-2, DEQUANT-3, RULE-6
static void every_value_of_8_bits_or_fewer_dequantizes(void **state) {
    (void)state;
    support within = calls_of(REF_BIT(REF_DEQUANTIZE), SIZE_MAX);
    within.in_types &= ~(ref_set)WIDE_INTEGERS;
    assert_int_equal(expect_every_value(within, 1), 11 * 3 + 5 * 2 + 2 * 2 + 1);
}

// Verifies: DEQUANT-1
static void every_16_bit_integer_dequantizes_to_each_float(void **state) {
    (void)state;
    support within = calls_of(REF_BIT(REF_DEQUANTIZE), SIZE_MAX);
    within.dialects[within.dialect_count++] = "onnx";
    within.in_types = WIDE_INTEGERS;
    assert_int_equal(expect_every_value(within, 1), 2 * 3);
}

// Verifies: RESCALE-1, RESCALE-2, RESCALE-3, RESCALE-4, REQUANT-1, REQUANT-2, REQUANT-3, REQUANT-4,
// REQUANT-5
static void every_byte_rescales_and_requantizes(void **state) {
    (void)state;
    support within = calls_of(REF_BIT(REF_RESCALE) | REF_BIT(REF_REQUANTIZE), SIZE_MAX);
    within.in_types = REF_BIT(REF_I8) | REF_BIT(REF_U8);
    assert_int_equal(expect_every_value(within, 1), 17 * 2 * 5 + 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_f16_and_bf16_quantizes),
        cmocka_unit_test(every_value_of_8_bits_or_fewer_dequantizes),
        cmocka_unit_test(every_16_bit_integer_dequantizes_to_each_float),
        cmocka_unit_test(every_byte_rescales_and_requantizes),
    };
    return cmocka_run_group_tests(tests, open_targets, close_targets);
}
