#include "number.h"

#include "formats.h"

#include <stdlib.h>

void ref_make_odd(mpfr_ptr value, int inexact) {
    if (inexact == 0 || mpfr_min_prec(value) == PRECISION)
        return;
    if (inexact < 0)
        mpfr_nextabove(value);
    else
        mpfr_nextbelow(value);
}

void ref_round_unbounded(ref_type type, mpfr_ptr value) {
    if (!mpfr_regular_p(value))
        return;
    const float_format *format = ref_format_of(type);
    const long least_normal = 1 - format->bias;
    const long leading_bit = mpfr_get_exp(value) - 1;
    const long last_bit =
        (leading_bit > least_normal ? leading_bit : least_normal) - format->fraction_bits;
    mpfr_mul_2si(value, value, -last_bit, MPFR_RNDN);
    mpfr_roundeven(value, value);
    mpfr_mul_2si(value, value, last_bit, MPFR_RNDN);
}

void ref_round(ref_type type, mpfr_ptr value) {
    ref_round_unbounded(type, value);
    /* In an IEEE format, the largest exponent equals the bias. */
    if (mpfr_regular_p(value) && mpfr_get_exp(value) - 1 > ref_format_of(type)->bias)
        mpfr_set_inf(value, MPFR_SIGN(value));
}

void ref_report(const ref_trace *trace, const char *formula, mpfr_srcptr value) {
    if (!trace)
        return;
    /* Within these exponents, 200 decimal digits are exact. Beyond them, hexadecimal is. */
    const bool is_extreme = mpfr_regular_p(value) && labs(mpfr_get_exp(value)) > 80;
    char text[256];
    mpfr_snprintf(text, sizeof text, is_extreme ? "%Ra" : "%.200Rg", value);
    trace->step(trace->context, formula, text);
}
