/* What the generator's parts share. Host arithmetic only picks inputs, and never judges a result.
 * It keeps to correctly rounded operations, so that a seed means the same on every host. */
#ifndef ORACLE_GENERATE_AIM_H
#define ORACLE_GENERATE_AIM_H

#include "generate/generate.h"

/* How the calls of one family of ops are drawn. Each step is given a call that the earlier ones
 * have filled in, and all but the first an allocated one. */
typedef struct strategy {
    void (*attributes)(rng *random, const generator_options *options, ref_call *call);
    void (*params)(rng *random, const generator_options *options, ref_call *call);
    void (*values)(rng *random, bool inside_domain, ref_call *call);
    void (*element)(rng *random, ref_call *call, size_t index);
    /* Solves for a parameter, so that the values that were drawn land on ties; or NULL. */
    void (*solve)(rng *random, const generator_options *options, ref_call *call);
} strategy;

extern const strategy elementwise_strategy, range_strategy, real_strategy;
extern const strategy weights_strategy, broadcast_strategy, pool_strategy, activation_strategy;
extern const strategy block_quantize_strategy, block_dequantize_strategy;

/* numbers.c */

ref_interval intersection(ref_interval a, ref_interval b);
double confine(double value, ref_interval limits);
double round_to(ref_type type, double value);
double either_sign(rng *random, double value);

/* The value of `type` that lies `ulps` further from zero than `value`, rounded. */
double step_by(ref_type type, double value, int64_t ulps);

/* `value` in `type`, or a neighbour of it. */
double aim_beside(rng *random, ref_type type, double value);

/* In [1, 2): a power of two, all ones, only a few bits, or any. */
double aim_significand(rng *random, int precision);

/* An integer of `range`, often near zero or an end. */
double aim_integer(rng *random, ref_interval range);

/* shape.c: sets the rank, shape, layout, axis and block. */
void aim_shape(rng *random, const generator_options *options, ref_call *call);

/* params.c */
void aim_scaling(rng *random, const generator_options *options, ref_call *call);
void aim_clamp(rng *random, const generator_options *options, ref_call *call);

/* For the layers: what a slot may hold; the value that the options fix, or else `drawn` held to
 * that; a usual scale; a zero point; and a ratio's significand, in [1, 2). */
ref_interval aim_allowed(const generator_options *options, const ref_call *call, ref_field slot);
double aim_settle(const generator_options *options, const ref_call *call, ref_field slot,
                  size_t channel, double drawn);
double aim_usual_scale(rng *random);
double aim_any_zero_point(rng *random, const generator_options *options, const ref_call *call,
                          ref_field slot);
double aim_any_significand(rng *random);

/* The kinds of element. The first three are benign: they do not saturate, except by one step. */
typedef enum value_kind {
    VALUE_TIE,
    VALUE_LEVEL,
    VALUE_INSIDE,
    VALUE_BEYOND,
    VALUE_SPECIAL
} value_kind;

/* values.c: the outputs that do not saturate, less the zero point. */
ref_interval aim_levels(rng *random, const ref_call *call, double zero_point);
double aim_overflow(rng *random, ref_interval levels, double zero_point);

/* float_values.c and integer_values.c: each sets x[index]. */
void aim_float(rng *random, ref_call *call, const ref_terms *terms, value_kind kind, size_t index);
void aim_special_float(rng *random, ref_call *call, size_t index);
void aim_quantized(rng *random, ref_call *call, const ref_terms *terms, value_kind kind,
                   size_t index);

#endif
