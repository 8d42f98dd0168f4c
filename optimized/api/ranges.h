/* Finding the range of each channel of an f32 tensor. */
#ifndef EXACTQ_API_RANGES_H
#define EXACTQ_API_RANGES_H

#include "kernels/kernels.h"
#include "plan/geometry.h"

typedef struct tensor {
    const kernel_set *kernels;
    geometry shape;
    const char *x;
} tensor;

/* Checks what a descriptor says of the input. */
exactq_status exactq_open_tensor(const exactq_desc *desc, const float *x, tensor *t);

/* For at most a WINDOW of channels, in the default floating-point mode. */
void exactq_find_ranges(const tensor *t, size_t first, size_t count, float *min, float *max);

#endif
