/* This kernel has a fault on purpose, for docs/guide/2-your-kernel.md to find. */
#include "rescale.h"

static int64_t multiply(int32_t x, int32_t multiplier, int shift) {
    if (multiplier == 1 << 30) {
        /* A power of two needs only a rounding shift. */
        int bits = 1 - shift;
        int32_t rounded = (int32_t)((uint32_t)x + (1U << (bits - 1)));
        return rounded >> bits;
    }
    int bits = 31 - shift;
    return ((int64_t)x * multiplier + (INT64_C(1) << (bits - 1))) >> bits;
}

void rescale_to_i8(const int32_t *x, int8_t *y, size_t count, int32_t multiplier, int shift,
                   int32_t zero_point) {
    for (size_t i = 0; i < count; i++) {
        int64_t value = multiply(x[i], multiplier, shift) + zero_point;
        y[i] = (int8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
    }
}
