/* Dialects as data: the types that each takes in each op, and how it computes. */
#ifndef EXACTQ_PLAN_DIALECTS_H
#define EXACTQ_PLAN_DIALECTS_H

#include "plan/choosers.h"
#include "plan/split.h"

typedef struct job job;
typedef struct pipeline pipeline;

/* Any of the types `in` to any of the types `out`. Each list ends with 0. */
typedef struct signature {
    const exactq_type *in, *out;
} signature;

/* Adds the stages of an op, from 8 bits or more to 8 bits or more. */
typedef void planner_fn(const job *j, pipeline *p);
planner_fn exactq_plan_division, exactq_plan_reciprocal, exactq_plan_nudged_quantize,
    exactq_plan_dequantize, exactq_plan_nudged_dequantize, exactq_plan_fixed_point,
    exactq_plan_fixed_point64, exactq_plan_f32_product, exactq_plan_tvm_f32, exactq_plan_tvm_f64;

/* These pick the one kernel of a binary op. */
planner_fn exactq_plan_shifted_sum, exactq_plan_rescaled_sum, exactq_plan_fused_sum,
    exactq_plan_rescaled_product, exactq_plan_rounded_product, exactq_plan_fused_product;

/* Gives the factor of one parameter set, for exactq_plan_fixed_point or _rescaled_product. */
typedef fixed_point factor_fn(const job *j, size_t index);
factor_fn exactq_given_factor, exactq_split_ratio, exactq_split_f32_ratio, exactq_ratio_in_256ths;

/* One op in one dialect. */
typedef struct variant {
    const signature *types; /* ends with an empty one; NULL if the dialect lacks the op */
    planner_fn *plan;
    bool ties_away; /* in the last rounding. Otherwise the planner's own rule holds: even, or up */

    bool adds_as_f32;         /* quantize and mul: the zero point is added as a float */
    bool factor_in_data_type; /* the reciprocal, or the scale to dequantize by, is rounded to it */
    factor_fn *factor;
    splitting split;
    bool rounds_twice;
    uint8_t multiplier_bits; /* for exactq_plan_shifted_sum */

    bool takes_blocks;
    bool takes_negative_scale, takes_zero_scale;
    bool takes_precision;
    bool takes_epilogue; /* w_scale and bias */
    bool takes_nudged_limits;
    bool signed_is_symmetric; /* with a signed type, zero points must be 0 */
    bool limits_ratio;        /* to 2^-8..2^7 */
} variant;

/* The values of `symmetric` that a chooser answers to. */
typedef enum symmetry { ASYMMETRIC = 1, SYMMETRIC = 2, EITHER = ASYMMETRIC | SYMMETRIC } symmetry;

/* How a dialect chooses parameters for some output types, and quantizes with them. */
typedef struct chooser {
    const exactq_type *types;
    symmetry symmetry;
    chooser_fn *choose;
    exactq_dialect quantizes_as;

    bool for_weights;   /* a named weight layout implies `symmetric` */
    bool narrows;       /* the clamp takes the place of the type's range */
    bool ignores_clamp; /* when it quantizes */
    bool omits_least;   /* outputs are held to -max..max */
    bool inverts_range; /* it multiplies by max / magnitude, and not by 1 / scale */
} chooser;

enum { OP_LIMIT = EXACTQ_MUL + 1 };

typedef struct dialect_info {
    const char *name;
    variant ops[OP_LIMIT];
    splitting split_multiplier; /* 0 if the dialect lacks that call */
    const chooser *choosers;    /* ends with an empty one; NULL if the dialect has none */
} dialect_info;

/* A value that names no dialect gives a row with nothing in it. */
const dialect_info *exactq_dialect_info(exactq_dialect dialect);

#endif
