/* Functions that are right, in many styles. The comment above each is its dialect. */
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LEFT(shift) ((shift) > 0 ? (shift) : 0)
#define RIGHT(shift) ((shift) > 0 ? 0 : -(shift))

/* Two roundings. */

static int32_t doubling_high_multiply(int32_t a, int32_t b) {
    const bool saturates = a == b && a == INT32_MIN;
    const int64_t product = (int64_t)a * b;
    const int32_t nudge = product >= 0 ? 1 << 30 : 1 - (1 << 30);
    const int32_t high = (int32_t)((product + nudge) / (INT64_C(1) << 31));
    return saturates ? INT32_MAX : high;
}

static int32_t divide_by_power(int32_t v, int exponent) {
    assert(exponent >= 0 && exponent <= 31);
    const int32_t mask = (int32_t)((INT64_C(1) << exponent) - 1);
    const int32_t threshold = (mask >> 1) + (v < 0 ? 1 : 0);
    return (v >> exponent) + ((v & mask) > threshold ? 1 : 0);
}

/* tflite */
int32_t gemmlowp_style(int32_t x, int32_t multiplier, int32_t shift) {
    const int32_t high = doubling_high_multiply(x * (1 << LEFT(shift)), multiplier);
    return divide_by_power(high, RIGHT(shift));
}

typedef union pair {
    int64_t whole;
    struct {
        uint32_t low;
        int32_t high;
    } word;
} pair;

/* tflite */
int32_t cmsis_style(int32_t x, int32_t multiplier, int32_t shift) {
    pair sum;
    sum.word.low = 1 << 30;
    sum.word.high = 0;
    sum.whole += (int64_t)(x * (1 << LEFT(shift))) * multiplier;
    const int32_t high = (int32_t)(sum.whole >> 31);
    const int32_t mask = (int32_t)((1U << RIGHT(shift)) - 1);
    int32_t result = high >> RIGHT(shift);
    int32_t threshold = mask >> 1;
    if (result < 0)
        threshold++;
    if ((mask & high) > threshold)
        result++;
    return result;
}

typedef struct halves {
    int16_t high;
    uint16_t low;
} halves;

static halves halves_of(int32_t v) {
    return (halves){(int16_t)(v >> 16), (uint16_t)v};
}

/* tflite */
int32_t signed_halves(int32_t x, int32_t multiplier, int32_t shift) {
    const halves a = halves_of(x * (1 << LEFT(shift)));
    const halves b = halves_of(multiplier);
    const int64_t middle = (int64_t)(a.high * b.low) + (int64_t)(a.low * b.high);
    const int64_t product = (int64_t)(a.high * b.high) * (INT64_C(1) << 32) + middle * 65536 +
                            (int64_t)((uint32_t)a.low * b.low);
    return divide_by_power((int32_t)((product + (1 << 30)) >> 31), RIGHT(shift));
}

/* tflite */
int32_t halves_with_carries(int32_t x, int32_t multiplier, int32_t shift) {
    const uint32_t a = (uint32_t)x << LEFT(shift);
    const uint32_t b = (uint32_t)multiplier;
    const uint32_t lowest = (a & 0xffff) * (b & 0xffff);
    const uint32_t first = (a >> 16) * (b & 0xffff) + (lowest >> 16);
    const uint32_t second = (a & 0xffff) * (b >> 16) + (first & 0xffff);
    uint32_t high = (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16);
    uint32_t low = second << 16 | (lowest & 0xffff);
    if (x < 0)
        high -= b;
    low += 1U << 30;
    high += low < 1U << 30;
    return divide_by_power((int32_t)(high << 1 | low >> 31), RIGHT(shift));
}

