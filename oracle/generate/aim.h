/* What the generator's parts share. Host arithmetic only picks inputs, and never judges a result.
 * It keeps to correctly rounded operations, so that a seed means the same on every host. */
#ifndef ORACLE_GENERATE_AIM_H
#define ORACLE_GENERATE_AIM_H

#include "generate/generate.h"

/* numbers.c */

typedef struct float_format {
    int precision;
    int max_exponent; /* the least normal exponent is 1 - max_exponent */
} float_format;

typedef struct interval {
    double low, high;
} interval;

float_format format_of(ref_type type); /* f64, f32, f16 or bf16 */
interval range_of(ref_type type);
interval positive_range_of(ref_type type);
interval intersection(interval a, interval b);
double confine(double value, interval limits);
bool contains(interval limits, double value);
double round_to(ref_type type, double value);
double either_sign(rng *random, double value);

/* The value of `type` that lies `ulps` further from zero than `value`, rounded. */
double step_by(ref_type type, double value, int64_t ulps);

/* `value` in `type`, or a neighbour of it. */
double aim_beside(rng *random, ref_type type, double value);

/* In [1, 2): a power of two, all ones, only a few bits, or any. */
double aim_significand(rng *random, int precision);

/* An integer of `range`, often near zero or an end. */
double aim_integer(rng *random, interval range);

/* shape.c: sets the rank, shape, layout, axis and block. */
void aim_shape(rng *random, const generator_options *options, ref_call *call);

/* ranges.c */
double aim_real(rng *random);
interval aim_range(rng *random, const ref_call *call, bool inside_domain);
void aim_weights(rng *random, bool inside_domain, ref_call *call); /* for ops that find a range */
bool choose_for(const ref_call *call, interval range, ref_params *params);

/* The kinds of element. The first three are benign: they do not saturate, except by one step. */
typedef enum value_kind {
    VALUE_TIE,
    VALUE_LEVEL,
    VALUE_INSIDE,
    VALUE_BEYOND,
    VALUE_SPECIAL
} value_kind;

/* values.c: the outputs that do not saturate, less the zero point. */
interval aim_levels(rng *random, const ref_call *call, int32_t zero_point);
double aim_overflow(rng *random, interval levels, int32_t zero_point);

/* float_values.c and integer_values.c: each sets x[index]. */
void aim_float(rng *random, ref_call *call, const ref_params *params, value_kind kind,
               size_t index);
void aim_special_float(rng *random, ref_call *call, size_t index);
void aim_quantized(rng *random, ref_call *call, const ref_params *params, value_kind kind,
                   size_t index);

/* domain.c */
interval domain_scales(const ref_call *call);
interval domain_shifts(ref_dialect dialect);
bool domain_has_params(const ref_call *call, const ref_params *params);
bool domain_has_range(const ref_call *call, interval range);
double ratio_of(const ref_call *call, const ref_params *params); /* of rescale or requantize */

#endif
