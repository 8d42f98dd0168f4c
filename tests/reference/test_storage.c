/* Encodings, packing and rounding. */
#include "reference.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint64_t bits_of(ref_type type, double value) {
    uint64_t element = 0;
    ref_store(type, &element, 0, value);
    return ref_load_bits(type, &element, 0);
}

static double value_of(ref_type type, uint64_t bits) {
    uint64_t element = 0;
    ref_store_bits(type, &element, 0, bits);
    return ref_load(type, &element, 0);
}

static void expect_same(double actual, double expected) {
    assert_int_equal(bits_of(REF_F64, actual), bits_of(REF_F64, expected));
}

/* Verifies: RULE-3 */
static void test_known_encodings(void **state) {
    (void)state;
    static const struct {
        ref_type type;
        uint64_t one, minus_zero, largest, nan;
    } known[] = {
        {REF_F64, 0x3ff0000000000000, 0x8000000000000000, 0x7fefffffffffffff, 0x7ff8000000000000},
        {REF_F32, 0x3f800000, 0x80000000, 0x7f7fffff, 0x7fc00000},
        {REF_F16, 0x3c00, 0x8000, 0x7bff, 0x7e00},
        {REF_BF16, 0x3f80, 0x8000, 0x7f7f, 0x7fc0},
        {REF_F8E4M3FN, 0x38, 0x80, 0x7e, 0x7f},
        {REF_F8E4M3FNUZ, 0x40, 0x00, 0x7f, 0x80},
        {REF_F8E5M2, 0x3c, 0x80, 0x7b, 0x7e},
        {REF_F8E5M2FNUZ, 0x40, 0x00, 0x7f, 0x80},
        {REF_F4E2M1, 0x2, 0x8, 0x7, 0x0},
    };
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        const ref_type type = known[i].type;
        assert_int_equal(bits_of(type, 1), known[i].one);
        assert_int_equal(bits_of(type, -0.0), known[i].minus_zero);
        assert_int_equal(bits_of(type, ref_type_of(type)->max), known[i].largest);
        assert_int_equal(bits_of(type, -NAN), known[i].nan);
    }
}

/* Verifies: DEQUANT-2 */
static void test_every_narrow_code_survives_a_round_trip(void **state) {
    (void)state;
    static const size_t nan_codes[REF_TYPE_COUNT] = {
        [REF_F16] = 2046,     [REF_BF16] = 254, [REF_F8E4M3FN] = 2,
        [REF_F8E4M3FNUZ] = 1, [REF_F8E5M2] = 6, [REF_F8E5M2FNUZ] = 1};
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++) {
        const int bits = ref_type_of(type)->bits;
        size_t nans = 0;
        for (uint64_t code = 0; bits <= 16 && code < UINT64_C(1) << bits; code++) {
            const double value = value_of(type, code);
            if (isnan(value))
                nans++;
            else
                assert_int_equal(bits_of(type, value), code);
        }
        assert_int_equal(nans, nan_codes[type]);
    }
}

/* Verifies: QUANT-2, QUANT-3, RULE-2 */
static void test_every_narrow_tie_goes_to_the_even_code(void **state) {
    (void)state;
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++) {
        const ref_type_info *info = ref_type_of(type);
        if (info->is_integer || info->bits > 16)
            continue;
        for (uint64_t code = 0; value_of(type, code) < info->max; code++) {
            const double low = value_of(type, code), high = value_of(type, code + 1);
            const double tie = (low + high) / 2;
            expect_same(ref_round_to(type, nextafter(tie, low)), low);
            expect_same(ref_round_to(type, tie), code % 2 == 0 ? low : high);
            expect_same(ref_round_to(type, nextafter(-tie, -high)), -high);
        }
    }
}

/* Verifies: RULE-2 */
static void test_rounding_to_f32_is_that_of_the_hardware(void **state) {
    (void)state;
    static const double significands[] = {
        1, 0x1.000001p0, 0x1.0000010000001p0, 0x1.000003p0, 1.5, 0x1.fffffefffffffp0, 0x1.ffffffp0};
    for (int exponent = -155; exponent <= 130; exponent++) {
        for (size_t i = 0; i < sizeof significands / sizeof significands[0]; i++) {
            const double value = ldexp(significands[i], exponent);
            expect_same(ref_round_to(REF_F32, value), (float)value);
            expect_same(ref_round_to(REF_F32, -value), (float)-value);
        }
    }
}

/* Verifies: RULE-2, RULE-4 */
static void test_rounding_always_gives_a_value_of_the_type(void **state) {
    (void)state;
    expect_same(ref_round_to(REF_I8, 2.5), 2);
    expect_same(ref_round_to(REF_I8, -0.25), 0);
    expect_same(ref_round_to(REF_I8, -1e9), -128);
    expect_same(ref_round_to(REF_U8, NAN), 0);
    expect_same(ref_round_to(REF_F8E4M3FN, INFINITY), 448);
    expect_same(ref_round_to(REF_F8E5M2, -1e9), -INFINITY);
    expect_same(ref_round_to(REF_F4E2M1, NAN), 0);
    expect_same(ref_round_to(REF_F64, DBL_TRUE_MIN), DBL_TRUE_MIN);
    assert_int_equal(ref_precision_of(REF_F32), FLT_MANT_DIG);
    expect_same(ref_positive_range_of(REF_F32).min, FLT_TRUE_MIN);
    expect_same(ref_normal_range_of(REF_F32).min, FLT_MIN);
}

/* Verifies: LAYOUT-4 */
static void test_packing_starts_at_the_lowest_bits(void **state) {
    (void)state;
    uint8_t nibbles[2] = {0}, pairs[2] = {0};
    const double values[] = {1, -2, -1, 0, 1};
    for (size_t i = 0; i < 3; i++)
        ref_store(REF_I4, nibbles, i, values[i]);
    for (size_t i = 0; i < 5; i++)
        ref_store(REF_I2, pairs, i, values[i]);
    assert_memory_equal(nibbles, "\xe1\x0f", 2);
    assert_memory_equal(pairs, "\x39\x01", 2);
    ref_store(REF_I4, nibbles, 0, 6);
    assert_int_equal(nibbles[0], 0xe6);
    expect_same(ref_load(REF_I4, "\x00\xf3", 2), 3);
    assert_int_equal(ref_bytes(REF_I2, 5), 2);
    assert_int_equal(ref_bytes(REF_U4, SIZE_MAX), SIZE_MAX / 2 + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_encodings),
        cmocka_unit_test(test_every_narrow_code_survives_a_round_trip),
        cmocka_unit_test(test_every_narrow_tie_goes_to_the_even_code),
        cmocka_unit_test(test_rounding_to_f32_is_that_of_the_hardware),
        cmocka_unit_test(test_rounding_always_gives_a_value_of_the_type),
        cmocka_unit_test(test_packing_starts_at_the_lowest_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