/* tflite */
int32_t halves_of_magnitude(int32_t x, int32_t multiplier, int32_t shift) {
    const int32_t scaled = x * (1 << LEFT(shift));
    const uint32_t a = scaled < 0 ? 0U - (uint32_t)scaled : (uint32_t)scaled;
    const uint32_t b = (uint32_t)multiplier;
    const uint32_t cross = (a >> 16) * (b & 0xffff);
    const uint32_t other = (a & 0xffff) * (b >> 16);
    const uint32_t lowest = (a & 0xffff) * (b & 0xffff);
    const uint32_t rest = (lowest & 0xffff) + (scaled < 0 ? (1U << 30) - 1 : 1U << 30);
    const uint32_t middle = (cross & 0xffff) + (other & 0xffff) + (lowest >> 16) + (rest >> 16);
    const uint32_t high = 2 * ((a >> 16) * (b >> 16) + (cross >> 16) + (other >> 16));
    const uint32_t size = high + (middle >> 15);
    return divide_by_power((int32_t)(scaled < 0 ? 0U - size : size), RIGHT(shift));
}

typedef struct words {
    uint32_t low, high;
} words;

static words add_words(words a, words b) {
    const uint32_t low = a.low + b.low;
    return (words){low, a.high + b.high + (low < a.low)};
}

static words multiply_words(uint32_t a, uint32_t b) {
    const uint32_t p = (a & 0xffff) * (b >> 16);
    const uint32_t q = (a >> 16) * (b & 0xffff);
    const words outer = {(a & 0xffff) * (b & 0xffff), (a >> 16) * (b >> 16)};
    return add_words(add_words(outer, (words){p << 16, p >> 16}), (words){q << 16, q >> 16});
}

/* tflite */
int32_t halves_negated(int32_t x, int32_t multiplier, int32_t shift) {
    const uint32_t bits = (uint32_t)x << LEFT(shift);
    words product = multiply_words(x < 0 ? 0U - bits : bits, (uint32_t)multiplier);
    if ((x ^ multiplier) < 0)
        product = add_words((words){~product.low, ~product.high}, (words){1, 0});
    product = add_words(product, (words){1U << 30, 0});
    return divide_by_power((int32_t)(product.high << 1 | product.low >> 31), RIGHT(shift));
}

/* tosa-double */
int32_t tosa_style(int32_t x, int32_t multiplier, int32_t shift) {
    const int count = 31 - shift;
    int64_t round = INT64_C(1) << (count - 1);
    if (count > 31)
        round += x >= 0 ? 1 << 30 : -(1 << 30);
    return (int32_t)(((int64_t)x * multiplier + round) >> count);
}

/* neon-double */
int32_t neon_style(int32_t x, int32_t multiplier, int32_t shift) {
    const int64_t doubled = 2 * (int64_t)(int32_t)((uint32_t)x << LEFT(shift)) * multiplier;
    const int64_t high = (doubled + (INT64_C(1) << 31)) >> 32;
    return (int32_t)((high + (INT64_C(1) << RIGHT(shift) >> 1)) >> RIGHT(shift));
}

/* tflite */
int32_t unsigned_product(int32_t x, int32_t multiplier, int32_t shift) {
    const uint32_t bits = (uint32_t)x << LEFT(shift);
    const uint32_t twice = 2 * (uint32_t)multiplier;
    const uint32_t sign = (uint32_t)(x >> 31);
    const uint32_t high = (uint32_t)(((uint64_t)bits * twice + 0x80000000U) >> 32) - (twice & sign);
    const uint32_t size = ((high ^ sign) - sign + (1U << RIGHT(shift) >> 1)) >> RIGHT(shift);
    return (int32_t)((size ^ sign) - sign);
}

/* One rounding. */

/* tflite-single */
int32_t single_rounding(int32_t x, int32_t multiplier, int32_t shift) {
    const int count = 31 - shift;
    return (int32_t)((x * (int64_t)multiplier + (INT64_C(1) << (count - 1))) >> count);
}

/* tflite-single */
int32_t cmsis_single(int32_t x, int32_t multiplier, int32_t shift) {
    const int64_t halved = (int64_t)x * multiplier >> (30 - shift);
    return (int32_t)((halved + 1) >> 1);
}

