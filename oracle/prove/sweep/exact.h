/* The formulas with 32-bit outputs, whose steps are too many to list. They are worked in integers
 * alone, so that they share neither code nor floating-point hardware with any kernel. */
#ifndef ORACLE_PROVE_SWEEP_EXACT_H
#define ORACLE_PROVE_SWEEP_EXACT_H

#include <stddef.h>
#include <stdint.h>

typedef enum exact_formula {
    EXACT_QUANTIZE_DIVIDE,   /* round(f32(x / factor)), plus the output zero point */
    EXACT_QUANTIZE_MULTIPLY, /* round(f32(x * factor)), likewise */
    EXACT_DEQUANTIZE,        /* f32(f32(d) * factor), where d = x - zero_point */
    EXACT_REQUANTIZE,        /* round(f32(f32(d) * factor)), plus the output zero point */
    EXACT_FLOAT_FLOW_F32,    /* TVM's flows, with every step in that format */
    EXACT_FLOAT_FLOW_F64,
    EXACT_ONE_ROUNDING, /* d * multiplier * 2^(shift - 31) */
    EXACT_TWO_ROUNDINGS
} exact_formula;

typedef enum exact_ties { TIES_EVEN, TIES_AWAY, TIES_UP } exact_ties;

typedef struct exact_model {
    exact_formula formula;
    exact_ties ties;      /* of the last rounding to an integer */
    uint32_t adds_in_f32; /* quantize: the zero point is added as an f32 */
    uint64_t factor;      /* the bits of a double */
    int32_t multiplier, shift;
    int32_t zero_point, out_zero_point;
    int32_t out_min, out_max;
} exact_model;

/* The bits of the output for the bits of one input. */
uint32_t exact_output(const exact_model *model, uint32_t input);

/* The outputs for `count` inputs in order, between which the formula is monotone. */
void exact_outputs(const exact_model *model, const uint32_t *inputs, size_t count,
                   uint32_t *outputs);

#endif
