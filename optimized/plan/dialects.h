/* Dialects as data: what each does in each op. A zero means that it lacks the op. */
#ifndef EXACTQ_PLAN_DIALECTS_H
#define EXACTQ_PLAN_DIALECTS_H

#include "exactq/exactq.h"

typedef enum scaling { DIVIDES = 1, MULTIPLIES, NUDGES } scaling;
typedef enum splitting { SPLIT_PLAIN = 1, SPLIT_FLUSHING, SPLIT_FLUSHING_AND_CAPPED } splitting;
typedef enum flow { FLOW_SPLIT = 1, FLOW_CVT, FLOW_ONNX, FLOW_TVM_F32, FLOW_TVM_F64 } flow;

typedef struct dialect_info {
    scaling quantize; /* those that have it have dequantize too */
    bool quantize_ties_away;
    bool quantize_adds_as_f32; /* the zero point */

    bool has_split_multiplier;
    bool has_rescale;
    flow requantize;
    splitting split;
    bool rounds_twice;
    bool ties_away; /* in the last rounding of rescale and requantize */
} dialect_info;

const dialect_info *exactq_dialect_info(exactq_dialect dialect);

typedef struct fixed_point {
    int32_t multiplier, shift;
} fixed_point;

/* For a finite `real` that is not negative, given by its bits. */
fixed_point exactq_split(splitting split, uint64_t real);

#endif