/* tvm-upward */
int64_t wide_integer(int32_t x, int32_t multiplier, int32_t shift) {
    __extension__ const __int128 product = (__int128)x * multiplier * ((__int128)1 << (shift + 33));
    return (int64_t)(product >> 64) + (int64_t)((uint64_t)product >> 63);
}

/* tvm-nearest */
int32_t by_division(int32_t x, int32_t multiplier, int32_t shift) {
    const int64_t product = (int64_t)x * multiplier;
    if (shift == -32)
        return 0;
    const int64_t divisor = INT64_C(1) << (31 - shift);
    const int64_t away = llabs(product % divisor) >= divisor - divisor / 2 && divisor > 1;
    return (int32_t)(product / divisor + (product < 0 ? -away : away));
}

/* tvm-nearest */
int32_t sign_and_magnitude(int32_t x, int32_t multiplier, int32_t shift) {
    const uint64_t size = (uint64_t)llabs(x) * (uint32_t)multiplier;
    const uint64_t rounded = (size + (UINT64_C(1) << (31 - shift) >> 1)) >> (31 - shift);
    return (int32_t)((x ^ multiplier) < 0 ? -(int64_t)rounded : (int64_t)rounded);
}

/* tflite-single */
int32_t checked_builtins(int32_t x, int32_t multiplier, int32_t shift) {
    int64_t sum = 0;
    int32_t narrow = 0;
    if (__builtin_mul_overflow((int64_t)x, multiplier, &sum) ||
        __builtin_add_overflow(sum, INT64_C(1) << (30 - shift), &sum))
        abort();
    if (__builtin_expect(__builtin_add_overflow(sum >> (31 - shift), 0, &narrow), 0))
        return sum < 0 ? INT32_MIN : INT32_MAX;
    return narrow;
}

/* tflite-single */
int64_t by_switch(int32_t x, int32_t multiplier, int32_t shift) {
    switch (multiplier) {
    case 0:
        return 0;
    case 1 << 29:
        shift--; /* falls through */
    case 1 << 30:
        if (shift > 0)
            return x * (INT64_C(1) << (shift - 1));
        return (x + (INT64_C(1) << -shift)) >> (1 - shift);
    default:
        return single_rounding(x, multiplier, shift);
    }
}

typedef struct plan {
    int64_t half, multiplier;
    int8_t count;
    bool is_zero;
} plan;

static plan plan_of(int32_t multiplier, int32_t shift) {
    static const int64_t powers[2][2] = {{1, 2}, {4, 8}};
    plan p;
    memset(&p, 0, sizeof p);
    p.count = (int8_t)(31 - shift);
    p.half = powers[(p.count - 1) >> 1 & 1][(p.count - 1) & 1] << ((p.count - 1) & ~3);
    p.multiplier = multiplier;
    p.is_zero = multiplier == 0;
    return p;
}

static void apply(plan p, int32_t x, int32_t *y) {
    *y = p.is_zero ? 0 : (int32_t)((x * p.multiplier + p.half) >> p.count);
}

/* tflite-single */
int32_t through_structs(int32_t x, int32_t multiplier, int32_t shift) {
    int32_t y;
    apply(plan_of(multiplier, shift), x, &y);
    return y;
}

static bool is_small(int32_t x) {
    if (x <= 0)
        return false;
    return __builtin_clz((uint32_t)x) > 16;
}

/* tflite-single */
int32_t by_leading_zeros(int32_t x, int32_t multiplier, int32_t shift) {
    if (is_small(x) && shift < 0)
        return (int32_t)((((int64_t)(x << 8) * multiplier >> 8 >> (30 - shift)) + 1) >> 1);
    return single_rounding(x, multiplier, shift);
}

/* tflite-16x8 */
int32_t wide_accumulator(int64_t x, int32_t multiplier, int32_t shift) {
    const int32_t reduced = multiplier < 0x7fff0000 ? (multiplier + (1 << 15)) >> 16 : 0x7fff;
    return (int32_t)((x * reduced + (INT64_C(1) << (14 - shift))) >> (15 - shift));
}
