/* What each op reads from a descriptor, in every dialect. */
#ifndef EXACTQ_PLAN_OPS_H
#define EXACTQ_PLAN_OPS_H

#include "plan/job.h"

typedef enum side { INPUT, OUTPUT } side;

typedef enum factor_types { FIXED_TYPES, TYPED_SCALES } factor_types;

typedef enum arity { UNARY, BINARY } arity;

typedef struct op_info {
    arity operands;
    side zero_point; /* whose it is; an op with one for its input may have `out_zero_point` too */
    factor_types factors; /* whether it takes `scale_type` */
    /* Checks the scales, or the multipliers and shifts, and sets the job's types for them. */
    exactq_status (*check_factors)(job *j);
} op_info;

/* NULL for a value that names no op. */
const op_info *exactq_op_info(exactq_op op);

#endif
