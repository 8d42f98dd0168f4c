/* gemmlowp's fixed-point functions, which TFLite's softmax and tflite-micro's logistic and tanh are
 * made of. Each takes and gives integers. */
#ifndef REFERENCE_LAYERS_GEMMLOWP_H
#define REFERENCE_LAYERS_GEMMLOWP_H

#include "layers/layers.h"

/* The product of two numbers with 31 fraction bits. */
static inline number q31_product(number a, number b) {
    return rup(times_two_to(multiply(a, b), -31));
}

static inline number held_to_i32(number a) {
    return clamp(a, integer(INT32_MIN), integer(INT32_MAX));
}

/* EXP: about 2^31 * exp(a / 2^fraction_bits), for -32 <= a / 2^fraction_bits <= 0. */
number ref_fixed_exp(number a, long fraction_bits);

/* INV: about 2^30 / (1 + a / 2^31), for 0 <= a < 2^31. */
number ref_fixed_inverse(number a);

#endif
