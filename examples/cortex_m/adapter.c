#include "requantize.h"

#include <exactq/adapter.h>

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    requantize_s8(call->x, call->y, call->count, desc->multiplier[0], desc->shift[0],
                  desc->out_zero_point);
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_RESCALE),
    .in_types = EXACTQ_BIT(EXACTQ_I32),
    .out_types = EXACTQ_BIT(EXACTQ_I8),
    .zero_point = EXACTQ_BETWEEN(0, 0),
    .shift = EXACTQ_BETWEEN(-30, 0),
};
