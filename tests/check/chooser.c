/* A kernel for absmax dynamic_quantize, which chooses its own scale. FAULT names one mistake. */
#include "../fault.h"

#include <exactq/adapter.h>

#include <math.h>

static bool run(const exactq_call *call) {
    const float *x = call->x;
    const size_t searched = call->count - (HAS(skips_last) && call->count > 1);
    float largest = 0;
    for (size_t i = 0; i < searched; i++)
        largest = fmaxf(largest, fabsf(x[i]));
    const float quotient = HAS(multiplies) ? largest * (1.0F / 127) : largest / 127;
    const float scale = fmaxf(quotient, 0x1p-126F);
    for (size_t i = 0; i < call->count; i++)
        ((int8_t *)call->y)[i] = (int8_t)fminf(fmaxf(rintf(x[i] * (1 / scale)), -127), 127);
    if (!HAS(keeps_its_choice))
        call->chosen[0] = (exactq_params){.scale = scale};
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_DYNAMIC_QUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32),
    .out_types = EXACTQ_BIT(EXACTQ_I8),
};
