/* Checking a small call's descriptor. */
#ifndef EXACTQ_PLAN_SMALL_JOB_H
#define EXACTQ_PLAN_SMALL_JOB_H

#include "exactq/exactq.h"
#include "kernels/small_call.h"

/* The tensor is `lines` lines, each with a run of elements for each channel. */
typedef struct small_job {
    small_call call;
    size_t lines, channels, run;
    exactq_isa isa; /* never EXACTQ_ISA_BEST */
    exactq_dialect dialect;
} small_job;

/* Checks all but the dialect and the values of the factors, and fills in all but the formula. An
 * empty tensor has no lines. */
exactq_status exactq_check_small_job(const exactq_desc *given, exactq_op op, const void *x, void *y,
                                     small_job *j);

#endif
