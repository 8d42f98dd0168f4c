/* IEEE 754 arithmetic in integers, rounding to nearest-even. Inline, since a sweep runs it
 * billions of times. */
#ifndef ORACLE_WORKER_SWEEP_SOFT_FLOAT_H
#define ORACLE_WORKER_SWEEP_SOFT_FLOAT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct soft_format {
    int precision, exponent_bits;
} soft_format;

static const soft_format SOFT_BF16 = {8, 8}, SOFT_F16 = {11, 5}, SOFT_F32 = {24, 8},
                         SOFT_F64 = {53, 11};

typedef enum soft_kind { SOFT_FINITE, SOFT_INFINITE, SOFT_NAN } soft_kind;

/* digits * 2^exponent. Before rounding, the lowest digit may stand for a tail that was cut off. */
typedef struct soft {
    uint64_t digits;
    int exponent;
    uint8_t kind;
    bool negative;
} soft;

static inline int bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The exponent of the smallest subnormal. */
static inline int soft_least_exponent(soft_format format) {
    return 3 - (1 << (format.exponent_bits - 1)) - format.precision;
}

static inline bool soft_is_zero(soft value) {
    return value.kind == SOFT_FINITE && value.digits == 0;
}

/* Divides by 2^count, for count >= 1, and rounds. A tie goes up if `tie_up` is set. */
static inline uint64_t shift_rounding(uint64_t value, int64_t count, bool tie_up) {
    if (count > 64)
        return 0;
    const uint64_t halves = value >> (count - 1);
    const bool is_tie = halves << (count - 1) == value;
    return (halves >> 1) + (halves & (uint64_t)(tie_up | !is_tie) & 1);
}

static inline uint64_t shift_to_even(uint64_t value, int count) {
    return shift_rounding(value, count, count < 64 && (value >> count & 1));
}

static inline soft soft_round(soft_format format, soft value) {
    const int too_precise = bit_length(value.digits) - format.precision;
    const int too_small = soft_least_exponent(format) - value.exponent;
    const int dropped = too_precise > too_small ? too_precise : too_small;
    if (dropped > 0) {
        value.digits = shift_to_even(value.digits, dropped);
        value.exponent += dropped;
    }
    if (value.digits && bit_length(value.digits) + value.exponent > 1 << (format.exponent_bits - 1))
        value.kind = SOFT_INFINITE;
    return value;
}

static inline soft soft_from_integer(soft_format format, int64_t value) {
    const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return soft_round(format, (soft){.digits = magnitude, .negative = value < 0});
}

static inline soft soft_from_bits(soft_format format, uint64_t bits) {
    const uint64_t leading_one = UINT64_C(1) << (format.precision - 1);
    const int all_ones = (1 << format.exponent_bits) - 1;
    const int field = (int)(bits >> (format.precision - 1)) & all_ones;
    soft value = {.digits = bits & (leading_one - 1),
                  .exponent = soft_least_exponent(format),
                  .negative = bits >> (format.precision - 1 + format.exponent_bits)};
    if (field == all_ones) {
        value.kind = value.digits ? SOFT_NAN : SOFT_INFINITE;
    } else if (field) {
        value.digits |= leading_one;
        value.exponent += field - 1;
    }
    return value;
}

/* Widens the digits of a number other than zero to `length` bits. */
static inline soft soft_widen(soft value, int length) {
    const int added = length - bit_length(value.digits);
    value.digits <<= added;
    value.exponent -= added;
    return value;
}

/* Takes an f32 value that is not NaN. */
static inline uint32_t soft_to_f32_bits(soft value) {
    const uint32_t sign = (uint32_t)value.negative << 31;
    if (value.kind == SOFT_INFINITE)
        return sign | 0x7f800000U;
    if (value.digits == 0)
        return sign;
    value = soft_widen(value, 32);
    const int field = value.exponent + 31 + 127;
    if (field < 1)
        return sign | (uint32_t)(value.digits >> (9 - field));
    return sign | (uint32_t)field << 23 | ((uint32_t)(value.digits >> 8) & 0x7fffffU);
}

static inline soft soft_multiply(soft_format format, soft a, soft b) {
    soft product = {.exponent = a.exponent + b.exponent, .negative = a.negative != b.negative};
    if (a.kind != SOFT_FINITE || b.kind != SOFT_FINITE) {
        const bool is_nan =
            a.kind == SOFT_NAN || b.kind == SOFT_NAN || soft_is_zero(a) || soft_is_zero(b);
        product.kind = is_nan ? SOFT_NAN : SOFT_INFINITE;
        return product;
    }
    /* Both have at most 54 digits, so the middle terms cannot overflow. */
    const uint64_t a_low = (uint32_t)a.digits, b_low = (uint32_t)b.digits;
    const uint64_t middle =
        (a.digits >> 32) * b_low + (b.digits >> 32) * a_low + (a_low * b_low >> 32);
    const uint64_t high = (a.digits >> 32) * (b.digits >> 32) + (middle >> 32);
    const int excess = bit_length(high);
    product.digits = a.digits * b.digits;
    if (excess) {
        const bool tail = product.digits << (64 - excess) != 0;
        product.digits = high << (64 - excess) | product.digits >> excess | tail;
        product.exponent += excess;
    }
    return soft_round(format, product);
}

/* Rounds both to a format that is no wider than f32, and divides in it. `b` is not NaN. */
static inline soft soft_divide(soft_format format, soft a, soft b) {
    if (a.kind == SOFT_NAN)
        return a;
    a = soft_round(format, a);
    b = soft_round(format, b);
    a.negative = a.negative != b.negative;
    if (b.kind == SOFT_INFINITE)
        return (soft){.kind = a.kind == SOFT_INFINITE ? SOFT_NAN : SOFT_FINITE,
                      .negative = a.negative};
    if (b.digits == 0)
        a.kind = soft_is_zero(a) ? SOFT_NAN : SOFT_INFINITE;
    if (a.kind != SOFT_FINITE || a.digits == 0 || b.digits == 0)
        return a;
    a = soft_widen(a, 63);
    a.digits = a.digits / b.digits | (a.digits % b.digits != 0);
    a.exponent -= b.exponent;
    return soft_round(format, a);
}

/* `b` is finite. The sign of a zero sum is not kept: every sum ends up as an integer. */
static inline soft soft_add(soft_format format, soft a, soft b) {
    if (a.kind != SOFT_FINITE || b.digits == 0)
        return a;
    if (a.digits == 0)
        return b;
    a = soft_widen(a, 62);
    b = soft_widen(b, 62);
    const bool a_leads = a.exponent != b.exponent ? a.exponent > b.exponent : a.digits > b.digits;
    soft sum = a_leads ? a : b;
    const soft lesser = a_leads ? b : a;
    const int gap = sum.exponent - lesser.exponent < 63 ? sum.exponent - lesser.exponent : 63;
    const uint64_t kept = lesser.digits >> gap;
    const uint64_t aligned = kept | (kept << gap != lesser.digits);
    sum.digits = a.negative == b.negative ? sum.digits + aligned : sum.digits - aligned;
    return soft_round(format, sum);
}

#endif
