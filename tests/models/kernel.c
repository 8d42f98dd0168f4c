/* A per-tensor rescale of i32 to i8 that takes no left shift. It is wrong for one input of the
 * multiplier that the variable WRONG_MULTIPLIER names. */
#include <exactq/adapter.h>

#include <stdlib.h>

static bool run(const exactq_call *call) {
    const char *wrong = getenv("WRONG_MULTIPLIER");
    const bool has_fault = wrong && strtol(wrong, NULL, 10) == call->desc.multiplier[0];
    const int32_t *x = call->x;
    int8_t *y = call->y;
    exactq_apply(&call->desc, x, y);
    for (size_t i = 0; has_fault && i < call->count; i++)
        y[i] = (int8_t)(y[i] ^ (x[i] == 0));
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_RESCALE),
    .dialects = EXACTQ_BIT(EXACTQ_TFLITE_SINGLE),
    .in_types = EXACTQ_BIT(EXACTQ_I32),
    .out_types = EXACTQ_BIT(EXACTQ_I8),
    .shift = EXACTQ_BETWEEN(-31, 0),
};
