/* Multiplying by m * 2^(shift - 31), which rescale, requantize and split_multiplier share. */
#ifndef REFERENCE_OPS_FIXED_POINT_H
#define REFERENCE_OPS_FIXED_POINT_H

#include "formulas.h"

typedef struct fixed_point {
    long multiplier, shift;
} fixed_point;

/* The ways of splitting a real number that is not negative. */
typedef fixed_point splitter(number real);
splitter ref_split_tvm, ref_split_tflite, ref_split_tflite_single;

/* The ways of rounding the product of an integer d and a factor, to an integer. */
typedef number rounding(const operands *e, number d, fixed_point factor);
rounding ref_twice_away, ref_twice_upward, ref_once_upward, ref_once_away;

/* s * sw / so, with each step rounded to f32, or with one rounding to f64. */
number ref_ratio_f32(const operands *e);
number ref_ratio_f64(const operands *e);

/* What TFLite rounds for a 64-bit accumulator, with the multiplier cut to 16 bits. */
rounding ref_once_with_short_multiplier;

/* The whole formula: d = x - z, the rounded product, and then the output's zero point. */
number ref_scale_by(const operands *e, rounding *round_product, fixed_point factor);
number ref_difference(const operands *e);
number ref_add_out_zero_point(const operands *e, number n);

/* For domains. */
#define TFLITE_SHIFTS ((ref_interval){-31, 30})
#define TVM_SHIFTS ((ref_interval){-32, 31})

/* The output if it were an i32 with this zero point, and had no other clamp. */
double ref_y_in_i32(const ref_call *call, const ref_terms *terms, double out_zero_point);

/* Whether d * 2^left_shift, the rounded product and its sum with zo all fit i32. */
bool ref_scaled_fits(const ref_call *call, const ref_terms *terms, int left_shift);

#endif
