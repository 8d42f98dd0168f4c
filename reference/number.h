/* MPFR numbers that are passed by value, so that a formula reads as it does on paper.
 *
 * Arithmetic is exact wherever the result fits PRECISION bits, and is otherwise rounded to odd.
 * A value rounded to odd lies on the same side as the exact one of every number two or more bits
 * shorter, so rounding it again to a float or an integer gives the exact value's rounding.
 * That also holds past MPFR's exponent range, which a shift can leave: results stop at the largest
 * or smallest magnitude. No MPFR setting is changed, so threads do not meet. */
#ifndef REFERENCE_NUMBER_H
#define REFERENCE_NUMBER_H

#include "reference.h"

#include <mpfr.h>

enum { PRECISION = 120, LIMBS = (PRECISION + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS };

typedef struct number {
    mpfr_t header;
    mp_limb_t limbs[LIMBS];
} number;

typedef struct range {
    number min, max;
} range;

/* `inexact` is the ternary value of the operation that rounded `value` towards zero. */
void ref_make_odd(mpfr_ptr value, int inexact);

/* Rounds to nearest-even in a float type, with subnormals, as if it had no largest value. */
void ref_round_unbounded(ref_type type, mpfr_ptr value);

/* The same, but overflow gives an infinity. */
void ref_round(ref_type type, mpfr_ptr value);

/* Tells the trace, if there is one. */
void ref_report(const ref_trace *trace, const char *formula, mpfr_srcptr value);

/* A copied header still points at the limbs of the original. */
static inline mpfr_ptr view(number *value) {
    mpfr_custom_move(value->header, value->limbs);
    return value->header;
}

static inline number blank(void) {
    MPFR_DECL_INIT(nan, PRECISION);
    return (number){.header = {*nan}};
}

static inline number from_double(double value) {
    number result = blank();
    mpfr_set_d(view(&result), value, MPFR_RNDN);
    return result;
}

static inline number dyadic(long value, long exponent) {
    number result = blank();
    mpfr_set_si_2exp(view(&result), value, exponent, MPFR_RNDN);
    return result;
}

static inline number integer(long value) {
    return dyadic(value, 0);
}

static inline double to_double(number value) {
    return mpfr_get_d(view(&value), MPFR_RNDN);
}

static inline int32_t to_int32(number value) {
    return (int32_t)to_double(value); /* mpfr_get_si would allocate */
}

/* Arithmetic. */

static inline number binary(int (*op)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), number a,
                            number b) {
    number result = blank();
    const int inexact = op(view(&result), view(&a), view(&b), MPFR_RNDZ);
    ref_make_odd(view(&result), inexact);
    return result;
}

static inline number add(number a, number b) {
    return binary(mpfr_add, a, b);
}

static inline number subtract(number a, number b) {
    return binary(mpfr_sub, a, b);
}

static inline number multiply(number a, number b) {
    return binary(mpfr_mul, a, b);
}

static inline number divide(number a, number b) {
    return binary(mpfr_div, a, b);
}

static inline number negate(number a) {
    mpfr_neg(view(&a), view(&a), MPFR_RNDZ);
    return a;
}

static inline number times_two_to(number a, long exponent) {
    const int inexact = mpfr_mul_2si(view(&a), view(&a), exponent, MPFR_RNDZ);
    ref_make_odd(view(&a), inexact);
    return a;
}

static inline number unary(int (*op)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), number a) {
    number result = blank();
    const int inexact = op(view(&result), view(&a), MPFR_RNDZ);
    ref_make_odd(view(&result), inexact);
    return result;
}

static inline number absolute(number a) {
    return unary(mpfr_abs, a);
}

static inline number with_sign_of(number sign, number a) {
    return binary(mpfr_copysign, a, sign);
}

static inline number exponential(number a) {
    return unary(mpfr_exp, a);
}

static inline number logarithm(number a) {
    return unary(mpfr_log, a);
}

static inline number hyperbolic_tangent(number a) {
    return unary(mpfr_tanh, a);
}

static inline number half(void) {
    return dyadic(1, -1);
}

/* Order. minimum and maximum skip a NaN, and put -0 below +0. */

static inline number minimum(number a, number b) {
    return binary(mpfr_min, a, b);
}

static inline number maximum(number a, number b) {
    return binary(mpfr_max, a, b);
}

static inline number clamp(number a, number low, number high) {
    return minimum(maximum(a, low), high);
}

static inline bool less(number a, number b) {
    return mpfr_less_p(view(&a), view(&b));
}

static inline bool is_zero(number a) {
    return mpfr_zero_p(view(&a));
}

static inline bool is_nan(number a) {
    return mpfr_nan_p(view(&a));
}

static inline bool is_infinite(number a) {
    return mpfr_inf_p(view(&a));
}

static inline number without_negative_zero(number a) {
    return is_zero(a) ? integer(0) : a;
}

/* The e for which a regular number is q * 2^e, with 1/2 <= |q| < 1. */
static inline long exponent_of(number a) {
    return mpfr_get_exp(view(&a));
}

/* Roundings: to a float, or to an integer with ties to even, away from zero, or upward. */

static inline number round_in(ref_type type, number a) {
    ref_round(type, view(&a));
    return a;
}

static inline number round_unbounded_in(ref_type type, number a) {
    ref_round_unbounded(type, view(&a));
    return a;
}

static inline number f32(number a) {
    return round_in(REF_F32, a);
}

static inline number f64(number a) {
    return round_in(REF_F64, a);
}

static inline number fused(number a, number b, number c) {
    return f32(add(multiply(a, b), c));
}

static inline number rne(number a) {
    mpfr_roundeven(view(&a), view(&a));
    return a;
}

static inline number rha(number a) {
    mpfr_round(view(&a), view(&a));
    return a;
}

static inline number round_down(number a) {
    mpfr_floor(view(&a), view(&a));
    return a;
}

static inline number round_towards_zero(number a) {
    mpfr_trunc(view(&a), view(&a));
    return a;
}

static inline number round_up(number a) {
    mpfr_ceil(view(&a), view(&a));
    return a;
}

static inline number rup(number a) {
    return round_down(add(a, half()));
}

#endif
