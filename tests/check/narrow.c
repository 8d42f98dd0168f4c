/* A kernel for onnx quantize that takes little, as real vector kernels do, and that aborts if it is
 * sent more. FAULT names one mistake for it to make. */
#include "../fault.h"

#include <exactq/adapter.h>

#include <math.h>
#include <stdlib.h>

enum { SHORTEST = 24, VECTOR = 8, LIMIT = 127, LARGEST_X = 1000 };

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    const size_t length = desc->shape[desc->rank - 1];
    if (length < SHORTEST || length % VECTOR)
        abort();
    const float *x = call->x;
    for (size_t i = 0; i < call->count; i++) {
        if (!(fabsf(x[i]) <= LARGEST_X))
            abort();
        const size_t channel = i / call->inner % call->channels;
        const float v = x[i] / desc->scale[channel];
        const bool is_slipping = (HAS(last_vector_ties_away) && i + VECTOR >= call->count) ||
                                 (HAS(long_ties_away) && i >= 40000);
        const double y = (double)(is_slipping ? roundf(v) : rintf(v)) + desc->zero_point[channel];
        ((int16_t *)call->y)[i] = (int16_t)fmin(fmax(y, HAS(clamps_low) ? -128 : -LIMIT), LIMIT);
        if (HAS(wrong_at_largest) && x[i] == LARGEST_X)
            ((int16_t *)call->y)[i] ^= 1;
    }
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32),
    .out_types = EXACTQ_BIT(EXACTQ_I16),
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL,
    .x = EXACTQ_BETWEEN(-LARGEST_X, LARGEST_X),
    .clamp = EXACTQ_BETWEEN(-LIMIT, LIMIT),
    .min_length = SHORTEST,
    .length_multiple = VECTOR,
};
