/* Kernels that are right but for the fault that the variable FAULT names. Each mistreats one
 * parameter, or takes a liberty with zeros or subnormals. */
#include "../fault.h"

#include <exactq/adapter.h>

#include <math.h>

/* Gives one element the result that a call of its own would, with the first channel's parameters.
 */
static void redo_alone(const exactq_call *call, exactq_desc desc, size_t index, const void *x) {
    desc.layout = EXACTQ_PER_TENSOR;
    desc.axis = 0;
    desc.rank = 0;
    desc.param_count = desc.zero_point_count = 1;
    desc.w_scale_count = desc.w_scale != NULL;
    desc.bias_count = desc.bias != NULL;
    exactq_apply(&desc, x, (int8_t *)call->y + index);
}

/* From i16 to i8. */
static void spoil_epilogue(const exactq_call *call) {
    const int16_t *x = call->x;
    exactq_desc desc = call->desc;
    if (HAS(no_bias_in_a_tail) && call->count % 16 == 13) {
        desc.bias = NULL;
        redo_alone(call, desc, call->count - 1, &x[call->count - 1]);
    }
    if (HAS(first_bias_in_the_last_channel) && call->channels > 1)
        redo_alone(call, desc, call->count - 1, &x[call->count - 1]);
}

/* From f32 to i8. */
static void flush_inputs(const exactq_call *call) {
    const float *x = call->x;
    const float least = HAS(flushes_subnormals) ? 0x1p-126F : nextafterf(0x1p-126F, 1);
    for (size_t i = 0; i < call->count; i++)
        if (fabsf(x[i]) < least)
            ((int8_t *)call->y)[i] = 0;
}

/* From f16 to f4e2m1. */
static void sign_zeros(const exactq_call *call) {
    const uint16_t *x = call->x;
    uint8_t *y = call->y;
    for (size_t i = 0; i < call->count; i++) {
        const bool is_negative = (x[i] >> 15) != (call->desc.scale[0] < 0);
        if ((y[i / 2] >> i % 2 * 4 & 15) == 0 && (is_negative || HAS(negates_every_zero)))
            y[i / 2] |= (uint8_t)(8 << i % 2 * 4);
    }
}

static bool run(const exactq_call *call) {
    exactq_desc desc = call->desc;
    const float magnitude = fabsf(desc.scale[0]);
    if (HAS(drops_the_sign))
        desc.scale = &magnitude;
    if (HAS(ignores_precision))
        desc.precision = 0;
    if (HAS(ignores_scale_type))
        desc.scale_type = 0;
    if (HAS(ignores_w_scale)) {
        desc.w_scale = NULL;
        desc.w_scale_count = 0;
    }
    if (!desc.dialect) /* a recipe */
        desc.dialect = EXACTQ_RECIPROCAL_AWAY;
    exactq_apply(&desc, call->x, call->y);
    spoil_epilogue(call);
    if (HAS(flushes_subnormals) || HAS(flushes_the_least_normal))
        flush_inputs(call);
    if (HAS(keeps_negative_zero) || HAS(negates_every_zero))
        sign_zeros(call);
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops =
        EXACTQ_BIT(EXACTQ_QUANTIZE) | EXACTQ_BIT(EXACTQ_DEQUANTIZE) | EXACTQ_BIT(EXACTQ_REQUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_F16) | EXACTQ_BIT(EXACTQ_I16) |
                EXACTQ_BIT(EXACTQ_I8),
    .out_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I8) | EXACTQ_BIT(EXACTQ_F4E2M1),
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_W_SCALE |
             EXACTQ_TAKES_BIAS | EXACTQ_TAKES_SCALE_TYPE | EXACTQ_TAKES_PRECISION,
};
