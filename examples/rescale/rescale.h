#ifndef RESCALE_H
#define RESCALE_H

#include <stddef.h>
#include <stdint.h>

/* y = x * multiplier * 2^(shift - 31) + zero_point, rounded half up, for shift in -30..0. */
void rescale_to_i8(const int32_t *x, int8_t *y, size_t count, int32_t multiplier, int shift,
                   int32_t zero_point);

#endif
