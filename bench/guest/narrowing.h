#ifndef BENCH_GUEST_NARROWING_H
#define BENCH_GUEST_NARROWING_H

#include "job.h"

/* The xnnpack dialect's quantize to i8, for a multiple of 16 numbers. */
typedef void narrowing_loop(const job *work, const float *x, int8_t *y);

narrowing_loop narrow_in_one_step, narrow_in_two_steps, narrow_after_vcfeb;

#endif
