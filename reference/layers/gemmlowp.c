#include "layers/gemmlowp.h"

/* The Taylor series of degree 4 round -1/8, for -1/4 <= rho / 2^31 < 0. */
static number exp_of_last_quarter(number rho) {
    const number exp_of_minus_eighth = integer(1895147668), third = integer(715827883);
    const number t = add(rho, dyadic(1, 28));
    const number square = q31_product(t, t);
    const number cube = q31_product(square, t);
    const number fourth = q31_product(square, square);
    const number quartered = rha(times_two_to(fourth, -2));
    const number higher = q31_product(add(quartered, cube), third);
    const number halved = rha(times_two_to(add(higher, square), -1));
    return add(exp_of_minus_eighth, q31_product(exp_of_minus_eighth, add(t, halved)));
}

/* a = rho - quarters / 4, and each bit of `quarters` contributes one factor. */
number ref_fixed_exp(number a, long fraction_bits) {
    /* rne(2^31 * exp(-2^(j - 2))) */
    static const long factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                   39332535,   720401,     242};
    if (is_zero(a))
        return integer(INT32_MAX);
    const long quarters = -1 - to_int32(round_down(times_two_to(a, 2 - fraction_bits)));
    const number rho = add(a, dyadic(quarters, fraction_bits - 2));
    number result = exp_of_last_quarter(times_two_to(rho, 31 - fraction_bits));
    for (size_t j = 0; j < sizeof factors / sizeof *factors; j++)
        if (quarters >> j & 1)
            result = q31_product(result, integer(factors[j]));
    return result;
}

/* Three steps of Newton's method for 1 / h, from 48/17 - 32/17 * h, with 29 fraction bits. */
number ref_fixed_inverse(number a) {
    const number h = round_down(times_two_to(add(a, dyadic(1, 31)), -1));
    number y = add(integer(1515870810), q31_product(h, integer(-1010580540)));
    for (int i = 0; i < 3; i++) {
        const number error = subtract(dyadic(1, 29), q31_product(h, y));
        y = add(y, times_two_to(q31_product(y, error), 2));
    }
    return y;
}
