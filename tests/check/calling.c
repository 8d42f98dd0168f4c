/* A kernel for onnx quantize from f32 to i32 whose arithmetic is right. The environment variable
 * FAULT names a mistake that shows only when it is called in a certain way, or at a certain time.
 */
#include "../fault.h"

#include <exactq/adapter.h>

#include <fenv.h>
#include <math.h>
#include <string.h>
#include <time.h>

static bool one_time_in(long count) {
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return now.tv_nsec / 1000 % count == 0;
}

static bool goes_wrong(const exactq_call *call) {
    static size_t calls, first_count;
    uint32_t bits = 0;
    memcpy(&bits, call->x, sizeof bits);
    if (calls++ == 0)
        first_count = call->count;
    return (HAS(unaligned_output) && ((uintptr_t)call->y + 4 * call->count) % 16 == 4) ||
           (HAS(signalling_nan) && (bits & 0x7fc00000) == 0x7f800000 && bits << 9) ||
           (HAS(keeps_first_length) && call->count > first_count) ||
           (HAS(hundredth_call) && calls == 100) || (HAS(now_and_then) && one_time_in(97));
}

static bool run(const exactq_call *call) {
    if (call->count == 0)
        return true;
    const float *x = call->x;
    int32_t *y = call->y;
    if (HAS(reads_before))
        (void)((const volatile float *)x)[-1];
    if (HAS(clears_output_first))
        memset(y, 0, call->count * sizeof *y);
    const bool is_wrong = goes_wrong(call);
    fenv_t callers;
    feholdexcept(&callers);
    if (!HAS(callers_rounding))
        fesetenv(FE_DFL_ENV);
    for (size_t i = 0; i < call->count; i++) {
        const double level = isnan(x[i]) ? 0 : rintf(x[i] / call->desc.scale[0]);
        const int32_t right =
            (int32_t)fmin(fmax(level + call->desc.zero_point[0], INT32_MIN), INT32_MAX);
        if (!HAS(leaves_the_fill) || (uint32_t)right != 0xa5a5a5a5)
            y[i] = right ^ is_wrong;
    }
    fesetenv(&callers);
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32),
    .out_types = EXACTQ_BIT(EXACTQ_I32),
    .takes = EXACTQ_TAKES_IN_PLACE | EXACTQ_TAKES_ANY_FLOAT_MODE,
};
