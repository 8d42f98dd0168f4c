/* xnnpack's add, sub and mul of i8, right on every pair but for the fault that the variable FAULT
 * names. */
#include "../fault.h"

#include <exactq/adapter.h>

static size_t w_count(const exactq_call *call) {
    return call->desc.w_rank ? call->desc.w_shape[call->desc.w_rank - 1] : 1;
}

/* Spoils the outputs from `first` to `end` that come from one ordinary pair. */
static void spoil_one_pair(const exactq_call *call, size_t first, size_t end) {
    const int8_t *x = call->x, *w = call->w;
    int8_t *y = call->y;
    for (size_t i = first; i < end && i < call->count; i++)
        if (x[i] == 17 && w[i % w_count(call)] == -5)
            y[i] ^= 1;
}

static void spoil_values(const exactq_call *call) {
    const size_t count = call->count, tail = count / 16 * 16;
    const bool is_same = w_count(call) == count, is_value = !is_same && w_count(call) == 1;
    if (HAS(one_pair) || (HAS(one_pair_alone) && count == 1) ||
        (HAS(one_pair_with_one_row) && !is_same && !is_value))
        spoil_one_pair(call, 0, count);
    if ((HAS(one_pair_in_a_tail) && is_same && count > 1) ||
        (HAS(one_pair_in_a_broadcast_tail) && is_value))
        spoil_one_pair(call, tail, count);
    if (HAS(one_pair_in_a_broadcast_body) && is_value)
        spoil_one_pair(call, 0, tail);
    if (HAS(one_pair_in_one_lane) && is_same)
        spoil_one_pair(call, 37, 38);
}

static void spoil_places(const exactq_call *call) {
    const int8_t *x = call->x, *w = call->w;
    int8_t *y = call->y;
    const size_t count = call->count, last = count - 1;
    exactq_desc one = call->desc;
    one.rank = one.w_rank = 0;
    if (HAS(swapped_in_a_tail) && count > 16 && count % 16 == 5)
        exactq_apply_binary(&one, &w[last % w_count(call)], &x[last], &y[last]);
    if (HAS(row_does_not_restart) && w_count(call) > 1 && w_count(call) < count)
        exactq_apply_binary(&one, &x[w_count(call)], &w[1], &y[w_count(call)]);
    if (HAS(lanes_swapped) && count >= 32) {
        const int8_t kept = y[8];
        y[8] = y[9];
        y[9] = kept;
    }
    if (HAS(one_step_in_one_lane_of_one_tail) && count == 229 && y[226] == 77)
        y[226] = 78;
    if (HAS(one_shape) && call->desc.rank == 3 && call->desc.shape[0] == 5)
        y[0] ^= 1;
}

static const void *second_operand(const exactq_call *call) {
    static int8_t first_value;
    static bool is_kept;
    if (!HAS(keeps_the_first_value) || w_count(call) > 1 || call->count == 1)
        return call->w;
    if (!is_kept)
        first_value = *(const int8_t *)call->w;
    is_kept = true;
    return &first_value;
}

static bool run(const exactq_call *call) {
    if (HAS(skips_broadcasts) && w_count(call) != call->count)
        return false;
    exactq_apply_binary(&call->desc, call->x, second_operand(call), call->y);
    spoil_values(call);
    spoil_places(call);
    if (HAS(changes_w))
        *(int8_t *)call->w = 1;
    if (HAS(reads_past_one_value) && w_count(call) == 1 && call->count > 1)
        (void)((const volatile int8_t *)call->w)[1];
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_ADD) | EXACTQ_BIT(EXACTQ_SUB) | EXACTQ_BIT(EXACTQ_MUL),
    .in_types = EXACTQ_BIT(EXACTQ_I8),
    .out_types = EXACTQ_BIT(EXACTQ_I8),
    .takes = EXACTQ_TAKES_VALUE_BROADCAST | EXACTQ_TAKES_ROW_BROADCAST,
};
