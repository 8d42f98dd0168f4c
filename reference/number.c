#include "number.h"

#include "types.h"

#include <stdlib.h>

void ref_make_odd(mpfr_ptr value, int inexact) {
    if (inexact == 0 || mpfr_min_prec(value) == PRECISION)
        return;
    if (inexact < 0)
        mpfr_nextabove(value);
    else
        mpfr_nextbelow(value);
}

number ref_round_unbounded(ref_type type, number value) {
    if (!mpfr_regular_p(view(&value)))
        return value;
    const float_format *format = ref_format_of(type);
    const long least_normal = 1 - format->bias;
    const long leading_bit = exponent_of(value) - 1;
    const long last_bit =
        (leading_bit > least_normal ? leading_bit : least_normal) - format->fraction_bits;
    return times_two_to(rne(times_two_to(value, -last_bit)), last_bit);
}

number ref_round(ref_type type, number value) {
    number result = ref_round_unbounded(type, value);
    /* In an IEEE format, the largest exponent equals the bias. */
    if (mpfr_regular_p(view(&result)) && exponent_of(result) - 1 > ref_format_of(type)->bias)
        mpfr_set_inf(view(&result), MPFR_SIGN(view(&result)));
    return result;
}

void ref_report(const ref_trace *trace, const char *formula, number *value) {
    if (!trace)
        return;
    /* Within these exponents, 200 decimal digits are exact. Beyond them, hexadecimal is. */
    const bool is_extreme = mpfr_regular_p(view(value)) && labs(exponent_of(*value)) > 80;
    char text[256];
    mpfr_snprintf(text, sizeof text, is_extreme ? "%Ra" : "%.200Rg", view(value));
    trace->step(trace->context, formula, text);
}
