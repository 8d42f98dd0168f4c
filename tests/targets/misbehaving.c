/* A kernel that breaks each rule on request. With MODEST, it declares little and asks for more. */
#include "misbehaving.h"

#include <exactq/adapter.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile float one = 1, zero = 0, small = 0x1.8p-24F, least_normal = 0x1p-126F, sink;

static void observe(const exactq_call *call) {
    int32_t *y = call->y;
    y[SEEN_FLAGS] = fetestexcept(FE_ALL_EXCEPT) == FE_ALL_EXCEPT;
    /* Three quarters of a last place, added and subtracted, tell the four modes apart. */
    volatile float above = one + small;
    volatile float below = -one - small;
    y[SEEN_ROUNDING] = above > 1 ? (below < -1 ? 0 : 2) : (below < -1 ? 1 : 3);
    static const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    for (int i = 0; i < 4; i++)
        if (fegetround() == modes[i])
            y[SEEN_FEGETROUND] = i;
    sink = least_normal / 2;
    y[SEEN_FLUSH] = sink == 0;
    y[SEEN_IN_PLACE] = call->x == call->y;
    y[SEEN_X_ADDRESS] = (int32_t)((uintptr_t)call->x % 4096);
    y[SEEN_Y_ADDRESS] = (int32_t)((uintptr_t)call->y % 4096);
    y[SEEN_OUTER] = (int32_t)call->outer;
    y[SEEN_CHANNELS] = (int32_t)call->channels;
    y[SEEN_INNER] = (int32_t)call->inner;
    y[SEEN_AXIS] = call->desc.axis;
}

static void touch_memory(const exactq_call *call, fault deed) {
    volatile uint8_t *x = (uint8_t *)call->x;
    volatile uint8_t *y = call->y;
    size_t bytes = call->count * sizeof(int32_t);
    if (deed == READ_PAST_X)
        (void)x[bytes + (size_t)call->desc.shift[0]];
    if (deed == READ_BEFORE_X)
        (void)x[-1];
    if (deed == READ_PAST_SHIFT)
        (void)((const volatile int32_t *)call->desc.shift)[call->desc.param_count];
    if (deed == WRITE_PAST_Y)
        y[bytes] = 0;
    if (deed == WRITE_BEFORE_Y)
        y[-1] = 0;
    if (deed == CHANGE_X)
        x[bytes - 1] ^= 1;
    if (deed == CHANGE_MULTIPLIER)
        *(int32_t *)call->desc.multiplier ^= 1;
}

static bool run(const exactq_call *call) {
    fault deed = (fault)call->desc.out_zero_point;
    memmove(call->y, call->x, call->count * sizeof(int32_t));
    touch_memory(call, deed);
    if (deed == CHANGE_ROUNDING)
        fesetround(FE_UPWARD);
    if (deed == CLEAR_FLAGS)
        feclearexcept(FE_INEXACT);
    if (deed == DIVIDE_BY_ZERO)
        sink = one / zero;
    if (deed == ABORT)
        abort();
    if (deed == EXIT)
        exit(0);
    for (volatile bool is_stuck = deed == HANG; is_stuck;)
        continue;
    if (deed == PRINT)
        return puts("a kernel's debugging output") >= 0 && fflush(stdout) == 0;
    if (deed == OBSERVE)
        observe(call);
    return deed != SKIP;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_RESCALE),
    .in_types = EXACTQ_BIT(EXACTQ_I32),
    .out_types = EXACTQ_BIT(EXACTQ_I32),
#ifdef MODEST
    .dialects = EXACTQ_BIT(EXACTQ_TFLITE),
    .shift = EXACTQ_BETWEEN(-3, 20),
    .max_elements = 100,
    .over_read = MODEST_OVER_READ,
    .alignment = MODEST_ALIGNMENT,
#else
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_IN_PLACE |
             EXACTQ_TAKES_ANY_FLOAT_MODE,
#endif
};
