/* The strategy for split_multiplier. */
#include "generate/aim.h"

#include <math.h>

static double aim_real(rng *random) {
    static const int edges[] = {-1074, -1023, -1022, -34, -33, -32, -31, -1, 0, 29, 30, 31, 1023};
    static const unsigned weights[] = {2, 18, 35, 45};
    double significand = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return either_sign(random, 0);
    case 1: /* where the multiplier rounds up to 2^31 and carries */
        significand = aim_beside(random, REF_F64, 2 - 0x1p-31);
        break;
    case 2:
        significand = aim_beside(random, REF_F64, aim_significand(random, 31) + 0x1p-31);
        break;
    default:
        significand = aim_significand(random, 53);
    }
    int exponent = (int)rng_between(random, -40, 36);
    if (rng_percent(random, 45))
        exponent = RNG_PICK(random, edges);
    else if (rng_percent(random, 20))
        exponent = (int)rng_between(random, -1074, 1023);
    return fmin(ldexp(significand, exponent), ref_range_of(REF_F64).max);
}

static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    (void)options;
    ref_put(&call->real, 0, aim_real(random));
}

const strategy real_strategy = {aim_shape, aim_params, NULL, NULL, NULL};
