/* A kernel for tflite quantize that makes several mistakes at once: those that FAULTS lists. */
#include <exactq/adapter.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *faults = "";

__attribute__((constructor)) static void choose_faults(void) {
    const char *wanted = getenv("FAULTS");
    faults = wanted ? wanted : faults;
}

#define HAS(name) (strstr(faults, #name) != NULL)

static int8_t quantize(float x, float scale, int zero_point, bool is_in_tail) {
    const float v = x / scale;
    if (HAS(aborts) && zero_point == INT8_MAX)
        abort();
    if (HAS(overflow) && v >= 0x1p20F)
        return INT8_MIN;
    if (HAS(underflow) && v <= -0x1p24F)
        return INT8_MAX;
    float n = HAS(adds_half) ? truncf(v + copysignf(0.5F, v)) : roundf(v);
    if (HAS(ties_even) || (HAS(tail_even) && is_in_tail))
        n = rintf(v);
    if (HAS(truncates))
        n = truncf(v);
    if (HAS(wraps) && n > 1000 && n < 40000)
        return 0;
    return (int8_t)fmin(fmax((double)n + zero_point, INT8_MIN), INT8_MAX);
}

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    for (size_t i = 0; i < call->count; i++) {
        const size_t channel = HAS(first_channel) ? 0 : i / call->inner % call->channels;
        const bool is_in_tail = i % call->inner >= call->inner / 8 * 8;
        ((int8_t *)call->y)[i] = quantize(((const float *)call->x)[i], desc->scale[channel],
                                          desc->zero_point[channel], is_in_tail);
    }
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32),
    .out_types = EXACTQ_BIT(EXACTQ_I8),
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL,
};
