/* Kernels with one known fault each, chosen by the parameters. All take i32 to i8 or i32. */
#include <exactq/adapter.h>

#include <signal.h>

enum {
    ONE_INPUT = 1,  /* wrong on LONE_INPUT alone */
    UNWRITTEN = 2,  /* leaves that output as it finds it */
    CRASH = 3,      /* dies on that input */
    IN_COMPANY = 4, /* wrong on it only where it is not the first element */
    LONE_INPUT = 1234567891
};

/* TVM's shortcut for the multiplier 1<<30, which adds its rounding term in 32 bits. */
static int32_t shortcut(int32_t x, int32_t shift) {
    return (int32_t)((uint32_t)x + (UINT32_C(1) << -shift)) >> (1 - shift);
}

static void rescale_right(const exactq_call *call) {
    exactq_apply(&call->desc, call->x, call->y);
}

static bool holds_lone_input(const exactq_call *call) {
    const int32_t *x = call->x;
    return x[0] <= LONE_INPUT && LONE_INPUT <= x[call->count - 1];
}

static void rescale_with_fault(const exactq_call *call, int32_t fault) {
    const int32_t *x = call->x;
    int8_t *y = call->y;
    size_t at = 0;
    while (at < call->count && x[at] != LONE_INPUT)
        at++;
    if (at == call->count) {
        rescale_right(call);
        return;
    }
    const int8_t before = y[at];
    rescale_right(call);
    if (fault == CRASH)
        raise(SIGSEGV);
    else if (fault == UNWRITTEN)
        y[at] = before;
    else if (fault == ONE_INPUT || (fault == IN_COMPANY && at > 0))
        y[at] ^= 1;
}

static bool run(const exactq_call *call) {
    if (call->desc.out == EXACTQ_I8) {
        if (holds_lone_input(call))
            rescale_with_fault(call, call->desc.out_zero_point);
        else
            rescale_right(call);
        return true;
    }
    if (call->desc.multiplier[0] != 1 << 30)
        return false;
    const int32_t *x = call->x;
    int32_t *y = call->y;
    const int32_t shift = call->desc.shift[0];
    for (size_t i = 0; i < call->count; i++)
        y[i] = shortcut(x[i], shift);
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_RESCALE),
    .in_types = EXACTQ_BIT(EXACTQ_I32),
    .out_types = EXACTQ_BIT(EXACTQ_I8) | EXACTQ_BIT(EXACTQ_I32),
    .shift = EXACTQ_BETWEEN(-30, 0),
};
