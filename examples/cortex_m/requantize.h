#ifndef REQUANTIZE_H
#define REQUANTIZE_H

#include <stddef.h>
#include <stdint.h>

/* The last step of an int8 layer, as TFLite rounds it, for shift in -30..0. */
void requantize_s8(const int32_t *sums, int8_t *out, size_t count, int32_t multiplier,
                   int32_t shift, int32_t zero_point);

#endif
