/* What each op reads from a descriptor, in every dialect. */
#ifndef EXACTQ_PLAN_OPS_H
#define EXACTQ_PLAN_OPS_H

#include "plan/job.h"

typedef enum side { INPUT, OUTPUT } side;

typedef struct op_info {
    side zero_point; /* whose it is; an op with one for its input may have `out_zero_point` too */
    /* Checks the scales, or the multipliers and shifts, and sets the job's `scale_type`. */
    exactq_status (*check_factors)(job *j);
} op_info;

/* NULL for a value that names no op. */
const op_info *exactq_op_info(exactq_op op);

#endif
