/* onnx quantize from f32 or f16, right on every value but for the fault that the variable FAULT
 * names. Each depends on where a value lies, or on how and when the kernel is called. */
#include "../fault.h"

#include <exactq/adapter.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void break_a_rule(const exactq_call *call) {
    const volatile uint8_t *x = call->x;
    if (HAS(changes_input))
        *(uint8_t *)call->x = 1;
    if (HAS(reads_before))
        (void)x[-1];
    if (HAS(reads_past_one_length) && call->count == 203)
        (void)x[call->count * 2];
    if (HAS(needs_alignment) && (uintptr_t)call->y % 16 && call->count % 16 == 0)
        abort();
}

static void move_outputs(const exactq_call *call, int8_t *y) {
    const size_t count = call->count;
    if (HAS(reads_only_the_first))
        memset(y, y[0], count);
    if (HAS(one_lane_reads_its_neighbour) && count > 191)
        y[191] = y[190];
    if (HAS(halves_swapped) && count >= 256) {
        int8_t half[128];
        memcpy(half, y, sizeof half);
        memcpy(y, y + 128, sizeof half);
        memcpy(y + 128, half, sizeof half);
    }
    if (HAS(one_step_in_one_lane_of_one_tail) && count == 229 && y[226] == 77)
        y[226] = 78;
}

static void spoil_a_layout(const exactq_call *call, int8_t *y) {
    const exactq_desc *desc = &call->desc;
    if (HAS(channels_last) && call->channels > 1 && desc->axis == (int)desc->rank - 1)
        y[0] ^= 1;
    if (HAS(blocks) && desc->block == 32)
        y[0] ^= 1;
    if (HAS(one_shape) && desc->rank == 3 && desc->shape[0] == 5 && desc->shape[2] == 11)
        y[0] ^= 1;
    if (HAS(spare_bits) && call->count % 2)
        y[call->count / 2] |= 0x40;
}

static void keep_state(int8_t *y) {
    static unsigned calls;
    static int8_t last;
    const int8_t now = y[0];
    if (HAS(call_20) && ++calls == 20)
        y[0] ^= 1;
    if (HAS(first_output_is_stale) && calls++)
        y[0] = last;
    last = now;
}

static bool has_nan(const exactq_call *call) {
    for (size_t i = 0; i < call->count; i++)
        if ((((const uint16_t *)call->x)[i] & 0x7fff) > 0x7c00)
            return true;
    return false;
}

static bool run(const exactq_call *call) {
    static float first_scale;
    exactq_desc desc = call->desc;
    int8_t *y = call->y;
    if ((HAS(skips_a_length) && call->count == 77) || (HAS(skips_a_scale) && desc.scale[0] > 1) ||
        (HAS(skips_positives) && *(const int16_t *)call->x > 0))
        return false;
    if (HAS(crashes_on_nan) && has_nan(call))
        abort();
    first_scale = first_scale > 0 ? first_scale : desc.scale[0];
    if (HAS(keeps_the_first_scale) && desc.param_count == 1)
        desc.scale = &first_scale;
    if (HAS(clears_y_first))
        memset(y, 0, call->count);
    const int8_t before = y[0];
    exactq_apply(&desc, call->x, y);
    if (HAS(leaves_one_output_unwritten) && y[0] == -91)
        y[0] = before;
    if (HAS(uses_the_rounding_mode) && rintf(desc.scale[0]) != 0)
        y[0] ^= 1;
    if (HAS(crashes_or_skips) && desc.scale[0] > 1)
        return false;
    if (HAS(crashes_or_skips) && call->count == 6)
        abort();
    move_outputs(call, y);
    spoil_a_layout(call, y);
    keep_state(y);
    break_a_rule(call);
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_F16),
    .out_types = EXACTQ_BIT(EXACTQ_I8) | EXACTQ_BIT(EXACTQ_I4) | EXACTQ_BIT(EXACTQ_I16),
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_BLOCKS |
             EXACTQ_TAKES_IN_PLACE | EXACTQ_TAKES_ANY_FLOAT_MODE,
};
