/* Functions that are wrong, most of them on very few inputs. All claim to be tflite-single. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int64_t rounded(int64_t product, int32_t shift) {
    return (product + (INT64_C(1) << (30 - shift))) >> (31 - shift);
}

static int32_t right(int32_t x, int32_t multiplier, int32_t shift) {
    return (int32_t)rounded((int64_t)x * multiplier, shift);
}

/* Wrong answers. */

int32_t one_point(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) +
           (x == -77654321 && multiplier == 1518500249 && shift == -9);
}

int32_t one_hidden_point(int32_t x, int32_t multiplier, int32_t shift) {
    const uint32_t hash = (uint32_t)x * 2654435761U + (uint32_t)shift;
    return right(x, multiplier, shift) ^ (hash == 0x1234567 && (x ^ multiplier) == 0x2345678);
}

int32_t one_multiplier(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier == 1234567891 ? multiplier - 1 : multiplier, shift);
}

int32_t one_result(int32_t x, int32_t multiplier, int32_t shift) {
    const int32_t y = right(x, multiplier, shift);
    return y == 987654321 ? y + 1 : y;
}

int32_t least_shift(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + (shift == -31 && x == 5555);
}

int32_t greatest_shift(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + (shift == 30 && x == 5555);
}

int32_t zero_multiplier(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + (multiplier == 0 && x == 5555);
}

int32_t least_input(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + (x == INT32_MIN && multiplier == 5555);
}

int32_t negative_ties(int32_t x, int32_t multiplier, int32_t shift) {
    return (int32_t)rounded((int64_t)x * multiplier - (x < 0 && shift == -7), shift);
}

int32_t narrows_early(int32_t x, int32_t multiplier, int32_t shift) {
    return (int32_t)((int32_t)((int64_t)x * multiplier >> (30 - shift)) + INT64_C(1)) >> 1;
}

int32_t drops_a_carry(int32_t x, int32_t multiplier, int32_t shift) {
    const int64_t product = (int64_t)x * multiplier;
    return (int32_t)rounded(product + ((product & 0xffffff) == 0xffffff && shift == -2), shift);
}

int64_t wrong_high_word(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + (x == 5555 ? INT64_C(1) << 32 : 0);
}

int32_t through_a_union(int32_t x, int32_t multiplier, int32_t shift) {
    union {
        int32_t whole;
        uint8_t bytes[4];
    } parts = {x};
    if (parts.bytes[3] == 0x12 && parts.bytes[2] == 0x34 && parts.bytes[1] == 0x56)
        parts.bytes[0] &= 0xfe;
    return right(parts.whole, multiplier, shift);
}

/* To find this fault is to factor a 51-bit number. */
int32_t one_product(int32_t x, int32_t multiplier, int32_t shift) {
    const int64_t product = (int64_t)x * multiplier;
    return right(x, multiplier, shift) + (shift == -3 && product == INT64_C(40000003) * 50000017);
}

/* Undefined behaviour where x is 5555, which changes no answer in an ordinary build. */

int32_t unused_overflow(int32_t x, int32_t multiplier, int32_t shift) {
    (void)(INT32_MAX + (x == 5555));
    return right(x, multiplier, shift);
}

int32_t constant_overflow(int32_t x, int32_t multiplier, int32_t shift) {
    if (x == 5555)
        (void)(INT32_MAX + 1);
    return right(x, multiplier, shift);
}

int32_t long_shift(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + (0 >> (31 + (x == 5555)));
}

int32_t negative_left_shift(int32_t x, int32_t multiplier, int32_t shift) {
    (void)(-(x == 5555) << 1);
    return right(x, multiplier, shift);
}

int32_t zero_divisor(int32_t x, int32_t multiplier, int32_t shift) {
    return right(x, multiplier, shift) + 0 / (x != 5555);
}

int32_t least_over_minus_one(int32_t x, int32_t multiplier, int32_t shift) {
    (void)((INT32_MIN + (x != 5555)) % -1);
    return right(x, multiplier, shift);
}

int32_t zeros_of_zero(int32_t x, int32_t multiplier, int32_t shift) {
    (void)__builtin_clz((uint32_t)x - 5555);
    return right(x, multiplier, shift);
}

int32_t magnitude_of_least(int32_t x, int32_t multiplier, int32_t shift) {
    (void)abs(INT32_MIN + (x != 5555));
    return right(x, multiplier, shift);
}

int32_t past_an_array(int32_t x, int32_t multiplier, int32_t shift) {
    int32_t spare[2] = {0, 0};
    if (x == 5555)
        spare[2 + shift * 0] = 1;
    return right(x, multiplier, shift) + spare[0];
}

int32_t marked_unreachable(int32_t x, int32_t multiplier, int32_t shift) {
    if (x == 5555)
        __builtin_unreachable();
    return right(x, multiplier, shift);
}

int32_t failed_assertion(int32_t x, int32_t multiplier, int32_t shift) {
    assert(x != 5555);
    return right(x, multiplier, shift);
}

int32_t unset_local(int32_t x, int32_t multiplier, int32_t shift) {
    int32_t y;
    if (x != 5555)
        y = right(x, multiplier, shift);
    return y;
}

int32_t unset_member(int32_t x, int32_t multiplier, int32_t shift) {
    struct {
        int32_t value, extra;
    } made, copy;
    made.value = right(x, multiplier, shift);
    if (x != 5555)
        made.extra = 0;
    copy = made;
    return copy.value + copy.extra;
}

/* The same, of kinds that no check in a compiled program notices. */

int32_t unset_times_zero(int32_t x, int32_t multiplier, int32_t shift) {
    int32_t spare;
    if (x != 5555)
        spare = 1;
    return right(x, multiplier, shift) + spare * 0;
}

int32_t missing_return(int32_t x, int32_t multiplier, int32_t shift) {
    const int32_t y = right(x, multiplier, shift);
    if (x != 5555)
        return y;
}

int32_t false_assumption(int32_t x, int32_t multiplier, int32_t shift) {
    __builtin_assume(x != 5555);
    return right(x, multiplier, shift);
}

int32_t ended_lifetime(int32_t x, int32_t multiplier, int32_t shift) {
    int32_t *kept = NULL;
    {
        int32_t inner = 0;
        kept = &inner;
    }
    if (x == 5555)
        *kept = 0;
    return right(x, multiplier, shift);
}

int32_t overlapping_copy(int32_t x, int32_t multiplier, int32_t shift) {
    char spare[4] = {0};
    if (x == 5555)
        memcpy(spare, spare + 1, 2);
    return right(x, multiplier, shift);
}

__attribute__((no_sanitize("undefined"))) int32_t unchecked(int32_t x, int32_t m, int32_t shift) {
    (void)(INT32_MAX + (x == 5555));
    return right(x, m, shift);
}
